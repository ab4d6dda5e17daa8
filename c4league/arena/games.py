"""Two players' games: each turn, one batch goes to each."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from c4league.agents.player import Player
from c4league.game import bitboard
from c4league.game.bitboard import Flags, Ints
from c4league.game.drawing import mix
from c4league.game.games import Games
from c4league.game.position import Position
from c4league.league.matches import Fault, Pair

Ending = tuple[str, int, Fault | None]  # A game's moves, A's half points, and any forfeit.


def play_pairs(a: Player, b: Player, openings: Sequence[Position], seed: int) -> list[Pair]:
    """Each opening from both seats.

    A game depends only on its players, its opening and the seed: not on which is called A.
    """
    count, starts = len(openings), [*openings, *openings]
    a_is_first = np.arange(2 * count) < count
    # A bot may remember its game, so it finishes each one before the next begins.
    size = 1 if a.spec.asked_alone or b.spec.asked_alone else 2 * count
    endings = [
        ending
        for n in range(0, 2 * count, size)
        for ending in _play(a, b, Games.after(starts[n : n + size]), a_is_first[n : n + size], seed)
    ]
    return [
        Pair(first[0], second[0], first[1], second[1], (first[2], second[2]))
        for first, second in zip(endings[:count], endings[count:], strict=True)
    ]


def _play(a: Player, b: Player, games: Games, a_is_first: Flags, seed: int) -> list[Ending]:
    seeds = mix(mix(games.boards.sum(axis=1), seed % 2**63), a_is_first == (a.name <= b.name))
    faults: list[Fault | None] = [None] * len(seeds)

    def take_turn(player: Player, rows: Ints) -> None:
        turn_seeds = mix(seeds[rows], bitboard.plies(games.rules, games.boards[rows]))
        for row, forfeit in player.take_turn(games, rows, turn_seeds).items():
            faults[row] = Fault(forfeit.cause, forfeit.message, forfeit.traceback)

    games.play_out((a_is_first, partial(take_turn, a)), (~a_is_first, partial(take_turn, b)))
    moves, points = games.moves(np.arange(len(seeds))), games.half_points(a_is_first).tolist()
    return list(zip(moves, points, faults, strict=True))
