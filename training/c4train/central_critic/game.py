"""The two-step cooperative game of Rashid and others' QMIX paper (2018).

Agent 0's first action picks the second state. In the safe one the team gets 7, whatever it does.
In the risky one it gets 8 if both choose action 1, 1 if only one does, and 0 otherwise.
"""

from typing import Any

import gymnasium
import numpy as np
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from c4league.game.bitboard import Floats

AGENTS = (0, 1)
START, SAFE, RISKY = range(3)
SAFE_REWARD, RISKY_REWARDS = 7, ((0, 1), (1, 8))

# An agent's own view is the state and which agent it is, each one-hot. The game leaves the
# partner's action at 0: it isn't known until both have acted.
VIEW_SIZE = 5
OWN_VIEW, PARTNER_VIEW, PARTNER_ACTION = slice(0, 5), slice(5, 10), slice(10, 12)
OBSERVATION_SIZE = 12


class TwoStepGame(MultiAgentEnv):
    def __init__(self, config: Any = None) -> None:
        super().__init__()
        self.agents = self.possible_agents = list(AGENTS)
        self.observation_space = gymnasium.spaces.Box(0.0, 1.0, (OBSERVATION_SIZE,), np.float32)
        self.action_space = gymnasium.spaces.Discrete(2)
        self._state = START

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, Any]:
        self._state = START
        return self._observations(), {}

    def step(self, actions: dict[int, int]) -> tuple[Any, Any, Any, Any, Any]:
        over, reward = self._state != START, 0
        if self._state == START:
            self._state = RISKY if actions[0] else SAFE
        else:
            reward = SAFE_REWARD if self._state == SAFE else RISKY_REWARDS[actions[0]][actions[1]]
        shares = dict.fromkeys(AGENTS, reward / 2)
        return self._observations(), shares, {"__all__": over}, {"__all__": False}, {}

    def _observations(self) -> dict[int, Floats]:
        views = [np.concatenate([np.eye(3)[self._state], np.eye(2)[agent]]) for agent in AGENTS]
        return {a: np.concatenate([views[a], views[1 - a], [0, 0]], dtype="f4") for a in AGENTS}
