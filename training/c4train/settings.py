"""Turns the records that checkpoints of format 1 pickle by this path into a `Run`."""

from typing import Any

from c4train.central_critic.job import CentralCriticRun
from c4train.central_critic.settings import CentralCriticSettings
from c4train.league import settings
from c4train.league.job import LeagueRun
from c4train.restored.job import RestoredRun
from c4train.runs.folder import RunFolder
from c4train.runs.records import RunRecord, Totals
from c4train.runs.run import Run
from c4train.runs.settings import JobSettings, Role

# By the key in `env_config` that held the job's own settings.
_KINDS: dict[str, tuple[type[Run[Any]], type[JobSettings]]] = {
    "league": (LeagueRun, settings.LeagueSettings),
    "restored": (RestoredRun, JobSettings),
    "critic": (CentralCriticRun, CentralCriticSettings),
}


class LeagueSettings:
    pass


class RunSettings:
    def as_run(self, env_config: dict[str, Any]) -> Run[Any]:
        """Enough of a run for `Algorithm.from_checkpoint`. `--resume` builds a whole one."""
        key = next((key for key in _KINDS if key in env_config), None)
        kind, model = _KINDS[key] if key else (Run, JobSettings)
        old = vars(self) | (vars(env_config[key]) if key else {})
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
