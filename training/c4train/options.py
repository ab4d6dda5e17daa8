"""The flags that every job takes, and what they come to."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from c4league.errors import BadRequest, quoted
from c4league.files import absolute, require_writable
from c4league.options import Address

if TYPE_CHECKING:
    from c4league.league.store import League
    from c4train.folder import RunFolder
    from c4train.settings import RunSettings


@Parameter(name="*", group="Run")
@dataclass(frozen=True)
class RunOptions:
    """The flags of every job.

    Parameters
    ----------
    name
        The run's name. Its members are NAME-v1, NAME-v2, ...
    iterations
        Stop after this many in all, across resumes.
    minutes
        Stop after this long.
    cpu_minutes
        Stop after this much CPU time, summed over the learner and its workers.
    seed
        0 by default.
    workers
        Processes that play games; with 0, the learner plays them itself.
    gpus
        1, or a share of one, puts the learner's network on a GPU.
    runs
        The folder for each run's metrics and working state.
    resume
        Carry on the run of this name, with the settings that it began with, toward its last limit.
    config
        A TOML file of flags, without their dashes. Those on the command line win.
    """

    name: str | None = None
    iterations: int | None = None
    minutes: float | None = None
    cpu_minutes: float | None = None
    seed: int | None = None
    workers: int | None = None
    gpus: float | None = None
    runs: Path = Path("runs")
    resume: Annotated[bool, Parameter(negative=())] = False
    config: Path | None = None
    address: Address = None

    def settings(
        self,
        job: str,
        *,
        workers: int,
        iterations: int | None = None,
        minutes: float | None = None,
        league: "League | None" = None,
        continues: str | None = None,
    ) -> "RunSettings":
        """The arguments are the job's defaults. Its limits apply only if none was given.

        `league` is where the job publishes. `continues` is a run whose name it may take up again.
        """
        from c4league import cluster
        from c4train.folder import RunFolder, free_name
        from c4train.plan import resources_of, with_limits_of
        from c4train.settings import RunSettings

        runs = absolute(self.runs)
        require_writable(runs, "--runs", folder=True)
        if self.resume and self.name is None:
            raise BadRequest("--resume needs the run's --name")
        # Bundled members keep their numbers from a new run even when they are left out.
        everyone = replace(league, bundled=True).members(with_retired=True) if league else []
        published = {member.card.run for member in everyone}
        name = free_name(runs, job, published) if self.name is None else self.name.strip()
        folder = RunFolder(runs / name)
        stored: dict[str, Any] = (
            folder.stored_settings() if self.resume else {"job": job, "seed": self.seed or 0}
        )
        usual: dict[str, Any] = {"workers": workers, "gpus": 0}
        if self.resume:
            usual |= resources_of(stored["plan"], self.address)
        run = RunSettings(
            job=job,
            name=name,
            folder=folder.path,
            iterations=self.iterations if self.limited else iterations,
            minutes=self.minutes if self.limited else minutes,
            cpu_minutes=self.cpu_minutes,
            seed=stored["seed"],
            workers=usual["workers"] if self.workers is None else self.workers,
            gpus=usual["gpus"] if self.gpus is None else self.gpus,
            resume=self.resume,
            address=self.address,
        )
        if stored["job"] != job:
            raise BadRequest(f"the run {name} is a `train {stored['job']}` run")
        if self.seed not in (None, run.seed):
            raise BadRequest(
                f"the run began with --seed {run.seed}, so it can't resume with {self.seed}"
            )
        if folder.used and not self.resume:
            raise BadRequest(f"the run {name} exists; add --resume, or choose another --name")
        if name in published and name != continues and not self.resume:
            raise BadRequest(
                f"the league has members of a run named {name}; choose another --name, "
                "or go on from the last of them with --resume or --from"
            )
        if league and self.resume and name not in published:
            _require_nothing_published(folder, league)
        if self.resume and not self.limited and (iterations or minutes):
            run = with_limits_of(stored["plan"], run)
        done = folder.latest_checkpoint()[1] if self.resume else 0
        if run.iterations and run.iterations <= done:
            raise BadRequest(f"the run has done {done} iterations, and --iterations is the total")
        if self.address is not None:
            cluster.require_reachable(self.address)
        return run

    @property
    def limited(self) -> bool:
        return (self.iterations, self.minutes, self.cpu_minutes) != (None, None, None)

    def also_given(self, flag: str, iterations: int | None) -> "RunOptions":
        """With the value of a job's other name for --iterations."""
        if iterations is None:
            return self
        if self.iterations not in (None, iterations):
            raise BadRequest(f"{flag} is another name for --iterations; give one of them")
        return replace(self, iterations=iterations)

    def with_gpus_from_environment(self) -> "RunOptions":
        text = os.environ.get("RLLIB_NUM_GPUS", "").strip()
        try:
            return self if self.gpus is not None or not text else replace(self, gpus=float(text))
        except ValueError:
            raise BadRequest(f"RLLIB_NUM_GPUS must be a number, not {quoted(text)}") from None


def _require_nothing_published(folder: "RunFolder", league: "League") -> None:
    """In another league, a resumed run would lose its pool and number its members from 1 again."""
    if member := next(filter(None, (line.get("published") for line in folder.lines())), None):
        raise BadRequest(
            f"the run published {member}, which isn't in {league.folder}; "
            "resume with the --league that it began with"
        )


DEFAULT_RUN = RunOptions()
