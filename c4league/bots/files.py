"""A bot in Kaggle's style: the user's own file, folder or archive, or a copy in a sandbox."""

import contextlib
import functools
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from c4league.agents.kinds import MOVE_SECONDS, SPARE_SECONDS, AgentSpec
from c4league.bots.known import Known
from c4league.bots.memory import KEEPS_ITS_GAME, memory_of
from c4league.bots.playing import FileBot
from c4league.bots.process import Launch
from c4league.bots.sandbox import require_sandbox
from c4league.bots.submissions import MAIN, is_archive
from c4league.errors import BadRequest
from c4league.game.rules import Rules
from c4league.league.entrants import NEEDING_EMPTY_BOARD, Memory
from c4league.runtime.printable import printable

SIMULATIONS_A_BOTS_MOVE = 1000  # A guess, which keeps batches of work small.
GAMES_IN_TRAINING = 64  # That one runner may have going against a bot.
GAMES_IN_SERVICE = 32  # Any more are replayed.
NICENESS = 15  # In the service, where an entrant that spins mustn't slow anybody else's move.


class Findings(NamedTuple):
    memory: Memory
    warnings: list[str]  # Of what would crash on Kaggle.


@dataclass(frozen=True)
class FileSpec(AgentSpec):
    """The user's own bot. Its path may hold another tomorrow, so its games aren't stored."""

    rules: Rules
    path: Path
    function: str | None  # None means the last callable.
    typed: str = field(compare=False)
    folder: Path = field(default_factory=Path.cwd, compare=False)  # Where it runs.
    move_time: float = MOVE_SECONDS
    spare_time: float = SPARE_SECONDS
    games_at_once: int = 1
    unattended: bool = False  # Its prints are dropped, and it rests after a hang.
    repeatable: bool = False  # If it keeps its game, its chance is the same at each replay.
    niceness: int = 0
    memory: Memory | None = field(default=None, compare=False)  # None until it has been tried.
    shared: Known = field(default_factory=Known, compare=False, repr=False)  # With its copies.
    in_league = False
    asked_alone = True
    simulations = SIMULATIONS_A_BOTS_MOVE

    @property
    def name(self) -> str:
        return printable(self.typed)

    @property
    def reference(self) -> str:
        return f"{self.path}:{self.function}" if self.function else str(self.path)

    @property
    def known(self) -> Known:
        return self.shared

    @property
    def needs_empty_board(self) -> bool:
        return self.found_memory() in NEEDING_EMPTY_BOARD

    def found_memory(self) -> Memory:
        if self.memory:
            return self.memory
        with self.known.trial:
            if self.known.memory is None:
                try:  # Its first imports aren't taken from the trial's time.
                    bot = FileBot(self, quiet=True, on_trial=True).checked()
                except BadRequest:  # Whatever plays it next reports that.
                    return "harmless"
                with contextlib.closing(bot):
                    self.known.memory = memory_of(bot)
            return self.known.memory

    def examine(self) -> Findings:
        self.require_ready()
        return Findings(self.found_memory(), list(self.known.warnings))

    def launch(self) -> Launch:
        if is_archive(self.path):
            file = self.known.unpacked(self.path) / MAIN
        else:
            file = self.path / MAIN if self.path.is_dir() else self.path
        mounted = file.name == MAIN
        with contextlib.suppress(OSError):  # The process says what is wrong.
            mounted = mounted or b"kaggle_simulations" in file.read_bytes()
        return Launch(file, self.function, self.folder, self.unattended, mounted)

    def with_move_time(self, seconds: float) -> Self:
        return replace(self, move_time=seconds)

    def with_spare_time(self, seconds: float) -> Self:
        return replace(self, spare_time=seconds)

    def for_training(self) -> Self:
        """A resumed run has only the whole path, and must come to the same name."""
        name = self.reference.removeprefix(f"{self.folder}/")
        return replace(self, typed=name, games_at_once=GAMES_IN_TRAINING, unattended=True)

    def for_service(self) -> Self:
        return replace(self, games_at_once=GAMES_IN_SERVICE, repeatable=True, niceness=NICENESS)

    def require_ready(self) -> None:
        if not (self.known.has_loaded or self.memory):  # One that has been tried has loaded.
            FileBot(self, quiet=True).checked().close()
        if self.unattended and self.found_memory() == "process":
            raise BadRequest(
                f"{self.name} {KEEPS_ITS_GAME} outside its own variables, in a file or a library, "
                "so it can't play the many games at once that training needs"
            )

    def load(self) -> FileBot:
        """In training, or once it has loaded, a bot that no longer does so only forfeits."""
        bot = FileBot(self)
        return bot if self.unattended or self.known.has_loaded else bot.checked()


@dataclass(frozen=True)
class SandboxSpec(FileSpec):
    """Somebody else's bot, in a folder that `freeze` wrote and that never changes."""

    @property
    def reference(self) -> str:
        return self.typed

    @property
    def known(self) -> Known:
        return _known_of(self.path, self.function, self.rules)

    def launch(self) -> Launch:
        require_sandbox()
        file = self.path.absolute() / MAIN
        return Launch(file, self.function, Path("/"), confined=True, niceness=self.niceness)

    def require_ready(self) -> None:
        require_sandbox()
        super().require_ready()

    def load(self) -> FileBot:
        return FileBot(self)


@functools.cache
def _known_of(*_: object) -> Known:
    """The service finds an entrant afresh for each request."""
    return Known()
