"""Work that would stall the event loop, on a few threads with a bounded queue."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from c4league.errors import Overloaded
from c4league.runtime.stopping import stopped_by
from c4serve.metrics import Metrics

T = TypeVar("T")

# name: (the most simulations in one request, threads, jobs running or waiting)
SEARCH_LANES = {"short": (5_000, 2, 256), "medium": (200_000, 2, 32), "long": (float("inf"), 1, 4)}


class Lane:
    def __init__(self, name: str, threads: int, most_jobs: int, metrics: Metrics) -> None:
        self._name, self._most_jobs, self._jobs = name, most_jobs, 0
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix=name)
        metrics.jobs.labels(name).set_function(lambda: self._jobs)

    def require_room(self) -> None:
        if self._jobs >= self._most_jobs:
            raise Overloaded(f"the service is busy with {self._jobs} {self._name} jobs; try again")

    async def run(self, work: Callable[[], T], start_within: float | None = None) -> T:
        """Serve cancels the request of a client that hangs up, which stops its work too."""
        self.require_room()
        stop = threading.Event()

        def stoppable() -> T:
            with stopped_by(stop):
                return work()

        self._jobs += 1
        result = asyncio.wrap_future(job := self._threads.submit(stoppable))
        try:
            if start_within is not None:
                await asyncio.wait([result], timeout=start_within)
                if job.cancel():
                    raise Overloaded(f"other {self._name} jobs took all of its time; try again")
            return await result
        finally:
            result.cancel()
            self._jobs -= 1
            stop.set()


class SearchLanes:
    """A request waits only behind those of about its own size."""

    def __init__(self, metrics: Metrics, prefix: str = "") -> None:
        self._lanes = [
            (largest, Lane(prefix + name, threads, most_jobs, metrics))
            for name, (largest, threads, most_jobs) in SEARCH_LANES.items()
        ]

    def for_work(self, simulations: int) -> Lane:
        return next(lane for largest, lane in self._lanes if simulations <= largest)
