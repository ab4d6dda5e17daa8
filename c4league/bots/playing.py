"""A loaded bot: one process, with a copy of the bot and a clock for each game that it has going."""

import contextlib
import itertools
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from c4league import limits
from c4league.agents.base import OneAtATime
from c4league.bots import idle
from c4league.bots.asking import (
    crash,
    full_configuration,
    leads_to,
    legal_action,
    observation_of,
    seed_of,
)
from c4league.bots.clock import Spare
from c4league.bots.memory import KEEPS_ITS_GAME, TOLD_SECONDS
from c4league.bots.process import POLL_SECONDS, BotProcess
from c4league.bots.programs.sources import KAGGLES_FOLDER
from c4league.errors import AgentFailed, BadRequest, Forfeit
from c4league.game.position import Position
from c4league.league.entrants import NEEDING_EMPTY_BOARD
from c4league.runtime.files import file_and_cause
from c4league.runtime.printable import printable
from c4league.runtime.stopping import check_stop

if TYPE_CHECKING:
    from c4league.bots.files import FileSpec

LOAD_SECONDS = 60  # For running the file outside a game. In one, that is part of the first move.
STATE_SECONDS = 10
_UNLOADABLE = "can't be loaded"
_ASTRAY = f"{KEEPS_ITS_GAME}, and was asked about a position that it didn't play its way to"

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class _Game:
    copy: int
    spare: Spare
    loading: float = 0.0  # Seconds that its next move has already taken.
    after: Position | None = None  # The bot's last move.
    is_whole: bool = True  # False if a bot that needs its game has missed some of it.


