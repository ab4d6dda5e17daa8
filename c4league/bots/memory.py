"""Telling what a bot remembers: by showing a fresh copy positions from games that it has played."""

import itertools
import random
import time
from typing import NamedTuple, Protocol

from c4league.bots.asking import seed_of
from c4league.errors import Forfeit
from c4league.game.position import Position
from c4league.game.rules import Rules
from c4league.league.entrants import Memory

KEEPS_ITS_GAME = "may keep its own record of the game"

GAMES = 4
OPENINGS = 6
REPEATS = 8  # A bot that tosses a coin is taken for steady once in 4**8 times.
SECONDS = 20
SECONDS_IF_ALIKE = 3  # While every copy's variables have been the same.
FEWEST_TURNS = 3
TOLD_SECONDS = 2  # Kaggle's, which every bot copes with. With more, a timed one would be slow.


class Tried(Protocol):
    rules: Rules

    def new_game(self) -> None: ...
    def move(self, position: Position, seed: int) -> int: ...
    def state(self) -> int | None: ...


class Turn(NamedTuple):
    position: Position
    answer: int | str  # An action, or a forfeit's cause.
    state: int | None  # Of its variables afterwards.


def memory_of(bot: Tried) -> Memory:
    """When in doubt, "game": starting from the empty board, as on Kaggle, is never wrong."""
    return _Trial(bot).verdict()


class _Trial:
    def __init__(self, bot: Tried) -> None:
        self._bot, self._began, self._random = bot, time.monotonic(), random.Random(0)
        self._varies = False  # Whether its variables have changed after a first move.
        self._is_noisy = False  # Whether it answers by a clock, or by chance that no seed fixes.

    def verdict(self) -> Memory:
        compared, faulted = 0, False
        for number in range(GAMES):
            turns, fault = self._own_game(seat=number % 2)
            self._varies |= len({turn.state for turn in turns}) > 1
            for start in reversed(range(1, len(turns))):
                if verdict := self._compare(turns, start):
                    return verdict
                compared += 1
                if self._is_late:
                    return "game" if self._varies and number < 2 else self._unless_found
            faulted |= fault is not None
            if fault == "timeout" or self._is_late:
                break
        if not faulted and self._fails_after_an_opening():
            return "game"
        return self._unless_found if compared else "harmless"

    @property
    def _unless_found(self) -> Memory:
        return "harmless" if self._varies else "none"

    @property
    def _is_late(self) -> bool:
        return time.monotonic() - self._began > (SECONDS if self._varies else SECONDS_IF_ALIKE)

    def _own_game(self, seat: int) -> tuple[list[Turn], str | None]:
        self._bot.new_game()
        position, turns = Position(self._bot.rules), list[Turn]()
        while position.status == "playing" and not (self._is_late and len(turns) >= FEWEST_TURNS):
            if position.ply % 2 != seat:
                position = self._prolonged(position)
                continue
            if isinstance((turn := self._ask(position)).answer, str):
                return turns, turn.answer
            turns.append(turn)
            position = position.play(turn.answer)
        return turns, None

    def _compare(self, turns: list[Turn], start: int) -> Memory | None:
        """A copy that joins the game late, for two moves: the second may trip on the first."""
        self._bot.new_game()
        for turn in turns[start : start + 2]:
            fresh = self._ask(turn.position)
            self._varies |= fresh.state != turn.state
            if fresh.answer == turn.answer:
                continue
            if self._varies or fresh.answer in ("error", "timeout"):
                return "game"
            so_far = turns[: turns.index(turn) + 1]
            self._is_noisy = self._is_noisy or not self._repeats(so_far, fresh, start)
            return None if self._is_noisy else "process"
        return None

    def _repeats(self, turns: list[Turn], fresh: Turn, start: int) -> bool:
        """Whether the game, and the late copy's other answer, come out the same time after time."""
        for script in itertools.islice(
            itertools.cycle([turns, [*turns[start:-1], fresh]]), 2 * REPEATS
        ):
            self._bot.new_game()
            if any(self._ask(turn.position).answer != turn.answer for turn in script):
                return False
            if time.monotonic() - self._began > SECONDS:
                break
        return True

    def _fails_after_an_opening(self) -> bool:
        """As a bot does that looks its own openings up in a table."""
        for plies in range(2, 2 + OPENINGS):
            position = Position(self._bot.rules)
            while position.ply < plies and position.status == "playing":
                position = self._prolonged(position)
            if position.status == "playing" and not self._is_late:
                self._bot.new_game()
                if isinstance(self._ask(position).answer, str):
                    return True
        return False

    def _ask(self, position: Position) -> Turn:
        try:
            answer: int | str = self._bot.move(position, seed_of(position))
        except Forfeit as fault:
            answer = fault.cause
        return Turn(position, answer, self._bot.state())

    def _prolonged(self, position: Position) -> Position:
        """After a move that doesn't end the game, or let the other side: late moves show most."""

        def haste(after: Position) -> int:
            if after.status != "playing":
                return 2
            return any(after.play(action).status != "playing" for action in after.legal_actions)

        actions = self._random.sample(position.legal_actions, len(position.legal_actions))
        return min(map(position.play, actions), key=haste)
