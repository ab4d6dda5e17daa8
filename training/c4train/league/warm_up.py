"""Compiling and loading every kernel that a league run uses, before its clocks start."""

from typing import Any

import numpy as np

from c4league.agents.kinds import NegamaxSpec
from c4league.agents.member import SearchAgent
from c4league.arena.statistics import estimate_elo
from c4league.game import observation
from c4league.game.rules import Rules
from c4league.nets.compiled import CompiledNetwork, weight_shapes
from c4league.nets.features import feature_bags
from c4league.nets.kernels import add_to_rows
from c4train.league.sparring import Sparring
from c4train.search.networks.cache import CachedNetwork
from c4train.search.networks.narrow import NarrowDesign
from c4train.search.openings import random_openings


def warm_up(rules: Rules, _runner: Any = None) -> None:
    """After an install that takes tens of seconds, which would be much of a short run."""
    weights = {
        name: np.zeros(shape, np.float32) for name, shape in weight_shapes(rules, 16, 1).items()
    }
    network, boards = (
        CompiledNetwork(rules, weights),
        random_openings(rules, 4, 8, np.random.default_rng(0)),
    )
    features, offsets, _ = feature_bags(
        rules, observation.to_boards(rules, observation.to_observations(rules, boards))
    )
    add_to_rows(weights["table.weight"], features, offsets, np.zeros((len(boards), 16), np.float32))
    SearchAgent(rules, CachedNetwork(rules, NarrowDesign(rules, weights).network()), 2).search(
        boards
    )
    estimate_elo(Sparring(network).play(NegamaxSpec(rules, 3), games=2))
