"""Stopping an agent's work from another thread, when nobody wants its answer any more."""

import contextlib
import threading
from collections.abc import Iterator
from contextvars import ContextVar

from c4league.errors import LeagueError

_signal: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


class Stopped(LeagueError):
    def __init__(self, message: str = "the work was stopped", field: str | None = None) -> None:
        super().__init__(message, field)


@contextlib.contextmanager
def stopped_by(signal: threading.Event) -> Iterator[None]:
    """Inside, this thread's agents raise `Stopped` soon after the signal is set."""
    token = _signal.set(signal)
    try:
        yield
    finally:
        _signal.reset(token)


def check_stop() -> None:
    if (signal := _signal.get()) is not None and signal.is_set():
        raise Stopped
