"""A small process that clears up after the service, however that ends.

HAProxy would outlive a `kill -9` of the command, and keep its port.
"""

import contextlib
import os
import select
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

LOOK_EVERY_SECONDS = 1


@contextlib.contextmanager
def watched_folder() -> Iterator[Path]:
    """A private folder. It goes at the end, with every process that this one started meanwhile."""
    folder = tempfile.mkdtemp(prefix="c4league-", dir="/tmp")  # A socket's path must be short.
    command = [sys.executable, "-P", "-m", __name__, folder]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    ):
        yield Path(folder)


def _watch(folder: str) -> None:
    """Its input ends when the command does."""
    me, command = psutil.Process(), psutil.Process(os.getppid())
    started: set[psutil.Process] = set()
    while not select.select([sys.stdin], [], [], LOOK_EVERY_SECONDS)[0]:
        with contextlib.suppress(psutil.Error):
            started = {p for p in started if p.is_running()} | set(command.children(recursive=True))
    for process in started - {me}:
        with contextlib.suppress(psutil.Error):
            if process.create_time() >= me.create_time():
                process.kill()
    # HAProxy may have started since the last look.
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if any(word.startswith(f"{folder}/") for word in process.cmdline()):
                process.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _watch(sys.argv[1])
