"""Reading text, and writing files so that a reader, or a crash, never meets half of one."""

import contextlib
import logging
import os
import shutil
import stat
import time
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from c4league.errors import BadRequest

ABANDONED_AFTER_SECONDS = 3600

logging.getLogger("bs4.dammit").disabled = True  # It warns even of an empty file.


def as_text(data: bytes) -> str:
    """UTF-8, UTF-16 with its byte-order mark, or Windows' Western encoding."""
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""


def read_json(path: Path) -> Any:
    """A damaged file is a `ValueError`, as is one that a model then refuses."""
    return from_json(path.read_text("utf-8-sig"))


def absolute(path: str | Path) -> Path:
    """As a shell would read it: a ~ that names nobody is part of the name."""
    return Path(os.path.expanduser(path)).resolve()  # noqa: PTH111  # pathlib's would raise.


def temporary_beside(path: Path) -> Path:
    """A hidden name in the same folder, from which a rename is atomic."""
    return path.with_name(f".{uuid.uuid4().hex}.partial")


def remove_abandoned(folder: Path) -> None:
    """Temporary folders that a killed process left. A recent one may be another's, in use."""
    for path in folder.glob(f".{'[0-9a-f]' * 32}.partial"):
        with contextlib.suppress(OSError):
            if time.time() - path.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(path)


def write_atomically(
    path: Path, text: str | bytes | Iterable[bytes], *, through_link: bool = True
) -> None:
    """A file that is replaced keeps its mode, and a link to it stays a link.

    In a league, which may be somebody else's, a link is replaced instead: pass False.
    Its `OSError` names `path`: a full disk's own names no file, or the temporary one.
    """
    text = text.encode() if isinstance(text, str) else text
    data = [text] if isinstance(text, bytes) else text
    try:
        if through_link and is_stream(path):
            with path.open("ab") as stream:
                stream.writelines(data)
        else:
            _replace(
                Path(os.path.realpath(path)) if through_link and path.is_symlink() else path, data
            )
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def is_stream(path: Path) -> bool:
    """A device, a pipe, or /dev/stdout and its like, even where the shell sends that to a file."""
    is_descriptor = str(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return is_descriptor or (path.exists() and not path.is_file())


def file_and_cause(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else str(error)


def _replace(path: Path, data: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary, old = temporary_beside(path), path.stat() if path.is_file() else None
    try:
        temporary.touch(0o600 if old else 0o666)  # What was private is never readable.
        with temporary.open("wb") as file:
            file.writelines(data)
        flush_to_disk(temporary)
        if old:
            with contextlib.suppress(PermissionError):  # A disk with no modes, or not our group.
                temporary.chmod(stat.S_IMODE(old.st_mode))
                os.chown(temporary, -1, old.st_gid)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def require_writable(path: Path, flag: str, *, folder: bool = False) -> None:
    """Refuse, before any work is done, a place where its result couldn't be kept."""
    if path.exists() and path.is_dir() != folder:
        raise BadRequest(f"{flag}: {path} is {'not ' if folder else ''}a folder")
    existing = path
    if folder or not is_stream(path):
        target = Path(os.path.realpath(path))  # A file is replaced from the folder that it is in.
        places = (target, *target.parents) if folder else target.parents
        existing = next(place for place in places if place.exists())
        if not existing.is_dir():
            raise BadRequest(f"{flag}: {existing} is not a folder")
    if not os.access(existing, os.W_OK):
        raise BadRequest(f"{flag}: can't write to {existing}")


def require_not_input(path: Path, flag: str, inputs: Iterable[Path]) -> None:
    """Refuse an output that would replace an input, or land in one that is a folder."""
    target = absolute(path)
    places = [place for place in (target, *target.parents) if place.exists()]
    for given in inputs:
        if given.is_dir() and any(map(given.samefile, places)):
            raise BadRequest(f"{flag}: {path} is inside the input {given}; name another place")
        if given.is_file() and target.exists() and given.samefile(target):
            raise BadRequest(f"{flag}: {path} would replace the input {given}; name another file")
