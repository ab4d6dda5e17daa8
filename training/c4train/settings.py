"""What a run is asked to do, checked before any work starts."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from c4league.agents.kinds import AgentSpec
from c4league.errors import BadRequest
from c4league.league.card import Framework, Member, require_name
from c4league.league.store import League
from c4league.nets.simd import LANES

LONGEST_NAME = 57  # Leaves room in an id for "-v" and a number.

Learner: TypeAlias = Literal["search", "ppo"]
Matchmaking: TypeAlias = Literal["uniform", "pfsp"]


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """What every job takes."""

    job: str = "league"
    name: str
    folder: Path  # Absolute, since Tune changes the working directory.
    iterations: int | None = None  # In all, across resumes.
    minutes: float | None = None  # From this start.
    cpu_minutes: float | None = None  # Likewise.
    seed: int = 0
    workers: int = 0
    gpus: float = 0
    resume: bool = False
    address: str | None = None

    def __post_init__(self) -> None:
        require_name(self.name, LONGEST_NAME)
        require_between("--iterations", self.iterations, 1)
        require_between("--seed", self.seed, 0, 2**31 - 1)
        require_between("--workers", self.workers, 0, 1000)
        require_between("--gpus", self.gpus, 0, 1)
        for flag, minutes in (("--minutes", self.minutes), ("--cpu-minutes", self.cpu_minutes)):
            if minutes is not None and not 0 < minutes < math.inf:
                raise BadRequest(f"{flag} must be above 0, not {minutes:g}")


@dataclass(frozen=True, kw_only=True)
class LeagueSettings:
    """What `train league` takes besides."""

    league: League
    learner: Learner
    framework: Framework
    win_rate_threshold: float
    min_games: int
    opponents: tuple[AgentSpec, ...]
    outside: tuple[AgentSpec, ...]  # Measured against, and never trained against.
    matchmaking: Matchmaking
    exploit: AgentSpec | None  # If set, the only opponent.
    exploiters: int
    start_from: Member | None
    width: int
    blocks: int
    simulations: int  # A move, in the search learner's own games.

    def __post_init__(self) -> None:
        require_between("--win-rate-threshold", self.win_rate_threshold, 0, 1)
        require_between("--min-games", self.min_games, 1)
        require_between("--exploiters", self.exploiters, 0, 1000)
        require_between("--width", self.width, LANES, 2048)
        require_between("--blocks", self.blocks, 1, 32)
        require_between("--simulations", self.simulations, 2, 5000)
        if self.width % LANES:
            raise BadRequest(f"--width must be a multiple of {LANES}, not {self.width}")
        if self.learner == "search" and self.framework != "torch":
            raise BadRequest("the search learner runs in torch; for tf2, add --learner ppo")

    @property
    def network(self) -> dict[str, int]:
        return {"width": self.width, "blocks": self.blocks}

    @property
    def learning_rate_share(self) -> float:
        """At the full rate, an exploiter would spend its short run regaining what it began with."""
        return 0.4 if self.exploit and self.start_from else 1.0


# docs/measurements.md has the figures behind these.
LEARNER_DEFAULTS: dict[Learner, dict[str, float]] = {
    "search": {"win_rate_threshold": 0.58, "min_games": 1000, "width": 192, "blocks": 2},
    "ppo": {"win_rate_threshold": 0.7, "min_games": 1000, "width": 64, "blocks": 1},
}
DEFAULT_SIMULATIONS = 24
DEFAULT_OUTSIDE = ["negamax-2", "negamax-6"]


def exploiters_run(name: str) -> str:
    """The run name under which a league run's exploiters are published."""
    return f"{name}-x"


def require_between(flag: str, value: float | None, least: float, most: float = math.inf) -> None:
    if value is not None and not least <= value <= most:
        allowed = f"{least} or more" if most == math.inf else f"from {least} to {most}"
        raise BadRequest(f"{flag} must be {allowed}, not {value}")
