"""What forced moves alone prove about a position.

A score is for the player about to move: 0 is a draw, a win is positive and a loss negative, and
the sooner the game ends the larger its size. It counts from the start of the game, so it is the
same whichever way a position was reached.
"""

import numpy as np
from numba import njit

from c4league.game.bitboard import (
    Bits,
    Boards,
    drop,
    pack,
    safe_moves,
    unpack,
    winning_moves,
)
from c4league.game.rules import Rules
from c4league.runtime.vectors import inlined

UNPROVEN = 127
MOST_FORCING_LINES = 32  # Bounds the work on one position; few have more.


@inlined
def win_score(rules: Rules, discs_at_end: int) -> int:
    return rules.cells + 1 - discs_at_end


@njit(cache=True)
def new_queue(rules: Rules) -> Boards:
    """Working memory for the functions below, which run too often to allocate their own."""
    return np.empty((MOST_FORCING_LINES, 2 * rules.words), np.int64)


@njit(cache=True)
def forcing_win(rules: Rules, mover: Bits, occupied: Bits, queue: Boards) -> int:
    """The score of the shortest win by moves that each leave one safe reply, or UNPROVEN.

    The mover must have no win in one.
    """
    pack(rules, queue[0], mover, occupied)
    head, tail = 0, 1
    while head < tail:  # Breadth first, so the first win found is the shortest.
        mover, occupied = unpack(rules, queue[head])
        head += 1
        moves = safe_moves(rules, mover, occupied)
        while moves:
            cell = moves & -moves
            moves ^= cell
            other, filled = drop(mover, occupied, cell)
            replies = safe_moves(rules, other, filled)
            if replies == 0:
                if filled != rules.full_board:
                    return win_score(rules, filled.bit_count() + 2)
            elif replies & (replies - 1) == 0 and tail < len(queue):
                pack(rules, queue[tail], other ^ filled, filled | replies)
                tail += 1
    return UNPROVEN


@njit(cache=True)
def follow_move(
    rules: Rules, mover: Bits, occupied: Bits, cell: Bits, queue: Boards
) -> tuple[int, Bits, Bits]:
    """Play a safe move, then each forced one, until somebody has a choice.

    Returns the score for whoever played `cell`, or UNPROVEN, and the position reached.
    """
    sign = 1
    while True:
        mover, occupied = drop(mover, occupied, cell)
        sign = -sign
        if occupied == rules.full_board:
            return 0, mover, occupied
        cell = safe_moves(rules, mover, occupied)
        if cell == 0:
            return -sign * win_score(rules, occupied.bit_count() + 2), mover, occupied
        if cell & (cell - 1):
            score = forcing_win(rules, mover, occupied, queue)
            return (score if score == UNPROVEN else sign * score), mover, occupied


@njit(cache=True)
def move_score(rules: Rules, mover: Bits, occupied: Bits, cell: Bits, queue: Boards) -> int:
    """The score of any playable cell for the mover, or UNPROVEN."""
    if cell & winning_moves(rules, mover, occupied):
        return win_score(rules, occupied.bit_count() + 1)
    if not cell & safe_moves(rules, mover, occupied):
        return -win_score(rules, occupied.bit_count() + 2)
    return follow_move(rules, mover, occupied, cell, queue)[0]
