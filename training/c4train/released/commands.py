"""The functions of `c4train.command`, with a keyword for each of a job's own flags."""

from collections.abc import Callable
from typing import Any

from c4league.options import DEFAULT_LEAGUE, LeagueOptions
from c4train import command
from c4train.central_critic.settings import CentralCriticSettings
from c4train.league.settings import LeagueSettings
from c4train.released.options import DEFAULT_RUN, RunOptions
from c4train.restored.settings import RestoredOpponentSettings
from c4train.runs.settings import JobSettings
from c4train.shared_weights.settings import SharedWeightsSettings


def _with_keywords(job: Callable[..., None], model: type[JobSettings]) -> Callable[..., None]:
    def train(
        *,
        json: bool = False,
        run_options: RunOptions = DEFAULT_RUN,
        options: LeagueOptions = DEFAULT_LEAGUE,
        **flags: Any,
    ) -> None:
        job(flags=run_options.with_flags(model, flags), json=json, options=options)

    return train


league = _with_keywords(command.train_league, LeagueSettings)
restored_opponent = _with_keywords(command.train_restored_opponent, RestoredOpponentSettings)
central_critic = _with_keywords(command.train_central_critic, CentralCriticSettings)
shared_weights = _with_keywords(command.train_shared_weights, SharedWeightsSettings)
