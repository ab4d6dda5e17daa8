"""A bot's record of running out of time, which ends the asking of one that keeps doing so."""

import threading
import time
from dataclasses import dataclass, field

from c4league.errors import Forfeit

# Timeouts in a row. One opponent may keep leading it into one fault, which says nothing of others.
ENDS_A_MATCH, ENDS_ALL_MATCHES = 3, 5
SECONDS_LOST = 300  # In all. A bot that hangs only now and then plays on, but its hangs cost less.
REST = 9  # Times what its hangs have cost, so they take a tenth of the time at most, and ever less.
SHORTEST_REST = 600
FORGIVEN_AFTER = 24 * 3600


@dataclass
class Hangs:
    """One bot's, under one clock, in all of this process's matches."""

    in_a_row: int = 0
    lost: float = 0.0
    latest: float = 0.0
    rests_until: float = 0.0
    most_spare_used: float = 0.0  # By a game that was still in time.
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass
class Spare:
    """One game's spare seconds."""

    given: float
    used: float = 0

    @property
    def left(self) -> float:
        return self.given - self.used


class Patience:
    """With one loaded bot, which plays one match."""

    def __init__(self, hangs: Hangs, move_time: float, spare_time: float) -> None:
        self._hangs, self._move_time, self._spare_time = hangs, move_time, spare_time
        self._rests_until = 0.0

    def require_awake(self, name: str) -> None:
        if time.monotonic() < max(self._rests_until, self._hangs.rests_until):
            raise Resting(
                f"{name} keeps running out of time, so for now it forfeits without being asked",
                cause="timeout",
            )

    @property
    def spare_time(self) -> float:
        """For a new game."""
        hangs = self._hangs
        if hangs.lost < SECONDS_LOST or time.monotonic() > hangs.latest + FORGIVEN_AFTER:
            return self._spare_time
        return min(self._spare_time, round(2 * hangs.most_spare_used + 1))

    def moved(self, spare: Spare, seconds: float) -> None:
        """In time, after so long."""
        if seconds > self._move_time:
            spare.used = min(spare.given, spare.used + seconds - self._move_time)
            self._hangs.most_spare_used = max(self._hangs.most_spare_used, spare.used)

    def game_ended(self) -> None:
        """In time."""
        self._hangs.in_a_row = 0

    def timed_out(self, name: str, unattended: bool = False) -> Forfeit:
        """Where nobody watches, it rests after each hang."""
        hangs, spare = self._hangs, self.spare_time
        with hangs.lock:
            if (now := time.monotonic()) > hangs.latest + FORGIVEN_AFTER:
                hangs.in_a_row, hangs.lost = 0, 0.0
            hangs.in_a_row, hangs.latest = hangs.in_a_row + 1, now
            hangs.lost += self._move_time + spare
            if hangs.in_a_row >= ENDS_A_MATCH:
                self._rests_until = now + max(SHORTEST_REST, REST * hangs.lost)
            if hangs.in_a_row >= ENDS_ALL_MATCHES:
                hangs.rests_until = self._rests_until
            elif unattended:
                hangs.rests_until = now + REST * hangs.lost
        more = f", and the {spare:g} spare seconds of its game" if spare else ""
        return Forfeit(f"{name} took over {self._move_time:g} s for a move{more}", cause="timeout")


class Resting(Forfeit):
    """The bot wasn't asked."""
