"""Alpha-beta to a fixed depth, which knows wins and losses and nothing else."""

import numpy as np
from numba import njit

from c4league.agents.base import Evaluation
from c4league.game.bitboard import (
    CELLS,
    COLUMNS,
    FULL_BOARD,
    Boards,
    Ints,
    column_bits,
    count_bits,
    drop,
    playable_cells,
    plies,
    safe_moves,
    winning_moves,
)
from c4league.game.drawing import draw
from c4league.game.tactics import win_score
from c4league.runtime.stopping import check_stop

FULL_COLUMN = -100
_BETWEEN_CHECKS = 128
_CENTRE_FIRST = (3, 2, 4, 1, 5, 0, 6)


class NegamaxAgent:
    """Draws evenly among the moves that score best. What it can't see counts as 0."""

    def __init__(self, depth: int) -> None:
        self.depth = depth

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        scores = np.empty((len(boards), COLUMNS), np.int64)
        for start in range(0, len(boards), _BETWEEN_CHECKS):
            check_stop()
            part = slice(start, start + _BETWEEN_CHECKS)
            scores[part] = action_scores(boards[part], self.depth)
        best = scores == scores.max(axis=1, keepdims=True)
        return Evaluation(
            probabilities=(best / best.sum(axis=1, keepdims=True)).astype(np.float32),
            values=np.sign(scores.max(axis=1)).astype(np.float32),
            action_values=np.where(scores == FULL_COLUMN, np.nan, np.sign(scores)).astype("f4"),
            best=draw(best, seeds),
            proven=(scores.max(axis=1) != 0) | (plies(boards) + self.depth >= CELLS),
        )


@njit(cache=True, nogil=True)
def action_scores(boards: Boards, depth: int) -> Ints:
    """[B, 7] scores as in `tactics`, looking `depth` moves ahead, this one included."""
    scores = np.full((len(boards), COLUMNS), FULL_COLUMN, np.int64)
    stack = np.empty((depth, 5), np.int64)
    for index in range(len(boards)):
        mover, occupied = boards[index, 0], boards[index, 1]
        for action in range(COLUMNS):
            cell = playable_cells(occupied) & column_bits(action)
            if cell & winning_moves(mover, occupied):
                scores[index, action] = win_score(count_bits(occupied) + 1)
            elif cell:
                other, filled = drop(mover, occupied, cell)
                scores[index, action] = -_alpha_beta(other, filled, depth - 1, stack)
    return scores


@njit(cache=True)
def _score_without_search(mover: int, occupied: int, depth: int) -> tuple[bool, int]:
    if depth == 0 or occupied == FULL_BOARD:
        return True, 0
    if winning_moves(mover, occupied):
        return True, win_score(count_bits(occupied) + 1)
    if depth > 1 and not safe_moves(mover, occupied):
        return True, -win_score(count_bits(occupied) + 2)
    return depth <= 2, 0


@njit(cache=True)
def _alpha_beta(mover: int, occupied: int, depth: int, stack: Ints) -> int:
    """With a stack of its own, because numba can't cache a function that calls itself."""
    done, score = _score_without_search(mover, occupied, depth)
    if done:
        return score
    level, alpha, beta, tried = 0, -CELLS, CELLS, 0
    while True:
        if tried == COLUMNS or alpha >= beta:
            if level == 0:
                return alpha
            level, score = level - 1, alpha
            mover, occupied, alpha, beta, tried = stack[level]
            alpha = max(alpha, -score)
            continue
        cell = safe_moves(mover, occupied) & column_bits(_CENTRE_FIRST[tried])
        tried += 1
        if cell:
            other, filled = drop(mover, occupied, cell)
            done, score = _score_without_search(other, filled, depth - level - 1)
            if done:
                alpha = max(alpha, -score)
            else:
                stack[level] = mover, occupied, alpha, beta, tried
                level += 1
                mover, occupied, alpha, beta, tried = other, filled, -beta, -alpha, 0
