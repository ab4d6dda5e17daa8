"""Train a league, and see whether it grew. Flags are passed on to `c4league train league`.

Reports its members, their strength, and the run's memory.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil

import c4league
from c4league.agents.player import Player
from c4league.arena.games import play_pairs
from c4league.game.position import Position
from c4league.game.rules import USUAL

GAMES = 400
SAMPLE_EVERY_SECONDS = 10


def score(a: Player, b: Player) -> float:
    """From seeded two-move openings, each played from both seats."""
    generator = random.Random(0)
    points = []
    for seed in range(GAMES // 2):
        opening = Position.from_actions(USUAL, [generator.randrange(7), generator.randrange(7)])
        points.append(play_pairs(a, b, [opening], seed)[0].points)
    return float(np.mean(points)) / 4


def gigabytes(process: psutil.Process) -> float:
    """Of the process and all below it, with shared pages counted once."""
    try:
        family = [process, *process.children(recursive=True)]
        return sum(each.memory_full_info().pss for each in family) / 1e9
    except psutil.Error:
        return 0.0


def main(flags: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if "--league" not in flags:
            flags = [*flags, "--league", str(Path(scratch) / "checkpoints")]
        league = flags[flags.index("--league") + 1]
        command = [sys.executable, "-m", "c4league", "train", "league", "--json", "--no-bundled"]
        process = psutil.Popen([*command, "--runs", scratch, *flags], stdout=subprocess.PIPE)
        memory = []
        while psutil.wait_procs([process], timeout=SAMPLE_EVERY_SECONDS)[1]:
            memory.append(gigabytes(process))
        run = json.loads(process.stdout.read())

        first, last = (c4league.load_agent(run["members"][n], league) for n in (0, -1))
        print(
            f"{len(run['members'])} members, {run['games']:,} games, {run['cpu_seconds']:.0f} CPU s"
        )
        for other in (first, c4league.load_agent("random"), c4league.load_agent("negamax-4")):
            print(f"{last.name} against {other.name}: {score(last, other):.1%}")
        fifths = (f"{part.max():.2f}" for part in np.array_split(np.array(memory), 5) if len(part))
        print(f"most memory in each fifth of the run, GB: {' '.join(fifths)}")


if __name__ == "__main__":
    main(sys.argv[1:])
