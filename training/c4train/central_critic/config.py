"""PPO's configuration, and the callback that tells each critic what the partner did."""

from typing import Any

import numpy as np
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.callbacks.callbacks import RLlibCallback
from ray.rllib.evaluation.postprocessing import compute_gae_for_sample_batch

from c4train.central_critic.game import AGENTS, PARTNER_ACTION, TwoStepGame
from c4train.central_critic.job import CentralCriticRun
from c4train.runs.algorithms import base_config

# The safe 7 beats the risky state until both have learnt to take the 8 there. A large entropy
# bonus keeps them visiting it that long, and must then go for the last mistakes to stop.
ENTROPY_BY_STEP = [(0, 0.8), (4000, 0.8), (8000, 0.0)]


class CriticCallback(RLlibCallback):
    def on_postprocess_trajectory(
        self,
        *,
        agent_id: int,
        policy_id: str,
        policies: Any,
        postprocessed_batch: Any,
        original_batches: Any,
        **_: Any,
    ) -> None:
        batch, policy = postprocessed_batch, policies[policy_id]
        partner_actions = original_batches[1 - agent_id][-1]["actions"]
        batch["obs"] = observations = batch["obs"].copy()
        observations[:, PARTNER_ACTION] = np.eye(2)[partner_actions]
        # RLlib has already worked out advantages, from values that didn't know the action.
        batch["vf_preds"] = policy.compute_actions(observations, explore=False)[2]["vf_preds"]
        compute_gae_for_sample_batch(policy, batch)


def policy_of(agent: int, *_: object, **__: object) -> str:
    return f"policy_{agent}"


def config_of(run: CentralCriticRun) -> Any:
    kind = "torch" if run.framework == "torch" else "tf"
    return (
        base_config(PPOConfig(), run)
        .environment(TwoStepGame)
        .multi_agent(policies=set(map(policy_of, AGENTS)), policy_mapping_fn=policy_of)
        .env_runners(batch_mode="complete_episodes", num_envs_per_env_runner=10)
        .training(
            model={"custom_model": f"c4train.central_critic.{kind}_model.CentralCriticModel"},
            train_batch_size=400,
            minibatch_size=100,
            num_epochs=4,
            lr=5e-3,
            kl_coeff=0.0,
            vf_clip_param=100.0,
            entropy_coeff_schedule=ENTROPY_BY_STEP,
        )
        .callbacks(CriticCallback)
    )
