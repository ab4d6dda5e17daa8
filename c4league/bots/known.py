"""What has been learnt of one bot, which all of its players in this process share."""

import logging
import os
import shutil
import tempfile
import threading
import weakref
from pathlib import Path
from typing import Any

from c4league.bots.clock import Hangs, Patience
from c4league.bots.submissions import freeze
from c4league.league.entrants import Memory
from c4league.runtime.printable import printable

MOST_WARNINGS, LONGEST_WARNING = 8, 200

logger = logging.getLogger(__name__)


class Known:
    def __init__(self) -> None:
        self.sources: dict[str, str] = {}  # By path: its file and its modules, as first read.
        self.memory: Memory | None = None
        self.has_loaded = False
        self.warnings: list[str] = []
        self.said: set[str] = set()  # The kinds of fault and remark that have been logged.
        self.trial, self._unpacking = threading.Lock(), threading.Lock()
        self._hangs: dict[tuple[float, float], Hangs] = {}
        self._folder: Path | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        sent = ("sources", "memory", "has_loaded", "warnings")
        return Known, (), {name: getattr(self, name) for name in sent}

    def patience(self, move_time: float, spare_time: float) -> Patience:
        """Its hangs are kept for each clock: with more time, it may do better."""
        hangs = self._hangs.setdefault((move_time, spare_time), Hangs())
        return Patience(hangs, move_time, spare_time)

    def warn(self, name: str, reported: list[Any]) -> None:
        for cause in (printable(str(each)[:LONGEST_WARNING]) for each in reported):
            if cause not in self.warnings and len(self.warnings) < MOST_WARNINGS:
                self.warnings.append(cause)
                logger.warning("%s plays here, but would crash on Kaggle: %s", name, cause)

    def unpacked(self, archive: Path) -> Path:
        """A folder that lasts as long as this does."""
        with self._unpacking:
            if self._folder is None:
                folder = Path(tempfile.mkdtemp(prefix="c4league-bot-"))
                weakref.finalize(self, _remove, folder, os.getpid())
                freeze(archive, folder / "agent")
                self._folder = folder / "agent"
            return self._folder


def _remove(folder: Path, owner: int) -> None:
    if owner == os.getpid():
        shutil.rmtree(folder, ignore_errors=True)
