"""Keeping the search learner's runners at play while it learns.

Each has a round in play and another waiting. A request brings all that its round needs, and the
reply all that the run wants to know, so the learner never has to wait for a runner to be idle.
"""

import functools
import time
from collections.abc import Mapping
from typing import Any

import ray

from c4train.play.pool import Opponent
from c4train.runs.pace import Pace
from c4train.search.networks.source import WeightSource
from c4train.search.runner import Finished, play_far_round, play_round

ROUNDS_IN_FLIGHT = 2
WEIGHTS_SECONDS = 0.25  # Sending new weights more often than this would cost more than it gives.
POLL_SECONDS = 0.05  # RLlib waits this out unless every round has ended.


class RunnersAhead:
    def __init__(self, algorithm: Any, source: WeightSource) -> None:
        self._source, self._orders = source, algorithm.config.env_config
        self._algorithm, self._group = algorithm, algorithm.env_runner_group
        self._pool: Any = None
        self._weights: Any = None
        self._weights_sent, self._requests = 0.0, 0

    def set_pool(self, opponents: Mapping[str, Opponent]) -> None:
        if self._group.num_remote_workers():
            self._pool = ray.put(opponents)
        else:
            self._algorithm.env_runner.env.pool.update(opponents)

    def bring_back(self, wait_seconds: float = 1) -> None:
        """Those that Ray has started again."""
        self._group.probe_unhealthy_env_runners(timeout_seconds=wait_seconds)

    def next_rounds(self, seed: list[int], pace: Pace) -> list[Finished]:
        """All that have ended: at least one, unless the run stops while no runner is alive.

        With no workers, the seed decides its games.
        """
        if not self._group.num_remote_workers():
            return [
                play_round(self._orders, seed, self._source.latest(), self._algorithm.env_runner)
            ]
        wait = 0.0
        while not (ready := self._group.fetch_ready_async_reqs(timeout_seconds=wait)):
            wait = POLL_SECONDS
            if not self._group.num_healthy_remote_workers():
                if pace.should_stop():
                    return []
                self.bring_back(wait_seconds=3)
            elif self._group.num_in_flight_async_reqs() < self._group.num_healthy_remote_workers():
                self._request(seed)
        self._request(seed)
        return [finished for _, finished in ready]

    def _request(self, seed: list[int]) -> None:
        if time.monotonic() - self._weights_sent > WEIGHTS_SECONDS:
            self._weights, self._weights_sent = ray.put(self._source.latest()), time.monotonic()
        for _ in range(ROUNDS_IN_FLIGHT):  # RLlib leaves out each runner that has enough.
            self._requests += 1
            own_seed = [*seed, self._requests]
            self._group.foreach_env_runner_async(
                functools.partial(play_far_round, self._orders, own_seed, self._weights, self._pool)
            )
