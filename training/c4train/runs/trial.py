"""Running one job under Tune, with our own metrics, progress and handling of Ctrl-C."""

import contextlib
import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import ray
from ray import tune

from c4league import cluster, frameworks
from c4train.runs.callback import LINE, TOTALS
from c4train.runs.curves import tensorboard_curves
from c4train.runs.failures import errors_of_trials, run_failed
from c4train.runs.folder import RunFolder
from c4train.runs.progress import Line
from c4train.runs.records import Totals
from c4train.runs.run import Run

TUNE_ENVIRONMENT = {
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "RAY_AIR_NEW_OUTPUT": "0",
    "TUNE_PRINT_ALL_TRIAL_ERRORS": "1",
    "TUNE_ONLY_STORE_CHECKPOINT_SCORE_ATTRIBUTE": "1",  # Or it keeps each checkpoint's result.
}


def base_config(config: Any, run: Run[Any]) -> Any:
    """The settings that every job shares. `Policy` exists only on RLlib's old API stack."""
    return (
        config.api_stack(
            enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False
        )
        .framework(run.framework)
        .environment(env_config={"run": run}, disable_env_checking=True)
        .env_runners(num_env_runners=run.workers, sample_timeout_s=None)
        # A runner that dies is replaced, but one that keeps failing mustn't hold the run for hours.
        .fault_tolerance(
            delay_between_env_runner_restarts_s=1, num_consecutive_env_runner_failures_tolerance=3
        )
        .resources(num_gpus=run.settings.gpus, num_cpus_for_main_process=run.learner_cores)
        .debugging(seed=run.settings.seed, log_level="ERROR", log_sys_usage=False)
    )


def train(run: Run[Any], show: Callable[[Line], None]) -> None:
    """Until a limit or Ctrl-C. Each line of metrics is stored and shown."""
    os.environ.update(TUNE_ENVIRONMENT)
    address, tensorflow = run.settings.address, frameworks.rllib_has_tensorflow()
    with cluster.connect(address, cpus=run.workers + run.learner_cores, tensorflow=tensorflow):
        learner, worker = {"CPU": run.learner_cores, "GPU": run.settings.gpus}, {"CPU": 1.0}
        cluster.require_room([learner] + [worker] * run.workers, "lower --workers or --gpus")
        with _stopping_gently(run.folder):
            _train_through_losses(run, show)


def _train_through_losses(run: Run[Any], show: Callable[[Line], None]) -> None:
    while True:
        with errors_of_trials() as errors:
            trial = _run_trial(run, show)
        if trial.status != "ERROR":
            return
        error, advanced = (
            next(iter(errors), None),
            run.folder.totals().iteration > run.done.iteration,
        )
        if not isinstance(error, ray.exceptions.RayActorError) or not advanced:
            raise run_failed(error, Path(trial.path) / "error.txt")
        print("The learner was lost; going on from its last checkpoint.", file=sys.stderr)
        run.carry_on(most_workers=max(0, cluster.total_cpus() - run.learner_cores))


def _run_trial(run: Run[Any], show: Callable[[Line], None]) -> Any:
    config, arguments = run.config(), prepare_trial(run)
    with recording(run, show) as recorder:
        analysis = tune.run(
            config.algo_class,
            config=config,
            callbacks=[recorder],
            raise_on_failed_trial=False,
            verbose=0,
            **arguments,
        )
    return analysis.trials[0]


def prepare_trial(run: Run[Any]) -> dict[str, Any]:
    """Takes the run's folder back to its last checkpoint. Returns Tune's arguments for it."""
    folder = run.folder
    checkpoint, iterations = folder.latest_checkpoint() if run.resume else (None, 0)
    if run.resume and checkpoint is None:
        print("The run stopped before its first checkpoint, so it begins again.", file=sys.stderr)
    folder.remove_leftovers(checkpoint)
    folder.keep_metrics(iterations)
    return {
        "name": "tune",
        "storage_path": str(folder.path),
        "restore": checkpoint and str(checkpoint),
        "checkpoint_config": tune.CheckpointConfig(checkpoint_at_end=True),
        "trial_dirname_creator": lambda trial: str(trial.trial_id),
    }


@contextlib.contextmanager
def recording(run: Run[Any], *outlets: Callable[[Line], None]) -> Iterator[tune.Callback]:
    """A callback that stores the run's metrics and notes its checkpoints."""
    with tensorboard_curves(run.folder.path, run.done.iteration) as plot:
        yield _Recorder(run, (run.folder.add_metrics, plot, *outlets))


class _Recorder(tune.Callback):
    def __init__(self, run: Run[Any], outlets: Sequence[Callable[[Line], None]]) -> None:
        self._run, self._outlets, self._totals = run, outlets, run.done

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Any, result: Any, **_: Any
    ) -> None:
        line = json.loads(result[LINE])
        self._totals = Totals.model_validate_json(result[TOTALS])
        for outlet in self._outlets:
            outlet(line)

    def on_checkpoint(
        self, iteration: int, trials: Any, trial: Any, checkpoint: Any, **_: Any
    ) -> None:
        path = Path(checkpoint.path)
        try:
            self._run.folder.note_checkpoint(path, self._totals)
        except OSError as error:  # Tune would swallow it.
            print(f"A checkpoint couldn't be saved: {error}", file=sys.stderr)
            return
        # Only now, so that there is always one to resume from.
        self._run.folder.keep_checkpoints(self._run.checkpoints_kept, path)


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
