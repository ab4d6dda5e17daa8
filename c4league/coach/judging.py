"""Which moves of a game are worth a lesson, and which of them its end came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from c4league.coach.schemas import Severity
from c4league.game.position import Position

# Lengths count the winner's moves. They are judgements of what a person can see, and not tuned.
SHORT_WIN = 3
SHORT_LOSS = 5
DISTANT = 8  # An end whose length isn't known is at least this far away.
MUCH_LONGER = 3  # By this many moves, or twice as long.


class Prospect(NamedTuple):
    """What best play leads to, for the player who is about to move."""

    outcome: int | None  # None if it isn't proven.
    ends_in: int | None  # None for a draw, and for a distant end.
    distant: int = DISTANT  # Neither side can force a win in fewer moves, unless `ends_in` says so.

    @property
    def length(self) -> int:
        """At least."""
        return self.ends_in or self.distant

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
    keeping_columns: list[int] | None = None  # Those that keep the outcome, if all are proven.

    @property
    def is_proven(self) -> bool:
        return self.best.outcome is not None and self.played.outcome is not None

    @property
    def severity(self) -> Severity | None:
        if self.is_proven and self.played.outcome != self.best.outcome:
            return "mistake"
        if self.best.within(1, SHORT_WIN) and _much_longer(self.played, self.best):
            return "blunder"
        if self.played.within(-1, SHORT_LOSS) and _much_longer(self.best, self.played):
            return "blunder"
        return None

    @property
    def defence_lost(self) -> int:
        """In a lost game: by how many moves it is known to bring the end nearer."""
        if self.best.outcome != -1 or self.played.ends_in is None:
            return 0
        return max(0, self.best.length - self.played.ends_in)


def worst_defence(choices: Sequence[Choice]) -> Choice | None:
    """The latest of those that cost most, since it is the easiest to understand."""
    costly = [choice for choice in reversed(choices) if choice.defence_lost]
    return max(costly, key=lambda choice: choice.defence_lost, default=None)


class KeyMoves(NamedTuple):
    """Numbers from 1. `AnalysisReply` says what each is."""

    turning_move: int | None = None
    hastening_move: int | None = None
    deciding_move: int | None = None


def key_moves(faults: Sequence[Choice], choices: Sequence[Choice], game: Position) -> KeyMoves:
    """Each player's faults are in the order of play, and so are the mistakes."""
    if game.status == "playing":
        return KeyMoves()
    turning = _last([choice for choice in faults if choice.severity == "mistake"])
    if (turning or 0) < (_last([choice for choice in choices if not choice.is_proven]) or 0):
        turning = None  # A later move may have changed the result again.
    if game.status == "draw":
        return KeyMoves(turning, None, turning)
    own = [choice for choice in faults if choice.position.to_move == game.to_move]
    # A blunder that the winner let pass made nothing quick.
    hastening = [
        choice
        for choice in own
        if choice.best.outcome == -1
        and choice.position.ply >= (turning or 0)
        and (game.ply - choice.position.ply) // 2 < choice.best.length
    ]
    return KeyMoves(turning, _last_chance(hastening), _last_chance(own))


def _last_chance(faults: Sequence[Choice]) -> int | None:
    """A fault in a position that was nearly over matters less than an earlier one."""
    return _last([choice for choice in faults if not choice.best.within(-1, DISTANT - 1)] or faults)


def _last(choices: Sequence[Choice]) -> int | None:
    return choices[-1].position.ply + 1 if choices else None


def _much_longer(longer: Prospect, shorter: Prospect) -> bool:
    return longer.length >= min(2 * shorter.length, shorter.length + MUCH_LONGER)
