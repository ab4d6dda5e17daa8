"""Expert iteration as an RLlib `Algorithm`: the env runners play, and the learner fits."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.algorithms.ppo.ppo_torch_policy import PPOTorchPolicy

from c4train.play.played import PLAYED, Played, in_all
from c4train.play.pool import Opponent
from c4train.runs.pace import Pace
from c4train.search import recipe
from c4train.search.dispatch import RunnersAhead
from c4train.search.learning.learner import Learner
from c4train.search.networks.source import WeightSource
from c4train.search.settings import SearchSettings


class SearchAlgorithm(Algorithm):
    """PPO's policy class only holds the model: a stock class lets a member open anywhere."""

    pace = Pace()  # Set it before each iteration.

    @classmethod
    def get_default_config(cls) -> Any:
        return PPOConfig(cls)

    @classmethod
    def get_default_policy_class(cls, config: Any) -> Any:
        return PPOTorchPolicy

    def setup(self, config: Any) -> None:
        # Gradients of near-certain moves would slow every product. torch's threads inherit this.
        torch.set_flush_denormal(True)
        orders = self.config.env_config
        super().setup(config)
        self._weights = WeightSource(self.get_policy(), orders["on_one_machine"])
        self.runners = RunnersAhead(self, self._weights)
        self.learner = Learner(
            self.get_policy().model.network,
            SearchSettings(**orders["search"]),
            orders["learning_rate"],
            orders["batch_size"],
            self.config.num_cpus_for_main_process,
        )
        self._rounds = recipe.ROUNDS_AN_ITERATION
        if orders["exploiting_games"]:
            self._rounds = recipe.EXPLOITING_ROUNDS_AN_ITERATION

    def set_pool(self, opponents: Mapping[str, Opponent]) -> None:
        self.runners.set_pool(opponents)

    def step(self) -> dict[str, Any]:
        """In place of RLlib's own, which ends by waiting for every runner to report."""
        self.runners.bring_back()
        pace, played, losses = self.pace, list[Played](), dict[str, float]()
        wanted = self._rounds * max(1, self.env_runner_group.num_healthy_remote_workers())
        while len(played) < wanted and not (played and pace.should_stop()):
            seed = [self.config.seed, pace.totals.iteration * self._rounds + len(played) + 1]
            if not (rounds := self.runners.next_rounds(seed, pace)):
                break
            played += [each for _, each in rounds]
            samples = np.concatenate([each for each, _ in rounds])
            generator = np.random.default_rng(seed)
            losses = self.learner.learn(samples, pace.progress(), generator) or losses
        return {
            "timesteps_total": self.learner.buffer.added,
            "info": {"learner": {"default_policy": {"learner_stats": losses}}},
            PLAYED: in_all(self, played),
        }

    def cleanup(self) -> None:
        self.env_runner_group.reset([])  # Or it would wait for the rounds in play.
        super().cleanup()
        self._weights.close()

    def save_checkpoint(self, checkpoint_dir: str) -> None:
        super().save_checkpoint(checkpoint_dir)
        self.learner.save(Path(checkpoint_dir))

    def load_checkpoint(self, checkpoint_dir: str) -> None:
        super().load_checkpoint(checkpoint_dir)
        self.learner.load(Path(checkpoint_dir))
