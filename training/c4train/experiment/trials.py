"""Training an experiment's runs side by side, each as a Tune trial."""

import sys
from pathlib import Path
from typing import Any

from ray import tune

from c4league.runtime import cluster
from c4league.runtime.printable import printable
from c4train.experiment.variants import SeedRun
from c4train.runs.failures import cause_of, errors_of_trials
from c4train.runs.trial import Recorder, bundles_of, run_trials


def train_all(runs: list[SeedRun], parallel: int | None) -> dict[SeedRun, str]:
    """They start in this order. Returns why each run that failed did so."""
    kinds = {run.variant.name: run.variant.example for run in runs}
    for name, kind in kinds.items():
        advice = f"lower the workers, learner-cores or gpus of the variant {name}"
        cluster.require_room(bundles_of(kind), advice)
    # Tune would queue them all, and Ray keeps no order among those that wait.
    room = cluster.total_cpus() // min(kind.learner_cores + kind.workers for kind in kinds.values())
    begun = [run.begin() for run in runs]
    with errors_of_trials("run the same command again") as errors:
        watcher = _Watcher(runs, errors)
        run_trials(begun, [Recorder(begun), watcher], parallel or max(1, room))
    return {run: watcher.causes.get(run, cause_of(None)) for run in runs if not run.finished}


class _Watcher(tune.Callback):
    """Says when a run starts or ends, and notes it in the run's folder."""

    def __init__(self, runs: list[SeedRun], errors: list[BaseException]) -> None:
        self.causes: dict[SeedRun, str] = {}
        self._runs = {run.folder.path.name: run for run in runs}
        self._errors, self._ended = errors, 0

    def on_trial_start(self, *, trial: Any, **_: Any) -> None:
        (run := self._run_of(trial)).note_code()
        minutes = run.folder.totals().cpu_seconds / 60
        _say(f"{run}: " + (f"going on from {minutes:.2f} CPU minutes" if minutes else "started"))

    def on_trial_complete(self, *, trial: Any, **_: Any) -> None:
        (run := self._run_of(trial)).note_code()
        if run.has_ended():
            run.finish()
        else:
            self.causes[run] = "it was stopped before its time"
        self._end(run, self.causes.get(run, "finished"))

    def on_trial_error(self, *, trial: Any, **_: Any) -> None:
        run, error = self._run_of(trial), self._errors.pop() if self._errors else None
        self.causes[run] = cause_of(error, Path(trial.path) / "error.txt")
        self._end(run, f"failed: {self.causes[run]}")

    def _run_of(self, trial: Any) -> SeedRun:
        return self._runs[trial.config["name"]]

    def _end(self, run: SeedRun, outcome: str) -> None:
        self._ended += 1
        _say(f"{run}: {outcome} ({self._ended} of {len(self._runs)})")


def _say(sentence: str) -> None:
    print(printable(sentence), file=sys.stderr)
