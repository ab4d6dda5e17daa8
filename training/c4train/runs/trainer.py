"""A run's algorithm, and what every job does around an iteration: clocks, a line, and stopping."""

import os
import time
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from c4train.runs import algorithms
from c4train.runs.curves import Curves
from c4train.runs.pace import Clocks, Pace
from c4train.runs.progress import Line
from c4train.runs.run import Run
from c4train.runs.workers import WorkerWatch

CHECKPOINT_EVERY_SECONDS = 120

R = TypeVar("R", bound=Run[Any])


class Iteration(NamedTuple):
    line: Line  # For `metrics.jsonl`.
    is_last: bool
    needs_checkpoint: bool


class Trainer(Generic[R]):
    def __init__(self, run: R, config: Any, workers: list[Any]) -> None:
        self.run, self.totals = run, run.done.model_copy()
        self.algorithm = algorithms.build(config)
        if workers:
            self.algorithm.env_runner_group.reset(workers)
        self._watch = WorkerWatch(self.algorithm, run.folder.stop_request.exists)
        self._curves = Curves(run.folder.path, run.done.iteration)
        self.prepare()
        self._cpu_seen = algorithms.read_clocks(self.algorithm)
        self._started = self._ticked = self._checkpointed = time.monotonic()
        self._watch.should_stop = lambda: self.pace.should_stop()  # The limits count from here.

    def prepare(self) -> None:
        """The job's own start-up, which the clocks leave out."""

    @property
    def pace(self) -> Pace:
        limits, stop_request = self.run.record.limits, self.run.folder.stop_request
        cpu_clock = self._cpu_seen[0, os.getpid()]  # The learner's.
        return Pace(self.totals.model_copy(), limits, stop_request, self._ticked, cpu_clock)

    def step(self) -> Iteration:
        result, clocks = self.train()
        now, totals = time.monotonic(), self.totals
        self._watch.note_play()
        totals.iteration += 1
        totals.seconds += now - self._ticked
        totals.cpu_seconds += sum(at - self._cpu_seen.get(key, 0) for key, at in clocks.items())
        totals.steps = result["timesteps_total"]
        self._ticked, self._cpu_seen = now, self._cpu_seen | clocks
        is_last = self.pace.should_stop()
        line = {
            "iteration": totals.iteration,
            "seconds": round(totals.seconds, 1),
            "cpu_seconds": round(totals.cpu_seconds, 1),
            "steps": totals.steps,
            **self.report(result, is_last),
            "losses": algorithms.losses_of(result),
        }
        self._curves.add(line)
        is_last = is_last or self.run.has_reached_goal(line)
        return Iteration(line, is_last, self.checkpoint_is_due(line))

    def train(self) -> tuple[dict[str, Any], Clocks]:
        """One iteration's result, and the CPU clocks after it."""
        return self.algorithm.train(), algorithms.read_clocks(self.algorithm)

    def report(self, result: dict[str, Any], is_last: bool) -> Line:
        """The job's own fields of the line."""
        episodes = result["env_runners"]
        self.totals.episodes += episodes["num_episodes"]
        reward = algorithms.finite(episodes["episode_return_mean"])
        return {"episodes": self.totals.episodes, "episode_reward_mean": reward}

    def checkpoint_is_due(self, line: Line) -> bool:
        """There is always one at the end. A crash loses a tenth of the time so far, at most."""
        now = time.monotonic()
        due = now - self._checkpointed >= min((now - self._started) / 10, CHECKPOINT_EVERY_SECONDS)
        if due:
            self._checkpointed = now
        return due

    def restore(self, folder: Path) -> None:
        algorithms.restore(self.algorithm, folder)
