"""Bots' work on every core. A bot thinks in its own process, so threads are enough here."""

import os
import sys
import threading
from collections.abc import Callable, Collection, Hashable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from c4league.bots.idle import keeping_processes
from c4league.runtime import cluster
from c4league.runtime.stopping import stopped_by

Job = TypeVar("Job")


def on_every_core(
    work: Callable[[Job], object],
    jobs: Iterable[Job],
    needs: Callable[[Job], Collection[Hashable]] = lambda _: (),
) -> None:
    """One job to a core, so that no bot is short of time. A failure or Ctrl-C stops them all.

    Two jobs that need the same thing never run together.
    """
    waiting, stop = list(jobs), threading.Event()
    running: dict[Future[None], Collection[Hashable]] = {}
    cores = cluster.cores() if waiting[1:] else 1

    def run(job: Job) -> None:
        with stopped_by(stop):
            work(job)

    def first_free() -> int | None:
        taken = set[Hashable]().union(*running.values())
        return next((n for n, job in enumerate(waiting) if taken.isdisjoint(needs(job))), None)

    fills_them = len(waiting) >= cores and not any(map(needs, waiting))
    pin = _pinning(cores) if fills_them else None
    with keeping_processes(), ThreadPoolExecutor(cores, initializer=pin) as threads:
        try:
            while waiting or running:
                while len(running) < cores and (place := first_free()) is not None:
                    job = waiting.pop(place)
                    running[threads.submit(run, job)] = needs(job)
                for ended in wait(running, return_when=FIRST_COMPLETED).done:
                    del running[ended]
                    ended.result()
        finally:
            stop.set()


def _pinning(threads: int) -> Callable[[], None] | None:
    """Where there is a thread for each core, each keeps to its own, and its bots follow it.

    A busy bot then slows no other match, and a move needn't wake a second core.
    """
    free = list(os.sched_getaffinity(0)) if sys.platform == "linux" else []
    return (lambda: os.sched_setaffinity(0, [free.pop()])) if len(free) == threads else None
