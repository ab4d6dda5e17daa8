"""One game on OpenSpiel's `connect_four`, as an RLlib environment holds it."""

from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from c4league.game import observation
from c4league.game.bitboard import Floats

OBSERVATIONS = gymnasium.spaces.Box(0.0, 1.0, (observation.SIZE,), np.float32)


@dataclass
class Game:
    state: Any
    opponent: str
    seat: int  # The learner's: 0 moves first.

    def observe(self) -> Floats:
        return np.array(self.state.observation_tensor(self.seat), np.float32)

    def play(self, action: int) -> None:
        """RLlib's own wrapper would swap an illegal move for a random one, and hide the fault."""
        if action not in self.state.legal_actions():
            raise ValueError(f"action {action} is illegal after {self.state.history()}")
        self.state.apply_action(action)
