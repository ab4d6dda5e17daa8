"""What forced moves alone prove about a position.

A score is for the player about to move: 0 is a draw, a win is positive and a loss negative, and
the sooner the game ends the larger its size. It counts from the start of the game, so it is the
same whichever way a position was reached.
"""

import numpy as np
from numba import njit

from c4league.game.bitboard import (
    CELLS,
    FULL_BOARD,
    Boards,
    count_bits,
    drop,
    safe_moves,
    winning_moves,
)

UNPROVEN = 127
MOST_FORCING_LINES = 32  # Bounds the work on one position; few have more.


@njit(cache=True)
def win_score(discs_at_end: int) -> int:
    return CELLS + 1 - discs_at_end


@njit(cache=True)
def new_queue() -> Boards:
    """Working memory for the functions below, which run too often to allocate their own."""
    return np.empty((MOST_FORCING_LINES, 2), np.int64)


@njit(cache=True)
def forcing_win(mover: int, occupied: int, queue: Boards) -> int:
    """The score of the shortest win by moves that each leave one safe reply, or UNPROVEN.

    The mover must have no win in one.
    """
    queue[0, 0], queue[0, 1] = mover, occupied
    head, tail = 0, 1
    while head < tail:  # Breadth first, so the first win found is the shortest.
        mover, occupied = queue[head, 0], queue[head, 1]
        head += 1
        moves = safe_moves(mover, occupied)
        while moves:
            cell = moves & -moves
            moves ^= cell
            other, filled = drop(mover, occupied, cell)
            replies = safe_moves(other, filled)
            if replies == 0:
                if filled != FULL_BOARD:
                    return win_score(count_bits(filled) + 2)
            elif replies & (replies - 1) == 0 and tail < len(queue):
                queue[tail, 0], queue[tail, 1] = drop(other, filled, replies)
                tail += 1
    return UNPROVEN


@njit(cache=True)
def follow_move(mover: int, occupied: int, cell: int, queue: Boards) -> tuple[int, int, int]:
    """Play a safe move, then each forced one, until somebody has a choice.

    Returns the score for whoever played `cell`, or UNPROVEN, and the position reached.
    """
    sign = 1
    while True:
        mover, occupied = drop(mover, occupied, cell)
        sign = -sign
        if occupied == FULL_BOARD:
            return 0, mover, occupied
        cell = safe_moves(mover, occupied)
        if cell == 0:
            return -sign * win_score(count_bits(occupied) + 2), mover, occupied
        if cell & (cell - 1):
            score = forcing_win(mover, occupied, queue)
            return (score if score == UNPROVEN else sign * score), mover, occupied


@njit(cache=True)
def move_score(mover: int, occupied: int, cell: int, queue: Boards) -> int:
    """The score of any playable cell for the mover, or UNPROVEN."""
    if cell & winning_moves(mover, occupied):
        return win_score(count_bits(occupied) + 1)
    if not cell & safe_moves(mover, occupied):
        return -win_score(count_bits(occupied) + 2)
    return follow_move(mover, occupied, cell, queue)[0]
