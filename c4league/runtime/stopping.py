"""Stopping an agent's work: from another thread when nobody wants it any more, or by the clock."""

import contextlib
import math
import threading
import time
from collections.abc import Iterator
from contextvars import ContextVar

from c4league.errors import LeagueError

_signal: ContextVar[threading.Event | None] = ContextVar("stop", default=None)
_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


class Stopped(LeagueError):
    """Nobody wants the work any more."""


class OutOfTime(Stopped):
    pass


@contextlib.contextmanager
def stopped_by(signal: threading.Event) -> Iterator[None]:
    """Inside, this thread's agents raise `Stopped` soon after the signal is set."""
    token = _signal.set(signal)
    try:
        yield
    finally:
        _signal.reset(token)


@contextlib.contextmanager
def within(seconds: float | None) -> Iterator[None]:
    """Inside, this thread's agents raise `OutOfTime` soon after this long. None is no limit."""
    ends = math.inf if seconds is None else time.monotonic() + seconds
    token = _deadline.set(min(ends, _deadline.get()))
    try:
        yield
    finally:
        _deadline.reset(token)


def check_stop() -> None:
    if (signal := _signal.get()) is not None and signal.is_set():
        raise Stopped("the work was stopped")
    if time.monotonic() > _deadline.get():
        raise OutOfTime("the time ran out")
