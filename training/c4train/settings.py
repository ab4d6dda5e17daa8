"""What a run is asked to do, checked before any work starts."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from c4league.agents.spec import AgentSpec
from c4league.errors import BadRequest
from c4league.league.card import Framework, Member, require_run_name
from c4league.league.store import League
from c4league.nets.simd import LANES

Learner: TypeAlias = Literal["search", "ppo"]


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """What every job takes."""

    name: str
    folder: Path  # Absolute, since Tune changes the working directory.
    iterations: int | None = None  # In all, across resumes.
    minutes: float | None = None  # From this start.
    seed: int = 0
    workers: int = 0
    gpus: float = 0
    resume: bool = False
    address: str | None = None

    def __post_init__(self) -> None:
        require_run_name(self.name)
        _require("--iterations", self.iterations, 1)
        _require("--seed", self.seed, 0, 2**31 - 1)
        _require("--workers", self.workers, 0, 1000)
        _require("--gpus", self.gpus, 0, 1)
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise BadRequest(f"--minutes must be above 0, not {self.minutes:g}")


@dataclass(frozen=True, kw_only=True)
class LeagueSettings:
    """What `train league` takes besides."""

    league: League
    learner: Learner
    framework: Framework
    win_rate_threshold: float
    min_games: int
    opponents: tuple[AgentSpec, ...]
    start_from: Member | None
    width: int
    blocks: int
    simulations: int  # A move, in the search learner's own games.

    def __post_init__(self) -> None:
        _require("--win-rate-threshold", self.win_rate_threshold, 0, 1)
        _require("--min-games", self.min_games, 1)
        _require("--width", self.width, LANES, 2048)
        _require("--blocks", self.blocks, 1, 32)
        _require("--simulations", self.simulations, 2, 5000)
        if self.width % LANES:
            raise BadRequest(f"--width must be a multiple of {LANES}, not {self.width}")
        if self.learner == "search" and self.framework != "torch":
            raise BadRequest("the search learner runs in torch; for tf2, add --learner ppo")

    @property
    def network(self) -> dict[str, int]:
        return {"width": self.width, "blocks": self.blocks}


# docs/training.md has the measurements behind these.
LEARNER_DEFAULTS: dict[Learner, dict[str, float]] = {
    "search": {"win_rate_threshold": 0.58, "min_games": 1000, "width": 192, "blocks": 2},
    "ppo": {"win_rate_threshold": 0.7, "min_games": 1000, "width": 64, "blocks": 1},
}
DEFAULT_SIMULATIONS = 48
DEFAULT_MINUTES = 10.0


def _require(flag: str, value: float | None, least: float, most: float = math.inf) -> None:
    if value is not None and not least <= value <= most:
        allowed = f"{least} or more" if most == math.inf else f"from {least} to {most}"
        raise BadRequest(f"{flag} must be {allowed}, not {value}")
