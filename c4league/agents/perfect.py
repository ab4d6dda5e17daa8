"""`perfect`: the solver as an agent."""

import numpy as np

from c4league.agents.base import Evaluation
from c4league.game.bitboard import Boards, Ints
from c4league.game.position import Position, as_positions
from c4league.game.rules import Rules
from c4league.solver.lending import borrowed_solver
from c4league.solver.proofs import NEAR, Question

LINE_CELLS = 34  # With more empty cells, a line ends there: going on costs far more than the move.


class PerfectAgent:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        return _evaluate(self.rules, boards, varied=False)

    def evaluate_for_drawing(self, boards: Boards, seeds: Ints) -> Evaluation:
        """With equal probability on each move that it may draw, which takes more proofs."""
        return _evaluate(self.rules, boards, varied=True)


def _evaluate(rules: Rules, boards: Boards, varied: bool) -> Evaluation:
    chances = np.zeros((len(boards), rules.columns), np.float32)
    action_values, best = np.full_like(chances, np.nan), np.empty(len(boards), np.int64)
    values = np.empty(len(boards), np.float32)
    positions = as_positions(rules, boards)
    with borrowed_solver(rules) as solver:
        for row, position in enumerate(positions):
            question = Question(solver, position)
            values[row] = outcome = question.outcome()
            moves = (
                list(question.good_moves(outcome, NEAR)) if varied else [question.hardest_move()]
            )
            best[row], chances[row, moves] = moves[0], 1 / len(moves)
            action_values[row, moves] = outcome
            for action, value in question.column_outcomes().items():
                action_values[row, action] = value

    def line(row: int, action: int) -> str:
        return _line_from(positions[row], action, int(values[row]))

    proven = np.ones(len(boards), np.bool_)
    return Evaluation(chances, values, action_values, best, proven=proven, line=line)


def _line_from(position: Position, action: int, outcome: int) -> str:
    left = position.rules.cells - position.ply
    plies = range(1, left - LINE_CELLS if left > LINE_CELLS else left)
    with borrowed_solver(position.rules) as solver:
        line = Question(solver, position).after(action).line(-outcome)
        actions = [action, *(each for _, each in zip(plies, line, strict=False))]
    return "".join(str(each + 1) for each in actions)
