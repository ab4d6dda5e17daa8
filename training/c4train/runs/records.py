"""What a run stores about itself: `run.json`, and the note of its latest checkpoint."""

import secrets
from collections.abc import Mapping
from typing import Any, Literal, Self, TypeAlias

from pydantic import BaseModel, Field

# Where a run ends, as totals across resumes, under the names of their settings.
Limits: TypeAlias = Mapping[str, float]
_TIME_LIMITS = ("minutes", "cpu_minutes")
_ROUNDING_MINUTES = 0.1 / 60  # The metrics' clocks are rounded to a tenth of a second.


class Totals(BaseModel):
    """All that a run has done so far."""

    iteration: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    steps: int = 0
    episodes: int = 0
    games: int = 0
    # Those of the member whose weights it began with, which count on its cards too.
    origin_games: int = 0
    origin_cpu_seconds: float = 0

    def against_limits(self) -> Limits:
        return {
            "iterations": self.iteration,
            "minutes": self.seconds / 60,
            "cpu_minutes": self.cpu_seconds / 60,
            "stop_timesteps": self.steps,
        }

    def progress(self, limits: Limits) -> float:
        """0 to 1, toward whichever limit is nearest."""
        done = self.against_limits()
        return min(max((done[name] / limit for name, limit in limits.items()), default=0), 1)

    def has_reached(self, limits: Limits) -> bool:
        done = self.against_limits()
        return any(limit - done[name] < _ROUNDING_MINUTES for name, limit in limits.items())

    def limits_from(self, flags: Limits, sign: int = 1) -> Limits:
        """A flag's minutes count from this start. With a sign of -1, limits go back to flags."""
        done = self.against_limits()
        return {
            name: value + sign * done[name] if name in _TIME_LIMITS else value
            for name, value in flags.items()
        }


class RunRecord(BaseModel):
    format: Literal[2] = 2
    job: str
    # On its members' cards. A name alone could be another run's too, in another --runs folder.
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    settings: dict[str, Any] = {}  # In force.
    given: dict[str, Any] = {}  # As they were typed at the first start.
    limits: dict[str, int | float] = {}
    on_cluster: bool = False
    # Its members from before runs had ids. None until those have been told from others.
    unmarked_members: list[str] | None = []
    earlier_members: list[str] = []  # Of that name, and there before a run of format 1 began.

    @classmethod
    def from_format_1(cls, stored: dict[str, Any], flags: dict[str, Any]) -> Self:
        """`flags` are those of its settings.toml, which alone held the central critic's limits."""
        old, plan = stored["settings"], stored["settings"]["plan"]
        reward, steps = (
            {name: flags[name]} if name in flags else {}
            for name in ("stop_reward", "stop_timesteps")
        )
        return cls(
            job=old["job"],
            settings={"seed": old["seed"]} | old["flags"] | plan["resources"] | reward,
            given=old["given"],
            limits=plan["limits"] | steps,
            on_cluster=plan["on_cluster"],
            unmarked_members=None,
            earlier_members=old["earlier_members"],
        )


class CheckpointNote(BaseModel):
    format: Literal[1, 2] = 1  # Format 1 has the path and the iteration alone.
    path: str
    iteration: int
    totals: Totals | None = None
    files: dict[str, str] = {}  # Path in the checkpoint -> SHA-256.
