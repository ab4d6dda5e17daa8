"""The search learner's speed with one worker and with two.

Each run is held to one core or to two, which its learner shares. The peer is two runs of one
worker side by side, which shows what the machine itself allows. It needs an idle machine.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CPU_MINUTES_A_WORKER = 1
WARM_UP_SHARE = 0.2  # Of the iterations.
CORES = sorted(os.sched_getaffinity(0))


def speed(workers: int, cores: list[int]) -> float:
    """Games a second."""
    command = ["taskset", "-c", ",".join(map(str, cores)), sys.executable, "-m", "c4league"]
    command += ["train", "league", "--no-bundled", "--workers", str(workers)]
    command += ["--cpu-minutes", str(workers * CPU_MINUTES_A_WORKER)]
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(command, cwd=scratch, stdout=subprocess.DEVNULL, check=True)
        lines = Path(scratch, "runs", "league", "metrics.jsonl").read_text().splitlines()
    first, last = json.loads(lines[int(WARM_UP_SHARE * len(lines))]), json.loads(lines[-1])
    return float((last["games"] - first["games"]) / (last["seconds"] - first["seconds"]))


if __name__ == "__main__":
    one = speed(1, CORES[:1])
    for workers in (1, 2):
        print(f"{workers} on two cores: {speed(workers, CORES[:2]) / one:.2f} times one on one")
    with ThreadPoolExecutor() as threads:
        both = sum(threads.map(lambda core: speed(1, [core]), CORES[:2]))
    print(f"two separate runs on a core each: {both / one:.2f} times")
