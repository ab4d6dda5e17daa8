"""`perfect`: the solver as an agent, and how it picks among moves with the same outcome.

Every choice rests on proven facts and on the solver's own network. None depends on the clock or on
what its table holds, so a position always gets the same move.
"""

from collections.abc import Iterator

import numpy as np

from c4league.agents.base import Evaluation
from c4league.agents.solvers import borrowed_solver
from c4league.agents.stopping import check_stop
from c4league.game.bitboard import CELLS, COLUMNS, Boards, Ints
from c4league.game.position import Position, as_boards
from c4league.solver import MAX_SCORE, Solver, preferences

BOOK_PLIES = 8
EXACT_FROM_PLY = 16  # From here an exact score takes milliseconds.
HORIZON = 14  # Before that, an end that is at most this many plies away is quick to find.
NEAR = 6  # The horizon of a drawn move, and of each move in a line.
# One move can afford more than a line or a review: a few tenths of a second at worst.
MOVES_EXACT_FROM_PLY, MOVES_HORIZON = 10, 18


class PerfectAgent:
    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        return _evaluate(boards, varied=False)

    def evaluate_for_drawing(self, boards: Boards, seeds: Ints) -> Evaluation:
        """With equal probability on each move that it may draw, which takes more proofs."""
        return _evaluate(boards, varied=True)


class Question:
    """One position, and what the solver proves about it."""

    def __init__(self, solver: Solver, position: Position) -> None:
        self._solver, self.position = solver, position
        self._board = position.mover, position.occupied

    def clamped(self, low: int, high: int) -> int:
        check_stop()
        return self._solver.clamped(*self._board, low, high, check_stop)

    def column(self, action: int, low: int, high: int) -> int:
        """`clamped` for the same player after a legal action."""
        return self._solver.column(*self._board, action, low, high, check_stop) or 0

    def outcome(self) -> int:
        return self.clamped(-1, 1)

    def column_outcomes(self) -> dict[int, int]:
        best = self.outcome()
        return {action: self.column(action, -1, best) for action in self.position.legal_actions}

    def range_within(self, horizon: int, outcome: int) -> tuple[int, int]:
        """The scores of this outcome that end within so many plies, and one for all the rest."""
        slowest = max(1, (CELLS + 2 - self.position.ply - horizon) // 2 - 1)
        return {1: (slowest, MAX_SCORE), 0: (0, 0), -1: (-MAX_SCORE, -slowest)}[outcome]

    def good_moves(self, outcome: int, horizon: int) -> Iterator[int]:
        """Those that keep the outcome, in the network's order, each proven only when asked for.

        Within the horizon, they also win as soon or lose as late as any move can.
        """
        low, high = self.range_within(horizon, outcome)
        score = self.clamped(low, high)
        wanted = 1 if outcome > 0 and score == low else score
        logits = preferences(as_boards([self.position]))[0][0]
        for action in sorted(self.position.legal_actions, key=lambda action: -logits[action]):
            if self.column(action, wanted - 1, wanted) == wanted:
                yield action

    def horizon(self, early: int) -> int:
        return CELLS if self.position.ply >= EXACT_FROM_PLY else early

    def best_move(self) -> int:
        """It keeps the outcome, and wins soonest or loses latest as far as is quick to see."""
        return next(self.good_moves(self.outcome(), self.horizon(HORIZON)))

    def hardest_move(self) -> int:
        """A best move that looks further and, when lost, leaves the fewest ways to win."""
        outcome, is_early = self.outcome(), self.position.ply < MOVES_EXACT_FROM_PLY
        moves = self.good_moves(outcome, MOVES_HORIZON if is_early else CELLS)
        return min(moves, key=self._share_of_winning_replies) if outcome < 0 else next(moves)

    def line(self, outcome: int, *, exact: bool = False) -> Iterator[int]:
        """Best play to the end. With `exact`, each move keeps the score too."""
        question = self
        while question.position.status == "playing":
            check_stop()
            action = next(question.good_moves(outcome, CELLS if exact else question.horizon(NEAR)))
            yield action
            question, outcome = question.after(action), -outcome

    def after(self, action: int) -> "Question":
        return Question(self._solver, self.position.play(action))

    def _share_of_winning_replies(self, action: int) -> float:
        replies = self.after(action).column_outcomes().values()
        return sum(outcome > 0 for outcome in replies) / len(replies)


def _evaluate(boards: Boards, varied: bool) -> Evaluation:
    chances = np.zeros((len(boards), COLUMNS), np.float32)
    action_values, best = np.full_like(chances, np.nan), np.empty(len(boards), np.int64)
    values = np.empty(len(boards), np.float32)
    positions = [Position(mover, occupied, None) for mover, occupied in boards.tolist()]
    with borrowed_solver() as solver:
        for row, position in enumerate(positions):
            question = Question(solver, position)
            values[row] = outcome = question.outcome()
            moves = (
                list(question.good_moves(outcome, NEAR)) if varied else [question.hardest_move()]
            )
            best[row], chances[row, moves] = moves[0], 1 / len(moves)
            for action, value in question.column_outcomes().items():
                action_values[row, action] = value

    def line(row: int, action: int) -> str:
        return _line_from(positions[row], action, int(values[row]))

    proven = np.ones(len(boards), np.bool_)
    return Evaluation(chances, values, action_values, best, proven=proven, line=line)


def _line_from(position: Position, action: int, outcome: int) -> str:
    """One that begins in the book ends with it: going on would cost far more than the move did."""
    plies = range(position.ply + 1, BOOK_PLIES if position.ply < BOOK_PLIES else CELLS)
    with borrowed_solver() as solver:
        line = Question(solver, position).after(action).line(-outcome)
        actions = [action, *(each for _, each in zip(plies, line, strict=False))]
    return "".join(str(each + 1) for each in actions)
