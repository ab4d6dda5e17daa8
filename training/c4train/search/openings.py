"""Where the learner's games start."""

import numpy as np
from numba import njit

from c4league.game import bitboard
from c4league.game.bitboard import PLAYING, Boards, Flags, column_bits, safe_moves
from c4league.game.drawing import draw
from c4league.game.rules import Rules


def random_openings(
    rules: Rules, count: int, longest: int, generator: np.random.Generator, careful_share: float = 0
) -> Boards:
    """Live games after random play of random length. Repeats are dropped, so there are fewer.

    Careful games allow no win in one, without which a long one is nearly always decided.
    """
    boards = bitboard.empty_boards(rules, count)
    lengths = generator.integers(longest + 1, size=count)
    careful = generator.random(count) < careful_share
    for ply in range(longest):
        rows = np.flatnonzero(lengths > ply)
        seeds = generator.integers(2**63, size=len(rows))
        played = bitboard.after(
            rules, boards[rows], draw(_choices(rules, boards[rows], careful[rows]), seeds)
        )
        unfinished = bitboard.statuses(rules, played) == PLAYING
        boards[rows[unfinished]] = played[unfinished]
    return np.unique(boards, axis=0)


@njit(cache=True)
def _choices(rules: Rules, boards: Boards, careful: Flags) -> Flags:
    choices = bitboard.legal_mask(rules, boards)
    for row in range(len(boards)):
        mover, occupied = bitboard.unpack(rules, boards[row])
        safe = safe_moves(rules, mover, occupied)
        if careful[row] and safe:
            for action in range(rules.columns):
                choices[row, action] = safe & column_bits(rules, action) != 0
    return choices
