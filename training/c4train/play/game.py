"""One game on OpenSpiel's `connect_four`, as an RLlib environment holds it."""

import functools
from importlib import metadata
from typing import Any

import gymnasium
import numpy as np
import pyspiel

from c4league.errors import RunFailed
from c4league.game import observation
from c4league.game.bitboard import Floats
from c4league.game.position import Position, as_boards
from c4league.game.rules import Rules

load_game = functools.cache(pyspiel.load_game)


def spaces(rules: Rules) -> tuple[Any, Any]:
    """The observations' and the actions'."""
    seen = gymnasium.spaces.Box(0.0, 1.0, (observation.size_of(rules),), np.float32)
    return seen, gymnasium.spaces.Discrete(rules.columns)


class Game:
    def __init__(self, rules: Rules, opponent: str, seat: int, *, counts: bool = True) -> None:
        """The seat is the learner's: 0 moves first. A lopsided start mustn't count as a result."""
        self.opponent, self.seat, self.counts = opponent, seat, counts
        self.state = load_game(rules.open_spiel).new_initial_state()

    def observe(self) -> Floats:
        return np.array(self.state.observation_tensor(self.seat), np.float32)

    def play(self, action: int) -> None:
        """RLlib's own wrapper would swap an illegal move for a random one, and hide the fault."""
        if action not in self.state.legal_actions():
            raise ValueError(f"action {action} is illegal after {self.state.history()}")
        self.state.apply_action(action)


def require_known_observation(rules: Rules) -> None:
    """OpenSpiel has reordered its planes before, and 1.6.10 gave one observation for all games."""
    actions = [2, 2, 3]
    expected = observation.to_observations(
        rules, as_boards([Position.from_actions(rules, actions)])
    )[0]
    for seat in range(2):
        game = Game(rules, "", seat)
        for action in actions:
            game.play(action)
        if not np.array_equal(game.observe(), expected):
            raise RunFailed(
                f"OpenSpiel {metadata.version('open_spiel')} doesn't give the observation that "
                "members are trained on; install the version that connect4-league requires"
            )
