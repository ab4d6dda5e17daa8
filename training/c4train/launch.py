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
from c4train.plan import plan_of
from c4train.progress import Columns, Line, Remarks, progress_table
from c4train.settings import RunSettings
from c4train.settings_file import as_toml


@dataclass(frozen=True, kw_only=True)
class Job:
    run: RunSettings
    flags: dict[str, Any]  # Those that a resumed run must keep, as they are stored.
    given: dict[str, Any] = field(default_factory=dict)  # Those, as they were typed.
    # A module whose `build_config(run, settings)` gives RLlib's config. It is named, not imported,
    # because RLlib must come in after the choice about TensorFlow.
    module: str
    settings: Any
    columns: Columns
    tensorflow: bool
    remarks: Remarks | None = None
    checkpoints_kept: int = 1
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
    members: list[str] = []
    last: Line = {}
    with folder.claim(), progress_table(job.columns, job.remarks, Console(stderr=as_json)) as show:

        def note(line: Line) -> None:
            members.extend(filter(None, [line.get("published")]))
            last.update(line)
            show(line)

        store_job(job)
        frameworks.import_rllib(job.tensorflow)
        from c4train.publishing import finish_rating
        from c4train.run import run_job

        if run.resume and job.league:
            finish_rating(job.league, run)
        run_job(job.config, run, note, job.checkpoints_kept)

    checkpoint = str(folder.latest_checkpoint()[0])
    if as_json:
        print(json.dumps({"name": run.name, "members": members, "checkpoint": checkpoint} | last))
    elif members:
        print(f"Published {members[-1]}. Try: c4league move 4453 --agent {members[-1]}")
    else:
        print(f"The last checkpoint is {checkpoint}")
    return last


def store_job(job: Job) -> None:
    folder = RunFolder(job.run.folder)
    beginning = folder.stored_settings() if job.run.resume else _beginning(job)
    folder.store_settings(beginning | {"plan": plan_of(job.run)})
    write_atomically(folder.path / "settings.toml", as_toml(_all_flags(job)))


def flags_in_force(run: RunSettings, flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, over those that a resumed run began with.

    One that is typed as it was then means what it meant then: `best` may have changed hands.
    """
    flags = {name: value for name, value in flags.items() if value is not None}
    if not run.resume:
        return flags
    stored = RunFolder(run.folder).stored_settings()
    new = {name: value for name, value in flags.items() if value != stored["given"].get(name)}
    return {**stored["flags"], **new}


def _beginning(job: Job) -> dict[str, Any]:
    """With `--from`, a run may take up a name that has members already."""
    run = job.run
    earlier = job.league.members_of(run.name) if job.league else []
    return {
        "job": run.job,
        "seed": run.seed,
        "flags": job.flags,
        "given": {name: value for name, value in job.given.items() if value is not None},
        "earlier_members": [member.id for member in earlier],
    }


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
