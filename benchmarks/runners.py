"""The search learner's speed with one worker and with two, and what each part of it costs.

Each run is held to one core for each worker, which its learner shares. It needs an idle machine.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

ITERATIONS, WARM_UP = 14, 3
CORES = sorted(os.sched_getaffinity(0))


def measure(workers: int, cores: int, *flags: str) -> tuple[float, float, float]:
    """Positions a second, and the CPU seconds for each one in the workers and in the learner."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "c4league", "train", "league", "--no-bundled", *flags]
        command += ["--workers", str(workers), "--iterations", str(ITERATIONS + 1)]
        pinned = ["taskset", "-c", ",".join(map(str, CORES[:cores])), *command]
        run = psutil.Popen(pinned, cwd=scratch, stdout=subprocess.DEVNULL)
        first, last = (_after(n, run, Path(scratch)) for n in (WARM_UP, ITERATIONS))
        run.wait()
    positions, seconds, everyone, learner = (b - a for a, b in zip(first, last, strict=True))
    return positions / seconds, (everyone - learner) / positions, learner / positions


def _after(iteration: int, run: psutil.Process, folder: Path) -> list[float]:
    """The run's positions, seconds and CPU seconds, and the learner's own CPU seconds."""
    path = folder / "runs" / "league" / "metrics.jsonl"
    while not path.exists() or path.read_text().count("\n") < iteration:
        time.sleep(0.02)
    line = json.loads(path.read_text().splitlines()[iteration - 1])
    (learner,) = (p for p in run.children(True) if p.name().startswith("ray::SearchAlg"))
    return [line["steps"], line["seconds"], line["cpu_seconds"], sum(learner.cpu_times()[:2])]


if __name__ == "__main__":
    one, two = measure(1, cores=1)[0], measure(2, cores=2)[0]
    spare, playing, learning = measure(1, cores=2)
    # With almost no updates, what is left of the learner's time is sending and receiving.
    fed = measure(1, 2, "--samples-a-position", "0.01", "--batch-size", "16", "--min-games", "9999")
    print(f"two workers on two cores: {two / one:.2f} times one on one")
    print(f"one worker with a core to spare for the learner: {spare / one:.2f} times")
    print(f"learning costs {learning / playing:.3f} of playing; feeding, {fed[2] / playing:.3f}")
