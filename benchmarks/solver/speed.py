"""Our solver beside BitBully: one core each, by CPU time, with no book on either side."""

import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from bitbully.bitbully_core import BitBullyCore, BoardCore
from cyclopts import App

from benchmarks.support.bitbully_solver import best_of, labelled
from c4league.game import bitboard
from c4league.game.notation import read_position
from c4league.game.position import Position, as_boards
from c4league.game.rules import USUAL
from c4league.solver import Solver

ONE_CELL_LEFT = "54712566226127126621574377157631535333444"

app = App()


class Rival:
    """BitBully's compiled core, with none of its Python wrapper's overhead."""

    def __init__(self) -> None:
        self.core = BitBullyCore()
        assert not self.core.isBookLoaded()

    def outcome(self, board: BoardCore) -> int:
        if self.core.negamax(board, 0, 1, 0) > 0:
            return 1
        return -1 if self.core.negamax(board, -1, 0, 0) < 0 else 0

    def score(self, board: BoardCore) -> int:
        return self.core.mtdf(board, 0)


@app.command
def compare(
    *files: Path, scores: bool = False, warm: bool = False, sample: int = 1000, seed: int = 1
) -> None:
    """Time each position of a sample alone. Both tables are cleared before every call, untimed.

    BitBully's clearing empties the processor's caches, so both sides start after it. With `warm`,
    each first answers a position with one empty cell, which brings Python's own code back.
    """
    ours, rival = _warmed_up(), Rival()
    our_call, their_call = (ours.score, rival.score) if scores else (ours.outcome, rival.outcome)
    last = read_position(USUAL, ONE_CELL_LEFT)
    primers = {our_call: (last.mover, last.occupied), their_call: (_board(last),)}

    def timed(call: Callable[..., int], truth: int, *arguments: Any) -> float:
        ours.clear()
        rival.core.resetTranspositionTable()
        if warm:
            _seconds(call, 0, *primers[call])
        return _seconds(call, truth, *arguments)

    for file in files:
        lines, times, nodes = labelled(file), [], ours.nodes
        for position, columns in random.Random(seed).sample(lines, min(sample, len(lines))):
            truth = best_of(columns) if scores else np.sign(best_of(columns))
            our_time = timed(our_call, truth, position.mover, position.occupied)
            times.append((our_time, timed(their_call, truth, _board(position))))
        our_times, their_times = zip(*times, strict=True)
        print(f"{file.stem}: {len(times)} positions, {sum(their_times) / sum(our_times):.1f} times")
        print(f"  ours      {_summary(our_times)}, {(ours.nodes - nodes) // len(times):,} nodes")
        print(f"  BitBully  {_summary(their_times)}", flush=True)


@app.command
def stream(*files: Path) -> None:
    """Time a whole file's outcomes. The tables are cleared only before it, so caches stay warm."""
    ours, rival = _warmed_up(), Rival()
    for file in files:
        lines = labelled(file)
        truth = [np.sign(best_of(columns)) for _, columns in lines]
        boards = as_boards([position for position, _ in lines])
        ways = {
            "BitBully": (
                lambda each: [rival.outcome(b) for b in each],
                [_board(p) for p, _ in lines],
            ),
            "ours": (lambda each: [ours.outcome(*b) for b in each], boards.tolist()),
            "ours as a batch": (lambda each: ours.outcomes(each).tolist(), boards),
        }
        seconds = {}
        for name, (call, argument) in ways.items():
            ours.clear()
            rival.core.resetTranspositionTable()
            seconds[name] = _seconds(call, truth, argument) / len(lines)
        parts = [
            f"{n} {s * 1e6:.2f} µs ({seconds['BitBully'] / s:.1f})" for n, s in seconds.items()
        ]
        print(f"{file.stem}: {', '.join(parts)}", flush=True)


@app.command
def empty(*, rival: bool = False) -> None:
    """Time the empty board. `rival` adds BitBully's outcome, which takes minutes."""
    ours = _warmed_up()
    for call in (ours.outcome, ours.score):
        ours.clear()
        nodes, seconds = ours.nodes, _seconds(call, 1, 0, 0)
        print(f"{call.__name__}: {seconds:.2f} s, {ours.nodes - nodes:,} nodes", flush=True)
    if rival:
        print(f"BitBully's outcome: {_seconds(Rival().outcome, 1, BoardCore()):.1f} s")


def _warmed_up() -> Solver:
    """Compiled, and with its table's memory in place, as BitBully's is from the start."""
    solver = Solver(book=False)
    solver.outcome(*bitboard.replay(b"1771"))
    return solver


def _seconds(call: Callable[..., Any], truth: Any, *arguments: Any) -> float:
    start = time.process_time_ns()
    answer = call(*arguments)
    spent = time.process_time_ns() - start
    assert answer == truth, f"{call} answered {answer} for {arguments}, not {truth}"
    return spent / 1e9


def _board(position: Position) -> BoardCore:
    board = BoardCore()
    assert board.setBoard([int(column) - 1 for column in position.moves or ""])
    return board


def _summary(times: tuple[float, ...]) -> str:
    figures = {"mean": statistics.mean, "median": statistics.median, "worst": max}
    return ", ".join(f"{name} {of(times) * 1e3:.4g} ms" for name, of in figures.items())


if __name__ == "__main__":
    app()
