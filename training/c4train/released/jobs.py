"""`c4train.launch`, and each job's function that checks its flags and gives a `Job`."""

import math
import tempfile
from dataclasses import fields
from pathlib import Path
from typing import Any

from c4league.league.store import League
from c4train.central_critic.job import CentralCriticRun
from c4train.central_critic.settings import CentralCriticSettings
from c4train.league import settings as league_model
from c4train.league.job import LeagueRun
from c4train.released.options import RunOptions
from c4train.released.settings import (
    CriticSettings,
    LeagueSettings,
    RestoredSettings,
    RunSettings,
    SharedSettings,
)
from c4train.restored.job import RestoredRun
from c4train.restored.settings import RestoredOpponentSettings
from c4train.runs import launch as launching
from c4train.runs.progress import Line
from c4train.runs.run import Run
from c4train.runs.settings import Role
from c4train.shared_weights.job import SharedWeightsRun
from c4train.shared_weights.settings import SharedWeightsSettings


class Job:
    """A checked run, and its settings in the release's forms."""

    def __init__(self, checked: Run[Any], kind: type, **resolved: Any) -> None:
        values = dict(checked.settings) | checked.flags()
        self.checked, self.flags = checked, checked.settings.values(Role.FIXED)
        self.run = _made(RunSettings, values | {"job": checked.job, "folder": checked.folder.path})
        self.settings, self.league = _made(kind, values | resolved), resolved.get("league")

    def config(self, run: RunSettings | None = None) -> Any:
        return self.checked.config() if run is None else build_config(run, self.settings)


def _made(kind: Any, values: dict[str, Any]) -> Any:
    return kind(**{field.name: values[field.name] for field in fields(kind)})


def launch(job: Job, as_json: bool) -> Line:
    return launching.launch(job.checked, as_json)


def store_job(job: Job) -> None:
    job.checked.folder.store(job.checked.record, job.checked.flags())


def build_config(run: RunSettings, settings: Any) -> Any:
    return run.as_run(settings).config()


def league_job(options: RunOptions, league: League, flags: dict[str, Any]) -> Job:
    run = LeagueRun(options.with_flags(league_model.LeagueSettings, flags), league)
    agents = {"opponents": run.opponents, "outside": run.outside, "exploit": run.target}
    return Job(run, LeagueSettings, league=league, start_from=run.origin, **agents)


def league_settings(league: League, flags: dict[str, Any]) -> LeagueSettings:
    with tempfile.TemporaryDirectory() as runs:  # A run checks that it could write there.
        settings: LeagueSettings = league_job(RunOptions(runs=Path(runs)), league, flags).settings
    return settings


def restored_job(options: RunOptions, league: League, opponent: str | None) -> Job:
    run = RestoredRun(options.with_flags(RestoredOpponentSettings, {"opponent": opponent}), league)
    return Job(run, RestoredSettings, league=league, opponent=run.opponent)


def central_critic_job(
    options: RunOptions, framework: str | None, steps: int | None, reward: float
) -> Job:
    flags = {"framework": framework, "stop_timesteps": steps, "stop_reward": reward}
    run = CentralCriticRun(options.with_flags(CentralCriticSettings, flags))
    return Job(run, CriticSettings, stop_steps=run.record.limits.get("stop_timesteps", math.inf))


def shared_weights_job(options: RunOptions, flags: dict[str, Any]) -> Job:
    return Job(SharedWeightsRun(options.with_flags(SharedWeightsSettings, flags)), SharedSettings)
