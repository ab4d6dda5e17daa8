"""A Kaggle submission, as a file, a folder or an archive: checking it, and copying it safely."""

import contextlib
import gzip
import hashlib
import lzma
import os
import posixpath
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from c4league import limits
from c4league.errors import BadRequest, OverLimit, quoted
from c4league.runtime.files import file_and_cause
from c4league.runtime.printable import printable

MAIN = "main.py"
ARCHIVES = (".tar.gz", ".tgz", ".tar", ".zip")
DEEPEST = 32  # Folders within folders.
_JUNK = {"__pycache__", "__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".ipynb_checkpoints"}
_JUNK |= {".git", ".venv", ".idea", ".vscode", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, gzip.BadGzipFile)
_TAR_HEADER_BYTES = 4096  # For each file, with room for a long name.

# A name, with its contents; or with where it links to; or with None for a folder.
Entry = tuple[str, IO[bytes] | str | None]


def is_junk(name: str) -> bool:
    """What editors and systems leave in a folder."""
    return name in _JUNK or name.startswith("._")


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVES) and path.is_file()


def is_submission(path: Path) -> bool:
    with contextlib.suppress(OSError, ValueError):
        is_python = path.suffix.lower() == ".py" and path.is_file()
        return is_python or is_archive(path) or (path / MAIN).is_file()
    return False


def stem(path: Path) -> str:
    endings = (each for each in (".py", *ARCHIVES) if path.name.lower().endswith(each))
    return path.name[: -len(next(endings, "")) or None]


