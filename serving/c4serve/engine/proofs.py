"""The solver's work, on threads of its own and always against a clock."""

import time
from collections.abc import Callable
from typing import TypeVar

from c4league import limits
from c4league.errors import OverLimit
from c4league.game.notation import read_position
from c4league.game.position import Position
from c4league.runtime.stopping import OutOfTime, within
from c4league.solver import Solver, preferences
from c4league.solver.lending import limit_tables
from c4league.solver.schemas import SolveReply
from c4league.solver.verdicts import solve_position
from c4serve.engine.lanes import Lane
from c4serve.metrics import Metrics

TABLES_BYTES = 256 << 20  # Of all the threads together.
# name: (threads, jobs running or waiting). One move of `perfect` never waits behind a solve.
SOLVER_LANES = {"perfect": (2, 64), "solve": (2, 16)}

T = TypeVar("T")


class Proofs:
    def __init__(self, metrics: Metrics) -> None:
        self._lanes = {name: Lane(name, *sizes, metrics) for name, sizes in SOLVER_LANES.items()}
        limit_tables(TABLES_BYTES // sum(threads for threads, _ in SOLVER_LANES.values()))

    def warm_up(self) -> None:
        """Compile now, which nothing can interrupt, and not in a request's time."""
        position = read_position("4444443333")
        Solver(table_bytes=1 << 16).column_outcomes(position.mover, position.occupied)
        preferences(position.mover, position.occupied)

    async def solve(
        self, position: Position, seconds: float, *, columns: bool, scores: bool
    ) -> SolveReply:
        """Its time in the queue counts too."""
        position.require_playing()
        ends = time.monotonic() + seconds

        def work() -> SolveReply:
            left = ends - time.monotonic()
            return solve_position(position, columns=columns, scores=scores, seconds=left)

        return await self._lanes["solve"].run(work, start_within=max(seconds, 1))

    async def perfect(self, positions: int, work: Callable[[], T]) -> T:
        """A move, a batch or an analysis: all of it is proven, or it is an error."""
        limits.require_within(positions, limits.PERFECT_POSITIONS, "positions for perfect", "agent")
        seconds = limits.SOLVE_SECONDS

        def in_time() -> T:
            try:
                with within(seconds):
                    return work()
            except OutOfTime:
                raise OverLimit(
                    f"perfect needed over the limit of {seconds} seconds to prove this; "
                    "send fewer positions at once",
                    "agent",
                ) from None

        lane = self._lanes["perfect" if positions == 1 else "solve"]
        return await lane.run(in_time, start_within=seconds)
