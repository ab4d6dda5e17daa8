"""What the solver proves about one position, and how it picks among moves with the same outcome.

Every choice rests on proven facts and on the solver's own network. None depends on the clock or on
what its table holds, so a position always gets the same move.
"""

from collections.abc import Callable, Iterator

from c4league.game.position import Position
from c4league.runtime.stopping import check_stop
from c4league.solver import MAX_SCORE, Solver, book, preferences

EXACT_CELLS = 26  # With no more empty cells than this, an exact score takes milliseconds.
HORIZON = 14  # Before that, an end that is at most this many plies away is quick to find.
NEAR = 6  # The horizon of a drawn move, and of each move in a line.
# One move can afford more than a line or a review: a few tenths of a second at worst.
MOVES_EXACT_CELLS, MOVES_HORIZON = 32, 18
GLANCE = 10  # An end this near takes milliseconds to find, on any board.
QUICK_CELLS = 32  # With no more empty cells, a proof seldom takes a second.


class Unfinished(Exception):
    """A question's nodes are spent."""


def is_deep(position: Position) -> bool:
    """Whether a proof may never end, even if some other move wins or loses at once."""
    return position.rules.cells - position.ply > QUICK_CELLS and not book.covers(position.rules)


class Question:
    """One position, and what the solver proves about it."""

    def __init__(
        self, solver: Solver, position: Position, check: Callable[[], None] = check_stop
    ) -> None:
        self._solver, self.position, self._check = solver, position, check
        self._board = position.mover, position.occupied
        self.cells_left = position.rules.cells - position.ply
        self.is_deep = is_deep(position)

    def clamped(self, low: int, high: int) -> int:
        self._check()
        return self._solver.clamped(*self._board, low, high, self._check)

    def column(self, action: int, low: int, high: int) -> int:
        """`clamped` for the same player after a legal action."""
        return self._solver.column(*self._board, action, low, high, self._check) or 0

    def outcome(self) -> int:
        if self.is_deep and (score := self.near_end()):
            return 1 if score > 0 else -1
        return self.clamped(-1, 1)

    def near_end(self, action: int | None = None) -> int | None:
        """The score, of the position or after a legal action, if a glance shows a win or a loss."""
        for outcome in (1, -1):
            low, high = self.range_within(GLANCE, outcome)
            score = self.clamped(low, high) if action is None else self.column(action, low, high)
            if abs(score) > min(abs(low), abs(high)):
                return score
        return None

    def for_about(self, nodes: int) -> "Question":
        """The same, but it raises `Unfinished` after so many more. The table keeps its work."""
        last_node = self._solver.nodes + nodes

        def check() -> None:
            self._check()
            if self._solver.nodes > last_node:
                raise Unfinished

        return Question(self._solver, self.position, check)

    def column_outcomes(self) -> dict[int, int]:
        """In a deep position that isn't lost, only those that a glance shows."""
        if (best := self.outcome()) >= 0 and self.is_deep:
            scores = {action: self.near_end(action) for action in self.position.legal_actions}
            return {action: 1 if score > 0 else -1 for action, score in scores.items() if score}
        return {action: self.column(action, -1, best) for action in self.position.legal_actions}

    def range_within(self, horizon: int, outcome: int) -> tuple[int, int]:
        """The scores of this outcome that end within so many plies, and one for all the rest."""
        slowest = max(1, (self.cells_left + 2 - horizon) // 2 - 1)
        return {1: (slowest, MAX_SCORE), 0: (0, 0), -1: (-MAX_SCORE, -slowest)}[outcome]

    def good_moves(self, outcome: int, horizon: int) -> Iterator[int]:
        """Those that keep the outcome, in the network's order, each proven only when asked for.

        Within the horizon, they also win as soon or lose as late as any move can.
        """
        low, high = self.range_within(max(horizon, GLANCE * self.is_deep), outcome)
        score = self.clamped(low, high)
        wanted = 1 if outcome > 0 and score == low else score
        logits = preferences(self.position)
        for action in sorted(self.position.legal_actions, key=lambda action: -logits[action]):
            if self.column(action, wanted - 1, wanted) == wanted:
                yield action

    def horizon(self, early: int) -> int:
        return self.cells_left if self.cells_left <= EXACT_CELLS else early

    def best_move(self) -> int:
        """It keeps the outcome, and wins soonest or loses latest as far as is quick to see."""
        return next(self.good_moves(self.outcome(), self.horizon(HORIZON)))

    def hardest_move(self) -> int:
        """A best move that looks further and, when lost, leaves the fewest ways to win."""
        outcome, is_early = self.outcome(), self.cells_left > MOVES_EXACT_CELLS
        moves = self.good_moves(outcome, MOVES_HORIZON if is_early else self.cells_left)
        if outcome < 0 and not self.is_deep:
            return min(moves, key=self._share_of_winning_replies)
        return next(moves)

    def line(self, outcome: int, *, exact: bool = False) -> Iterator[int]:
        """Best play to the end. With `exact`, each move keeps the score too."""
        question = self
        while question.position.status == "playing":
            self._check()
            horizon = question.cells_left if exact else question.horizon(NEAR)
            action = next(question.good_moves(outcome, horizon))
            yield action
            question, outcome = question.after(action), -outcome

    def after(self, action: int) -> "Question":
        return Question(self._solver, self.position.play(action), self._check)

    def _share_of_winning_replies(self, action: int) -> float:
        replies = self.after(action).column_outcomes().values()
        return sum(outcome > 0 for outcome in replies) / len(replies)
