"""Expert iteration as an RLlib `Algorithm`: the env runners play, and the learner fits."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.algorithms.ppo.ppo_torch_policy import PPOTorchPolicy

from c4train.runs.run import Run
from c4train.search import recipe
from c4train.search.learner import Learner
from c4train.search.runners import RunnersAhead


class SearchAlgorithm(Algorithm):
    """PPO's policy class only holds the model: a stock class lets a member open anywhere."""

    @classmethod
    def get_default_config(cls) -> Any:
        return PPOConfig(cls)

    @classmethod
    def get_default_policy_class(cls, config: Any) -> Any:
        return PPOTorchPolicy

    def setup(self, config: Any) -> None:
        self.runners = RunnersAhead(self)  # The callbacks use it while RLlib sets up.
        super().setup(config)
        run: Any = Run.of(self.config.env_config)
        network = self.get_policy().model.network
        self.learner = Learner(
            network, settings=run.settings, rate=run.learning_rate, batch_size=run.batch_size
        )
        self._cores = run.learner_cores
        self._rounds = (
            recipe.EXPLOITING_ROUNDS_AN_ITERATION if run.target else recipe.ROUNDS_AN_ITERATION
        )
        torch.set_flush_denormal(True)  # Gradients of near-certain moves would slow every product.

    def step(self) -> dict[str, Any]:
        """In place of RLlib's own, which ends by waiting for every runner to report."""
        torch.set_num_threads(self._cores)
        self.runners.bring_back()
        totals = self.callbacks.totals
        losses: dict[str, float] = {}
        workers = max(1, self.env_runner_group.num_healthy_remote_workers())
        done, wanted = 0, self._rounds * workers
        while done < wanted and not (done and self.callbacks.should_stop()):
            seed = [self.config.seed, totals.iteration * self._rounds + done + 1]
            if not (rounds := self.runners.next_rounds(seed)):
                break
            done += len(rounds)
            totals.games += sum(played.games for played in rounds)
            samples = np.concatenate([played.samples for played in rounds])
            generator = np.random.default_rng(seed)
            losses = self.learner.learn(samples, self.callbacks.progress(), generator) or losses
        return {
            "timesteps_total": self.learner.buffer.added,
            "info": {"learner": {"default_policy": {"learner_stats": losses}}},
        }

    def save_checkpoint(self, checkpoint_dir: str) -> None:
        super().save_checkpoint(checkpoint_dir)
        self.learner.save(Path(checkpoint_dir))

    def load_checkpoint(self, checkpoint_dir: str) -> None:
        super().load_checkpoint(checkpoint_dir)
        self.learner.load(Path(checkpoint_dir))
