"""A bot's own process: starting it, asking it against a clock, and making sure that it ends."""

import contextlib
import json
import os
import re
import select
import signal
import socket
import struct
import subprocess
import sys
import time
import weakref
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_json

from c4league import limits
from c4league.bots import sandbox
from c4league.bots.programs.sources import KAGGLES_FOLDER
from c4league.runtime.stopping import check_stop

POLL_SECONDS = 0.1
START_SECONDS = 60  # None of the bot's code has run by then.
LONGEST_TRUSTED_REPLY = 2**30  # It may carry the bot's sources.
FOR_BOTS = "C4LEAGUE_BOT_"  # A variable that begins so reaches a bot, under the rest of its name.
# What it takes to find programs and libraries, and to keep to our share of cores and GPUs.
_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|TMPDIR|TZ|LANG|LC_[A-Z]+|VIRTUAL_ENV|CONDA_PREFIX|(DY)?LD_LIBRARY_PATH"
    r"|PYTHON(PATH|HOME|USERBASE|NOUSERSITE|HASHSEED|UTF8|IOENCODING|DONTWRITEBYTECODE)"
    r"|[A-Z]+_NUM_THREADS|[A-Z]+_VISIBLE_DEVICES|NUMBA_CACHE_DIR|XDG_CACHE_HOME"
)
_STDERR = 2
# Runs a module of `programs/`, without importing the package around that folder.
_LAUNCHER = """import sys
sys.modules["_programs"] = package = type(sys)("_programs")
package.__path__ = [sys.argv[1]]
__import__("_programs." + sys.argv[2], fromlist=["main"]).main(*sys.argv[3:])"""
_REPLY_FIELDS: dict[str, Any] = {
    "action": int | str,
    "error": str,
    "traceback": str,
    "warnings": list,
    "sources": dict,
    "called": str,
    "has_agent": bool,
    "peak_kilobytes": int,
    "is_spent": bool,
    "state": int,
}


class Launch(NamedTuple):
    """How a bot's process is started. Two processes of one launch can stand in for each other."""

    file: Path
    function: str | None
    folder: Path  # Where it runs.
    quiet: bool = False  # Its prints go to stderr otherwise. Our stdout may be carrying JSON.
    mounted: bool = False  # Whether its folder is to be Kaggle's too.
    confined: bool = False
    niceness: int = 0  # Of a confined one.


