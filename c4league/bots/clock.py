"""A bot's record of running out of time, which ends the asking of one that keeps doing so."""

import threading
import time
from typing import Any

from c4league.errors import Forfeit

HANGS_IN_A_ROW = 3
SECONDS_LOST = 300  # In all. It stops a bot that hangs in only some of its games.
REST = 9  # Times what its hangs have cost, so they take a tenth of the time at most, and ever less.
SHORTEST_REST = 600
FORGIVEN_AFTER = 24 * 3600


class Hangs:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._in_a_row, self._count, self._lost = 0, 0, 0.0
        self._rests_until = self._latest = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return Hangs, ()  # Another machine has another clock.

    def require_awake(self, name: str) -> None:
        if time.monotonic() < self._rests_until:
            games = f"{self._count} game{'s' * (self._count != 1)}"
            raise Resting(
                f"{name} ran out of time in {games}, so for now it forfeits without being asked",
                cause="timeout",
            )

    def game_ended(self) -> None:
        """In time."""
        self._in_a_row = 0

    def add(self, seconds: float, unattended: bool = False) -> None:
        """Where nobody watches, it rests after each hang."""
        with self._lock:
            if (now := time.monotonic()) > self._latest + FORGIVEN_AFTER:
                self._in_a_row, self._count, self._lost = 0, 0, 0.0
            self._in_a_row, self._count = self._in_a_row + 1, self._count + 1
            self._lost, self._latest = self._lost + seconds, now
            if self._in_a_row >= HANGS_IN_A_ROW or self._lost >= SECONDS_LOST:
                self._rests_until = now + max(SHORTEST_REST, REST * self._lost)
            elif unattended:
                self._rests_until = now + REST * self._lost


class Resting(Forfeit):
    """The bot wasn't asked."""


def too_slow(name: str, move_time: float, spare_time: float) -> Forfeit:
    spare = f", and the {spare_time:g} spare seconds of its game" if spare_time else ""
    return Forfeit(f"{name} took over {move_time:g} s for a move{spare}", cause="timeout")


def spare_after(spare: float, seconds: float, move_time: float) -> float:
    """What is left of a game's spare time after a move that took so long."""
    return spare if seconds <= move_time else max(0, spare - (seconds - move_time))
