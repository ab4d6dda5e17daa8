"""From a checked job to a finished run and its closing words."""

import importlib
import json
from dataclasses import dataclass, field
from typing import Any

from rich.console import Console

from c4league import frameworks
from c4league.errors import BadRequest
from c4league.files import write_atomically
from c4league.league.store import League
from c4train.folder import RunFolder
from c4train.progress import Columns, Line, Remarks, progress_table
from c4train.settings import RunSettings
from c4train.settings_file import as_toml


@dataclass(frozen=True, kw_only=True)
class Job:
    run: RunSettings
    flags: dict[str, Any]  # Those that a resumed run must keep, as they are stored.
    # A module whose `build_config(run, settings)` gives RLlib's config. It is named, not imported,
    # because RLlib must come in after the choice about TensorFlow.
    module: str
    settings: Any
    columns: Columns
    tensorflow: bool
    remarks: Remarks | None = None
    keep_checkpoints: bool = False
    league: League | None = None  # Where it publishes, if it does.
    limits: dict[str, Any] = field(default_factory=dict)  # Its own flags that a resume may change.

    def config(self, run: RunSettings | None = None) -> Any:
        frameworks.import_rllib(self.tensorflow)
        return importlib.import_module(self.module).build_config(run or self.run, self.settings)


def launch(job: Job, as_json: bool) -> Line:
    """Returns the last line of metrics."""
    run, folder = job.run, RunFolder(job.run.folder)
    _require_same_flags(job)
    if run.gpus and run.address is None:
        _require_gpu(job.flags.get("framework", "torch"))
    with folder.claim(), progress_table(job.columns, job.remarks, Console(stderr=as_json)) as show:
        folder.store_settings({"job": run.job, "seed": run.seed, "flags": job.flags})
        write_atomically(run.folder / "settings.toml", as_toml(_all_flags(job)))
        frameworks.import_rllib(job.tensorflow)
        from c4train.run import run_job

        lines = run_job(job.config, run, show, job.keep_checkpoints)

    members = [line["published"] for line in lines if line.get("published")]
    checkpoint = str(folder.latest_checkpoint()[0])
    if as_json:
        print(
            json.dumps({"name": run.name, "members": members, "checkpoint": checkpoint} | lines[-1])
        )
    elif members:
        print(f"Published {members[-1]}. Try: c4league move 4453 --agent {members[-1]}")
    else:
        print(f"The last checkpoint is {checkpoint}")
    return lines[-1]


def flags_in_force(run: RunSettings, flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, over those that a resumed run began with."""
    stored = RunFolder(run.folder).stored_settings()["flags"] if run.resume else {}
    return {**stored, **{name: value for name, value in flags.items() if value is not None}}


def _all_flags(job: Job) -> dict[str, Any]:
    named = ("name", "seed", "iterations", "minutes", "cpu_minutes", "workers", "gpus")
    flags = {name: getattr(job.run, name) for name in named} | job.flags | job.limits
    if job.league:
        flags |= {"league": str(job.league.folder), "no_bundled": not job.league.bundled}
    return flags


def _require_same_flags(job: Job) -> None:
    for name, began_with in flags_in_force(job.run, {}).items():
        if job.flags[name] != began_with:
            flag = "--" + name.replace("_", "-")
            before = f"without {flag}" if began_with is None else f"with {flag} {began_with}"
            raise BadRequest(f"the run began {before}, so it can't resume with {job.flags[name]}")


def _require_gpu(framework: str) -> None:
    if framework == "torch":
        found = importlib.import_module("torch").cuda.is_available()
    else:
        frameworks.set_environment(tensorflow=True)
        found = importlib.import_module("tensorflow").config.list_physical_devices("GPU")
    if not found:
        raise BadRequest(f"--gpus needs a GPU that {framework} can use, and none was found")
