"""Solving many positions, on this machine's cores or on a Ray cluster. Results come in order."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from c4league.game.position import Position
from c4league.runtime import cluster
from c4league.runtime.fan_out import on_ray
from c4league.runtime.stopping import stopped_by
from c4league.solver.lending import more_tables
from c4league.solver.schemas import SolveReply
from c4league.solver.verdicts import solve_position

POSITIONS_A_TASK = 16  # A Ray task costs about as much as one easy position.
POSITIONS_QUEUED = 4096  # So that one hard position leaves no thread idle.

Solve = Callable[[Position], SolveReply]


def solve_all(
    positions: Sequence[Position], workers: int | None, address: str | None, **wanted: Any
) -> Generator[SolveReply, None, None]:
    """`wanted` are `solve_position`'s choices. By default every core works."""
    solve = partial(solve_position, **wanted)
    if address is None:
        yield from _on_threads(solve, positions, min(workers or cluster.cores(), len(positions)))
        return
    with cluster.connect(address):
        cluster.require_room([{"CPU": 1}])
        at_once = workers or 2 * max(1, cluster.total_cpus())
        size = max(1, min(POSITIONS_A_TASK, len(positions) // (8 * at_once)))
        parts = (positions[n : n + size] for n in range(0, len(positions), size))
        jobs = (partial(_solve_some, solve, part) for part in parts)
        with contextlib.closing(on_ray(jobs, at_once, "solving on the cluster")) as solved:
            yield from itertools.chain.from_iterable(solved)


def _solve_some(solve: Solve, positions: Sequence[Position]) -> list[SolveReply]:
    return list(map(solve, positions))


def _on_threads(solve: Solve, positions: Sequence[Position], workers: int) -> Iterator[SolveReply]:
    """The solver's kernels release Python's lock."""
    stop = threading.Event()

    def stoppable(position: Position) -> SolveReply:
        with stopped_by(stop):
            return solve(position)

    with more_tables(workers), ThreadPoolExecutor(workers) as threads:
        try:
            for start in range(0, len(positions), POSITIONS_QUEUED):
                yield from threads.map(stoppable, positions[start : start + POSITIONS_QUEUED])
        finally:
            stop.set()
