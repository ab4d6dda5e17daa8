"""Two players' games: side by side in batches, or one at a time with a bot."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from c4league.agents.base import OneAtATime
from c4league.agents.player import Player
from c4league.errors import Forfeit
from c4league.game import bitboard
from c4league.game.bitboard import Flags, Ints
from c4league.game.drawing import mix
from c4league.game.games import Games
from c4league.game.position import Position, as_boards
from c4league.league.matches import Fault, Pair

Ending = tuple[str, int, Fault | None]  # A game's moves, A's half points, and any forfeit.
_REPEAT_STRIDE = 0x2545F4914F6CDD1D  # So large that no repeat has the games of a nearby seed.


def play_pairs(
    a: Player, b: Player, openings: Sequence[Position], seed: int, repeats: Sequence[int] = ()
) -> list[Pair]:
    """Each opening from both seats. `repeats` tells apart the pairs that share one.

    A game depends only on its players, its opening and the seed: not on which is called A.
    """
    count, starts = len(openings), [*openings, *openings]
    a_is_first = np.arange(2 * count) < count
    salts = [(seed + _REPEAT_STRIDE * repeat) % 2**63 for repeat in repeats or [0] * count]
    seeds = mix(as_boards(starts).sum(axis=1), np.array(2 * salts))
    seeds = mix(seeds, a_is_first == (a.name <= b.name))
    if a.spec.asked_alone or b.spec.asked_alone:
        endings = list(map(partial(_play_one, a, b), starts, a_is_first.tolist(), seeds))
    else:
        endings = _play_together(a, b, Games.after(starts), a_is_first, seeds)
    return [
        Pair(first[0], second[0], first[1], second[1], (first[2], second[2]))
        for first, second in zip(endings[:count], endings[count:], strict=True)
    ]


def _play_together(
    a: Player, b: Player, games: Games, a_is_first: Flags, seeds: Ints
) -> list[Ending]:
    def take_turn(player: Player, rows: Ints) -> None:
        turn_seeds = mix(seeds[rows], bitboard.plies(games.rules, games.boards[rows]))
        player.take_turn(games, rows, turn_seeds)

    games.play_out((a_is_first, partial(take_turn, a)), (~a_is_first, partial(take_turn, b)))
    moves, points = games.moves(np.arange(len(seeds))), games.half_points(a_is_first).tolist()
    return [(*each, None) for each in zip(moves, points, strict=True)]


def _play_one(a: Player, b: Player, position: Position, a_is_first: bool, seed: int) -> Ending:
    """A bot may remember its game, so it finishes each one before the next begins."""
    cells, fault = position.rules.cells, None
    seeds = mix(np.full(cells, seed), np.arange(cells))
    a.new_game()
    b.new_game()
    while position.status == "playing" and fault is None:
        player = a if ((ply := position.ply) % 2 == 0) == a_is_first else b
        if isinstance(player.agent, OneAtATime):
            answer = player.move_or_forfeit(position, int(seeds[ply]))
        else:
            answer = int(player.decide(as_boards([position]), seeds[ply : ply + 1])[1][0])
        if isinstance(answer, Forfeit):
            fault = Fault(answer.cause, answer.message, answer.traceback)
        else:
            position = position.play(answer)
    a_lost = (position.ply % 2 == 0) == a_is_first  # Whoever is to move, unless it is a draw.
    return position.moves or "", 1 if position.status == "draw" else 2 * (not a_lost), fault
