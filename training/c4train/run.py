"""Running one job under Tune, with our own metrics, progress and handling of Ctrl-C."""

import contextlib
import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import ray
from ray import tune

from c4league import cluster, frameworks
from c4league.errors import BadRequest
from c4train.curves import tensorboard_curves
from c4train.failures import errors_of_trials, run_failed
from c4train.folder import RunFolder
from c4train.progress import Line
from c4train.run_callback import LINE
from c4train.settings import RunSettings

_TUNE_ENVIRONMENT = {
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "RAY_AIR_NEW_OUTPUT": "0",
    "TUNE_PRINT_ALL_TRIAL_ERRORS": "1",
    "TUNE_ONLY_STORE_CHECKPOINT_SCORE_ATTRIBUTE": "1",  # Or it keeps each checkpoint's result.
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
    config_for: Callable[[RunSettings], Any],
    run: RunSettings,
    show: Callable[[Line], None],
    checkpoints_kept: int,
) -> None:
    """Train until a limit or Ctrl-C. Each line of metrics is stored and shown."""
    folder = RunFolder(run.folder)
    os.environ.update(_TUNE_ENVIRONMENT)
    with (
        cluster.connect(
            run.address, cpus=run.workers + 1, tensorflow=frameworks.rllib_has_tensorflow()
        ),
        _stopping_gently(folder),
    ):
        _require_room(run)
        while True:
            before = folder.minutes_at_checkpoint()
            with errors_of_trials() as errors:
                trial = _run_trial(config_for(run), run, show, checkpoints_kept)
            if trial.status != "ERROR":
                return
            error, after = next(iter(errors), None), folder.minutes_at_checkpoint()
            if not isinstance(error, ray.exceptions.RayActorError) or after == before:
                raise run_failed(error, Path(trial.path) / "error.txt")
            print("The learner was lost; going on from its last checkpoint.", file=sys.stderr)
            run = _remainder(run, *(new - old for new, old in zip(after, before, strict=True)))


def _run_trial(
    config: Any, run: RunSettings, show: Callable[[Line], None], checkpoints_kept: int
) -> Any:
    folder = RunFolder(run.folder)
    checkpoint, iterations = folder.latest_checkpoint() if run.resume else (None, 0)
    if run.resume and checkpoint is None:
        print("The run stopped before its first checkpoint, so it begins again.", file=sys.stderr)
    folder.remove_leftovers(checkpoint)
    folder.keep_metrics(iterations)
    with tensorboard_curves(run.folder, iterations) as plot:
        recorder = _Recorder(folder, (folder.add_metrics, plot, show), checkpoints_kept)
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
    return analysis.trials[0]


def _remainder(run: RunSettings, minutes: float, cpu_minutes: float) -> RunSettings:
    """What is left of a run after this much, on what is left of the cluster."""
    return replace(
        run,
        resume=True,
        minutes=run.minutes and max(run.minutes - minutes, 1e-3),
        cpu_minutes=run.cpu_minutes and max(run.cpu_minutes - cpu_minutes, 1e-3),
        workers=max(0, min(run.workers, int(ray.cluster_resources().get("CPU", 0)) - 1)),
    )


class _Recorder(tune.Callback):
    def __init__(
        self, folder: RunFolder, outlets: Sequence[Callable[[Line], None]], checkpoints_kept: int
    ) -> None:
        self._folder, self._outlets, self._checkpoints_kept = folder, outlets, checkpoints_kept
        self._iteration = 0

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Any, result: Any, **_: Any
    ) -> None:
        line = json.loads(result[LINE])
        self._iteration = line["iteration"]
        for outlet in self._outlets:
            outlet(line)

    def on_checkpoint(
        self, iteration: int, trials: Any, trial: Any, checkpoint: Any, **_: Any
    ) -> None:
        path = Path(checkpoint.path)
        try:
            self._folder.note_checkpoint(path, self._iteration)
        except OSError as error:  # Tune would swallow it.
            print(f"A checkpoint couldn't be saved: {error}", file=sys.stderr)
            return
        # Only now, so that there is always one to resume from.
        self._folder.keep_checkpoints(self._checkpoints_kept, path)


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
