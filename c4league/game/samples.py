"""Positions from seeded random games, for trying a network out."""

import numpy as np

from c4league.game import bitboard
from c4league.game.bitboard import COLUMNS, Boards
from c4league.game.games import Games


def sample_boards(games: int = 16) -> Boards:
    """Every live position of that many games: about 21 for each."""
    generator, played, seen = np.random.default_rng(0), Games(np.zeros((games, 2), np.int64)), []
    while len(rows := np.flatnonzero(~played.over)):
        seen.append(boards := played.boards[rows])
        draws = generator.random((len(rows), COLUMNS)) * bitboard.legal_mask(boards)
        played.play(rows, draws.argmax(1))
    return np.concatenate(seen)
