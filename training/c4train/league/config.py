"""RLlib's configuration of each learner, for a league run and for its exploiters."""

from dataclasses import asdict
from typing import Any

from ray.rllib.algorithms.ppo import PPOConfig

from c4train.league.env import LeagueEnv
from c4train.league.job import LeagueRun
from c4train.league.ppo import LeaguePPO
from c4train.runs.algorithms import base_config
from c4train.runs.settings import Role
from c4train.search.algorithm import SearchAlgorithm
from c4train.search.dispatch import ROUNDS_IN_FLIGHT
from c4train.search.exploiting import games_against
from c4train.search.settings import SearchSettings

MODELS = {
    "torch": "c4league.nets.torch_model.ResidualModel",
    "tf2": "c4league.nets.tf_model.ResidualModel",
}
OWN_MODEL = "c4train.play.own_model.OwnModel"
PPO_GAMES_AT_ONCE = 64


def config_of(run: LeagueRun) -> Any:
    config = _search_config(run) if run.settings.learner == "search" else _ppo_config(run)
    kind, own = MODELS[run.framework], run.settings.network
    if run.model_file:
        kind, own = OWN_MODEL, asdict(run.model_file)
    rules = {"rules": run.rules.name}
    model = {"custom_model": kind, "custom_model_config": own | rules}
    orders: dict[str, Any] = {"games_at_once": PPO_GAMES_AT_ONCE, "seed": run.settings.seed} | rules
    orders["openings"] = run.openings_copy
    return config.environment(LeagueEnv, env_config=orders).training(model=model)


def _search_config(run: LeagueRun) -> Any:
    orders = {
        "search": run.settings.model_dump(include=SearchSettings.named(Role.FIXED)),
        "learning_rate": run.learning_rate,
        "batch_size": run.batch_size,
        "exploiting_games": games_against(run.target) if run.target else 0,
        "on_one_machine": run.settings.address is None,
    }
    config = base_config(PPOConfig(SearchAlgorithm), run).environment(env_config=orders)
    # PPO's trial loss would leave a graph on the weights, which ties their gradients to one stream.
    config.experimental(_disable_initialize_loss_from_dummy_batch=True)
    return config.env_runners(
        num_env_runners=0,  # The run starts lighter ones.
        max_requests_in_flight_per_env_runner=ROUNDS_IN_FLIGHT,
    )


def _ppo_config(run: LeagueRun) -> Any:
    settings, games = run.settings, PPO_GAMES_AT_ONCE * max(1, run.workers)
    turns = max(1, settings.ppo_steps // games)
    return (
        base_config(PPOConfig(LeaguePPO), run)
        .env_runners(rollout_fragment_length=turns)
        .training(
            train_batch_size=turns * games,
            minibatch_size=min(run.batch_size, turns * games),
            num_epochs=settings.ppo_epochs,
            lr=run.learning_rate,
            gamma=settings.gamma,
            lambda_=settings.gae_lambda,
            clip_param=settings.clip,
            kl_coeff=0.0,
            entropy_coeff=settings.entropy,
            vf_loss_coeff=settings.ppo_value_weight,
            grad_clip=1.0,
        )
    )
