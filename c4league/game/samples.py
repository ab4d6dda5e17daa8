"""Positions from seeded random games, for trying a network out."""

import numpy as np

from c4league.game import bitboard
from c4league.game.bitboard import COLUMNS, Boards


def sample_boards(games: int = 16) -> Boards:
    """Every live position of that many games: about 21 for each."""
    generator, boards = np.random.default_rng(0), np.zeros((games, 2), np.int64)
    seen = []
    while len(boards):
        seen.append(boards)
        draws = generator.random((len(boards), COLUMNS)) * bitboard.legal_mask(boards)
        boards = bitboard.after(boards, draws.argmax(1))
        boards = boards[bitboard.statuses(boards) == bitboard.PLAYING]
    return np.concatenate(seen)
