"""The `--state` folder: `ID.json` holds a match's state, and `ID.jsonl` its games.

Services may share the folder. The one that has a match in hand holds a lock on `ID.lock`, which the
system frees if that service dies.
"""

import contextlib
import fcntl
import json
import re
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Literal

from pydantic import BaseModel, ValidationError

from c4league.arena.schemas import MatchReply
from c4league.errors import NotFound, quoted
from c4league.game.rules import USUAL
from c4league.runtime.files import write_atomically
from c4serve.errors import MatchUnreadable

_ID = re.compile("[0-9a-f]{16}")


class MatchState(BaseModel):
    format: Literal[1, 2] = 1  # 2 has other `rules`, which older readers would ignore.
    id: str
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    created: datetime
    a: str
    b: str
    rules: str = USUAL.name
    seed: int
    games: int
    games_played: int = 0
    progress: float = 0.0
    result: MatchReply | None = None
    reason: str | None = None  # Why it failed.
    warnings: list[str] = []  # What couldn't be stored, where, and why.

    @property
    def is_unfinished(self) -> bool:
        return self.state in ("queued", "running")


class MatchList(BaseModel):
    matches: list[MatchState]
    warnings: list[str] = []  # One for each match whose state can't be read.
    total: int = 0  # On all the pages together.


class MatchFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._locks: dict[str, BinaryIO] = {}

    def state_path(self, match_id: str) -> Path:
        if not _ID.fullmatch(match_id):
            raise _no_such(match_id)
        return self._folder / f"{match_id}.json"

    def records_path(self, match_id: str) -> Path:
        return self.state_path(match_id).with_suffix(".jsonl")

    def claim(self, match_id: str) -> None:
        """Raises `BlockingIOError` if another service has it."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as stack:
            lock = stack.enter_context(self._lock_path(match_id).open("ab"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._locks[match_id] = lock
            stack.pop_all()

    def release(self, match_id: str) -> None:
        if lock := self._locks.pop(match_id, None):
            with lock, contextlib.suppress(OSError):
                self._lock_path(match_id).unlink()

    def is_claimed(self, match_id: str) -> bool:
        try:
            with self._lock_path(match_id).open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def _lock_path(self, match_id: str) -> Path:
        return self.state_path(match_id).with_suffix(".lock")

    def ids(self) -> list[str]:
        """The one that changed last comes first."""
        changed = {}
        for path in self._folder.glob("*.json"):
            with contextlib.suppress(FileNotFoundError):
                changed[path.stem] = path.stat().st_mtime, path.stem  # Pages need one order.
        return sorted(filter(_ID.fullmatch, changed), key=changed.__getitem__, reverse=True)

    def write_state(self, state: MatchState) -> None:
        path, text = self.state_path(state.id), state.model_dump_json() + "\n"
        try:
            write_atomically(path, text)
        except OSError:
            if not path.exists():
                raise
            # A full disk has no room for a second file, but the first one's block holds this too.
            with path.open("r+", encoding="utf-8") as file:
                file.write(text)
                file.truncate()

    def write_records(self, match_id: str, records: str) -> None:
        write_atomically(self.records_path(match_id), records)

    def read_state(self, match_id: str) -> MatchState:
        path = self.state_path(match_id)
        try:
            return MatchState.model_validate_json(_read(path, _no_such(match_id)))
        except ValidationError as error:
            problem = error.errors()[0]
            raise _unreadable(
                path, ": ".join(map(str, [*problem["loc"], problem["msg"]]))
            ) from None

    def read_records(self, match_id: str, games: int) -> str:
        path, whole = self.records_path(match_id), 0
        text = _read(path, NotFound(f"{path} has been removed, or was never written", "id"))
        for line in text.splitlines():
            with contextlib.suppress(ValueError):
                whole += isinstance(json.loads(line), dict)
        if whole != games:
            raise _unreadable(path, f"it holds {whole:,} whole games of {games:,}")
        return text


def _read(path: Path, if_missing: NotFound) -> str:
    try:
        return path.read_text("utf-8-sig", "replace")
    except (FileNotFoundError, NotADirectoryError):
        raise if_missing from None
    except OSError as error:
        raise _unreadable(path, str(error.strerror)) from error


def _unreadable(path: Path, cause: str) -> MatchUnreadable:
    return MatchUnreadable(f"{path} can't be read: {cause}", "id")


def _no_such(match_id: str) -> NotFound:
    return NotFound(f"there is no match {quoted(match_id)}", "id")
