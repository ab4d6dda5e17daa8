"""Running jobs under Tune, with our own metrics, progress and stopping."""

import json
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import ray
from ray import tune

from c4league.runtime import cluster
from c4train.runs.failures import cause_of, errors_of_trials, run_failed
from c4train.runs.progress import Line
from c4train.runs.records import Totals
from c4train.runs.run import Run
from c4train.runs.stopping import on_stop_signal
from c4train.runs.workers import WorkerFailed

TUNE_ENVIRONMENT = {
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "RAY_AIR_NEW_OUTPUT": "0",
    "TUNE_PRINT_ALL_TRIAL_ERRORS": "1",
    "TUNE_ONLY_STORE_CHECKPOINT_SCORE_ATTRIBUTE": "1",  # Or it keeps each checkpoint's result.
}


class _Trainable(tune.Trainable):
    """Tune's handle on a run's trainer, in the learner's process."""

    run: Run[Any]

    @classmethod
    def default_resource_request(cls, config: Any) -> Any:
        return tune.PlacementGroupFactory(bundles_of(cls.run))

    def setup(self, config: Any) -> None:
        self._trainer = self.run.trainer()

    def step(self) -> dict[str, Any]:
        """As JSON text, because Tune keeps a history of each number, and a line has many."""
        line, is_last, needs_checkpoint = self._trainer.step()
        texts = {"line": json.dumps(line), "totals": self._trainer.totals.model_dump_json()}
        return texts | {"done": is_last, "should_checkpoint": needs_checkpoint}

    def save_checkpoint(self, checkpoint_dir: str) -> None:
        self._trainer.algorithm.save_checkpoint(checkpoint_dir)

    def load_checkpoint(self, checkpoint_dir: str) -> None:
        self._trainer.restore(Path(checkpoint_dir))

    def cleanup(self) -> None:
        self._trainer.algorithm.stop()


def train(run: Run[Any], show: Callable[[Line], None]) -> None:
    """Until a limit or Ctrl-C. Each line of metrics is stored and shown."""
    address, tensorflow = run.settings.address, run.tensorflow
    cpus = run.workers + run.learner_cores
    with cluster.connect(address, cpus=cpus, tensorflow=tensorflow, shielded=True):
        while True:
            cluster.require_room(bundles_of(run), "lower --workers, --learner-cores or --gpus")
            with on_stop_signal(lambda: _request_stop(run)), errors_of_trials() as errors:
                [trial] = run_trials([run], [Recorder([run], show)])
            if trial.status != "ERROR":
                return
            _recover(run, next(iter(errors), None), Path(trial.path) / "error.txt")


def bundles_of(run: Run[Any]) -> list[dict[str, float]]:
    """What its learner needs on one node, and each of its workers."""
    return [{"CPU": run.learner_cores, "GPU": run.settings.gpus}] + [{"CPU": 1.0}] * run.workers


def _request_stop(run: Run[Any]) -> None:
    run.folder.stop_request.touch()
    print("Stopping after this iteration; Ctrl-C again stops at once.", file=sys.stderr)


def _recover(run: Run[Any], error: BaseException | None, details: Path) -> None:
    """A fault that comes again before a new checkpoint ends the run."""
    lost = isinstance(error, ray.exceptions.RayActorError)
    advanced = run.folder.totals().iteration > run.done.iteration
    if not advanced or not (lost or isinstance(error, WorkerFailed)):
        raise run_failed(error, details)
    what = "The learner was lost" if lost else f"The run met an error ({cause_of(error)})"
    print(f"{what}; going on from its last checkpoint.", file=sys.stderr)
    run.carry_on(most_workers=max(0, cluster.total_cpus() - run.learner_cores))


def run_trials(runs: Iterable[Run[Any]], callbacks: list[Any], parallel: int = 0) -> list[Any]:
    """At most `parallel` at once, unless that is 0. Each trial's config has its run's name."""
    os.environ.update(TUNE_ENVIRONMENT)
    return tune.run(
        [_from_last_checkpoint(run) for run in runs],
        max_concurrent_trials=parallel,
        callbacks=callbacks,
        raise_on_failed_trial=False,
        verbose=0,
    ).trials


def _from_last_checkpoint(run: Run[Any]) -> Any:
    """Takes the run's folder back to there, and tells Tune how to go on."""
    folder = run.folder
    checkpoint, iterations = folder.latest_checkpoint() if run.resume else (None, 0)
    if run.resume and checkpoint is None:
        print("The run stopped before its first checkpoint, so it begins again.", file=sys.stderr)
    folder.remove_leftovers(checkpoint)
    folder.keep_metrics(iterations)
    return tune.Experiment(
        name="tune",
        # The run comes with the class, since Tune writes a trial's config to the disk.
        run=type(f"learner_{run.name}", (_Trainable,), {"run": run}),
        config={"name": run.name},
        storage_path=str(folder.path),
        restore=checkpoint and str(checkpoint),
        checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=True),
        trial_dirname_creator=lambda trial: str(trial.trial_id),
    )


class Recorder(tune.Callback):
    """Stores each run's metrics, and notes its checkpoints."""

    def __init__(
        self, runs: Iterable[Run[Any]], show: Callable[[Line], None] = lambda _: None
    ) -> None:
        self._runs, self._show = {run.name: run for run in runs}, show

    def on_trial_result(self, *, trial: Any, result: Any, **_: Any) -> None:
        line = json.loads(result["line"])
        self._runs[trial.config["name"]].folder.add_metrics(line)
        self._show(line)

    def on_checkpoint(self, *, trial: Any, checkpoint: Any, **_: Any) -> None:
        run, path = self._runs[trial.config["name"]], Path(checkpoint.path)
        totals = Totals.model_validate_json(trial.last_result["totals"])
        try:
            run.folder.note_checkpoint(path, totals)
        except OSError as error:  # Tune would swallow it.
            print(f"A checkpoint couldn't be saved: {error}", file=sys.stderr)
            return
        # Only now, so that there is always one to resume from.
        run.folder.keep_checkpoints(run.checkpoints_kept, path)
