"""PPO's configuration: the CartPoles, the policies, and which plays which."""

import functools
import random
from typing import Any

from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.multi_agent_env import make_multi_agent
from ray.rllib.policy.policy import PolicySpec

from c4train.runs.algorithms import base_config
from c4train.shared_weights.job import SharedWeightsRun
from c4train.shared_weights.sharing import SharedLayer

MODELS = ("ShallowModel", "DeepModel")
GAMMAS = (0.95, 0.99)
AGENT_STEPS = 4000  # An iteration, however many agents there are.


def random_policy(names: list[str], *_: object, **__: object) -> str:
    return random.choice(names)  # RLlib seeds `random` on each runner.


def config_of(run: SharedWeightsRun) -> Any:
    settings = run.settings
    generator, shared = random.Random(settings.seed), SharedLayer()
    module = f"{__package__}.{settings.framework}_models"
    policies = {
        f"policy_{number}": PolicySpec(
            config={
                "gamma": generator.choice(GAMMAS),
                "model": {
                    "custom_model": f"{module}.{MODELS[number % 2]}",
                    "custom_model_config": {"shared": shared},
                },
            }
        )
        for number in range(settings.num_policies)
    }
    config = (
        base_config(PPOConfig(), run)
        .environment(
            make_multi_agent("CartPole-v1"), env_config={"num_agents": settings.num_agents}
        )
        .multi_agent(
            policies=policies,
            policy_mapping_fn=functools.partial(random_policy, list(policies)),
            policy_map_capacity=len(policies),  # One swapped out would return with its own layer.
            count_steps_by="agent_steps",
        )
        .training(
            train_batch_size=AGENT_STEPS,
            minibatch_size=256,
            num_epochs=10,
            lr=1e-3,
            lambda_=0.95,
            vf_loss_coeff=0.01,  # Returns run to 100, and their loss would swamp the shared layer.
            vf_clip_param=10_000.0,
        )
        .reporting(metrics_num_episodes_for_smoothing=10)
    )
    if settings.simple:
        config.simple_optimizer = True
    return config
