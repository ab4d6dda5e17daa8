"""Entrants' moves. A few run at once, each with a thread of its own, so none waits for another."""

import asyncio
import functools
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from c4league import limits
from c4league.agents.kinds import AgentSpec
from c4league.agents.player import Player, load_player
from c4league.errors import Overloaded
from c4serve.engine.lanes import Lane
from c4serve.metrics import Metrics

MOST_RUNNING = 8
MOST_WAITING = 16  # For one entrant.
MOST_POSITIONS = 1000  # In one request.
IDLE_SECONDS = 120  # Then its process ends, which may be busy between moves too.

T = TypeVar("T")


@dataclass
class _Seat:
    lane: Lane
    spec: AgentSpec | None = None
    player: Player | None = None  # Only the lane's thread touches it.
    jobs: int = 0
    used: float = 0.0


class Entrants:
    def __init__(self, metrics: Metrics) -> None:
        lanes = (Lane(f"entrant-{n + 1}", 1, MOST_WAITING, metrics) for n in range(MOST_RUNNING))
        self._seats = list(map(_Seat, lanes))

    async def run(self, spec: AgentSpec, positions: int, work: Callable[[Player], T]) -> T:
        limits.require_within(positions, MOST_POSITIONS, "positions for an entrant", "agent")
        seat = self._seat_for(spec)

        def with_player() -> T:
            if seat.player is None or seat.player.name != spec.name:
                _vacate(seat)
                seat.player = load_player(spec.for_service())
            return work(seat.player)

        seat.jobs += 1
        try:
            return await seat.lane.run(with_player)
        finally:
            seat.jobs, seat.used = seat.jobs - 1, time.monotonic()

    async def end_idle(self) -> None:
        while True:
            await asyncio.sleep(IDLE_SECONDS / 10)
            for seat in self._seats:
                if seat.spec and not seat.jobs and time.monotonic() - seat.used > IDLE_SECONDS:
                    seat.spec = None
                    await seat.lane.run(functools.partial(_vacate, seat))

    def _seat_for(self, spec: AgentSpec) -> _Seat:
        """Its own, or else the one that has been idle for longest."""
        seat = next((each for each in self._seats if each.spec == spec), None)
        seat = seat or min(self._seats, key=lambda each: (each.jobs, each.used))
        if seat.spec != spec and seat.jobs:
            raise Overloaded(f"{MOST_RUNNING} other entrants are thinking; try again")
        seat.spec = spec
        return seat


def _vacate(seat: _Seat) -> None:
    if seat.player:
        seat.player.close()
    seat.player = None
