"""What live runs and services are using. Each holds a locked note, however it may end."""

import contextlib
import fcntl
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from c4league.league.store import League

IN_USE = "_in_use"


class Use(BaseModel, frozen=True):
    format: Literal[1] = 1
    by: str  # In words.
    runs: list[str] = []  # Every member of these, those still to come too.
    members: list[str] = []


@contextlib.contextmanager
def alone(league: League) -> Iterator[None]:
    """For pruning, and for whatever comes to depend on a member: one waits for the other."""
    (league.folder / IN_USE).mkdir(parents=True, exist_ok=True)
    with (league.folder / IN_USE / "lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def using(league: League, use: Use) -> Iterator[None]:
    """A league that can't be written to gets no note, and can't be pruned either."""
    path = league.folder / IN_USE / f"{uuid.uuid4().hex}.json"
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError), alone(league):
            for stale in {*path.parent.glob("*.json")} - _held(league).keys():
                stale.unlink(missing_ok=True)
            note = stack.enter_context((draft := path.with_suffix("")).open("xb", buffering=0))
            stack.callback(draft.unlink, missing_ok=True)
            fcntl.flock(note, fcntl.LOCK_EX)
            note.write(use.model_dump_json().encode())
            stack.callback(draft.rename(path).unlink, missing_ok=True)
        yield


def uses(league: League) -> list[Use]:
    return [Use.model_validate_json(text) for text in _held(league).values()]


def _held(league: League) -> dict[Path, bytes]:
    held = {}
    for path in league.folder.glob(f"{IN_USE}/*.json"):
        with contextlib.suppress(FileNotFoundError), path.open("rb") as note:
            try:
                fcntl.flock(note, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                held[path] = note.read()
    return held
