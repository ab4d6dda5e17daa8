"""The program between us and a bot, which ends every process that the bot has started.

It runs the bot's command until that ends, or until its own input does, as it will even if we get
SIGKILL. Then it prints the command's status.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import threading

import psutil

_PR_SET_CHILD_SUBREAPER = 36


def main(descriptor: str, *command: str) -> None:
    if os.fork():  # A Ray worker kills its own children as it ends, so the guard is a grandchild.
        os.close(int(descriptor))
        os.wait()
        return
    if sys.platform == "linux":  # A process that detaches itself then becomes the guard's child.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    bot = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        pass_fds=[int(descriptor)],
        start_new_session=True,
    )
    os.close(int(descriptor))
    threading.Thread(target=_kill_when_told, args=[bot.pid], daemon=True).start()
    while (ended := os.wait())[0] != bot.pid:
        pass
    bot.returncode = os.waitstatus_to_exitcode(ended[1])
    _kill(-bot.pid)
    while killed := [child.pid for child in psutil.Process().children() if _kill(child.pid)]:
        for pid in killed:  # Its own children are the next round's.
            os.waitpid(pid, 0)
    with contextlib.suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), b"%d" % bot.returncode)


def _kill_when_told(pid: int) -> None:
    os.read(sys.stdin.fileno(), 1)
    _kill(pid)


def _kill(pid: int) -> bool:
    """A negative number means a group."""
    try:
        os.kill(pid, signal.SIGKILL)
    except OSError:  # It has gone, or is another user's.
        return False
    return True


if __name__ == "__main__":
    main(*sys.argv[1:])
