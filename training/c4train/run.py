"""Running one job under Tune, with our own metrics, progress and handling of Ctrl-C."""

import contextlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import ray
from ray import tune

from c4league import cluster, frameworks
from c4league.errors import BadRequest, RunFailed
from c4train.folder import RunFolder
from c4train.progress import Line
from c4train.run_callback import LINE
from c4train.settings import RunSettings

_TUNE_ENVIRONMENT = {
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "RAY_AIR_NEW_OUTPUT": "0",
}


def base_config(config: Any, run: RunSettings, framework: str) -> Any:
    """The settings that every job shares. `Policy` exists only on RLlib's old API stack."""
    return (
        config.api_stack(
            enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False
        )
        .framework(framework)
        .environment(env_config={"run": run}, disable_env_checking=True)
        .env_runners(num_env_runners=run.workers, sample_timeout_s=None)
        # A runner that dies is replaced, but one that keeps failing mustn't hold the run for hours.
        .fault_tolerance(
            delay_between_env_runner_restarts_s=1, num_consecutive_env_runner_failures_tolerance=3
        )
        .resources(num_gpus=run.gpus)
        .debugging(seed=run.seed, log_level="ERROR", log_sys_usage=False)
    )


def run_job(
    config: Any, run: RunSettings, show: Callable[[Line], None], keep_checkpoints: bool
) -> list[Line]:
    """Train until a limit or Ctrl-C. Each line of metrics is stored, shown, and returned."""
    folder = RunFolder(run.folder)
    checkpoint, iterations = folder.latest_checkpoint() if run.resume else (None, 0)
    folder.keep_metrics(iterations)
    recorder = _Recorder(folder, show, keep_checkpoints)
    os.environ.update(_TUNE_ENVIRONMENT)
    with cluster.connect(
        run.address, cpus=run.workers + 1, tensorflow=frameworks.rllib_has_tensorflow()
    ):
        _require_room(run)
        logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
        with _stopping_gently(folder):
            analysis = tune.run(
                config.algo_class,
                config=config,
                name="tune",
                storage_path=str(run.folder),
                restore=checkpoint and str(checkpoint),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=True),
                callbacks=[recorder],
                trial_dirname_creator=lambda trial: str(trial.trial_id),
                raise_on_failed_trial=False,
                verbose=0,
            )
        (trial,) = analysis.trials
        if trial.status == "ERROR":
            lines = str(trial.get_error() or "no cause was given").strip().splitlines()
            raise RunFailed(f"the run failed: {lines[-1]} (more in {trial.path}/error.txt)")
    return recorder.lines


class _Recorder(tune.Callback):
    def __init__(
        self, folder: RunFolder, show: Callable[[Line], None], keep_checkpoints: bool
    ) -> None:
        self._folder, self._show, self._keep_checkpoints = folder, show, keep_checkpoints
        self.lines: list[Line] = []

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Any, result: Any, **_: Any
    ) -> None:
        self.lines.append(result[LINE])
        self._folder.add_metrics(result[LINE])
        self._show(result[LINE])

    def on_checkpoint(
        self, iteration: int, trials: Any, trial: Any, checkpoint: Any, **_: Any
    ) -> None:
        path = Path(checkpoint.checkpoint.path)
        self._folder.note_checkpoint(path, self.lines[-1]["iteration"])
        if not self._keep_checkpoints:  # Only now, so that there is always one to resume from.
            self._folder.remove_checkpoints_before(path)


def _require_room(run: RunSettings) -> None:
    """Tune would wait for ever."""
    for resource, needed in (("CPU", run.workers + 1), ("GPU", run.gpus)):
        if needed > (found := ray.cluster_resources().get(resource, 0)):
            raise BadRequest(
                f"the run needs {needed:g} {resource}s, but the cluster has {found:g}; "
                "lower --workers or --gpus"
            )


@contextlib.contextmanager
def _stopping_gently(folder: RunFolder) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM lets the iteration finish and publish; a second doesn't wait."""

    def request_stop(*_: object) -> None:
        if folder.stop_request.exists():
            raise KeyboardInterrupt
        folder.stop_request.touch()
        print("Stopping after this iteration; Ctrl-C again stops at once.", file=sys.stderr)

    on_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    before = {number: signal.signal(number, request_stop) for number in signals}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