def freeze(path: Path, into: Path) -> str:
    """Copies it into a new or empty folder, with its `main.py` at the top, and returns its digest.

    The digest covers the files' names and contents, and nothing else.
    """
    into.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=into) as scratch:
            _copy(path, Path(scratch))
            for entry in list(_top(Path(scratch), path).iterdir()):
                entry.rename(into / entry.name)
    except BaseException:
        with contextlib.suppress(OSError):
            into.rmdir()
        raise
    digest = hashlib.sha256()
    for entry in (into, *sorted(into.rglob("*"))):
        entry.chmod(0o755)  # A sandbox may be another user's, and a zip forgets what can be run.
        if entry.is_file():
            with entry.open("rb") as file:
                digest.update(os.fsencode(entry.relative_to(into)) + b"\0")
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def digest_of(path: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        return freeze(path, Path(scratch))


def _copy(path: Path, into: Path) -> None:
    """No link is ever made, so nothing that follows can be led out of the folder."""
    name, room, links = printable(path.name), limits.SUBMISSION_BYTES, dict[Path, Path]()

    def write(source: IO[bytes], target: Path) -> None:
        nonlocal room
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            while chunk := source.read(2**20):
                if (room := room - len(chunk)) < 0:
                    raise _too_large(path)
                file.write(chunk)

    try:
        for count, (inside, contents) in enumerate(_entries(path), 1):
            if count > limits.SUBMISSION_FILES:
                raise OverLimit(f"{name} has over {limits.SUBMISSION_FILES:,} files and folders")
            target = into / _within(inside, f"{name} has a file outside its folder")
            if contents is None or any(map(is_junk, target.relative_to(into).parts)):
                continue
            if isinstance(contents, str):
                links[target] = into / _within(contents, f"{name} has a link out of its folder")
            else:
                write(contents, target)
        for link, target in links.items():
            for _ in range(DEEPEST):
                target = links.get(target, target)
            if not target.is_file():
                shown = quoted(str(link.relative_to(into)), 100)
                raise BadRequest(f"{name} has a link to no file of its own: {shown}")
            with target.open("rb") as source:
                write(source, link)
    except (*_DAMAGE, EOFError, ValueError, RuntimeError) as error:  # The last is a password.
        raise BadRequest(f"{name} can't be unpacked: {printable(str(error)[:200])}") from error
    except OSError as error:
        cause = file_and_cause(error).replace(f"{into}/", "")
        raise BadRequest(f"{name} can't be copied: {printable(cause[-300:])}") from error


def _within(name: str, otherwise: str) -> PurePosixPath:
    path = PurePosixPath(posixpath.normpath(name))
    if path.is_absolute() or ".." in path.parts:
        raise BadRequest(f"{otherwise}: {quoted(name, 100)}")
    if len(path.parts) > DEEPEST:
        raise OverLimit(f"{quoted(name, 100)} is over {DEEPEST} folders deep")
    return path


def _too_large(path: Path) -> OverLimit:
    megabytes = limits.SUBMISSION_BYTES / 2**20
    return OverLimit(f"{printable(path.name)} unpacks to over the limit of {megabytes:g} MB")


def _top(folder: Path, path: Path) -> Path:
    """People pack the folder as often as its contents."""
    while not (folder / MAIN).is_file():
        entries = sorted(folder.iterdir())
        if len(entries) != 1 or not entries[0].is_dir():
            found = printable(", ".join(each.name for each in entries[:5])[:200]) or "nothing"
            raise BadRequest(
                f"{printable(path.name)} has no {MAIN}, which Kaggle runs; it has {found}"
            )
        folder = entries[0]
    return folder


def _entries(path: Path) -> Iterator[Entry]:
    if path.is_dir():
        yield from _in_folder(path.resolve(), path.resolve())
    elif not path.exists():
        raise BadRequest(f"there is no file {quoted(str(path), 200)}")
    elif is_archive(path):
        with path.open("rb") as file:  # By its contents, since a browser may have unzipped it.
            start = file.peek(2)[:2]
            yield from _in_zip(file, path) if start == b"PK" else _in_tar(file, path, start)
    elif is_submission(path):
        with path.open("rb") as file:
            yield MAIN, file
    else:
        raise BadRequest(f"{printable(path.name)} is no .py file, folder, .tar.gz or .zip")


def _in_folder(folder: Path, top: Path) -> Iterator[Entry]:
    for entry in sorted(each for each in folder.iterdir() if not is_junk(each.name)):
        name = str(entry.relative_to(top))
        if entry.is_symlink():
            yield name, os.path.relpath(os.path.realpath(entry), top)
        elif entry.is_dir():
            yield name, None
            yield from _in_folder(entry, top)
        elif entry.is_file():
            with entry.open("rb") as file:
                yield name, file
        else:
            raise ValueError(f"{name} is not a plain file")


def _in_zip(file: IO[bytes], path: Path) -> Iterator[Entry]:
    if path.stat().st_size > 2 * limits.SUBMISSION_BYTES:
        raise _too_large(path)
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            name = member.filename.replace("\\", "/")  # As some of Windows' tools write it.
            if name.endswith("/"):
                yield name, None
                continue
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                # Python unpacks the other kinds with no bound on the memory that it takes.
                raise ValueError(f"{name} isn't packed with the usual method, deflate")
            with archive.open(member) as contents:
                if stat.S_ISLNK(member.external_attr >> 16):
                    yield name, _beside(name, os.fsdecode(contents.read(4096)))
                else:
                    yield name, contents


def _in_tar(file: IO[bytes], path: Path, start: bytes) -> Iterator[Entry]:
    stream: Any = _Bounded(gzip.GzipFile(fileobj=file) if start == b"\x1f\x8b" else file, path)
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for member in archive:
            if member.issym() or member.islnk():
                folder = member.name if member.issym() else ""
                yield member.name, _beside(folder, member.linkname)
            elif member.isfile() or member.isdir():
                yield member.name, archive.extractfile(member)
            else:
                raise ValueError(f"{member.name} is not a plain file")


def _beside(link: str, target: str) -> str:
    return posixpath.join(posixpath.dirname(link), target)


class _Bounded:
    """A tar's headers and its skipped files are unpacked too, and may be of any size."""

    def __init__(self, file: Any, path: Path) -> None:
        self._file, self._path, self.tell = file, path, file.tell

    def read(self, size: int) -> bytes:
        self._require_room(self.tell() + size)
        return bytes(self._file.read(size))

    def seek(self, place: int) -> int:
        self._require_room(place)
        return int(self._file.seek(place))

    def _require_room(self, end: int) -> None:
        if end > limits.SUBMISSION_BYTES + _TAR_HEADER_BYTES * limits.SUBMISSION_FILES:
            raise _too_large(self._path)
