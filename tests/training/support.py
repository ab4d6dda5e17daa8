"""Runs of each job, checked and ready to start."""

import contextlib

from c4train.central_critic.job import CentralCriticRun
from c4train.central_critic.settings import CentralCriticSettings
from c4train.league.job import LeagueRun
from c4train.league.settings import LeagueSettings
from c4train.restored.job import RestoredRun
from c4train.restored.settings import RestoredOpponentSettings
from c4train.shared_weights.job import SharedWeightsRun
from c4train.shared_weights.settings import SharedWeightsSettings


def league_run(league, **flags):
    usual = {"name": "mine", "runs": league.folder.parent / "runs"}
    return LeagueRun(LeagueSettings(**usual | flags), league)


def restored_run(league, **flags):
    usual = {"name": "mine", "runs": league.folder.parent / "runs"}
    return RestoredRun(RestoredOpponentSettings(**usual | flags), league)


def critic_run(runs, **flags):
    return CentralCriticRun(CentralCriticSettings(name="mine", runs=runs, **flags))


def shared_run(runs, **flags):
    return SharedWeightsRun(SharedWeightsSettings(runs=runs, **flags))


@contextlib.contextmanager
def resumed_from(algorithm, run):
    checkpoint = algorithm.save(str(run.folder.path / "saved")).checkpoint.path
    run.carry_on(most_workers=0)
    resumed = run.config().build_algo()
    resumed.restore(checkpoint)
    yield resumed
    resumed.stop()
