"""Ctrl-C, SIGTERM and a closed terminal all ask a run to stop, and in the same way."""

import contextlib
import errno
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TextIO

# `timeout` signals the command and then its group, and other wrappers pass a Ctrl-C on again.
ECHO_SECONDS = 0.5


def interrupt() -> None:
    raise KeyboardInterrupt


@contextlib.contextmanager
def on_stop_signal(act: Callable[[], None]) -> Iterator[None]:
    """`act` answers the first signal. After that only another Ctrl-C counts, and interrupts."""
    first: float | None = None

    def handle(number: int, _: object) -> None:
        nonlocal first
        if first is None:
            first = time.monotonic()
            act()
        elif number == signal.SIGINT and time.monotonic() - first > ECHO_SECONDS:
            interrupt()

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        numbers.append(signal.SIGHUP)
    on_main_thread = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handle) for number in numbers if on_main_thread}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def outliving_readers() -> Iterator[None]:
    """What stops a run often ends its terminal or its `tee` too, and it must still be saved."""
    with (
        contextlib.redirect_stdout(_Output(sys.stdout)),
        contextlib.redirect_stderr(_Output(sys.stderr)),
    ):
        yield
        sys.stdout.flush()


class _Output:
    """Drops what can't be written. A pipe that nobody reads asks for a stop, as SIGPIPE would."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, call: Callable[..., object], *arguments: str) -> None:
        try:
            call(*arguments)
        except OSError as error:
            if not isinstance(error, BrokenPipeError) and error.errno != errno.EIO:
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if isinstance(error, BrokenPipeError) and callable(signal.getsignal(signal.SIGTERM)):
                signal.raise_signal(signal.SIGTERM)
