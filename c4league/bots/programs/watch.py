"""The limits that hold for all of a sandbox's processes together. The kernel's are for each one."""

import contextlib
import os
import re
import socket
import time

# One process can hardly pass its own limit, and a tournament keeps dozens that do nothing.
SECONDS_WITH_ONE, SECONDS_WITH_SEVERAL = 0.2, 0.02
_RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s*(\d+)", re.MULTILINE)


def first_excess(host: socket.socket, most_bytes: int, most_files: int) -> str:
    """Waits until a limit is passed, and says which."""
    folders = socket.recv_fds(host, 1, 3)[1]
    if not folders:
        return "its sandbox didn't start"
    processes, *disks = folders
    while True:
        pids = list(filter(str.isdigit, os.listdir(processes)))  # noqa: PTH208
        if sum(_bytes_held(processes, pid) for pid in pids if pid != "1") > most_bytes:
            return f"its processes took over {most_bytes // 2**20:,} MB of memory"
        if sum(each.f_files - each.f_ffree for each in map(os.statvfs, disks)) > most_files:
            return f"it made over {most_files:,} files"
        time.sleep(SECONDS_WITH_SEVERAL if len(pids) > 2 else SECONDS_WITH_ONE)


def _bytes_held(processes: int, pid: str) -> int:
    """A process whose first thread has ended shows its memory only in the others."""
    with contextlib.suppress(OSError):
        if held := _resident(processes, pid):
            return held
        threads = os.open(f"{pid}/task", os.O_RDONLY, dir_fd=processes)
        try:
            return max((_resident(threads, each) for each in os.listdir(threads)), default=0)  # noqa: PTH208
        finally:
            os.close(threads)
    return 0


def _resident(folder: int, pid: str) -> int:
    with os.fdopen(os.open(f"{pid}/status", os.O_RDONLY, dir_fd=folder), "rb", 0) as status:
        return 1024 * sum(map(int, _RESIDENT.findall(status.read(8192))))
