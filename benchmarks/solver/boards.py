"""The solver on other boards, against published results. For reporting, never for tuning."""

import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from cyclopts import App

from c4league.game.position import Position
from c4league.game.rules import Rules, read_rules
from c4league.solver import Solver

app = App()


@app.command
def positions(*files: Path, rules: str = "9x5", every: int = 1, scores: bool = False) -> None:
    """A line is actions, counted from 0, and a score. The table is cleared before each, untimed."""
    solver, faults = _warmed_up(read_rules(rules)), 0
    for file in files:
        times, wrong, nodes = [], 0, solver.nodes
        for line in file.read_text().splitlines()[every - 1 :: every]:
            actions, _, score = line.rpartition(" ")
            position = Position.from_actions(solver.rules, map(int, actions))
            solver.clear()
            started = time.process_time()
            answer = (solver.score if scores else solver.outcome)(position.mover, position.occupied)
            times.append(time.process_time() - started)
            wrong += answer != (int(score) if scores else int(np.sign(int(score))))
        print(
            f"{file.stem}: {wrong} wrong of {len(times)}; mean {statistics.mean(times):.3g} s, "
            f"worst {max(times):.3g} s, {(solver.nodes - nodes) // len(times):,} nodes",
            flush=True,
        )
        faults += wrong
    sys.exit(faults > 0)


@app.command
def empty(readme: Path, *only: str, seconds: float = 600) -> None:
    """Who wins each empty board of the table in README, and then on which ply.

    Each board has this much CPU time for both. ONLY names some boards.
    """
    faults = 0
    for rules, (outcome, ply) in published(readme).items():
        if only and rules not in map(read_rules, only):
            continue
        solver, report = _warmed_up(rules), []
        started = time.process_time()
        steps = [("outcome", solver.outcome, outcome)]
        if ply:
            steps.append(("length", solver.score, outcome * ((rules.cells + 2 - ply) // 2)))
        for name, prove, truth in steps:
            try:
                agrees = prove(0, 0, _until(started + seconds)) == truth
            except TimeoutError:
                report.append(f"{name} not proven in {seconds:g} s")
                break
            faults += not agrees
            spent = f"{time.process_time() - started:.2f} s and {solver.nodes:,} nodes"
            report.append(f"{name} {'agrees' if agrees else 'DISAGREES'} after {spent}")
        print(f"{rules}: {'; '.join(report)}", flush=True)
    sys.exit(faults > 0)


def published(readme: Path) -> dict[Rules, tuple[int, int]]:
    """Each board's outcome, and the game's last ply or else 0. The smallest is first."""
    lines = [line for line in readme.read_text().splitlines() if re.match(r"\| (Rows|\d) ", line)]
    head, *table = (line.strip("|").split("|") for line in lines)
    results = {}
    for rows, *cells in table:
        for columns, cell in zip(head[1:], cells, strict=True):
            winner, _, ply = cell.strip().partition(",")
            if winner:
                outcome = {"first": 1, "draw": 0, "second": -1}[winner]
                results[Rules(int(columns.split()[0]), int(rows))] = outcome, int(ply or 0)
    return dict(sorted(results.items(), key=lambda item: item[0].cells))


def _warmed_up(rules: Rules) -> Solver:
    solver = Solver(book=False, rules=rules)
    solver.clamped(0, 0, 0, 0)
    return solver


def _until(end: float) -> Callable[[], None]:
    def check() -> None:
        if time.process_time() > end:
            raise TimeoutError

    return check


if __name__ == "__main__":
    app()
