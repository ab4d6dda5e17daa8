"""A run's clocks, and how far it has come, as a learner is told it before each iteration."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from c4train.runs.records import Limits, Totals

Clocks: TypeAlias = dict[tuple[int, int], float]  # (runner, process) -> its CPU seconds


def clock_of(runner: Any) -> Clocks:
    return {(runner.worker_index, os.getpid()): time.process_time()}


@dataclass(frozen=True)
class Pace:
    totals: Totals = field(default_factory=Totals)
    limits: Limits = field(default_factory=dict)
    stop_request: Path | None = None
    clock: float = 0  # `time.monotonic()` and `time.process_time()`, as of those totals.
    cpu_clock: float = 0
    least: float = 0  # An exploiter's progress, which its run dictates.

    def progress(self) -> float:
        """0 to 1, toward whichever limit is nearest, at this moment."""
        return max(self.least, self._toward_limits())

    def should_stop(self) -> bool:
        return self._toward_limits() >= 1 or bool(self.stop_request and self.stop_request.exists())

    def _toward_limits(self) -> float:
        now = self.totals.model_copy()
        now.seconds += time.monotonic() - self.clock
        now.cpu_seconds += time.process_time() - self.cpu_clock
        return now.progress(self.limits)
