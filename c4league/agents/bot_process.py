"""A bot's own process: starting it, asking it against a clock, and making sure that it ends."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
import weakref
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from c4league.agents.stopping import check_stop

HOST = Path(__file__).with_name("bot_host.py")
POLL_SECONDS = 0.1
_STDERR = 2
# Its input ends when this process does, even by SIGKILL. It then kills all that the bot started.
_GUARD = ("/bin/sh", "-c", 'read _; kill -s KILL -- "-$0" 2>/dev/null')


class BotProcess:
    def __init__(self, path: Path, function: str | None, folder: Path, quiet: bool) -> None:
        """The bot's prints go to stderr, unless `quiet`. Our stdout may be carrying JSON."""
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-u", HOST, str(theirs.fileno()), path, function or ""],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL if quiet else _STDERR,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                cwd=folder,
                env={"PYTHONHASHSEED": "0", **os.environ},  # So that a seed repeats its games.
                start_new_session=True,
            )
        guard = subprocess.Popen(
            [*_GUARD, str(self._process.pid)], stdin=subprocess.PIPE, start_new_session=True
        )
        self._owner = os.getpid()
        self.end = weakref.finalize(self, _end, self._owner, self._process, guard, self._connection)

    @property
    def usable(self) -> bool:
        """A fork of this process must start its own."""
        return self.end.alive and self._owner == os.getpid()

    def ask(self, request: dict[str, Any], seconds: float) -> dict[str, Any]:
        """Raises `TimeoutError` or `ChildProcessError`. Any failure ends the process."""
        try:
            return self._reply(request, time.monotonic() + seconds)
        except (EOFError, ConnectionError, ValueError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            self.end()
            raise ChildProcessError(_ending(self._process.returncode)) from None
        except BaseException:  # Ctrl-C too: a late reply would answer the next question.
            self.end()
            raise

    def _reply(self, request: dict[str, Any], deadline: float) -> dict[str, Any]:
        self._connection.send_bytes(json.dumps(request).encode())
        while not self._connection.poll(min(POLL_SECONDS, max(0, deadline - time.monotonic()))):
            check_stop()
            if self._process.poll() is not None:  # A child of its own may keep the pipe open.
                raise EOFError
            if time.monotonic() >= deadline:
                raise TimeoutError
        reply: dict[str, Any] = json.loads(self._connection.recv_bytes())
        return reply


def _end(
    owner: int,
    process: subprocess.Popen[bytes],
    guard: subprocess.Popen[bytes],
    connection: Connection,
) -> None:
    connection.close()
    if owner == os.getpid():
        guard.communicate(b"\n")
        process.kill()
        process.wait()


def _ending(status: int) -> str:
    if status >= 0:
        return f"its process exited with status {status}"
    return f"its process was ended by a signal: {signal.strsignal(-status)}"
