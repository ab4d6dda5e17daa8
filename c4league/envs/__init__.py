"""Connect Four against our agents, for any trainer that speaks Gymnasium."""

import gymnasium

from c4league.envs.connect_four import ConnectFourEnv, ConnectFourVectorEnv

__all__ = ["ConnectFourEnv", "ConnectFourVectorEnv"]

gymnasium.register(
    "ConnectFour-v0",
    entry_point="c4league.envs:ConnectFourEnv",
    vector_entry_point="c4league.envs:ConnectFourVectorEnv",
)
