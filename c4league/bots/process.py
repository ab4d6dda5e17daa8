"""A bot's own process: starting it, asking it against a clock, and making sure that it ends."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import time
import weakref
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from c4league.runtime.stopping import check_stop

GUARD, HOST = (Path(__file__).with_name(f"{name}.py") for name in ("guard", "host"))
POLL_SECONDS = 0.1
FOR_BOTS = "C4LEAGUE_BOT_"  # A variable that begins so reaches a bot, under the rest of its name.
# What it takes to find programs and libraries, and to keep to our share of cores and GPUs.
_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|TMPDIR|TZ|LANG|LC_[A-Z]+|VIRTUAL_ENV|CONDA_PREFIX|(DY)?LD_LIBRARY_PATH"
    r"|PYTHON(PATH|HOME|USERBASE|NOUSERSITE|HASHSEED|UTF8|IOENCODING|DONTWRITEBYTECODE)"
    r"|[A-Z]+_NUM_THREADS|[A-Z]+_VISIBLE_DEVICES|NUMBA_CACHE_DIR|XDG_CACHE_HOME"
)
_STDERR = 2


class BotProcess:
    def __init__(self, path: Path, function: str | None, folder: Path, quiet: bool) -> None:
        """The bot's prints go to stderr, unless `quiet`. Our stdout may be carrying JSON."""
        self._connection, theirs = Pipe()
        with theirs:
            python, descriptor = [sys.executable, "-P", "-u"], str(theirs.fileno())
            guard = subprocess.Popen(
                [*python, GUARD, descriptor, *python, HOST, descriptor, path, function or ""],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL if quiet else _STDERR,
                pass_fds=[theirs.fileno()],
                cwd=folder,
                env=_environment(),
                start_new_session=True,
            )
        self._guard, self._owner = guard, os.getpid()
        self.end = weakref.finalize(self, _end, self._owner, guard, self._connection)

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
                self._guard.wait(1)
            raise ChildProcessError(_ending(self.end())) from None
        except BaseException:  # Ctrl-C too: a late reply would answer the next question.
            self.end()
            raise

    def _reply(self, request: dict[str, Any], deadline: float) -> dict[str, Any]:
        self._connection.send_bytes(json.dumps(request).encode())
        while not self._connection.poll(min(POLL_SECONDS, max(0, deadline - time.monotonic()))):
            check_stop()
            if time.monotonic() >= deadline:
                raise TimeoutError
        reply: dict[str, Any] = json.loads(self._connection.recv_bytes())
        return reply


def _environment() -> dict[str, str]:
    """Anything else of ours may be a secret."""
    ours = os.environ.items()
    return {
        "PYTHONHASHSEED": "0",  # So that a seed repeats its games.
        "ORT_DISABLE_TELEMETRY": "1",  # Or a bot's onnxruntime reports to Microsoft.
        **{name: value for name, value in ours if _INHERITED.fullmatch(name)},
        **{name.removeprefix(FOR_BOTS): value for name, value in ours if name.startswith(FOR_BOTS)},
    }


def _end(owner: int, guard: subprocess.Popen[bytes], connection: Connection) -> int | None:
    """Returns the bot's status, once all of its processes have gone."""
    connection.close()
    printed = guard.communicate(b"\n")[0] if owner == os.getpid() else None
    return int(printed) if printed else None


def _ending(status: int | None) -> str:
    if status is None:
        return "its process was lost"
    if status >= 0:
        return f"its process exited with status {status}"
    return f"its process was ended by a signal: {signal.strsignal(-status)}"
