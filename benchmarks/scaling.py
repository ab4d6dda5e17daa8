"""What the search learner spends on its workers, and from that their speed at 8 and 64.

It runs the default network with one worker and a core for the learner, on an idle machine.
"""

import importlib
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from c4league.league.store import League
from c4league.runtime import cluster
from c4train.league.job import LeagueRun
from c4train.league.settings import LeagueSettings

ITERATIONS = 40


class Meter:
    """Seconds and calls, by method."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = Counter()
        self.calls: Counter[str] = Counter()

    def watch(self, owner: Any, name: str) -> None:
        method = getattr(owner, name)
        setattr(owner, name, lambda *args, **named: self.time(name, lambda: method(*args, **named)))

    def time(self, name: str, work: Callable[[], Any]) -> Any:
        started, result = time.process_time(), work()
        self.seconds[name] += time.process_time() - started
        self.calls[name] += 1
        return result

    def mean(self, name: str) -> float:
        return self.seconds[name] / self.calls[name]


def measure(folder: Path) -> tuple[Meter, float]:
    """The learner's CPU time, and the worker's for an iteration."""
    settings = LeagueSettings(runs=folder / "runs", workers=1, iterations=10**6)
    run = LeagueRun(settings, League.open(folder / "league", False))
    config = run.config()
    with cluster.connect(cpus=2), run.folder.claim():
        algorithm, meter = config.build_algo(), Meter()
        algorithm.train()
        meter.watch(algorithm.learner, "learn")
        meter.watch(algorithm.learner.buffer, "sample")
        meter.watch(importlib.import_module("c4league.nets.residual"), "feature_bags")
        meter.watch(algorithm.runners, "share_weights")
        meter.watch(algorithm.callbacks, "report")
        meter.watch(algorithm.callbacks, "_snapshot")
        before = _workers_seconds(algorithm)
        for _ in range(ITERATIONS):
            meter.time("all", algorithm.train)
        playing = _workers_seconds(algorithm) - before
        algorithm.stop()
    return meter, playing / ITERATIONS


def _workers_seconds(algorithm: Any) -> float:
    return float(sum(clock for (index, _), clock in algorithm.runners.clocks().items() if index))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        meter, iteration = measure(Path(scratch))
    # These import RLlib, which must come in after the run's choice about TensorFlow.
    from c4train.search.recipe import ROUNDS_AN_ITERATION
    from c4train.search.runners import ROUNDS_IN_FLIGHT, WEIGHTS_SECONDS

    # All as shares of the time in which a worker plays an iteration.
    seconds, whole = meter.seconds, ITERATIONS * iteration
    updates = seconds["learn"] / whole
    batches = (seconds["sample"] + seconds["feature_bags"]) / whole  # Even a GPU leaves these.
    rounds = (seconds["all"] - seconds["share_weights"] - seconds["report"]) / whole - updates
    weights = meter.mean("share_weights") / WEIGHTS_SECONDS
    report = (seconds["report"] - seconds["_snapshot"]) / whole
    snapshot = meter.mean("_snapshot") / iteration
    print(f"for each worker: updates {updates:.3f} (batches {batches:.4f}), rounds {rounds:.4f}")
    print(f"for any number: weights {weights:.3f}, reports {report:.3f}, a snapshot {snapshot:.3f}")

    in_hand = (ROUNDS_IN_FLIGHT - 1) / ROUNDS_AN_ITERATION  # At the least, when the learner pauses.
    learners = {"on one core": updates, "on an ideal GPU": batches, "that keeps up": 0}
    for (learner, cost), workers in ((each, n) for each in learners.items() for n in (8, 64)):
        shares = []
        for pause in (report, report + snapshot):
            learning = (workers * (cost + rounds) + pause) / (1 - weights)
            shares.append(1 / max(learning, 1 + max(0, pause - in_hand)))
        print(
            f"a learner {learner}, {workers} workers: {shares[0]:.0%} of linear, "
            f"or {shares[1]:.0%} with a snapshot in every iteration"
        )


if __name__ == "__main__":
    main()