class BotProcess:
    def __init__(self, launch: Launch, sources: dict[str, str]) -> None:
        """`sources` are run in place of the files at their paths. It raises as `ask` does."""
        self.launch, self.has_loaded, self._owner = launch, False, os.getpid()
        self._connection, theirs = socket.socketpair()
        # Python's own time-out would add a call, and a switch of threads, to each move.
        patience = struct.pack("ll", 0, round(POLL_SECONDS * 1e6))
        self._connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, patience)
        self._replies = select.poll()
        self._replies.register(self._connection, select.POLLIN)
        with theirs, contextlib.ExitStack() as stack:
            descriptors, watch = [theirs.fileno()], None
            path, programs = str(launch.file), str(sandbox.PROGRAMS)
            if launch.confined:
                descriptors.append(calls := sandbox.call_filter())
                stack.callback(os.close, calls)
                wrapper = sandbox.confining(launch.file.parent, calls)
                path, programs = f"{KAGGLES_FOLDER}/{launch.file.name}", sandbox.PROGRAMS_INSIDE
                watch = [limits.SANDBOX_MEMORY_BYTES, limits.SANDBOX_FILES]
            else:
                wrapper = sandbox.mounting(launch.file.parent) if launch.mounted else []
            python = [sys.executable, "-P", "-u", "-c", _LAUNCHER]
            guard = [*python, str(sandbox.PROGRAMS), "guard", json.dumps([descriptors, watch])]
            self._guard = subprocess.Popen(
                [*guard, *wrapper, *python, programs, "host", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL if launch.quiet or launch.confined else _STDERR,
                pass_fds=descriptors,
                cwd=launch.folder,
                env=sandbox.environment() if launch.confined else _environment(),
                start_new_session=True,
            )
        self.end = weakref.finalize(
            self, _end, self._owner, self._guard, self._connection, bool(wrapper)
        )
        settings = {"path": path, "function": launch.function, "sources": sources}
        confinement = sandbox.confinement(launch.niceness) if launch.confined else None
        self.ask(
            settings | {"is_mounted": bool(wrapper), "confinement": confinement}, START_SECONDS
        )

    @property
    def usable(self) -> bool:
        """A fork of this process must start its own."""
        return self.end.alive and self._owner == os.getpid()

    @property
    def is_silent(self) -> bool:
        """Between questions, anything to read means that it has ended or gone astray."""
        return self.usable and not self._replies.poll(0)

    def ask(self, request: dict[str, Any], seconds: float) -> dict[str, Any]:
        """Raises `TimeoutError` or `ChildProcessError`. Any failure ends the process."""
        try:
            deadline = time.monotonic() + seconds
            # The first is several times quicker, but refuses a path that isn't UTF-8.
            line = to_json(request) if "observation" in request else json.dumps(request).encode()
            self._send(line + b"\n", deadline)
            return _checked(self._line(deadline))
        except (EOFError, ConnectionError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._guard.wait(1)
            raise ChildProcessError(self.end() or "it was closed") from None
        except BaseException:  # Ctrl-C too: a late reply would answer the next question.
            self.end()
            raise

    def _send(self, data: bytes, deadline: float) -> None:
        while data:
            try:
                data = data[self._connection.send(data, socket.MSG_DONTWAIT) :]
            except BlockingIOError:
                _require_time(deadline)
                time.sleep(0.001)

    def _line(self, deadline: float) -> bytearray:
        longest = limits.SANDBOX_REPLY_BYTES if self.launch.confined else LONGEST_TRUSTED_REPLY
        line = bytearray()
        while not line.endswith(b"\n"):
            if not self.end.alive:
                raise EOFError
            left = max(0, deadline - time.monotonic())
            if left < POLL_SECONDS and not self._replies.poll(1000 * left):
                raise TimeoutError
            try:
                chunk = self._connection.recv(65536)
            except BlockingIOError:
                check_stop()
                continue
            if not chunk:
                raise EOFError
            if len(line) + len(chunk) > longest:
                raise ChildProcessError(f"it sent a reply of over {longest:,} bytes")
            if line:  # Or a reply that trickles in could put off `check_stop`.
                check_stop()
            line += chunk
        return line


def _require_time(deadline: float) -> None:
    check_stop()
    if time.monotonic() >= deadline:
        raise TimeoutError


def _checked(line: bytearray) -> dict[str, Any]:
    """The bot's code shares a process with whatever replies, and so could send anything."""
    with contextlib.suppress(ValueError, RecursionError, KeyError, AttributeError):
        reply: dict[str, Any] = json.loads(line.decode())
        if all(isinstance(value, _REPLY_FIELDS[name]) for name, value in reply.items()):
            return reply
    raise ChildProcessError("it wrote to the channel on which it is asked")


def _environment() -> dict[str, str]:
    """Anything else of ours may be a secret."""
    ours = os.environ.items()
    return {
        "PYTHONHASHSEED": "0",  # So that a seed repeats its games.
        "ORT_DISABLE_TELEMETRY": "1",  # Or a bot's onnxruntime reports to Microsoft.
        **{name: value for name, value in ours if _INHERITED.fullmatch(name)},
        **{name.removeprefix(FOR_BOTS): value for name, value in ours if name.startswith(FOR_BOTS)},
    }


def _end(
    owner: int, guard: subprocess.Popen[bytes], connection: socket.socket, wrapped: bool
) -> str:
    """Says how the bot ended, once all of its processes have gone."""
    with connection:  # It stays open until then, for another thread that may be waiting on it.
        printed = guard.communicate(b"\n")[0] if owner == os.getpid() else None
    if not printed:
        return "its process was lost"
    status, excess = json.loads(printed)
    if wrapped and 128 < status < 128 + signal.NSIG:  # As bubblewrap reports a signal.
        status = 128 - status
    if status >= 0:
        return excess or f"its process exited with status {status}"
    return excess or f"its process was ended by a signal: {signal.strsignal(-status)}"
