"""A place for numba's compiled kernels, when neither the install nor the home folder has one."""

import contextlib
import os
import stat
import sys
import tempfile
from pathlib import Path


def find_room_for_kernels() -> None:
    """With nowhere to write, numba would refuse to import a kernel at all."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    usual = (os.environ.get("NUMBA_CACHE_DIR"), Path(__file__).parent / "game" / "__pycache__")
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


def recompile_when_helpers_change() -> None:
    """Call before the first kernel is defined."""
