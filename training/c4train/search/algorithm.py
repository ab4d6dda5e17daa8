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
from c4train.runs.callback import on_playing_runners
from c4train.runs.run import Run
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
        rate_share = _run_of(self).learning_rate_share
        self.learner = Learner(self.get_policy().model.network, rate_share)
        torch.set_flush_denormal(True)  # Gradients of near-certain moves would slow every product.

    def training_step(self) -> dict[str, Any]:
        # The runners' cores are idle while the learner trains.
        torch.set_num_threads(max(1, min(self.config.num_env_runners, cluster.cores())))
        target, totals = _run_of(self).target, self.callbacks.totals
        games = games_against(target) if target else recipe.GAMES_A_ROUND
        losses: dict[str, float] = {}
        for number in range(1, 1 + recipe.ROUNDS_AN_ITERATION):
            seed = [self.config.seed, totals.iteration * recipe.ROUNDS_AN_ITERATION + number]
            self.env_runner_group.sync_weights()
            with self._timers[SAMPLE_TIMER]:
                rounds = on_playing_runners(self, functools.partial(play_round, seed=seed))
            if not rounds:  # Every runner has died. RLlib replaces them between iterations.
                break
            samples = np.concatenate(rounds)
            self._counters[NUM_ENV_STEPS_SAMPLED] += len(samples)
            # The league callback counts the games against the pool.
            totals.games += len(rounds) * max(0, games - recipe.POOL_GAMES_A_ROUND)
            progress = self.callbacks.progress()
            losses = self.learner.learn(samples, progress, np.random.default_rng(seed))
            if self.callbacks.should_stop():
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
    run = _run_of(runner)
    if run.target:
        games = games_against(run.target)
        return ExploitingRound(network, runner.env.pool, games, generator).play()
    return Round(network, runner.env.pool, run.settings.simulations, generator).play()


def _run_of(holder: Any) -> Any:
    """The league run that an algorithm or a runner belongs to."""
    return Run.of(holder.config.env_config)
