"""How a level plays: by a policy's instinct, among the moves that look best as far as it sees."""

import math
from dataclasses import dataclass

import numpy as np

from c4league.agents.base import Evaluation
from c4league.agents.negamax import FULL_COLUMN, action_scores
from c4league.game.bitboard import Boards, Floats, Ints, plies, unpacked
from c4league.game.drawing import softmax
from c4league.game.rules import SIDES, Rules
from c4league.nets.compiled import Network
from c4league.runtime.stopping import check_stop

ENDING_TABLE_BYTES = 4 << 20  # Its own and small, so that any number of threads may play.
NEVER = SIDES[-1] ** 2  # No game goes on with this many discs.
_SEES: dict[float, str] = {
    1: "Takes a win when it has one, but often overlooks your {three} in a row.",
    1.6: "Takes a win when it has one, and usually blocks yours.",
    2: "Always takes a win and blocks a {three}, but looks no further.",
    3: "Finds its own double threats, but can walk into yours.",
    4: "Sees double threats coming, yours and its own.",
    6: "Looks three turns ahead, so only a deeper plan beats it.",
}


@dataclass(frozen=True)
class Style:
    member: str  # The id of the member whose policy is the instinct.
    looseness: float  # The temperature of that policy.
    sight: float  # In plies. At 1.6 it sees two plies on six moves in ten, and one on the rest.
    exact_from: int = NEVER  # With this many discs on the board, it never gives up an outcome.

    def description(self, rules: Rules) -> str:
        if not self.exact_from:
            return "Makes no mistake on a board this small."
        if self.exact_from < rules.cells:
            return f"Makes no mistake once {self.exact_from} discs are on the board."
        return _SEES[self.sight].format(three=all_but_one(rules))


def all_but_one(rules: Rules) -> str:
    """The discs of a line that one more would complete, as in "three in a row"."""
    return ("two", "three", "four", "five")[rules.in_a_row - 3]


class LevelAgent:
    def __init__(self, rules: Rules, network: Network, style: Style) -> None:
        self._rules, self._network, self._style = rules, network, style

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        sight, (logits, values) = self._style.sight, self._network(boards)
        outcomes = _outcomes(self._rules, boards, self._style.exact_from)
        worse = outcomes < np.fmax.reduce(outcomes, axis=1, keepdims=True)  # False where NaN.
        chances = np.zeros_like(logits)
        for depth in {math.floor(sight), math.ceil(sight)}:
            check_stop()
            scores = np.where(worse, FULL_COLUMN, action_scores(self._rules, boards, depth))
            best = scores == scores.max(axis=1, keepdims=True)
            instinct = softmax(np.where(best, logits / self._style.looseness, -np.inf))
            chances += (1 - abs(sight - depth)) * instinct
            seen = (scores != 0) & (scores != FULL_COLUMN)
            outcomes = np.where(seen, np.sign(scores), outcomes).astype(np.float32)
        outcome = np.fmax.reduce(outcomes, axis=1)
        all_known = (np.isnan(outcomes) == (scores == FULL_COLUMN) & ~worse).all(axis=1)
        proven = all_known | (outcome > 0)
        values = np.where(proven, outcome, values)
        return Evaluation(chances, values, outcomes, chances.argmax(axis=1), proven=proven)


def _outcomes(rules: Rules, boards: Boards, exact_from: int) -> Floats:
    """[B, columns]; NaN for a full one, and in a position with too few discs."""
    outcomes = np.full((len(boards), rules.columns), np.nan, np.float32)
    if len(rows := np.flatnonzero(plies(rules, boards) >= exact_from)):
        from c4league.solver import Solver  # Its kernels load only for the levels that use it.

        solver = Solver(book=False, table_bytes=ENDING_TABLE_BYTES, rules=rules)
        for row, (mover, occupied) in zip(rows, unpacked(rules, boards[rows]), strict=True):
            check_stop()
            outcomes[row] = np.array(solver.column_outcomes(mover, occupied, check_stop), "f4")
    return outcomes
