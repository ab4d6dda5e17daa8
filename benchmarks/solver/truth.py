"""Hold the solver to files of known scores: every outcome and score, and each column's."""

import sys
import time
from pathlib import Path

import cyclopts
import numpy as np

from benchmarks.support.bitbully_solver import best_of, labelled
from c4league.game.position import Position
from c4league.solver import Solver, book


def agrees(solver: Solver, position: Position, scores: list[int | None]) -> bool:
    asked = position.mover, position.occupied
    outcomes = [None if score is None else np.sign(score) for score in scores]
    return (
        solver.outcome(*asked) == np.sign(best_of(scores))
        and solver.column_outcomes(*asked) == outcomes
        and solver.column_scores(*asked) == scores
        and solver.score(*asked) == best_of(scores)
    )


def main(*files: Path, start: int = 0, stop: int | None = None) -> None:
    """`start` and `stop` take a slice of each file, so that a run can be split or resumed.

    A position of more than eight plies never meets the book, so it is solved only once.
    """
    with_book, without, faults = Solver(), Solver(book=False), 0
    for file in files:
        lines, twice = labelled(file)[start:stop], 0
        for done, (position, scores) in enumerate(lines, 1):
            twice += position.ply <= book.PLIES
            for solver in (without, with_book) if position.ply <= book.PLIES else (without,):
                if not agrees(solver, position, scores):
                    faults += 1
                    print(f"WRONG: {position.moves}, with the book: {solver is with_book}")
            if done % 50 == 0 or done == len(lines):
                print(
                    f"{file.stem}: lines {start} to {start + done}, {twice} also with the book; "
                    f"{faults} wrong and {time.process_time():.0f} CPU seconds so far",
                    flush=True,
                )
    sys.exit(faults > 0)


if __name__ == "__main__":
    cyclopts.run(main)
