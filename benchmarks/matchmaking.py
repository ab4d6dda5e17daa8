"""Uniform matchmaking, PFSP, and PFSP with exploiters: the Elo and exploitability that each gives.

Takes a folder to work in, and goes on from what is finished there. It needs a little over an hour
of one core. One experiment trains the runs, and a second an exploiter of each last member.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from c4train.experiment.statistics import mean
from c4train.runs.folder import RunFolder
from c4train.runs.settings_file import as_toml

WAYS = {
    "uniform": {"matchmaking": "uniform"},
    "pfsp": {"matchmaking": "pfsp"},
    "exploiters": {"matchmaking": "pfsp", "exploiters": 2},
}
SEEDS = 3
RUN_CPU_MINUTES, EXPLOITER_CPU_MINUTES = 5, 2
GAMES = 2000


def command(folder: Path, *arguments: object) -> Any:
    words = [sys.executable, "-m", "c4league", *map(str, arguments), "--no-bundled", "--json"]
    return json.loads(subprocess.run(words, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)


def last_members(
    file: Path, variants: dict[str, Any], seeds: int, cpu_minutes: float
) -> dict[str, list[Path]]:
    # Only the win rate adds to the pool, as in a default run.
    tables = {"shared": {"snapshot_every": 2 * cpu_minutes}}
    tables |= {f"variants.{name}": flags for name, flags in variants.items()}
    text = "".join(f"[{heading}]\n{as_toml(flags)}" for heading, flags in tables.items())
    file.write_text(as_toml({"seeds": seeds, "cpu_minutes": cpu_minutes}) + text, encoding="utf-8")
    reply = command(file.parent, "experiment", file)
    return {v["name"]: [Path(run["member"]) for run in v["seeds"]] for v in reply["variants"]}


def over_seeds(values: list[float]) -> str:
    estimate = mean(values, noise=1)
    each = ", ".join(f"{value:.0f}" for value in values)
    return f"{estimate.value:.0f} ± {estimate.high - estimate.value:.0f} ({each})"


def lead_of(exploiter: Path) -> float:
    return list(RunFolder(exploiter.parents[1]).lines())[-1]["exploitability"]["elo"]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    ways = last_members(folder / "ways.toml", WAYS, SEEDS, RUN_CPU_MINUTES)
    members = [member for each in ways.values() for member in each]
    targets = {member.name: {"exploit": str(member)} for member in members}
    exploiters = last_members(folder / "exploiters.toml", targets, 1, EXPLOITER_CPU_MINUTES)

    baselines = ["random", "negamax-2", "negamax-4", "negamax-8"]
    ratings = command(folder, "tournament", *members, *baselines, "--games", GAMES)["ratings"]
    elo = {standing["agent"].removesuffix("@0"): standing["elo"] for standing in ratings}
    print("| Matchmaking | Elo of the last member | Its exploiter's lead, in Elo |\n|---|---|---|")
    for way, own in ways.items():
        strength = over_seeds([elo[member.name] for member in own])
        leads = over_seeds([lead_of(exploiters[member.name][0]) for member in own])
        print(f"| {way} | {strength} | {leads} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
