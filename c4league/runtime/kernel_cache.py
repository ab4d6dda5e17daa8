"""numba's cache of compiled kernels: a place for it, and knowing when it is out of date."""

import contextlib
import functools
import hashlib
import importlib
import os
import re
import stat
import sys
import tempfile
from pathlib import Path
from typing import Any

_OUR_IMPORT = re.compile(rb"^from (c4league|c4train)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def find_room_for_kernels() -> None:
    """With nowhere to write, numba would refuse to import a kernel at all."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    usual = (os.environ.get("NUMBA_CACHE_DIR"), Path(__file__).with_name("__pycache__"))
    if any(_is_writable(Path(place)) for place in (*usual, Path(home) / "numba") if place):
        return
    for parent in (os.environ.get("TMPDIR"), "/tmp", "/dev/shm"):
        if parent and _is_writable(Path(parent)):
            os.environ["NUMBA_CACHE_DIR"] = _private_folder(parent)
            if numba := sys.modules.get("numba"):
                numba.core.config.reload_config()
            return


def _is_writable(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return True
    return False


def _private_folder(parent: str) -> str:
    """The same one each time, unless another user could write to it: the cache holds code."""
    folder = Path(parent) / f"c4league-kernels-{os.getuid()}"
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if (found.st_uid, found.st_mode) == (os.getuid(), stat.S_IFDIR | 0o700):
            return str(folder)
    return tempfile.mkdtemp(prefix="c4league-kernels-", dir=parent)


@functools.cache
def keep_cache_right() -> None:
    """Call before the first kernel is defined."""
    _recompile_when_helpers_change()
    _name_files_by_signature()


def _name_files_by_signature() -> None:
    """numba numbers a kernel's files, so two processes that compile it for different rules at once
    can take one number, and leave the index pointing at the other's code.
    """
    from numba.core.caching import IndexDataCacheFile

    numbas_own = IndexDataCacheFile.save

    def save(cache: Any, key: Any, data: Any) -> None:
        if "c4league_" not in repr(key):  # It takes none of our types.
            numbas_own(cache, key, data)
            return
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        name = f"{cache._index_name.removesuffix('.nbi')}.{digest}.nbc"
        cache._save_data(name, data)
        cache._save_index(cache._load_index() | {key: name})

    IndexDataCacheFile.save = save


def _recompile_when_helpers_change() -> None:
    """A kernel holds copies of the helpers and constants that it uses, but numba watches only the
    file that it is in.
    """
    from numba.core.caching import _SourceFileBackedLocatorMixin as Locator

    numbas_own = Locator.get_source_stamp

    def stamp(locator: Any) -> object:
        helpers = _imported_by(Path(locator._py_file))
        return (numbas_own(locator), *helpers) if helpers else numbas_own(locator)

    Locator.get_source_stamp = stamp


@functools.cache
def _imported_by(file: Path) -> list[bytes]:
    """A digest of each file of ours that it imports, directly or not."""
    found, waiting = set[Path](), [file]
    while waiting:
        new = _read(waiting.pop())[1] - found
        found |= new
        waiting += new
    return sorted(_read(each)[0] for each in found)


@functools.cache
def _read(file: Path) -> tuple[bytes, set[Path]]:
    """Its digest, and the files of ours that it imports at its top."""
    source, imported = file.read_bytes(), set()
    for package, module, names in _OUR_IMPORT.findall(source):
        root = Path(importlib.import_module(package.decode()).__path__[0])
        place = root.joinpath(*module.decode().split("."))
        modules = (place / f"{name}.py" for name in re.findall(r"\w+", names.decode()))
        imported |= {
            *filter(Path.is_file, [place.with_suffix(".py"), place / "__init__.py", *modules])
        }
    return hashlib.sha256(source).digest(), imported
