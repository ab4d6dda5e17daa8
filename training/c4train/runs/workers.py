"""Telling a worker that is lost, and comes back, from one that can't do its work.

RLlib answers both with a restart. It keeps no cause, and may go on doing so past any limit.
"""

import functools
import time
import traceback
from collections.abc import Callable
from typing import Any

from c4league.errors import LeagueError, RunFailed
from c4league.league.card import summary_of
from c4train.runs.failures import cause_of

LONGEST_OUTAGE_SECONDS = 180  # With no worker alive.
MOST_RESTARTS = 3  # For each worker, while none of them plays anything.


class WorkerFailed(RuntimeError):
    """Its last line is the cause, after the worker's traceback."""


class WorkerWatch:
    """Sees each call that the learner makes on its workers, and each reply."""

    def __init__(self, algorithm: Any, should_stop: Callable[[], bool]) -> None:
        self._algorithm, self.should_stop = algorithm, should_stop
        self._manager = manager = algorithm.env_runner_group._worker_manager
        self._call, manager._call_actors = manager._call_actors, self._guarded_call
        self._fetch, manager._fetch_result = manager._fetch_result, self._checked_fetch
        self._has_played, self._restarts_before = False, 0
        self._alive_at, self._last_loss = time.monotonic(), cause_of(None)

    def note_play(self) -> None:
        self._has_played, self._restarts_before = True, self._manager.total_num_restarts()

    def _guarded_call(self, func: Any, **rest: Any) -> Any:
        return self._call(functools.partial(_guarded, func) if callable(func) else func, **rest)

    def _checked_fetch(self, **arguments: Any) -> Any:
        if self._manager.num_healthy_actors():
            self._alive_at = time.monotonic()
        ready, replies = self._fetch(**arguments)
        for reply in replies:
            if isinstance(answer := reply.get(), WorkerFailed):
                raise answer
            if not reply.ok:
                if getattr(answer, "actor_init_failed", False):
                    raise WorkerFailed(f"a worker can't start: {cause_of(answer)}") from answer
                self._last_loss = cause_of(answer)
        if self._manager.num_actors():
            self._require_hope()
        return ready, replies

    def _require_hope(self) -> None:
        manager = self._manager
        if manager.total_num_restarts() - self._restarts_before >= (
            MOST_RESTARTS * manager.num_actors()
        ):
            raise RunFailed(f"the workers keep dying: {self._last_loss}")
        if manager.num_healthy_actors():
            return
        stop = self.should_stop()
        if stop and self._has_played:
            vars(self._algorithm.config)["min_sample_timesteps_per_iteration"] = 0  # SAC waits.
        elif stop or time.monotonic() - self._alive_at > LONGEST_OUTAGE_SECONDS:
            raise RunFailed(f"every worker has died, and none has come back: {self._last_loss}")


def _guarded(function: Callable[..., Any], runner: Any, **named: Any) -> Any:
    """An error is returned, since RLlib would answer a raised one with a restart."""
    try:
        return function(runner, **named)
    except Exception as error:
        cause = error.message if isinstance(error, LeagueError) else summary_of(error)
        return WorkerFailed(f"{traceback.format_exc()}in a worker, {cause}")
