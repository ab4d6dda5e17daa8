"""Alpha-beta to a fixed depth, which knows wins and losses and nothing else."""

import numpy as np
from numba import njit

from c4league.agents.base import Evaluation
from c4league.game.bitboard import (
    Bits,
    Boards,
    Ints,
    column_bits,
    drop,
    pack,
    playable_cells,
    plies,
    safe_moves,
    unpack,
    winning_moves,
)
from c4league.game.drawing import draw
from c4league.game.rules import Rules
from c4league.game.tactics import win_score
from c4league.runtime.stopping import check_stop

FULL_COLUMN = -100
_BETWEEN_CHECKS = 128


class NegamaxAgent:
    """Draws evenly among the moves that score best. What it can't see counts as 0."""

    def __init__(self, rules: Rules, depth: int) -> None:
        self.rules, self.depth = rules, depth

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        rules = self.rules
        scores = np.empty((len(boards), rules.columns), np.int64)
        for start in range(0, len(boards), _BETWEEN_CHECKS):
            check_stop()
            part = slice(start, start + _BETWEEN_CHECKS)
            scores[part] = action_scores(rules, boards[part], self.depth)
        best = scores == scores.max(axis=1, keepdims=True)
        return Evaluation(
            probabilities=(best / best.sum(axis=1, keepdims=True)).astype(np.float32),
            values=np.sign(scores.max(axis=1)).astype(np.float32),
            action_values=np.where(scores == FULL_COLUMN, np.nan, np.sign(scores)).astype("f4"),
            best=draw(best, seeds),
            proven=(scores.max(axis=1) != 0) | (plies(rules, boards) + self.depth >= rules.cells),
        )


@njit(cache=True, nogil=True)
def action_scores(rules: Rules, boards: Boards, depth: int) -> Ints:
    """[B, columns] scores as in `tactics`, looking `depth` moves ahead, this one included."""
    scores = np.full((len(boards), rules.columns), FULL_COLUMN, np.int64)
    stack = np.empty((depth, 2 * rules.words + 3), np.int64)  # A board, alpha, beta and `tried`.
    for index in range(len(boards)):
        mover, occupied = unpack(rules, boards[index])
        for action in range(rules.columns):
            cell = playable_cells(rules, occupied) & column_bits(rules, action)
            if cell & winning_moves(rules, mover, occupied):
                scores[index, action] = win_score(rules, occupied.bit_count() + 1)
            elif cell:
                other, filled = drop(mover, occupied, cell)
                scores[index, action] = -_alpha_beta(rules, other, filled, depth - 1, stack)
    return scores


@njit(cache=True)
def _score_without_search(
    rules: Rules, mover: Bits, occupied: Bits, depth: int
) -> tuple[bool, int]:
    if depth == 0 or occupied == rules.full_board:
        return True, 0
    if winning_moves(rules, mover, occupied):
        return True, win_score(rules, occupied.bit_count() + 1)
    if depth > 1 and not safe_moves(rules, mover, occupied):
        return True, -win_score(rules, occupied.bit_count() + 2)
    return depth <= 2, 0


@njit(cache=True)
def _alpha_beta(rules: Rules, mover: Bits, occupied: Bits, depth: int, stack: Ints) -> int:
    """With a stack of its own, because numba can't cache a function that calls itself."""
    done, score = _score_without_search(rules, mover, occupied, depth)
    if done:
        return score
    level, alpha, beta, tried = 0, -rules.cells, rules.cells, 0
    while True:
        if tried == rules.columns or alpha >= beta:
            if level == 0:
                return alpha
            level, score = level - 1, alpha
            mover, occupied = unpack(rules, stack[level])
            alpha, beta, tried = stack[level, -3], stack[level, -2], stack[level, -1]
            alpha = max(alpha, -score)
            continue
        action = rules.columns // 2 + (~tried // 2 if tried % 2 else tried // 2)  # Centre first.
        cell = safe_moves(rules, mover, occupied) & column_bits(rules, action)
        tried += 1
        if cell:
            other, filled = drop(mover, occupied, cell)
            done, score = _score_without_search(rules, other, filled, depth - level - 1)
            if done:
                alpha = max(alpha, -score)
            else:
                pack(rules, stack[level], mover, occupied)
                stack[level, -3], stack[level, -2], stack[level, -1] = alpha, beta, tried
                level += 1
                mover, occupied, alpha, beta, tried = other, filled, -beta, -alpha, 0
