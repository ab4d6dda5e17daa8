"""Playing many games in lockstep: each turn, one batch goes to each player."""

from collections.abc import Sequence

import numpy as np

from c4league.agents.base import mix
from c4league.agents.player import Player
from c4league.errors import Forfeit
from c4league.game import bitboard
from c4league.game.bitboard import CELLS, DRAW, FIRST_WINS, PLAYING, SECOND_WINS, Ints
from c4league.game.position import Position, as_boards
from c4league.league.matches import Pair


def play_pairs(a: Player, b: Player, openings: Sequence[Position], seed: int) -> list[Pair]:
    """Each opening from both seats.

    A game depends only on its players, its opening and the seed: not on which is called A.
    """
    count = len(openings)
    boards = np.tile(as_boards(openings), (2, 1))
    a_is_first = np.arange(2 * count) < count
    seeds = mix(mix(boards.sum(axis=1), seed % 2**63), a_is_first == (a.name <= b.name))
    columns = np.zeros((2 * count, CELLS), np.uint8)
    statuses = np.full(2 * count, PLAYING)
    endings = [""] * (2 * count)

    while (statuses == PLAYING).any():
        for player, is_first in ((a, a_is_first), (b, ~a_is_first)):
            plies = bitboard.plies(boards)
            waiting = np.flatnonzero((statuses == PLAYING) & ((plies % 2 == 0) == is_first))
            # An agent that may forfeit is asked alone, so that a forfeit costs it one game.
            batches = waiting[:, None] if player.spec.asked_alone else [waiting]
            for games in filter(len, batches):
                try:
                    _, actions = player.decide(boards[games], mix(seeds[games], plies[games]))
                except Forfeit as forfeit:
                    statuses[games] = np.where(is_first[games], SECOND_WINS, FIRST_WINS)
                    endings[games.item()] = f" {forfeit.cause} {forfeit.message}"
                    continue
                columns[games, plies[games]] = actions + ord("1")
                boards[games] = bitboard.after(boards[games], actions)
                statuses[games] = bitboard.statuses(boards[games])

    moves = [
        f"{opening.moves}{played.tobytes().strip(bytes(1)).decode()}{ending}"
        for opening, played, ending in zip([*openings, *openings], columns, endings, strict=True)
    ]
    points = half_points(statuses, a_is_first).tolist()
    return list(map(Pair, moves[:count], moves[count:], points[:count], points[count:]))


def half_points(statuses: Ints, is_first: bitboard.Flags) -> Ints:
    """2, 1 or 0 for a player who won, drew or lost each finished game."""
    return np.where(statuses == DRAW, 1, 2 * ((statuses == FIRST_WINS) == is_first))
