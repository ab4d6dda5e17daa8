"""Positions from seeded random games, for trying a network out."""

import numpy as np

from c4league.game import bitboard
from c4league.game.bitboard import Boards
from c4league.game.games import Games
from c4league.game.rules import Rules


def sample_boards(rules: Rules, games: int = 16) -> Boards:
    """Every live position of that many games: about 21 for each, on the usual board."""
    generator, seen = np.random.default_rng(0), []
    played = Games(rules, bitboard.empty_boards(rules, games))
    while len(rows := np.flatnonzero(~played.over)):
        seen.append(boards := played.boards[rows])
        draws = generator.random((len(rows), rules.columns)) * bitboard.legal_mask(rules, boards)
        played.play(rows, draws.argmax(1))
    return np.concatenate(seen)
