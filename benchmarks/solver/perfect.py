"""`perfect` in whole games from the empty board: its results, its moves' times, and analysis.

Times are CPU time. BitBully, with its own book, times a sample of the same positions.
"""

import time
from collections import Counter

import numpy as np
from cyclopts import run

import c4league
from benchmarks.support.bitbully_solver import Solver as Referee
from c4league.coach.analysis import analyse
from c4league.game.position import Position
from c4league.game.rules import USUAL
from c4league.solver.lending import borrowed_solver

OPPONENTS = ("random", "negamax-6", "best@0~1", "best@100~1", "best@1000~0.5", "perfect~1")


def forget() -> None:
    with borrowed_solver(USUAL) as solver:
        solver.clear()


def summary(seconds: list[float]) -> str:
    median, most, worst = 1000 * np.percentile(seconds, [50, 99, 100])
    return (
        f"{len(seconds):,}: median {median:.1f} ms, 99% under {most:.0f} ms, worst {worst:.0f} ms"
    )


def main(games: int = 10) -> None:
    """GAMES in each seat against each opponent. The table is cleared before each move."""
    perfect, results = c4league.load_agent("perfect"), Counter[tuple[int, str]]()
    perfect.move("4444443333")
    moves, asked, finished = [], [], []
    for other in map(c4league.load_agent, OPPONENTS):
        for seed in range(2 * games):
            position, seat = Position(USUAL), 1 + seed % 2
            while position.status == "playing":
                if position.to_move == seat:
                    forget()
                    started = time.process_time()
                    (reply,) = perfect.answer([position])
                    moves.append(time.process_time() - started)
                    asked.append(position)
                else:
                    (reply,) = other.answer([position], seed=seed)
                position = position.play(reply.action)
            results[seat, position.status] += 1
            finished.append(position)
    print(f"results by seat: {dict(results)}; {len(set(finished))} different games")
    print(f"moves, {summary(moves)}")

    referee, theirs = Referee(), []
    for position in asked[::5]:
        started = time.process_time()
        referee.scores(position)
        theirs.append(time.process_time() - started)
    print(f"BitBully's scores of each column, {summary(theirs)}; ours there, {summary(moves[::5])}")

    analyses = []
    for game in finished:
        forget()
        started = time.process_time()
        analyse(perfect, game)
        analyses.append(time.process_time() - started)
    print(f"analyses, {summary(analyses)}")


if __name__ == "__main__":
    run(main)
