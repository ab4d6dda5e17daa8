"""The search learner's runners, which go on playing while it learns.

Each has a round in play and another waiting. A request brings all that its round needs, and the
reply all that the run wants to know, so the learner never has to wait for a runner to be idle.
"""

import functools
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import ray

from c4league.agents.tree import Records
from c4league.nets.designs import Design
from c4train.play.pool import Opponent, Outcomes
from c4train.play.runners import Runners
from c4train.play.weights import design_of
from c4train.runs.callback import Clocks, clock_of
from c4train.runs.run import Run
from c4train.search import recipe
from c4train.search.exploiting import ExploitingRound, games_against
from c4train.search.selfplay import Round

ROUNDS_IN_FLIGHT = 2
WEIGHTS_SECONDS = 0.25  # Sending new weights more often than this would cost more than it gives.
POLL_SECONDS = 0.05  # RLlib waits this out unless every round has ended.


class Played(NamedTuple):
    samples: Records
    games: int  # Other than those against the pool, which `outcomes` counts.
    outcomes: Outcomes
    seconds: float
    clock: Clocks


class RunnersAhead(Runners):
    def __init__(self, algorithm: Any) -> None:
        super().__init__(algorithm)
        self._outcomes: Outcomes = Counter()
        self._clocks: Clocks = {}
        self._pool: Any = None
        self._weights: Any = None
        self._seconds, self._weights_sent, self._requests = 0.0, 0.0, 0

    @property
    def _group(self) -> Any:
        return self._algorithm.env_runner_group

    def send_pool(self, opponents: Mapping[str, Opponent]) -> None:
        if self._group.num_remote_workers():
            self._pool = ray.put(opponents)
        else:
            self._algorithm.env_runner.env.pool.update(opponents)

    def take_outcomes(self) -> Outcomes:
        outcomes, self._outcomes = self._outcomes, Counter()
        return outcomes

    def take_playing_seconds(self) -> float:
        """The mean over the runners."""
        seconds, self._seconds = self._seconds, 0.0
        return seconds / max(1, self._group.num_remote_workers())

    def clocks(self) -> Clocks:
        """Asked before the first round, and from then on as of each runner's last."""
        self._clocks = self._clocks or super().clocks()
        return self._clocks | clock_of(self._algorithm.env_runner)

    def bring_back(self, wait_seconds: float = 1) -> None:
        """Those that Ray has started again."""
        self._group.probe_unhealthy_env_runners(timeout_seconds=wait_seconds)

    def next_rounds(self, seed: list[int]) -> list[Played]:
        """All that have ended: at least one, unless the run stops while no runner is alive.

        With no workers, the seed decides its games.
        """
        if self._group.num_remote_workers():
            rounds = self._collect(seed)
        else:
            rounds = [play_round(self._algorithm.env_runner, seed, self._own_weights())]
        for played in rounds:
            self._outcomes += played.outcomes
            self._seconds += played.seconds
            self._clocks |= played.clock
        return rounds

    def _collect(self, seed: list[int]) -> list[Played]:
        watch, wait = self._algorithm.watch, 0.0
        while not (ready := self._group.fetch_ready_async_reqs(timeout_seconds=wait)):
            wait = POLL_SECONDS
            if not self._group.num_healthy_remote_workers():
                if watch.stopping_without_workers:
                    return []
                self.bring_back(wait_seconds=3)
            elif self._group.num_in_flight_async_reqs() < self._group.num_healthy_remote_workers():
                self._request(seed)
        watch.note_play()
        self._request(seed)
        return [played for _, played in ready]

    def share_weights(self) -> None:
        """Rounds that are asked for from now on use the learner's present weights."""
        self._weights, self._weights_sent = ray.put(self._own_weights()), time.monotonic()

    def _request(self, seed: list[int]) -> None:
        if time.monotonic() - self._weights_sent > WEIGHTS_SECONDS:
            self.share_weights()
        for _ in range(ROUNDS_IN_FLIGHT):  # RLlib leaves out each runner that has enough.
            self._requests += 1
            self._group.foreach_env_runner_async(
                functools.partial(
                    _play_far_round,
                    seed=[*seed, self._requests],
                    weights=self._weights,
                    pool=self._pool,
                )
            )

    def _own_weights(self) -> Design:
        return design_of(self._algorithm.get_policy())


def _play_far_round(runner: Any, seed: list[int], weights: Any, pool: Any) -> Played:
    if pool != getattr(runner, "pool_in_use", None):
        runner.env.pool.update(ray.get(pool))
        runner.pool_in_use = pool
    return play_round(runner, seed, ray.get(weights))


def play_round(runner: Any, seed: list[int], weights: Design) -> Played:
    run: Any = Run.of(runner.config.env_config)
    started, network, pool = time.monotonic(), weights.network(), runner.env.pool
    generator = np.random.default_rng([*seed, 1 + runner.worker_index])
    if run.target:
        games, counted = games_against(run.target), recipe.EARNEST_GAMES_A_ROUND
        samples = ExploitingRound(network, pool, games, generator).play()
    else:
        games, counted = recipe.GAMES_A_ROUND, recipe.POOL_GAMES_A_ROUND
        samples = Round(network, pool, run.settings.simulations, generator, run.settings).play()
    others, seconds = max(0, games - counted), time.monotonic() - started
    return Played(samples, others, pool.take_outcomes(), seconds, clock_of(runner))
