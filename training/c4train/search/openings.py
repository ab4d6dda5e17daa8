"""Where the learner's games start."""

import numpy as np
from numba import njit

from c4league.game import bitboard
from c4league.game.bitboard import COLUMNS, PLAYING, Boards, Flags, column_bits, safe_moves
from c4league.game.drawing import draw


def random_openings(
    count: int, longest: int, generator: np.random.Generator, careful_share: float = 0
) -> Boards:
    """Live games after random play of random length. Repeats are dropped, so there are fewer.

    Careful games allow no win in one, without which a long one is nearly always decided.
    """
    boards = np.zeros((count, 2), np.int64)
    lengths = generator.integers(longest + 1, size=count)
    careful = generator.random(count) < careful_share
    for ply in range(longest):
        rows = np.flatnonzero(lengths > ply)
        seeds = generator.integers(2**63, size=len(rows))
        played = bitboard.after(boards[rows], draw(_choices(boards[rows], careful[rows]), seeds))
        unfinished = bitboard.statuses(played) == PLAYING
        boards[rows[unfinished]] = played[unfinished]
    return np.unique(boards, axis=0)


@njit(cache=True)
def _choices(boards: Boards, careful: Flags) -> Flags:
    choices = bitboard.legal_mask(boards)
    for row in range(len(boards)):
        safe = safe_moves(boards[row, 0], boards[row, 1])
        if careful[row] and safe:
            for action in range(COLUMNS):
                choices[row, action] = safe & column_bits(action) != 0
    return choices
