"""Which moves of a game are worth a lesson, and which one decided it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from c4league.game.position import Position
from c4league.schemas.coach import Severity

# Lengths count the winner's moves. They are judgements of what a person can see, and not tuned.
SHORT_WIN = 3
SHORT_LOSS = 5
DISTANT = 8  # An end whose length isn't known is at least this far away.
MUCH_LONGER = 3  # By this many moves, or twice as long.


class Prospect(NamedTuple):
    """What best play leads to, for the player who is about to move."""

    outcome: int
    ends_in: int | None  # None for a draw, and for a distant end.

    @property
    def length(self) -> int:
        """At least."""
        return self.ends_in or DISTANT

    def within(self, outcome: int, moves: int) -> bool:
        return self.outcome == outcome and self.length <= moves


@dataclass(frozen=True)
class Choice:
    """A move that was played, beside the best one."""

    position: Position
    action: int
    played: Prospect
    best_action: int
    best: Prospect

    @property
    def severity(self) -> Severity | None:
        if self.played.outcome < self.best.outcome:
            return "mistake"
        if self.best.within(1, SHORT_WIN) and _much_longer(self.played, self.best):
            return "blunder"
        if self.played.within(-1, SHORT_LOSS) and _much_longer(self.best, self.played):
            return "blunder"
        return None

    @property
    def defence_lost(self) -> int:
        """In a lost game: by how many moves it is known to bring the end nearer."""
        if self.best.outcome >= 0 or self.played.ends_in is None:
            return 0
        return max(0, self.best.length - self.played.ends_in)


def worst_defence(choices: Sequence[Choice]) -> Choice | None:
    """The latest of those that cost most, since it is the easiest to understand."""
    costly = [choice for choice in reversed(choices) if choice.defence_lost]
    return max(costly, key=lambda choice: choice.defence_lost, default=None)


def deciding(faults: Sequence[Choice], game: Position) -> Choice | None:
    """The loser's last fault in a position that wasn't nearly over, or the last win given up."""
    if game.status == "playing":
        return None
    if game.status == "draw":
        candidates = [choice for choice in faults if choice.severity == "mistake"]
    else:
        own = [choice for choice in faults if choice.position.to_move == game.to_move]
        candidates = [choice for choice in own if not choice.best.within(-1, DISTANT - 1)] or own
    return max(candidates, key=lambda choice: choice.position.ply, default=None)


def _much_longer(longer: Prospect, shorter: Prospect) -> bool:
    return longer.length >= min(2 * shorter.length, shorter.length + MUCH_LONGER)
