"""`c4train.settings`: a run's settings and its job's, which checkpoints of format 1 also pickle."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from c4league.agents.kinds import AgentSpec
from c4league.league.card import Member
from c4league.league.store import League
from c4train.central_critic.job import CentralCriticRun
from c4train.central_critic.settings import CentralCriticSettings
from c4train.league import settings
from c4train.league.job import LeagueRun
from c4train.restored.job import RestoredRun
from c4train.runs.folder import RunFolder
from c4train.runs.records import RunRecord, Totals
from c4train.runs.run import Run
from c4train.runs.settings import JobSettings, Role
from c4train.shared_weights.job import SharedWeightsRun
from c4train.shared_weights.settings import SharedWeightsSettings


@dataclass(frozen=True, kw_only=True)
class LeagueSettings:
    league: League
    learner: str
    framework: str
    win_rate_threshold: float
    min_games: int
    opponents: tuple[AgentSpec, ...]
    outside: tuple[AgentSpec, ...]
    matchmaking: str
    exploit: AgentSpec | None
    exploiters: int
    start_from: Member | None
    width: int
    blocks: int
    simulations: int

    @property
    def network(self) -> dict[str, int]:
        return {"width": self.width, "blocks": self.blocks}


@dataclass(frozen=True)
class RestoredSettings:
    league: League
    opponent: Member


@dataclass(frozen=True)
class CriticSettings:
    framework: str
    stop_steps: float
    stop_reward: float


@dataclass(frozen=True)
class SharedSettings:
    framework: str = "torch"
    num_agents: int = 4
    num_policies: int = 2
    simple: bool = False


_KINDS: dict[type, tuple[type[Run[Any]], type[JobSettings]]] = {
    LeagueSettings: (LeagueRun, settings.LeagueSettings),
    RestoredSettings: (RestoredRun, JobSettings),
    CriticSettings: (CentralCriticRun, CentralCriticSettings),
    SharedSettings: (SharedWeightsRun, SharedWeightsSettings),
}


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    job: str = "league"
    name: str
    folder: Path
    iterations: int | None = None
    minutes: float | None = None
    cpu_minutes: float | None = None
    seed: int = 0
    workers: int = 0
    gpus: float = 0
    resume: bool = False
    address: str | None = None

    def as_run(self, *others: Any) -> Run[Any]:
        """Enough of a run to build an algorithm. The job's own settings may be among `others`."""
        own = next((each for each in others if type(each) in _KINDS), None)
        kind, model = _KINDS[type(own)] if own else (Run, JobSettings)
        old = vars(self) | (vars(own) if own else {})
        plain = {name: old[name] for name in model.model_fields if name in old}
        run = kind.__new__(kind)
        vars(run).update(
            old,
            settings=model.model_construct(**plain | {"opponents": None, "outside": None}),
            folder=RunFolder(old["folder"]),
            record=RunRecord(job=old["job"]),
            done=Totals(),
            target=old.get("exploit"),
            origin=old.get("start_from"),
        )
        run.record.limits = {n: v for n, v in run.settings.values(Role.LIMIT).items() if v}
        if origin := old.get("start_from"):
            run.done.origin_games = origin.card.games
            run.done.origin_cpu_seconds = origin.card.cpu_seconds
        return run
