"""SAC's configuration, and the callback that adds the opponent and publishes `main`."""

from collections import Counter
from typing import Any

from ray.rllib.algorithms.sac import SACConfig

from c4league.game.bitboard import COLUMNS
from c4league.league.checkpoint import load_policy
from c4train.play.pool import Outcomes, by_opponent_and_seat, win_rate
from c4train.play.publishing import publish_and_rate, published_fields
from c4train.restored.env import MAIN, OPPONENT, DuelEnv
from c4train.restored.job import RestoredRun
from c4train.runs.callback import RunCallback, losses_of, on_playing_runners
from c4train.runs.trial import base_config

CHECKPOINT_EVERY = 10  # Iterations. Each checkpoint's weights are published too.
LAYERS = [[512, "relu"], [512, "relu"], [COLUMNS, "linear"]]


class RestoredCallback(RunCallback[RestoredRun]):
    def prepare(self, algorithm: Any) -> None:
        opponent = load_policy(self.run.opponent)
        # DQN's outputs are values, not logits: drawing from them would be close to random play.
        opponent.config["explore"] = self.run.opponent.card.algorithm != "dqn"
        algorithm.add_policy(OPPONENT, policy=opponent)

    def on_checkpoint_loaded(self, *, algorithm: Any, **_: Any) -> None:
        """RLlib doesn't save the target network, which would be left nearly untrained."""
        algorithm.get_policy(MAIN).update_target(tau=1.0)

    def on_sample_end(self, *, samples: Any, **_: Any) -> None:
        """Drawing from the buffer is most of an update's cost, so the opponent's moves stay out."""
        samples.policy_batches.pop(OPPONENT, None)

    def checkpoint_is_due(self, iteration: int) -> bool:
        return iteration % CHECKPOINT_EVERY == 0

    def report(self, algorithm: Any, result: dict[str, Any], done: bool) -> dict[str, Any]:
        taken = on_playing_runners(
            algorithm, lambda runner: runner.foreach_env(DuelEnv.take_outcomes)
        )
        outcomes: Outcomes = sum((each for runner in taken for each in runner), Counter())
        totals, rate, published = self.totals, win_rate(outcomes), None
        totals.games = totals.episodes = totals.episodes + outcomes.total()
        if done or self.checkpoint_is_due(totals.iteration):
            earlier = self.run.members()
            published = publish_and_rate(
                self.run,
                totals,
                algorithm.get_policy(MAIN),
                last=done and self.progress() >= 1,
                parent=earlier[-1].id if earlier else None,
                algorithm="sac",
                network={},
            )
        return {
            "episodes": totals.episodes,
            "main_reward": None if rate is None else 2 * rate - 1,
            "win_rate": rate,
            "league_size": 2,
            **published_fields(self.run, published),
            "results": by_opponent_and_seat(outcomes),
            "losses": losses_of(result),
        }


def policy_of(agent: str, *_: object, **__: object) -> str:
    return agent


def config_of(run: RestoredRun) -> Any:
    def model(mask: bool) -> dict[str, Any]:
        return {
            "custom_model": "c4league.nets.dense_model.DenseModel",
            "custom_model_config": {"layout": "tactical", "policy": LAYERS, "mask": mask},
        }

    return (
        base_config(SACConfig(), run)
        .environment(DuelEnv)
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
        .callbacks(RestoredCallback)
    )
