"""Training an experiment's runs side by side, each as a Tune trial."""

import os
import sys
from pathlib import Path
from typing import Any

from ray import tune

from c4league.runtime import cluster
from c4league.runtime.printable import printable
from c4train.experiment.variants import SeedRun
from c4train.league.job import LeagueRun
from c4train.runs.failures import cause_of, errors_of_trials
from c4train.runs.trial import TUNE_ENVIRONMENT, Recorder, bundles_of, prepare_trial, trainable_for


def train_all(runs: list[SeedRun], parallel: int | None) -> dict[SeedRun, str]:
    """They start in this order. Returns why each run that failed did so."""
    os.environ.update(TUNE_ENVIRONMENT)
    kinds = {run.variant.name: run.variant.example for run in runs}
    for name, kind in kinds.items():
        advice = f"lower the workers, learner-cores or gpus of the variant {name}"
        cluster.require_room(bundles_of(kind), advice)
    # Tune would queue them all, and Ray keeps no order among those that wait.
    room = cluster.total_cpus() // min(kind.learner_cores + kind.workers for kind in kinds.values())
    begun = {run: run.begin() for run in runs}
    with errors_of_trials("run the same command again") as errors:
        watcher = _Watcher(begun, errors)
        tune.run(
            [_trial_of(run) for run in begun.values()],
            max_concurrent_trials=parallel or max(1, room),
            callbacks=[watcher],
            raise_on_failed_trial=False,
            verbose=0,
        )
    return {run: watcher.causes.get(run, cause_of(None)) for run in runs if not run.finished}


def _trial_of(run: LeagueRun) -> Any:
    return tune.Experiment(run=trainable_for(run), config={"name": run.name}, **prepare_trial(run))


class _Watcher(tune.Callback):
    """Passes each trial's news to its own run's recorder, and says when a run starts or ends."""

    def __init__(self, runs: dict[SeedRun, LeagueRun], errors: list[BaseException]) -> None:
        self.causes: dict[SeedRun, str] = {}
        self._runs, self._errors, self._ended = runs, errors, 0
        self._by_name = {begun.name: run for run, begun in runs.items()}
        self._recorders = {run: Recorder(begun) for run, begun in runs.items()}

    def on_trial_start(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        (run := self._run_of(trial)).note_code()
        minutes = self._runs[run].done.cpu_seconds / 60
        _say(f"{run}: " + (f"going on from {minutes:.2f} CPU minutes" if minutes else "started"))

    def on_trial_result(self, **news: Any) -> None:
        self._recorders[self._run_of(news["trial"])].on_trial_result(**news)

    def on_checkpoint(self, **news: Any) -> None:
        self._recorders[self._run_of(news["trial"])].on_checkpoint(**news)

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        (run := self._run_of(trial)).note_code()
        if run.has_ended():
            run.finish()
        else:
            self.causes[run] = "it was stopped before its time"
        self._end(run, self.causes.get(run, "finished"))

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        run, error = self._run_of(trial), self._errors.pop() if self._errors else None
        self.causes[run] = cause_of(error, Path(trial.path) / "error.txt")
        self._end(run, f"failed: {self.causes[run]}")

    def _run_of(self, trial: Any) -> SeedRun:
        return self._by_name[trial.config["name"]]

    def _end(self, run: SeedRun, outcome: str) -> None:
        self._ended += 1
        _say(f"{run}: {outcome} ({self._ended} of {len(self._runs)})")


def _say(sentence: str) -> None:
    print(printable(sentence), file=sys.stderr)
