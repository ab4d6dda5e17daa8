"""RLlib's configuration of each learner, for a league run and for its exploiters."""

from typing import Any

from ray.rllib.algorithms.ppo import PPOConfig

from c4train.league.env import LeagueEnv
from c4train.league.job import LeagueRun
from c4train.runs.trial import base_config
from c4train.search.algorithm import SearchAlgorithm

MODELS = {
    "torch": "c4league.nets.torch_model.ResidualModel",
    "tf2": "c4league.nets.tf_model.ResidualModel",
}
PPO_GAMES_AT_ONCE = 64
PPO_STEPS = 4096  # An iteration.


def learner_config(run: LeagueRun) -> Any:
    config = PPOConfig(SearchAlgorithm) if run.settings.learner == "search" else _ppo_config(run)
    model = {"custom_model": MODELS[run.framework], "custom_model_config": run.settings.network}
    return (
        base_config(config, run)
        .environment(LeagueEnv, env_config={"games_at_once": PPO_GAMES_AT_ONCE})
        .training(model=model)
    )


def _ppo_config(run: LeagueRun) -> Any:
    """The usual values for a short game with one reward. Only the threshold was tuned."""
    return (
        PPOConfig()
        .env_runners(
            rollout_fragment_length=max(1, PPO_STEPS // max(1, run.workers) // PPO_GAMES_AT_ONCE)
        )
        .training(
            train_batch_size=PPO_STEPS,
            minibatch_size=512,
            num_epochs=4,
            lr=2e-3 * run.learning_rate_share,
            gamma=0.99,
            lambda_=0.8,
            clip_param=0.2,
            kl_coeff=0.0,
            entropy_coeff=0.01,
            vf_loss_coeff=0.5,
            grad_clip=1.0,
        )
    )
