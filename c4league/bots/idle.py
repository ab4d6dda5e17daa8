"""Bots' processes that wait for their next match, since starting one costs many games' time."""

import contextlib
import threading
from collections.abc import Iterator

import psutil

from c4league.bots.process import BotProcess, Launch

MOST_PROCESSES = 64
FREE_MEMORY = 0.25  # The share of the machine's below which no more are kept.
CLEAR_SECONDS = 2

_lock = threading.Lock()
_keepers: list[object] = []
_waiting: list[tuple[object, BotProcess]] = []  # The oldest first, each with its bot.


@contextlib.contextmanager
def keeping_processes() -> Iterator[None]:
    """Inside, in every thread, a closed bot's process is kept for the next player of that bot."""
    with _lock:
        _keepers.append(keeper := object())
    try:
        yield
    finally:
        with _lock:
            _keepers.remove(keeper)
        _trim()


def take(bot: object, launch: Launch) -> BotProcess | None:
    with _lock:
        for entry in reversed(_waiting):
            if entry[0] is bot and entry[1].launch == launch and entry[1].is_silent:
                _waiting.remove(entry)
                return entry[1]
    return None


def release(bot: object, process: BotProcess) -> None:
    """Keep it or end it."""
    if _keepers and _has_room() and cleared(process):
        with _lock:
            _waiting.append((bot, process))
        _trim()
    else:
        process.end()


def cleared(process: BotProcess) -> bool:
    """Whether it is as new, with nothing left of its games."""
    with contextlib.suppress(TimeoutError, ChildProcessError):
        if process.is_silent:
            return process.ask({"do": "clear"}, CLEAR_SECONDS) == {"is_spent": False}
    return False


def _has_room() -> bool:
    memory = psutil.virtual_memory()
    return bool(memory.available > FREE_MEMORY * memory.total)


def _trim() -> None:
    with _lock:
        extra = max(0, len(_waiting) - (MOST_PROCESSES if _keepers else 0))
        ending, _waiting[:extra] = _waiting[:extra], []
    for _, process in ending:
        process.end()
