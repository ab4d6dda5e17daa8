"""Speed on the usual board, beside an earlier release, in turns and by CPU time.

python -m benchmarks.speed.release d78bbaa

Both are used only as their docs say. The service needs `wrk`.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from cyclopts import run

from benchmarks.support.serving import load, replica_of, running
from c4league.accuracy.labelled import BUNDLED_SET, read_labelled

ROOT = Path(__file__).parents[2]
IN_PROCESS = """
import json, sys, time
import c4league
from c4league.game.bitboard import replay
from c4league.solver import Solver

games, solver = json.load(sys.stdin), Solver(book=False)
searcher = c4league.load_agent("starter-v110@600")

def search():
    for game in games[::10]:
        searcher.move(game)

def solve():
    for game in (game for game in games if len(game) >= 10):
        solver.clear()
        solver.score(*replay(game.encode()))

rates = {}
for name, work in (("the search", search), ("the solver", solve)):
    work()
    began = time.process_time()
    work()
    rates[name] = 1 / (time.process_time() - began)
replies = c4league.load_agent("starter-v110@0").move_many(games)
answers = [[each.value, *(c.probability for c in each.columns)] for each in replies]
print(json.dumps([rates, answers]))
"""


def python_of(tree: Path) -> list[str]:
    roots = os.pathsep.join(str(tree / part) for part in ("", "training", "serving"))
    return ["env", f"PYTHONPATH={roots}", sys.executable, "-P"]


def self_play(tree: Path, scratch: Path) -> float:
    """Games a CPU second, learning included."""
    folder = tempfile.mkdtemp(dir=scratch)
    flags = "--no-bundled --json --workers 0 --iterations 12 --win-rate-threshold 1".split()  # noqa: SIM905
    command = [*python_of(tree), "-m", "c4league", "train", "league", *flags]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    line = json.loads(done.stdout)
    return line["games"] / line["cpu_seconds"]


def service(tree: Path, scratch: Path, games: list[str]) -> float:
    """Requests a CPU second of the replica."""
    bodies = [{"moves": game, "agent": "starter-v110@0"} for game in games]
    with running([*python_of(tree), "-m", "c4league", "serve", "--port"], scratch) as served:
        load(served, "/v1/move", bodies, 32, 3)
        replica = replica_of(served)
        before = sum(replica.cpu_times()[:2])
        requests = load(served, "/v1/move", bodies, 32, 10).requests
        return requests / (sum(replica.cpu_times()[:2]) - before)


def main(release: str, turns: int = 3) -> None:
    games = [position.moves for position in read_labelled(BUNDLED_SET).positions()][::3]
    ratios, answers = defaultdict(list), {}
    with tempfile.TemporaryDirectory() as folder:
        (theirs := Path(folder, "release")).mkdir()
        archive = subprocess.check_output(["git", "archive", release], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=theirs, check=True)
        for turn in range(turns):
            rates = {}
            for tree in (ROOT, theirs) if turn % 2 else (theirs, ROOT):
                command, given = [*python_of(tree), "-c", IN_PROCESS], json.dumps(games).encode()
                output = subprocess.check_output(command, input=given, cwd=folder)
                rates[tree], answers[tree] = json.loads(output)
                rates[tree]["self-play"] = self_play(tree, Path(folder))
                rates[tree]["/v1/move"] = service(tree, Path(folder), games)
            for name, ours in rates[ROOT].items():
                ratios[name].append(round(ours / rates[theirs][name], 3))
    for name, each in ratios.items():
        print(f"{name}: {np.median(each):.2f} times {release}'s speed, the median of {each}")
    difference = np.abs(np.subtract(answers[ROOT], answers[theirs])).max()
    print(f"The largest difference in {len(games):,} answers at @0: {difference:g}")


if __name__ == "__main__":
    run(main)
