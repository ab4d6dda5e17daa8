"""The CPU time of a new process that makes one move, as a multiple of `c4league members`'s."""

import resource
import statistics
import subprocess
import sys
import tempfile

from cyclopts import run

COMMAND = ["-m", "c4league"]
CASES = {
    "members": [*COMMAND, "members"],
    "move, best": [*COMMAND, "move", "4453"],
    "move, a TF2 member": [*COMMAND, "move", "4453", "--agent", "ppo-tf2-v3"],
    "move, a SAC member": [*COMMAND, "move", "4453", "--agent", "starter-sac-v2"],
    "play, to its first move": [*COMMAND, "play", "--second"],
    "load_agent and a move": ["-c", "import c4league; c4league.load_agent().move('4453')"],
}


def cpu_seconds(arguments: list[str], folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=folder, input=b"q\n", capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(repeats: int = 5) -> None:
    """Medians. With three or more repeats, they leave out a first one that fills numba's cache."""
    with tempfile.TemporaryDirectory() as folder:
        rounds = [[cpu_seconds(case, folder) for case in CASES.values()] for _ in range(repeats)]
    medians = [statistics.median(each) for each in zip(*rounds, strict=True)]
    for name, seconds in zip(CASES, medians, strict=True):
        print(f"| {name} | {seconds:.2f} | {seconds / medians[0]:.2f} |")


if __name__ == "__main__":
    run(main)
