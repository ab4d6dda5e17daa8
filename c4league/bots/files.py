"""A bot in a Python file, in Kaggle's style."""

import threading
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from c4league.agents.base import OneAtATime
from c4league.agents.kinds import MOVE_SECONDS, AgentSpec
from c4league.bots.asking import (
    crash,
    kaggles_arguments,
    legal_action,
)
from c4league.bots.process import BotProcess
from c4league.errors import BadRequest, Forfeit
from c4league.game.position import Position
from c4league.game.rules import Rules
from c4league.runtime.files import file_and_cause
from c4league.runtime.printable import printable

LOAD_SECONDS = 60  # For running the file. Kaggle allows as much, once a game, beyond its moves.
SIMULATIONS_A_BOTS_MOVE = 1000  # A guess, which keeps batches of work small.
GAMES_IN_TRAINING = 64  # That one runner may have going against a bot.
REST = 9  # Times what a hang has cost, so that hangs take a tenth of a run's time at most.


@dataclass(frozen=True)
class FileSpec(AgentSpec):
    """A bot in a file. The file may hold another bot tomorrow, so its games aren't stored."""

    rules: Rules
    path: Path
    function: str | None  # None means the last callable.
    typed: str = field(compare=False)
    folder: Path = field(default_factory=Path.cwd, compare=False)  # Where it runs.
    move_time: float = MOVE_SECONDS
    games_at_once: int = 1
    unattended: bool = False  # Its prints are dropped, and it rests after a hang.
    # By path: its file and its own modules, as each was first read. Copies of the spec share it.
    sources: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    in_league = False
    asked_alone = True
    simulations = SIMULATIONS_A_BOTS_MOVE

    @property
    def name(self) -> str:
        return printable(self.typed)

    @property
    def reference(self) -> str:
        return f"{self.path}:{self.function}" if self.function else str(self.path)

    def with_move_time(self, seconds: float) -> Self:
        return replace(self, move_time=seconds)

    def for_training(self) -> Self:
        """A resumed run has only the whole path, and must come to the same name."""
        name = self.reference.removeprefix(f"{self.folder}/")
        return replace(self, typed=name, games_at_once=GAMES_IN_TRAINING, unattended=True)

    def require_ready(self) -> None:
        FileBot(replace(self, unattended=True)).checked().close()

    def load(self) -> "FileBot":
        """In training, a bot that no longer loads only forfeits."""
        return FileBot(self) if self.unattended else FileBot(self).checked()


class FileBot(OneAtATime):
    """A position that is one move on from the bot's last in some game goes to that game's copy."""

    def __init__(self, spec: FileSpec) -> None:
        self.rules, self._spec, self._lock = spec.rules, spec, threading.Lock()
        self._process: BotProcess | None = None
        # By copy, the least recently used first: the game after its move, or None if it is unused.
        self._games: dict[int, Position | None] = {}
        self._rests_until, self._last_fault = 0.0, Forfeit("")

    def __reduce__(self) -> tuple[Any, ...]:
        return FileBot, (self._spec,)

    def checked(self) -> Self:
        try:
            self._games[self._new_copy(seed=0)] = None
        except Forfeit as fault:
            self.close()
            raise BadRequest(fault.message) from None
        return self

    def close(self) -> None:
        if self._process is not None:
            self._process.end()

    def move(self, position: Position, seed: int) -> int:
        with self._lock:
            if (asked := time.monotonic()) < self._rests_until:
                raise self._last_fault.with_traceback(None)
            try:
                return self._move(position, seed)
            except Forfeit as fault:
                if self._spec.unattended and not self._is_running:
                    now = time.monotonic()
                    self._rests_until, self._last_fault = now + REST * (now - asked), fault
                raise

    @property
    def _is_running(self) -> bool:
        return self._process is not None and self._process.usable

    def _move(self, position: Position, seed: int) -> int:
        spec = self._spec
        known = self._games.items() if self._is_running else ()
        copy = next((copy for copy, game in known if _leads_to(game, position)), None)
        copy = self._new_copy(seed) if copy is None else copy
        self._games.pop(copy, None)
        observation, configuration = kaggles_arguments(position, spec.move_time)
        configuration["__raw_path__"] = str(spec.path)
        request = {"do": "move", "copy": copy, "seed": seed}
        request |= {"observation": observation, "configuration": configuration}
        answer = self._ask(request, spec.move_time, "crashed", "for a move")["action"]
        action = legal_action(spec.name, answer, position, first=0)
        self._games[copy] = position.play(action)
        return action

    def _new_copy(self, seed: int) -> int:
        spec, sources = self._spec, {}
        if not self._is_running:
            self._games.clear()
            sources = dict(spec.sources)
            try:
                self._process = BotProcess(spec.path, spec.function, spec.folder, spec.unattended)
            except OSError as error:
                raise Forfeit(f"{spec.name} can't be loaded: {file_and_cause(error)}") from error
        # Nobody says when a game has ended, so finished ones need room too.
        free = (copy for copy in range(2 * spec.games_at_once - 1) if copy not in self._games)
        if (copy := next(free, None)) is None:
            del self._games[copy := next(iter(self._games))]
        request = {"do": "load", "copy": copy, "seed": seed, "sources": sources}
        try:
            self._ask(request, max(LOAD_SECONDS, spec.move_time), "can't be loaded", "to load")
        except Forfeit:
            self.close()
            raise
        return copy

    def _ask(self, request: dict[str, Any], seconds: float, failed: str, job: str) -> Any:
        assert self._process is not None
        name = self._spec.name
        try:
            reply = self._process.ask(request, seconds)
        except TimeoutError:
            raise Forfeit(f"{name} took over {seconds:g} s {job}", cause="timeout") from None
        except ChildProcessError as error:
            raise Forfeit(f"{name} {failed}: {error}") from None
        for path, text in reply["sources"].items():
            self._spec.sources.setdefault(path, text)
        if "error" in reply:
            raise crash(f"{name} {failed}", reply)
        return reply


def _leads_to(before: Position | None, position: Position) -> bool:
    return before is None or (
        position.mover == before.mover ^ before.occupied
        and position.occupied & before.occupied == before.occupied
        and position.ply == before.ply + 1
    )
