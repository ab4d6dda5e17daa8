"""Names that can be moved from one member to another. Each move is a file that never changes."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from c4league.league.card import ID, Member
from c4league.runtime.files import read_json, write_atomically

ALIASES = "_aliases"
_FILE_NAME = re.compile(rf"([0-9]+)-({ID.pattern})\.json")


class AliasMove(BaseModel, frozen=True):
    format: Literal[1] = 1
    id: str | None  # What the alias means from then on. None removes it.
    fingerprint: str | None
    undo: bool = False
    moved: AwareDatetime


def alias_files(league_folder: Path) -> dict[str, list[Path]]:
    """By name, the oldest first. They are numbered, since a clock can be set back."""
    files: dict[str, list[Path]] = {}
    for _, name, path in _numbered(league_folder):
        files.setdefault(name, []).append(path)
    return files


def read_move(path: Path) -> AliasMove | None:
    """None if it is damaged."""
    try:
        return AliasMove.model_validate(read_json(path))
    except (OSError, ValueError):
        return None


def trail(files: Sequence[Path]) -> list[AliasMove | None]:
    """The moves that haven't been undone. The last is in force, and an undo goes back one."""
    moves: list[AliasMove | None] = []
    for move in map(read_move, files):
        if move and move.id is None:
            moves = []
        else:
            moves = [*(moves[:-2] if move and move.undo else moves), move]
    return moves


def record(league_folder: Path, name: str, member: Member | None, undo: bool = False) -> None:
    move = AliasMove(
        id=member.id if member else None,
        fingerprint=member.card.fingerprint if member else None,
        undo=undo,
        moved=datetime.now(UTC),
    )
    number = 1 + max((number for number, _, _ in _numbered(league_folder)), default=0)
    path = league_folder / ALIASES / f"{number:06}-{name}.json"
    write_atomically(path, move.model_dump_json() + "\n", through_link=False)


def _numbered(league_folder: Path) -> list[tuple[int, str, Path]]:
    named = ((_FILE_NAME.fullmatch(path.name), path) for path in league_folder.glob(f"{ALIASES}/*"))
    return sorted((int(name[1]), name[2], path) for name, path in named if name)
