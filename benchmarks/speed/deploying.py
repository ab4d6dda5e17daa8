"""How soon two replicas follow an alias, and what that costs the requests that they answer."""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import httpx

from benchmarks.support.serving import SERVE, running

MEMBERS = ("starter-v110", "starter-v105", "ppo-tf2-v3", "starter-sac-v2", "starter-v98", "ppo-v1")
CLIENTS, SECONDS_A_MEMBER = 4, 3


class Answer(NamedTuple):
    sent: float
    seconds: float
    agent: str | None  # None if it failed.


def move_alias(folder: str, member: str) -> float:
    """Returns when its file was written."""
    command = [sys.executable, "-m", "c4league", "alias", "live", member]
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return max(Path(folder).glob("checkpoints/_aliases/*")).stat().st_mtime


def keep_asking(url: str, done: list[bool]) -> list[Answer]:
    """A new connection each time, so that every replica is asked."""
    answers = []
    with httpx.Client(headers={"Connection": "close"}, trust_env=False) as client:
        while not done:
            sent, reply = time.time(), client.get(f"{url}/v1/move?agent=best@0")
            answers.append(Answer(sent, time.time() - sent, reply.json().get("agent")))
            time.sleep(0.01)
    return answers


def main(folder: str) -> None:
    move_alias(folder, MEMBERS[0])
    command, done, moved = [*SERVE[:-1], "--replicas", 2, "--best", "live", "--port"], [], {}
    with running(command, Path(folder)) as service, ThreadPoolExecutor(CLIENTS) as pool:
        time.sleep(3 * SECONDS_A_MEMBER)  # For the second replica, and the other boards' kernels.
        asking = [pool.submit(keep_asking, service.client.base_url, done) for _ in range(CLIENTS)]
        try:
            for member in MEMBERS[1:]:
                time.sleep(SECONDS_A_MEMBER)
                moved[member] = move_alias(folder, member)
            time.sleep(SECONDS_A_MEMBER)
        finally:
            done.append(True)
    answers = [answer for each in asking for answer in each.result()]
    for before, (member, when) in zip(MEMBERS, moved.items(), strict=False):
        last = max(answer.sent for answer in answers if answer.agent == f"{before}@0")
        print(f"{member}: the last old answer was asked for {last - when:.2f} s after the move")
    near = {each for each in answers if any(0 <= each.sent - when < 1 for when in moved.values())}
    slowest, usual = (max(each.seconds for each in part) for part in (near, {*answers} - near))
    print(f"{sum(answer.agent is None for answer in answers)} of {len(answers):,} requests failed")
    print(f"slowest in the second after a move: {slowest:.3f} s; otherwise {usual:.3f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
