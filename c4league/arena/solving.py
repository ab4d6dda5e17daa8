"""Solving many positions, on this machine's cores or on a Ray cluster. Results come in order."""

import functools
import itertools
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from c4league import cluster
from c4league.agents.solvers import more_tables
from c4league.agents.stopping import stopped_by
from c4league.agents.verdicts import solve_position
from c4league.errors import RunFailed
from c4league.game.position import Position
from c4league.schemas.verdicts import SolveReply

POSITIONS_A_TASK = 16  # A Ray task costs about as much as one easy position.
TASKS_AHEAD = 32  # For each worker, so that one hard position doesn't leave the others idle.


def solve_all(
    positions: Sequence[Position], workers: int | None, address: str | None, **wanted: bool
) -> Generator[SolveReply, None, None]:
    """`wanted` are `solve_position`'s choices. By default every core works."""
    solve = functools.partial(_solve_some, wanted)
    if address is not None:
        return _on_ray(solve, positions, workers, address)
    return _on_threads(solve, positions, min(workers or cluster.cores(), len(positions)))


def _solve_some(wanted: dict[str, Any], positions: Sequence[Position]) -> list[SolveReply]:
    return [solve_position(position, **wanted) for position in positions]


def _on_threads(
    solve: Callable[..., list[SolveReply]], positions: Sequence[Position], workers: int
) -> Generator[SolveReply, None, None]:
    """The solver's kernels release Python's lock."""
    stop = threading.Event()

    def stoppable(position: Position) -> list[SolveReply]:
        with stopped_by(stop):
            return solve([position])

    with more_tables(workers), ThreadPoolExecutor(workers) as threads:
        try:
            started = (threads.submit(stoppable, position) for position in positions)
            yield from _in_order(started, lambda task: task.result(), TASKS_AHEAD * workers)
        finally:
            stop.set()


def _on_ray(
    solve: Callable[..., list[SolveReply]],
    positions: Sequence[Position],
    workers: int | None,
    address: str,
) -> Generator[SolveReply, None, None]:
    with cluster.connect(address):
        import ray

        cluster.require_room([{"CPU": 1}])
        task = ray.remote(lambda part: solve(part))
        ahead = workers or TASKS_AHEAD * max(1, cluster.total_cpus())
        size = max(1, min(POSITIONS_A_TASK, len(positions) // ahead))
        started = (task.remote(positions[n : n + size]) for n in range(0, len(positions), size))
        try:
            yield from _in_order(started, ray.get, ahead)
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise RunFailed(f"the cluster failed to solve a position: {cause}") from error


def _in_order(
    started: Iterator[Any], result_of: Callable[[Any], list[SolveReply]], ahead: int
) -> Generator[SolveReply, None, None]:
    running = deque(itertools.islice(started, ahead))
    while running:
        results = result_of(running.popleft())
        running.extend(itertools.islice(started, 1))
        yield from results
