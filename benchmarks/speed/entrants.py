"""A class's tournament, with bots that answer at once: the command beside Kaggle's own runner.

Both get every core, and their start-up counts.
"""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from cyclopts import run

from c4league.runtime.cluster import cores

BOT = """import random

def agent(observation, configuration):
    room = [c for c in range(configuration.columns) if observation.board[c] == 0]
    return {favourite} if {favourite} in room and random.random() < {share} else random.choice(room)
"""


def main(bots: int = 30, games: int = 20) -> None:
    """GAMES is for each pairing."""
    with tempfile.TemporaryDirectory() as folder:
        (submissions := Path(folder, "submissions")).mkdir()
        files = [submissions / f"bot{number}.py" for number in range(bots)]
        for number, file in enumerate(files):
            file.write_text(BOT.format(favourite=number % 7, share=number / bots / 2))
        entering, entered = _command(folder, "enter", "submissions", "--each")
        ours, reply = _command(folder, "tournament", *entered["entered"], "--games", str(games))
        again, _ = _command(folder, "tournament", *entered["entered"], "--games", str(games))
        began, pairings = time.monotonic(), list(itertools.combinations(map(str, files), 2))
        with ProcessPoolExecutor(cores()) as processes:
            finished = sum(processes.map(_on_kaggle, pairings, itertools.repeat(games)))
        theirs = time.monotonic() - began
    assert (reply["games_played"], reply["forfeits"]) == (finished, {})
    print(f"{bots} bots, {finished:,} games, {cores()} cores")
    print(f"enter --each {entering:.1f} s; tournament {ours:.1f} s, and again {again:.1f} s")
    print(f"Kaggle's runner {theirs:.1f} s: {theirs / ours:.1f} times as long")


def _command(folder: str, *arguments: str) -> tuple[float, Any]:
    began, command = time.monotonic(), [sys.executable, "-m", "c4league", *arguments, "--json"]
    printed = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
    return time.monotonic() - began, json.loads(printed)


def _on_kaggle(pairing: tuple[str, str], games: int) -> int:
    """How many games ended with no fault."""
    from kaggle_environments import evaluate

    seats = [list(pairing), list(pairing[::-1])]
    rewards = (evaluate("connectx", each, num_episodes=(games + 1) // 2) for each in seats)
    return sum(None not in game for game in itertools.chain(*rewards))


if __name__ == "__main__":
    run(main)
