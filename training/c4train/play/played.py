"""What a league run's runners have played, as either learner reports it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from c4train.play.pool import Forfeits, Outcomes
from c4train.runs.pace import Clocks, clock_of

PLAYED = "played"  # Its key in an iteration's result.


class Played(NamedTuple):
    games: int
    outcomes: Outcomes  # Of those that were against the pool.
    forfeits: Forfeits
    seconds: float
    clocks: Clocks


def take_played(runner: Any, other_games: int = 0, seconds: float = 0) -> Played:
    """Since the last time."""
    pool = runner.env.pool
    outcomes, forfeits = pool.take_outcomes(), pool.take_forfeits()
    return Played(other_games + outcomes.total(), outcomes, forfeits, seconds, clock_of(runner))


def in_all(algorithm: Any, parts: Sequence[Played]) -> Played:
    """With the learner's own clock, and the mean seconds of a runner."""
    runners = max(1, algorithm.env_runner_group.num_remote_workers())
    clocks = {process: at for part in parts for process, at in part.clocks.items()}
    return Played(
        games=sum(part.games for part in parts),
        outcomes=sum((part.outcomes for part in parts), Counter()),
        forfeits=sum((part.forfeits for part in parts), Counter()),
        seconds=sum(part.seconds for part in parts) / runners,
        clocks=clocks | clock_of(algorithm.env_runner),
    )
