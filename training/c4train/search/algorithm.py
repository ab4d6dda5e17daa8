"""Expert iteration as an RLlib `Algorithm`: the env runners play, and the learner fits."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.algorithms.ppo.ppo_torch_policy import PPOTorchPolicy
from ray.rllib.utils.metrics import NUM_ENV_STEPS_SAMPLED, SAMPLE_TIMER

from c4league import cluster
from c4league.agents.tree import Records
from c4league.nets.compiled import CompiledNetwork
from c4train.run_callback import on_playing_runners
from c4train.search import recipe
from c4train.search.exploiting import ExploitingRound, games_against
from c4train.search.learner import Learner
from c4train.search.selfplay import Round


class SearchAlgorithm(Algorithm):
    """PPO's policy class only holds the model: a stock class lets a member open anywhere."""

    @classmethod
    def get_default_config(cls) -> Any:
        return PPOConfig(cls)

    @classmethod
    def get_default_policy_class(cls, config: Any) -> Any:
        return PPOTorchPolicy

    def setup(self, config: Any) -> None:
        super().setup(config)
        rate_share = self.config.env_config["league"].learning_rate_share
        self.learner = Learner(self.get_policy().model.network, rate_share)
        torch.set_flush_denormal(True)  # Gradients of near-certain moves would slow every product.

    def training_step(self) -> dict[str, Any]:
        # The runners' cores are idle while the learner trains.
        torch.set_num_threads(max(1, min(self.config.num_env_runners, cluster.cores())))
        target = self.config.env_config["league"].exploit
        games = games_against(target) if target else recipe.GAMES_A_ROUND
        losses: dict[str, float] = {}
        for _ in range(recipe.ROUNDS_AN_ITERATION):
            self._counters["rounds"] += 1
            seed = [self.config.seed, self._counters["rounds"]]
            self.env_runner_group.sync_weights()
            with self._timers[SAMPLE_TIMER]:
                rounds = on_playing_runners(self, functools.partial(play_round, seed=seed))
            if not rounds:  # Every runner has died. RLlib replaces them between iterations.
                break
            samples = np.concatenate(rounds)
            self._counters[NUM_ENV_STEPS_SAMPLED] += len(samples)
            # The league callback counts the games against the pool.
            self._counters["games"] += len(rounds) * max(0, games - recipe.POOL_GAMES_A_ROUND)
            progress = self.callbacks.progress(self)
            losses = self.learner.learn(samples, progress, np.random.default_rng(seed))
            if self.callbacks.should_stop(self):
                break
        return {"default_policy": {"learner_stats": losses}}

    def save_checkpoint(self, checkpoint_dir: str) -> None:
        super().save_checkpoint(checkpoint_dir)
        self.learner.save(Path(checkpoint_dir))

    def load_checkpoint(self, checkpoint_dir: str) -> None:
        super().load_checkpoint(checkpoint_dir)
        self.learner.load(Path(checkpoint_dir))


def play_round(runner: Any, seed: list[int]) -> Records:
    network = CompiledNetwork(runner.get_policy().model.residual_weights())
    generator = np.random.default_rng([*seed, 1 + runner.worker_index])
    settings = runner.config.env_config["league"]
    if settings.exploit:
        games = games_against(settings.exploit)
        return ExploitingRound(network, runner.env.pool, games, generator).play()
    return Round(network, runner.env.pool, settings.simulations, generator).play()
