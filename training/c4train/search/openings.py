"""Where the learner's games start."""

import numpy as np

from c4league.agents.base import draw
from c4league.game import bitboard
from c4league.game.bitboard import PLAYING, Boards


def random_openings(count: int, longest: int, generator: np.random.Generator) -> Boards:
    """Live games after random play of random length. Repeats are dropped, so there are fewer."""
    boards = np.zeros((count, 2), np.int64)
    lengths = generator.integers(longest + 1, size=count)
    for ply in range(longest):
        rows = np.flatnonzero(lengths > ply)
        seeds = generator.integers(2**63, size=len(rows))
        played = bitboard.after(boards[rows], draw(bitboard.legal_mask(boards[rows]), seeds))
        unfinished = bitboard.statuses(played) == PLAYING
        boards[rows[unfinished]] = played[unfinished]
    return np.unique(boards, axis=0)
