"""Getting the kernels for new rules ready, while other requests go on.

numba's compiler holds Python's lock and one of its own, for up to a minute. So a child process
compiles into numba's cache, and this one only loads from there.
"""

import asyncio
import contextlib
import logging
import subprocess
import sys
from collections.abc import Iterable
from contextvars import ContextVar

from numba.core import event

from c4league.game.rules import Rules
from c4league.runtime.stopping import check_stop
from c4serve.engine import rehearsals
from c4serve.engine.lanes import Lane
from c4serve.metrics import Metrics

MOST_JOBS = 128  # More than all the rehearsals for all the kinds of rules.

logger = logging.getLogger(__name__)
_only_from_cache = ContextVar("only from cache", default=False)


class _NotCached(BaseException):
    """No `Exception`, which an agent would report as its own failure."""


class _RefuseToCompile(event.Listener):
    def on_start(self, _: event.Event) -> None:
        if _only_from_cache.get():
            raise _NotCached

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _RefuseToCompile())


class Kernels:
    """Rules of one `_numba_type_` share their kernels, which bounds the work and the memory."""

    def __init__(self, metrics: Metrics) -> None:
        self._loading = Lane("kernels", 1, MOST_JOBS, metrics)
        self._compiling = Lane("compiling", 1, MOST_JOBS, metrics)
        self._ready: set[tuple[str, str]] = set()
        self._jobs: dict[tuple[str, str], asyncio.Task[None]] = {}

    def load_here(self, rules: Rules, needs: Iterable[str]) -> None:
        """For a replica that takes no requests yet."""
        for need in needs:
            rehearsals.REHEARSALS[need](rules)
            self._ready.add((rules._numba_type_.name, need))

    async def load(self, rules: Rules, needs: Iterable[str]) -> None:
        for need in needs:
            if (key := (rules._numba_type_.name, need)) not in self._ready:
                if key not in self._jobs or self._jobs[key].done():  # Then it failed.
                    self._jobs[key] = asyncio.create_task(self._load(rules, need))
                await asyncio.shield(self._jobs[key])  # It goes on if this client leaves.

    async def _load(self, rules: Rules, need: str) -> None:
        if not await self._loading.run(lambda: self._load_if_cached(rules, need)):
            await self._compiling.run(lambda: self._compile(rules, need))

    def _load_if_cached(self, rules: Rules, need: str) -> bool:
        token = _only_from_cache.set(True)
        try:
            self.load_here(rules, [need])
        except _NotCached:
            return False
        finally:
            _only_from_cache.reset(token)
        return True

    def _compile(self, rules: Rules, need: str) -> None:
        if self._load_if_cached(rules, need):  # Another replica may have got there meanwhile.
            return
        command = [sys.executable, "-P", "-m", rehearsals.__name__, rules.name, need]
        with (
            contextlib.suppress(OSError),
            subprocess.Popen(command, stdin=subprocess.PIPE) as child,
        ):
            while child.poll() is None:
                check_stop()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(0.2)
        if not self._load_if_cached(rules, need):
            logger.warning("no child cached the kernels for %s at %s; compiling here", need, rules)
            self.load_here(rules, [need])
