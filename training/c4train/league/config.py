"""RLlib's configuration for `train league`."""

from typing import Any

from c4train.league.callback import LeagueCallback
from c4train.league.job import LeagueRun
from c4train.league.learners import learner_config


def config_of(run: LeagueRun) -> Any:
    return learner_config(run).callbacks(LeagueCallback)
