"""What the host does inside a sandbox, before the bot's code runs and between its games."""

import contextlib
import os
import resource
import shutil
import socket
import sys
import time
from pathlib import Path

WRITABLE = ("/tmp", "/dev/shm")
_mounted: set[str] = set()  # Python itself may be in /tmp.


def confine(limits: dict[str, int], hidden: list[str], niceness: int) -> None:
    """Standard input leads to the guard, which gets what it needs to watch the limits."""
    folders = [os.open(folder, os.O_RDONLY) for folder in ("/proc", *WRITABLE)]
    with socket.socket(fileno=os.dup(0)) as guard:
        socket.send_fds(guard, [b"."], folders)
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    for descriptor in (*folders, nothing):
        os.close(descriptor)
    for name, amount in limits.items():
        hard = resource.getrlimit(kind := getattr(resource, name))[1]
        amount = amount if hard == resource.RLIM_INFINITY else min(amount, hard)
        resource.setrlimit(kind, (amount, amount))
    _mounted.update(entry.path for entry in os.scandir("/tmp"))
    Path("/proc/self/oom_score_adj").write_text("1000")  # If memory runs out, it is ended first.
    if niceness:
        _give_way(niceness)
    # Their folders are empty here, and Python would take those for packages.
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]


def _give_way(niceness: int) -> None:
    """Most kernels share the processor between sessions first, and renice ten of them a second."""
    os.nice(niceness)
    with contextlib.suppress(OSError):
        for _ in range(20):
            with contextlib.suppress(BlockingIOError):
                Path("/proc/self/autogroup").write_text(str(niceness))
                return
            time.sleep(0.1)


def tidied() -> bool:
    """Whether no file and no process is left of the last game."""
    try:
        for entry in (entry for folder in WRITABLE for entry in list(os.scandir(folder))):
            if entry.path not in _mounted:
                (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
    except OSError:
        return False
    return sum(map(str.isdigit, os.listdir("/proc"))) <= 2  # noqa: PTH208  # Ours, and the first.
