"""A worker of the search learner, and the round that it plays.

It imports neither RLlib nor torch, which would triple its memory and its time to start.
"""

import time
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeVar

import numpy as np
import ray

from c4league.agents.kinds import RandomSpec
from c4league.game.bitboard import empty_boards, legal_mask
from c4league.game.rules import Rules
from c4league.search.tree import Records
from c4train.play.given_openings import draw_openings
from c4train.play.played import Played, take_played
from c4train.play.pool import Opponent, Pool
from c4train.search import recipe
from c4train.search.exploiting import ExploitingRound
from c4train.search.networks import Playable
from c4train.search.selfplay import Round
from c4train.search.settings import SearchSettings

Finished: TypeAlias = tuple[Records, Played]  # A round's samples, and its results.
T = TypeVar("T")


class Runner:
    """As much of an env runner as RLlib's group asks for."""

    def __init__(self, rules: Rules, worker_index: int) -> None:
        self.worker_index, self.pool_in_use = worker_index, None
        self.env = SimpleNamespace(pool=Pool({"random": Opponent(RandomSpec(rules))}))
        legal_mask(rules, empty_boards(rules, 1))  # A first kernel takes numba most of a second.

    def apply(self, func: Callable[["Runner"], T]) -> T:
        return func(self)

    def ping(self) -> str:
        return "pong"

    def set_state(self, _state: Any) -> None:
        """Each request brings all that its round needs."""


def start_runners(rules: Rules, count: int) -> list[Any]:
    actor = ray.remote(num_cpus=1, max_restarts=-1)(Runner)  # `WorkerWatch` says when to give up.
    return [actor.remote(rules, index + 1) for index in range(count)]


def play_far_round(
    orders: Mapping[str, Any], seed: list[int], weights: Any, pool: Any, runner: Runner
) -> Finished:
    """The weights and the pool are in Ray's object store."""
    if pool != runner.pool_in_use:
        runner.env.pool.update(ray.get(pool))
        runner.pool_in_use = pool
    return play_round(orders, seed, ray.get(weights), runner)


def play_round(
    orders: Mapping[str, Any], seed: list[int], weights: Playable, runner: Any
) -> Finished:
    started, network, pool = time.monotonic(), weights.network(), runner.env.pool
    generator = np.random.default_rng([*seed, 1 + runner.worker_index])
    if games := orders["exploiting_games"]:
        counted = recipe.EARNEST_GAMES_A_ROUND
        samples = ExploitingRound(network, pool, games, generator).play()
    else:
        games, counted = recipe.GAMES_A_ROUND, recipe.POOL_GAMES_A_ROUND
        given = draw_openings(orders.get("openings"), games - counted, generator)
        samples = Round(network, pool, SearchSettings(**orders["search"]), generator, given).play()
    return samples, take_played(runner, max(0, games - counted), time.monotonic() - started)