class FileBot(OneAtATime):
    """A position that is one move on from the bot's last in some game goes to that game's copy."""

    def __init__(self, spec: "FileSpec", quiet: bool = False, on_trial: bool = False) -> None:
        """On trial, it is told of little time, and all of its copies start with the same luck."""
        self.rules, self._spec, self._name, self._known = spec.rules, spec, spec.name, spec.known
        told = min(spec.move_time, TOLD_SECONDS) if on_trial else spec.move_time
        self._configuration = full_configuration(spec.rules, told)
        self._patience = self._known.patience(spec.move_time, spec.spare_time)
        self.faults_shown = self._known.said
        self._lock, self._quiet, self._is_on_trial = threading.Lock(), quiet, on_trial
        self._process: BotProcess | None = None
        self._games: list[_Game] = []  # The least recently used first.
        self._is_used = self._is_crowded = self._is_new_game = False
        self._which = ""  # Was called, if that may be a surprise.

    def __reduce__(self) -> tuple[Any, ...]:
        return FileBot, (self._spec,)

    def checked(self) -> Self:
        try:
            self._games = [self._loaded(0, max(LOAD_SECONDS, self._spec.move_time))]
        except Forfeit as fault:
            self.close()
            raise BadRequest(fault.message) from None
        return self

    def new_game(self) -> None:
        with self._turn():
            self._end_games()
            self._is_new_game = True

    def close(self) -> None:
        self._end_games()
        process, self._process, self._games = self._process, None, []
        if process is not None and self._lock.locked():  # Another thread is waiting for a move.
            process.end()
        elif process is not None:
            idle.release(self._known, process)

    def move(self, position: Position, seed: int) -> int:
        with self._turn():
            self._patience.require_awake(self._name)
            if not self._is_running:
                self._games = []
            is_new, self._is_new_game = self._is_new_game, False
            game = None if is_new else self._live_game(position)
            if game is None:
                game = self._begin(seed) if is_new else self._join(position, seed)
            try:
                return self._move(game, position, seed)
            except Forfeit as fault:
                raise self._explained(fault, game) from None

    def state(self) -> int | None:
        """A checksum of the latest copy's variables. Its own random generators start again."""
        with contextlib.suppress(TimeoutError, ChildProcessError):
            if self._process and self._process.usable:
                return self._process.ask({"do": "state"}, STATE_SECONDS).get("state")
        return None

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        while not self._lock.acquire(timeout=POLL_SECONDS):
            check_stop()
        try:
            yield
        finally:
            self._lock.release()

    @property
    def _is_running(self) -> bool:
        return self._process is not None and self._process.usable

    @property
    def _memory(self) -> str | None:
        """As far as it is known without a trial."""
        return self._spec.memory or self._known.memory

    def _end_games(self) -> None:
        if self._is_running and any(game.after for game in self._games):
            self._patience.game_ended()
        self._games = [] if self._is_used else self._games

    def _live_game(self, position: Position) -> _Game | None:
        """A board may follow from two games. They are asked in turn, so it is the older one's."""
        for game in self._games:
            if game.after and leads_to(game.after, position):
                return game
        return None

    def _begin(self, seed: int) -> _Game:
        if self._games and not self._is_used:  # The copy that `checked` made.
            game = self._games[0]
        else:
            game = self._loaded(0 if self._is_on_trial else seed)
        if self._is_on_trial:
            self.state()
        return game

    def _join(self, position: Position, seed: int) -> _Game:
        """A game of which the bot has seen nothing, though it may be well under way."""
        missed = position.ply >= 2 and self._spec.needs_empty_board
        self._patience.require_awake(self._name)  # The trial may have found a hang.
        if self._games and self._is_used and self._memory == "none":
            copy = self._games[-1].copy
            self._make_room()
            return _Game(copy, Spare(self._patience.spare_time))
        game = self._begin(0 if self._is_steady or missed else seed)
        if missed and position.moves is None:
            game.is_whole = False
        elif missed:
            self._replay(game, position.so_far()[position.ply % 2 : -1])
        if not game.is_whole:
            self._say_once(f"{_ASTRAY}, so it may answer worse than in a game")
        return game

    def _say_once(self, remark: str) -> None:
        if remark not in self._known.said:
            self._known.said.add(remark)
            logger.warning("%s %s", self._name, remark)

    def _replay(self, game: _Game, positions: list[Position]) -> None:
        """Show it each of its turns. Each is followed here by the position after its move."""
        for before, after in zip(positions[::2], positions[1::2], strict=True):
            try:
                self._move(game, before, seed_of(before))
            except Forfeit as fault:
                if not self._is_running:
                    raise self._explained(fault, game) from None
            game.is_whole &= game.after == after

    @property
    def _is_steady(self) -> bool:
        return self._spec.repeatable and self._memory in NEEDING_EMPTY_BOARD

    def _move(self, game: _Game, position: Position, seed: int) -> int:
        spec, self._is_used = self._spec, True
        if game in self._games:  # One that ends in a fault isn't put back.
            self._games.remove(game)
        request = {
            "do": "move",
            "copy": game.copy,
            "seed": seed_of(position) if self._is_steady else seed,
            "observation": observation_of(position, game.spare.left),
        }
        began = time.monotonic() - game.loading
        reply = self._ask(request, spec.move_time + game.spare.left - game.loading, "crashed")
        self._patience.moved(game.spare, time.monotonic() - began)
        game.loading = 0.0
        # On trial it is a fault, so that a book which has no answer to an opening shows.
        if (answer := reply.get("action", "nothing")) == "None" and not self._is_on_trial:
            answer = 0
            self._say_once(f"returned None, which is played as action 0, as on Kaggle{self._which}")
        action = legal_action(self._name, answer, position, first=0)
        game.after = position.play(action)
        self._games.append(game)
        return action

    def _explained(self, fault: Forfeit, game: _Game) -> Forfeit:
        if fault.cause != "timeout":
            fault.message += self._which + ("" if game.is_whole else f"; it {_ASTRAY}")
            fault.args = (fault.message,)
        return fault

    def _make_room(self) -> None:
        """Nobody says when a game has ended, so finished ones need room too."""
        most = 1 if self._memory == "process" else 2 * self._spec.games_at_once - 1
        if self._games and (len(self._games) >= most or self._is_crowded):
            del self._games[0]
            self._patience.game_ended()

    def _loaded(self, seed: int, seconds: float | None = None) -> _Game:
        """A fresh copy, within these seconds or else on its game's clock."""
        spec = self._spec
        self._make_room()
        process = self._ready_process()
        taken = {game.copy for game in self._games}
        copy = next(copy for copy in itertools.count() if copy not in taken)
        path = f"{KAGGLES_FOLDER}/main.py" if process.launch.confined else str(process.launch.file)
        configuration = self._configuration | {"__raw_path__": path}
        request = {"do": "load", "copy": copy, "seed": seed, "configuration": configuration}
        request["cores"] = list(os.sched_getaffinity(0)) if sys.platform == "linux" else []
        began, spare = time.monotonic(), self._patience.spare_time
        try:
            reply = self._ask(request, seconds or spec.move_time + spare, _UNLOADABLE)
        except Forfeit as fault:
            self._is_used = True
            if process.has_loaded and fault.cause == "error":  # Some set-up works only once.
                process.end()
                return self._loaded(seed, seconds)
            if seconds and fault.cause == "timeout":
                raise Forfeit(f"{self._name} took over {seconds:g} s to load") from None
            raise
        self._known.has_loaded = process.has_loaded = True
        # Many copies of a large model must not take a bot past a limit that one copy keeps to.
        peak = 1024 * reply.get("peak_kilobytes", 0)
        self._is_crowded = process.launch.confined and peak > limits.SANDBOX_MEMORY_BYTES / 3
        called = printable(reply.get("called", "agent")[:100])
        if called != "agent" and spec.function is None:
            other = "agent" if reply.get("has_agent") else "FUNCTION"
            file = self._name if self._name.endswith(".py") else "FILE.py"
            how = "enter it as" if process.launch.confined else "say"
            self._which = (
                f"; its last callable, {called}, was called; for another, {how} {file}:{other}"
            )
        return _Game(copy, Spare(spare), time.monotonic() - began)

    def _ready_process(self) -> BotProcess:
        """With no game going, it has nothing left of earlier ones."""
        process = self._process
        if (
            process
            and process.usable
            and (self._games or not self._is_used or idle.cleared(process))
        ):
            self._is_used = bool(self._games)
            return process
        if process:
            process.end()
        launch = self._spec.launch()
        launch = launch._replace(quiet=True) if self._quiet and not launch.confined else launch
        self._games, self._is_used = [], False
        self._process = process = idle.take(self._known, launch)
        if process is None:
            try:
                self._process = process = BotProcess(launch, dict(self._known.sources))
            except OSError as error:
                # That is no fault of the bot's, so it loses no game. But nothing may stop a run.
                kind = Forfeit if self._spec.unattended else AgentFailed
                raise kind(f"{self._name} can't be started: {file_and_cause(error)}") from error
            self._ask({"do": "read"}, LOAD_SECONDS, _UNLOADABLE)
        return process

    def _ask(self, request: dict[str, Any], seconds: float, failed: str) -> dict[str, Any]:
        spec, process = self._spec, self._process
        try:
            if process is None:
                raise ChildProcessError("it was closed")
            reply = process.ask(request, seconds)
        except TimeoutError:
            raise self._patience.timed_out(self._name, spec.unattended) from None
        except ChildProcessError as error:
            raise Forfeit(f"{self._name} {failed}: {error}") from None
        if "sources" in reply and not process.launch.confined:
            self._known.sources = reply["sources"] | self._known.sources
        if "warnings" in reply:
            self._known.warn(self._name, reply["warnings"])
        if "error" in reply:
            raise crash(f"{self._name} {failed}", reply)
        return reply
