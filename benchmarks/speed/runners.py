"""The search learner's speed on an idle machine, with each of several sets of cores and flags.

python -m benchmarks.speed.runners "0:--workers 1" "0-1:" "0-15:" "0-15:--gpus 1"

Before the colon are the cores that the run is held to. The first is the peer of the others.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from cyclopts import run

WARM_UP_SHARE = 0.2  # Of the iterations.
COMMAND = [sys.executable, "-m", "c4league"]


def measure(cores: str, flags: str, seconds: float, folder: Path) -> dict[str, Any]:
    command = ["taskset", "-c", cores, *COMMAND, "train", "league", "--no-bundled", "--json"]
    command += ["--runs", str(folder), "--league", str(folder / "checkpoints")]
    began = time.monotonic()
    ended = subprocess.run(
        [*command, f"--minutes={seconds / 60}", *flags.split()], capture_output=True
    )
    took = time.monotonic() - began
    if ended.returncode:
        sys.exit(ended.stderr.decode()[-3000:])
    lines = [*map(json.loads, (folder / "league" / "metrics.jsonl").read_text().splitlines())]
    first, *rest = lines[int(WARM_UP_SHARE * len(lines)) :]
    span = rest[-1]["seconds"] - first["seconds"]
    return {
        "games a second": round((rest[-1]["games"] - first["games"]) / span),
        "playing": f"{sum(line['playing_seconds'] for line in rest) / span:.0%}",
        "start and end": f"{took - seconds:.1f} s",
        "games": rest[-1]["games"],
        "member": rest[-1]["published"],
    }


def main(*runs: str, seconds: float = 60, keep: Path | None = None) -> None:
    """KEEP is a folder for their leagues, so that their members can be compared."""
    peer = 0
    with tempfile.TemporaryDirectory() as scratch:
        for number, each in enumerate(runs):
            cores, _, flags = each.partition(":")
            row = measure(cores, flags, seconds, (keep or Path(scratch)) / str(number))
            peer = peer or row["games a second"]
            print(each, row, f"{row['games a second'] / peer:.2f} times the first", flush=True)


if __name__ == "__main__":
    run(main)
