"""The solver's work, on threads of its own and always against a clock."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from c4league import limits
from c4league.agents.base import Agent, Evaluation
from c4league.agents.kinds import AgentSpec, PerfectSpec
from c4league.agents.perfect import PerfectAgent
from c4league.errors import OverLimit
from c4league.game.bitboard import Boards, Ints
from c4league.game.position import Position
from c4league.runtime.stopping import OutOfTime, within
from c4league.solver.lending import limit_tables
from c4league.solver.proofs import is_deep
from c4league.solver.schemas import SolveReply
from c4league.solver.verdicts import solve_position
from c4serve.engine.kernels import Kernels
from c4serve.engine.lanes import Lane
from c4serve.metrics import Metrics

TABLE_BYTES = 64 << 20
# name: (threads, jobs running or waiting). One move of `perfect` never waits behind a solve, and
# neither waits behind a proof that may well take all of its time.
SOLVER_LANES = {"perfect": (2, 64), "solve": (2, 16), "deep": (2, 16), "review": (2, 16)}
_TOO_LARGE = "on a large board, only a few late positions can be proven at once"

T = TypeVar("T")


class Proofs:
    def __init__(self, kernels: Kernels, metrics: Metrics) -> None:
        self._kernels = kernels
        self._lanes = {name: Lane(name, *sizes, metrics) for name, sizes in SOLVER_LANES.items()}
        limit_tables(TABLE_BYTES)

    async def solve(
        self, position: Position, seconds: float, *, columns: bool, scores: bool
    ) -> SolveReply:
        """Its time in the queue counts too, but not a wait for the compiler."""
        position.require_playing()
        await self._kernels.load(position.rules, ["solver"])
        ends = time.monotonic() + seconds

        def work() -> SolveReply:
            left = ends - time.monotonic()
            return solve_position(position, columns=columns, scores=scores, seconds=left)

        lane = self._lanes["deep" if is_deep(position) else "solve"]
        return await lane.run(work, start_within=max(seconds, 1))

    async def perfect(
        self, positions: int, work: Callable[[], T], *, deep: bool, more_seconds: float = 0
    ) -> T:
        """A move, a batch or an analysis: it ends in time, or it is an error."""
        advice = _TOO_LARGE if deep or positions == 1 else "send fewer positions at once"
        in_time = _time_limit(advice, more_seconds)(work)
        lane = self._lanes["deep" if deep else "perfect" if positions == 1 else "solve"]
        return await lane.run(in_time, start_within=limits.SOLVE_SECONDS)

    async def review(self, work: Callable[[], T]) -> T:
        """On a board with no book, it takes all of its few seconds."""
        in_time = _time_limit(_TOO_LARGE, 0)(work)
        return await self._lanes["review"].run(in_time, start_within=limits.SOLVE_SECONDS)


def for_a_match(spec: AgentSpec) -> AgentSpec:
    """With no limit on `perfect`'s turns, one match could keep all the others waiting for good."""
    return _LimitedSpec(spec.rules, spec.temperature) if isinstance(spec, PerfectSpec) else spec


class _LimitedSpec(PerfectSpec):
    def load(self) -> Agent:
        return _LimitedAgent(self.rules)


class _LimitedAgent(PerfectAgent):
    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        with _time_limit(_TOO_LARGE):
            return super().evaluate(boards, seeds)

    def evaluate_for_drawing(self, boards: Boards, seeds: Ints) -> Evaluation:
        with _time_limit(_TOO_LARGE):
            return super().evaluate_for_drawing(boards, seeds)


@contextlib.contextmanager
def _time_limit(advice: str, more_seconds: float = 0) -> Iterator[None]:
    try:
        with within(seconds := limits.SOLVE_SECONDS + more_seconds):
            yield
    except OutOfTime:
        raise OverLimit(
            f"perfect needed over the limit of {seconds:g} seconds to prove this; {advice}", "agent"
        ) from None
