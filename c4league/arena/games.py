"""Playing many games in lockstep: each turn, one batch goes to each player."""

from collections.abc import Sequence

import numpy as np

from c4league.agents.base import mix
from c4league.agents.player import Player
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

    def moves_of(game: int) -> str:
        played = columns[game].tobytes().strip(bytes(1)).decode()
        return f"{openings[game % count].moves}{played}{endings[game]}"

    def take_turn(player: Player, games: Ints) -> None:
        plies = bitboard.plies(boards[games])
        actions, forfeits = player.moves_or_forfeits(
            boards[games], mix(seeds[games], plies), lambda row: moves_of(games[row])
        )
        for row, forfeit in forfeits.items():
            statuses[games[row]] = FIRST_WINS if plies[row] % 2 else SECOND_WINS
            endings[games[row]] = f" {forfeit.cause} {forfeit.in_full}"
        moved, plies, actions = (each[actions >= 0] for each in (games, plies, actions))
        columns[moved, plies] = actions + ord("1")
        boards[moved] = bitboard.after(boards[moved], actions)
        statuses[moved] = bitboard.statuses(boards[moved])

    # A bot may remember its game, so it finishes each one before the next begins.
    everything = np.arange(2 * count)
    for group in everything[:, None] if a.spec.asked_alone or b.spec.asked_alone else [everything]:
        while (statuses[group] == PLAYING).any():
            for player, is_first in ((a, a_is_first), (b, ~a_is_first)):
                its_turn = (bitboard.plies(boards[group]) % 2 == 0) == is_first[group]
                if len(waiting := group[its_turn & (statuses[group] == PLAYING)]):
                    take_turn(player, waiting)

    moves = list(map(moves_of, range(2 * count)))
    points = half_points(statuses, a_is_first).tolist()
    return list(map(Pair, moves[:count], moves[count:], points[:count], points[count:]))


def half_points(statuses: Ints, is_first: bitboard.Flags) -> Ints:
    """2, 1 or 0 for a player who won, drew or lost each finished game."""
    return np.where(statuses == DRAW, 1, 2 * ((statuses == FIRST_WINS) == is_first))
