"""The program between us and a bot, which ends every process that the bot has started.

It runs the bot's command until that ends, or until its own input does, as it will even if we get
SIGKILL. Then it prints the command's status, and any limit that a sandbox passed.
"""

import contextlib
import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
import threading

from .watch import first_excess

_PR_SET_CHILD_SUBREAPER = 36


def main(settings: str, *command: str) -> None:
    """`settings` has the `descriptors` to pass on, and for a sandbox the limits to `watch`."""
    descriptors, watch = json.loads(settings)
    if os.fork():  # A Ray worker kills its own children as it ends, so the guard is a grandchild.
        for descriptor in descriptors:
            os.close(descriptor)
        os.wait()
        return
    if sys.platform == "linux":  # A process that detaches itself then becomes the guard's child.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    ours, theirs = socket.socketpair()
    bot = subprocess.Popen(
        command,
        stdin=theirs.fileno() if watch else subprocess.DEVNULL,
        stdout=sys.stderr,
        pass_fds=descriptors,
        start_new_session=True,
    )
    for descriptor in (*descriptors, theirs.detach()):
        os.close(descriptor)
    excess: list[str] = []

    def kill_when_told() -> None:
        os.read(sys.stdin.fileno(), 1)
        _kill(bot.pid)

    def kill_on_excess() -> None:
        try:
            excess.append(first_excess(ours, *watch))
        finally:  # No sandbox runs unwatched.
            _kill(bot.pid)

    for job in [kill_when_told, kill_on_excess][: 2 if watch else 1]:
        threading.Thread(target=job, daemon=True).start()
    while (ended := os.wait())[0] != bot.pid:
        pass
    bot.returncode = os.waitstatus_to_exitcode(ended[1])
    report = json.dumps([bot.returncode, "".join(excess)])
    _kill(-bot.pid)
    with contextlib.suppress(ChildProcessError):
        while watch:  # The first process of a sandbox is in that group, and takes the rest along.
            os.wait()
        os.waitpid(-1, os.WNOHANG)
        _kill_children()
    with contextlib.suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), report.encode())
    os._exit(0)


def _kill_children() -> None:
    import psutil

    while killed := [child.pid for child in psutil.Process().children() if _kill(child.pid)]:
        for pid in killed:  # Its own children are the next round's.
            os.waitpid(pid, 0)


def _kill(pid: int) -> bool:
    """A negative number means a group."""
    try:
        os.kill(pid, signal.SIGKILL)
    except OSError:  # It has gone, or is another user's.
        return False
    return True
