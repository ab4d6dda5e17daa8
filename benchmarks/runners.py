"""Self-play's speed with one runner and with two, and how much of the time they play."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

ITERATIONS, WARM_UP = 10, 3


def measure(workers: int) -> tuple[float, float]:
    """Positions a second: in all, and while the runners play."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "c4league", "train", "league", "--no-bundled"]
        flags = ["--workers", str(workers), "--iterations", str(ITERATIONS + 1)]
        subprocess.run([*command, *flags], cwd=scratch, stdout=subprocess.DEVNULL, check=True)
        text = (Path(scratch) / "runs" / "league" / "metrics.jsonl").read_text()
    lines = [json.loads(line) for line in text.splitlines()][WARM_UP - 1 : ITERATIONS]
    positions, seconds = (lines[-1][name] - lines[0][name] for name in ("steps", "seconds"))
    playing = sum(line["playing_seconds"] for line in lines[1:])
    print(
        f"{workers}: {positions / seconds:,.0f} positions a second, and {positions / playing:,.0f} "
        f"while playing, which is {playing / seconds:.0%} of the time"
    )
    return positions / seconds, positions / playing


if __name__ == "__main__":
    (one, one_playing), (two, two_playing) = measure(1), measure(2)
    print(f"two against one: {two / one:.2f} in all, {two_playing / one_playing:.2f} while playing")
