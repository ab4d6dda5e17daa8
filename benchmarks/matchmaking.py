"""Uniform matchmaking, PFSP, and PFSP with exploiters: the Elo and exploitability that each gives.

Takes a folder to work in, and goes on from the runs that are finished there. Further flags are
passed on to `c4league train league`. It needs a little over an hour of one core.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

WAYS = {
    "uniform": ["--matchmaking", "uniform"],
    "pfsp": ["--matchmaking", "pfsp"],
    "exploiters": ["--matchmaking", "pfsp", "--exploiters", "2"],
}
SEEDS = (1, 2, 3)
RUN_CPU_MINUTES, EXPLOITER_CPU_MINUTES = 5, 2
GAMES = 2000


def command(folder: Path, *arguments: object) -> Any:
    words = [sys.executable, "-m", "c4league", *map(str, arguments), "--no-bundled", "--json"]
    return json.loads(subprocess.run(words, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)


def train(folder: Path, name: str, *flags: object) -> Any:
    """Each run has a league of its own, so that none spends its time rating against the others."""
    place, result = folder / name, folder / f"{name}.json"
    if not result.exists():
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir(parents=True)
        run = command(place, "train", "league", "--name", name, "--workers", 0, *flags)
        result.write_text(json.dumps(run | {"last": f"{place}/checkpoints/{run['members'][-1]}"}))
    return json.loads(result.read_text())


def over_seeds(values: list[float]) -> str:
    margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{np.mean(values):.0f} ± {margin:.0f} ({', '.join(f'{v:.0f}' for v in values)})"


def main(folder: Path, flags: list[str]) -> None:
    runs, exploits = {}, {}
    for seed in SEEDS:
        for way, own in WAYS.items():
            name, common = f"{way}{seed}", ["--seed", seed, *flags]
            run = train(folder, name, "--cpu-minutes", RUN_CPU_MINUTES, *own, *common)
            limit = ["--cpu-minutes", EXPLOITER_CPU_MINUTES]
            exploiter = train(folder, f"against-{name}", "--exploit", run["last"], *limit, *common)
            runs[way, seed], exploits[way, seed] = run, exploiter["exploitability"]["elo"]

    entrants = [run["last"] for run in runs.values()]
    baselines = ["random", "negamax-2", "negamax-4", "negamax-8"]
    ratings = command(folder, "tournament", *entrants, *baselines, "--games", GAMES)["ratings"]
    elo = {standing["agent"].removesuffix("@0"): standing["elo"] for standing in ratings}
    print("| Matchmaking | Elo of the last member | Its exploiter's lead, in Elo |\n|---|---|---|")
    for way in WAYS:
        strength = over_seeds([elo[runs[way, seed]["members"][-1]] for seed in SEEDS])
        print(f"| {way} | {strength} | {over_seeds([exploits[way, seed] for seed in SEEDS])} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
