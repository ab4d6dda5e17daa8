"""Self-play's simulations a CPU second on each board, beside the first.

python -m benchmarks.speed.boards 7x6 9x7 9x6x5

Each network learns for a few rounds first, since its games decide how often the cache answers.
"""

from collections.abc import Callable
from unittest import mock

import numpy as np
from cyclopts import run

from benchmarks.support.timing import rate
from c4league.agents.kinds import RandomSpec
from c4league.game.rules import Rules, read_rules
from c4league.nets.residual import ResidualNetwork
from c4league.search.lockstep import SearchResult, search
from c4train.league.settings import LEARNER_DEFAULTS
from c4train.play.pool import Opponent, Pool
from c4train.search import selfplay
from c4train.search.learning.learner import Learner
from c4train.search.networks.narrow import NarrowDesign
from c4train.search.settings import BATCH_SIZE, LEARNING_RATE, SearchSettings

LEARNING_ROUNDS = 12


def player_of_rounds(rules: Rules) -> Callable[[], int]:
    """Each call plays one, and returns its simulations."""
    usual, settings = LEARNER_DEFAULTS["search"], SearchSettings()
    network = ResidualNetwork(rules, int(usual["width"]), int(usual["blocks"]))
    learner = Learner(network, settings, LEARNING_RATE, BATCH_SIZE)
    pool, generator = Pool({"random": Opponent(RandomSpec(rules))}), np.random.default_rng(0)

    def play() -> np.ndarray:
        weights = {name: value.numpy() for name, value in network.state_dict().items()}
        narrow = NarrowDesign(rules, weights).network()
        return selfplay.Round(narrow, pool, settings, generator).play()

    def count() -> int:
        counts = []

        def counted(*arguments: object, **options: object) -> SearchResult:
            counts.append((result := search(*arguments, **options)).simulations.sum())
            return result

        with mock.patch.object(selfplay, "search", counted):
            play()
        return sum(counts)

    for _ in range(LEARNING_ROUNDS):
        learner.learn(play(), 0, generator)
    return count


def main(*boards: str, turns: int = 7) -> None:
    players = {rules: player_of_rounds(rules) for rules in map(read_rules, boards)}
    rates = np.median([[rate(each, 1) for each in players.values()] for _ in range(turns)], axis=0)
    for rules, each in zip(players, rates, strict=True):
        print(f"{rules}: {each:,.0f} simulations a second, {each / rates[0]:.2f} times the first")


if __name__ == "__main__":
    run(main)
