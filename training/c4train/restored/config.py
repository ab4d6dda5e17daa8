"""SAC's configuration."""

from typing import Any

from ray.rllib.algorithms.sac import SACConfig
from ray.rllib.callbacks.callbacks import RLlibCallback

from c4train.restored.env import MAIN, OPPONENT, DuelEnv
from c4train.restored.job import RestoredRun
from c4train.runs.algorithms import base_config

HIDDEN_LAYERS = [[512, "relu"], [512, "relu"]]


class OnlyMainLearns(RLlibCallback):
    def on_sample_end(self, *, samples: Any, **_: Any) -> None:
        """Drawing from the buffer is most of an update's cost, so the opponent's moves stay out."""
        samples.policy_batches.pop(OPPONENT, None)


def policy_of(agent: str, *_: object, **__: object) -> str:
    return agent


def config_of(run: RestoredRun) -> Any:
    rules, layers = run.rules.name, [*HIDDEN_LAYERS, [run.rules.columns, "linear"]]

    def model(mask: bool) -> dict[str, Any]:
        return {
            "custom_model": "c4league.nets.dense_model.DenseModel",
            "custom_model_config": {
                "rules": rules,
                "layout": "tactical",
                "policy": layers,
                "mask": mask,
            },
        }

    return (
        base_config(SACConfig(), run)
        .environment(DuelEnv, env_config={"rules": rules, "opponent": run.opponent.id})
        .multi_agent(policies={MAIN}, policy_mapping_fn=policy_of, policies_to_train=[MAIN])
        # Multi-agent SAC hangs without whole episodes and this kind of buffer.
        .env_runners(
            num_envs_per_env_runner=5, batch_mode="complete_episodes", rollout_fragment_length=20
        )
        .training(
            replay_buffer_config={"type": "MultiAgentPrioritizedReplayBuffer", "capacity": 50_000},
            store_buffer_in_checkpoints=True,
            policy_model_config=model(mask=True),  # SAC ignores `model`.
            q_model_config=model(mask=False),
            num_steps_sampled_before_learning_starts=1000,
            train_batch_size=128,
            training_intensity=4,
            gamma=0.9,
            tau=0.02,
            # SAC's own target is 98% of the entropy of random play, which would keep it there.
            target_entropy=0.5,
            initial_alpha=0.05,
            optimization_config=dict.fromkeys(
                ("actor_learning_rate", "critic_learning_rate", "entropy_learning_rate"), 1e-3
            ),
        )
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=2000)
        .callbacks(OnlyMainLearns)
    )
