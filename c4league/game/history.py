"""Working back from a board to an order of moves that gives it."""

import numpy as np
from numba import njit

from c4league.game.bitboard import (
    CELLS,
    COLUMNS,
    STRIDE,
    Ints,
    cells_in_fours,
    column_bits,
    count_bits,
)


@njit(cache=True)
def find_history(mover: int, occupied: int) -> Ints:
    """The actions of a legal game that reaches the board; fewer than its discs if none does.

    Trusts that no disc floats and that the sides' counts are right.
    """
    discs = count_bits(occupied)
    taken = np.full(CELLS + 1, -1, np.int64)  # taken[n]: the column of the nth disc from the end.
    tried = np.zeros(STRIDE**COLUMNS // 8 + 1, np.uint8)  # One bit for each set of heights.
    last = mover ^ occupied
    depth = heights = 0  # `heights` counts the discs taken from each column, in base 7.
    while 0 <= depth < discs:
        taken[depth] += 1
        action = taken[depth]
        if action == COLUMNS:
            taken[depth] = -1
            depth -= 1
            if depth >= 0:
                stack = occupied & column_bits(taken[depth])
                occupied |= stack + (1 << (STRIDE * taken[depth]))
                heights -= STRIDE ** taken[depth]
            continue
        stack = occupied & column_bits(action)
        top = stack & ~(stack >> 1)
        earlier = heights + STRIDE**action
        if (
            top & (mover if depth % 2 else last)
            and not tried[earlier // 8] >> (earlier % 8) & 1
            and not cells_in_fours(last & (occupied ^ top))  # The game would have ended sooner.
        ):
            tried[earlier // 8] |= 1 << (earlier % 8)
            occupied, heights, depth = occupied ^ top, earlier, depth + 1
    return taken[: max(depth, 0)][::-1].copy()
