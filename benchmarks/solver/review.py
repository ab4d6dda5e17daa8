"""The review of whole games between levels: its CPU time, and whether each loser gets a lesson."""

import itertools
import time
from collections import Counter

from cyclopts import run

import c4league
from benchmarks.solver.perfect import forget, summary
from c4league.arena.games import play_pairs
from c4league.coach.analysis import analyse
from c4league.game.notation import read_position
from c4league.game.position import Position
from c4league.game.rules import USUAL

LEVELS = ("beginner", "club", "expert", "champion", "level:perfect")


def main(pairs: int = 4) -> None:
    """PAIRS of games from the empty board for each two levels. The table is cleared for each."""
    perfect, seconds, kinds, untaught = c4league.load_agent("perfect"), [], Counter[str](), []
    analyse(perfect, read_position(USUAL, "4444443333"))
    for a, b in itertools.combinations_with_replacement(map(c4league.load_agent, LEVELS), 2):
        for seed in range(pairs):
            (pair,) = play_pairs(a, b, [Position(USUAL)], seed)
            for game in map(Position(USUAL).after, pair[:2]):
                forget()
                started = time.process_time()
                reply = analyse(perfect, game)
                seconds.append(time.process_time() - started)
                kinds.update(move.lesson.kind for move in reply.moves if move.lesson)
                if game.status != "draw" and reply.deciding_move is None:
                    untaught.append(game.moves)
    print(f"reviews, {summary(seconds)}")
    print(f"lessons: {dict(kinds.most_common())}")
    print(f"lost games with no lesson for the loser: {untaught}")


if __name__ == "__main__":
    run(main)
