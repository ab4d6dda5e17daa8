"""Fitting a league run to its machine, and saying when it doesn't fit."""

import math
from collections.abc import Iterator

from c4league.runtime import cluster
from c4train.league.settings import LeagueSettings
from c4train.runs.progress import Line
from c4train.search.settings import BATCH_SIZE

PLAYING_SHARE = 0.65  # Of the CPU time of a run.
MOST_PPO_WORKERS = 8  # They take turns with a learner on one core, so more would gain little.
BYTES_A_WORKER = 1 << 30  # Of the machine's memory. That is twice what PPO's take.
WORKERS_A_STEP = 2  # The usual batch and --min-games suit so many.
LARGEST_BATCH = 8192
WATCHED_SECONDS = 20  # A run's first iterations say little.


def default_workers(settings: LeagueSettings) -> int:
    """The learner needs the other cores. With two or fewer, it shares the workers'."""
    cores = cluster.cores()
    if cores <= 2:
        return cores
    workers = math.ceil(PLAYING_SHARE * cores)
    if settings.learner == "ppo":
        workers = min(workers, MOST_PPO_WORKERS)
    elif settings.gpus:
        workers = cores - 1
    return max(1, min(workers, cluster.memory() // BYTES_A_WORKER))


def scaled_defaults(settings: LeagueSettings, inherited_batch: int) -> dict[str, int]:
    """More workers get larger batches, not more steps; and no more snapshots in a minute."""
    if settings.learner != "search":
        return {}
    # An exploiter is a measure, and so short that a large batch would leave it few steps.
    scale = 1 if settings.exploit else max(1, (settings.workers or 0) // WORKERS_A_STEP)
    fitting = min(BATCH_SIZE << scale.bit_length() - 1, LARGEST_BATCH)
    return {
        # A small one was somebody's choice, while a large one may be another machine's.
        "batch_size": inherited_batch if inherited_batch < BATCH_SIZE else fitting,
        "min_games": scale * settings.min_games,
    }


class WaitingWatch:
    """Says once that the workers mostly wait, if that leaves cores idle."""

    def __init__(self, settings: LeagueSettings) -> None:
        self._settings, self._said = settings, settings.learner != "search"
        self._seconds = self._playing = 0.0

    def remarks(self, line: Line, before: Line | None) -> Iterator[str]:
        if self._said or before is None:
            return
        self._seconds += line["seconds"] - before["seconds"]
        self._playing += line["playing_seconds"]
        if self._seconds < WATCHED_SECONDS:
            return
        workers, share = self._settings.workers or 0, self._playing / self._seconds
        self._seconds = self._playing = 0
        if share < 0.5 and (1 - share) * workers >= 2:
            self._said = True
            ways = "" if self._settings.gpus else "--gpus 1 or "
            if self._settings.address and not self._settings.gpus:
                ways = f"more --learner-cores, {ways}"
            yield (
                f"The {workers} workers wait for the learner {1 - share:.0%} of the time. Resume "
                f"with {ways}fewer --workers, or begin with a larger --batch-size or --simulations."
            )
