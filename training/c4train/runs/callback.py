"""What every job does after an iteration: keep the clocks, report a line, and decide to stop."""

import json
import math
import os
import time
from collections.abc import Callable
from typing import Any, Generic, TypeAlias, TypeVar, cast

from ray.rllib.callbacks.callbacks import RLlibCallback

from c4train.runs.run import Run
from c4train.runs.workers import WorkerWatch

# The key of Tune's result that holds the line for `metrics.jsonl`. It is JSON text, because Tune
# would keep a history of each number in it, and those grow with the pool.
LINE = "line"
TOTALS = "totals"  # Likewise, for the note that goes with a checkpoint.
CHECKPOINT_EVERY_SECONDS = 120
_LOSSES = ("policy_loss", "vf_loss", "actor_loss", "critic_loss")

Clocks: TypeAlias = dict[tuple[int, int], float]  # (runner, process) -> its CPU seconds
T = TypeVar("T")
R = TypeVar("R", bound=Run[Any])


class RunCallback(RLlibCallback, Generic[R]):
    def on_algorithm_init(self, *, algorithm: Any, **_: Any) -> None:
        self.run: R = cast(R, Run.of(algorithm.config.env_config))
        self.totals = self.run.done.model_copy()
        algorithm.watch = WorkerWatch(algorithm, self.run.folder.stop_request.exists)
        self.prepare(algorithm)
        if self.run.resume and algorithm.config.framework_str == "tf2":
            algorithm.env_runner.foreach_policy_to_train(_build_keras_optimiser)
        self._cpu_seen: Clocks = {}
        self._new_cpu_seconds(algorithm)
        self._started = self._ticked = self._checkpointed = time.monotonic()
        algorithm.watch.should_stop = self.should_stop  # The limits count from here.

    def prepare(self, algorithm: Any) -> None:
        """The job's own start-up, which the clocks leave out."""

    def on_train_result(self, *, algorithm: Any, result: dict[str, Any], **_: Any) -> None:
        now, totals = time.monotonic(), self.totals
        algorithm.watch.note_play()
        totals.iteration += 1
        totals.seconds += now - self._ticked
        totals.cpu_seconds += self._new_cpu_seconds(algorithm)
        totals.steps = result["timesteps_total"]
        self._ticked = now

        done = self.should_stop() or self.has_reached_goal(result)
        line = {
            "iteration": totals.iteration,
            "seconds": round(totals.seconds, 1),
            "cpu_seconds": round(totals.cpu_seconds, 1),
            "steps": totals.steps,
        } | self.report(algorithm, result, done)
        result |= {LINE: json.dumps(line), TOTALS: totals.model_dump_json(), "done": done}
        if self.checkpoint_is_due(totals.iteration):
            result["should_checkpoint"] = True

    def report(self, algorithm: Any, result: dict[str, Any], done: bool) -> dict[str, Any]:
        """The job's own fields of the line."""
        episodes = result["env_runners"]
        self.totals.episodes += episodes["num_episodes"]
        return {
            "episodes": self.totals.episodes,
            "episode_reward_mean": finite(episodes["episode_return_mean"]),
            "losses": losses_of(result),
        }

    def should_stop(self) -> bool:
        return self.progress() >= 1 or self.run.folder.stop_request.exists()

    def has_reached_goal(self, result: dict[str, Any]) -> bool:
        return False

    def checkpoint_is_due(self, iteration: int) -> bool:
        """There is always one at the end. A crash loses a tenth of the time so far, at most."""
        now = time.monotonic()
        due = now - self._checkpointed >= min((now - self._started) / 10, CHECKPOINT_EVERY_SECONDS)
        if due:
            self._checkpointed = time.monotonic()
        return due

    def progress(self) -> float:
        """0 to 1, toward whichever limit is nearest, at this moment."""
        now = self.totals.model_copy()
        now.seconds += time.monotonic() - self._ticked
        now.cpu_seconds += time.process_time() - self._cpu_seen[0, os.getpid()]  # The learner's.
        return now.progress(self.run.record.limits)

    def clocks(self, algorithm: Any) -> Clocks:
        return read_clocks(algorithm)

    def _new_cpu_seconds(self, algorithm: Any) -> float:
        readings = self.clocks(algorithm)
        new = sum(seconds - self._cpu_seen.get(key, 0) for key, seconds in readings.items())
        self._cpu_seen |= readings
        return float(new)


def clock_of(runner: Any) -> Clocks:
    return {(runner.worker_index, os.getpid()): time.process_time()}


def read_clocks(algorithm: Any) -> Clocks:
    clocks = algorithm.env_runner_group.foreach_env_runner(clock_of)
    return {process: seconds for clock in clocks for process, seconds in clock.items()}


def _build_keras_optimiser(policy: Any, *_: object) -> None:
    """Adam makes its moments at its first step, and RLlib restores only those that exist."""
    policy._optimizer.build(policy.model.trainable_variables())


def finite(value: float | None) -> float | None:
    """RLlib reports NaN until an episode has ended, and JSON has no NaN."""
    return float(value) if value is not None and math.isfinite(value) else None


def losses_of(result: dict[str, Any]) -> dict[str, float | None]:
    """Named by policy too, where a job trains several."""
    learners = result["info"]["learner"]
    return {
        f"{policy}/{name}" if len(learners) > 1 else name: finite(stats["learner_stats"][name])
        for policy, stats in learners.items()
        for name in _LOSSES
        if name in stats.get("learner_stats", {})
    }


def on_playing_runners(algorithm: Any, function: Callable[[Any], T]) -> list[T]:
    """Call a function on each runner that plays: the remote ones, or else the local one."""
    group = algorithm.env_runner_group
    return list(group.foreach_env_runner(function, local_env_runner=not group.num_remote_workers()))
