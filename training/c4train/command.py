"""`c4league train`."""

from dataclasses import dataclass
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, Parameter

from c4league.errors import BadRequest
from c4league.files import require_writable
from c4league.options import DEFAULT_LEAGUE, Address, Json, LeagueOptions

if TYPE_CHECKING:
    from c4train.settings import RunSettings

MOST_DEFAULT_WORKERS = 8  # Each takes half a gigabyte.

train = App(name="train", help="Run a training job.")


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
        Stop after this long; 10 if no limit is given.
    seed
        0 by default.
    workers
        Processes that play games; one a core by default. With 0, the learner plays them itself.
    gpus
        1, or a share of one, puts the learner's network on a GPU.
    runs
        The folder for each run's metrics and working state.
    resume
        Carry on the run of this name, with the settings that it began with.
    """

    name: str | None = None
    iterations: int | None = None
    minutes: float | None = None
    seed: int | None = None
    workers: int | None = None
    gpus: float = 0
    runs: Path = Path("runs")
    resume: Annotated[bool, Parameter(negative=())] = False
    address: Address = None

    def settings(self, job: str) -> "RunSettings":
        from c4league import cluster
        from c4train.folder import RunFolder, free_name
        from c4train.settings import DEFAULT_MINUTES, RunSettings

        runs = self.runs.expanduser().resolve()
        require_writable(runs, "--runs", folder=True)
        if self.resume and self.name is None:
            raise BadRequest("--resume needs the run's --name")
        name = free_name(runs, job) if self.name is None else self.name.strip()
        folder = RunFolder(runs / name)
        seed = folder.stored_settings()["seed"] if self.resume else self.seed or 0
        unlimited = self.iterations is None and self.minutes is None
        run = RunSettings(
            name=name,
            folder=folder.path,
            iterations=self.iterations,
            minutes=DEFAULT_MINUTES if unlimited else self.minutes,
            seed=seed,
            workers=min(cluster.cores(), MOST_DEFAULT_WORKERS)
            if self.workers is None
            else self.workers,
            gpus=self.gpus,
            resume=self.resume,
            address=self.address,
        )
        if self.seed not in (None, seed):
            raise BadRequest(
                f"the run began with --seed {seed}, so it can't resume with {self.seed}"
            )
        if folder.used and not self.resume:
            raise BadRequest(f"the run {name} exists; add --resume, or choose another --name")
        if self.iterations and self.iterations <= (done := folder.latest_checkpoint()[1]):
            raise BadRequest(f"the run has done {done} iterations, and --iterations is the total")
        if self.address is not None:
            cluster.require_reachable(self.address)
        elif self.gpus:
            _require_gpu()
        return run


DEFAULT_RUN = RunOptions()


@train.command
def league(
    *,
    learner: Literal["search", "ppo"] | None = None,
    framework: Literal["torch", "tf2"] | None = None,
    win_rate_threshold: float | None = None,
    min_games: int | None = None,
    opponents: Annotated[list[str] | None, Parameter(consume_multiple=1, negative=())] = None,
    start_from: Annotated[str | None, Parameter(name="--from")] = None,
    width: int | None = None,
    blocks: int | None = None,
    simulations: int | None = None,
    json: Json = False,
    run_options: RunOptions = DEFAULT_RUN,
    options: LeagueOptions = DEFAULT_LEAGUE,
) -> None:
    """League self-play: train one learner against a growing pool of its own snapshots.

    Parameters
    ----------
    learner
        search by default.
    framework
        torch by default; tf2 is for ppo.
    win_rate_threshold
        Publish a snapshot when the learner's score against the pool is above this.
    min_games
        ... over at least this many games against the pool since the last snapshot.
    opponents
        The agents that the pool starts with; random by default.
    start_from
        Start from this member's weights.
    width
        The network's width, a multiple of 16.
    blocks
        The network's residual blocks.
    simulations
        For each move in the search learner's games.
    """
    from rich.console import Console

    from c4train import league_job
    from c4train.folder import RunFolder
    from c4train.progress import progress_table

    flags: dict[str, Any] = {
        "learner": learner,
        "framework": framework,
        "win_rate_threshold": win_rate_threshold,
        "min_games": min_games,
        "opponents": opponents,
        "from": start_from,
        "width": width,
        "blocks": blocks,
        "simulations": simulations,
    }
    given = {name: value for name, value in flags.items() if value is not None}
    run = run_options.settings("league")
    settings = league_job.prepare(run, options.open_for_writing(), given)

    with (
        RunFolder(run.folder).claim(),
        progress_table(league_job.COLUMNS, Console(stderr=json)) as show,
    ):
        lines = league_job.train_league(run, settings, show)
    published = [line["published"] for line in lines if line["published"]]
    if json:
        print(dumps({"name": run.name, "members": published} | lines[-1]))
    else:
        print(f"Published {', '.join(published)}. Try: c4league move 4453 --agent {published[-1]}")


def _require_gpu() -> None:
    import torch

    if not torch.cuda.is_available():
        raise BadRequest("--gpus needs a GPU and a CUDA build of torch, and none was found")
