"""OpenSpiel's `connect_four` from the learner's side, with the pool's replies inside each step.

Opponents are agents, not RLlib policies. So any baseline or member can be one, and the games
against each go to it in one batch.
"""

from collections import defaultdict
from typing import Any

import gymnasium
import numpy as np
from ray.rllib.env.vector_env import VectorEnv

from c4league.agents.kinds import RandomSpec
from c4league.game import observation
from c4league.game.bitboard import COLUMNS
from c4train.play.game import OBSERVATIONS, Game
from c4train.play.pool import Opponent, Pool

LONGEST_OPENING = 4  # Random moves first, so that the learner meets more than a few lines.


class LeagueEnv(VectorEnv):
    def __init__(self, config: Any) -> None:
        super().__init__(OBSERVATIONS, gymnasium.spaces.Discrete(COLUMNS), config["games_at_once"])
        self.pool = Pool({"random": Opponent(RandomSpec())})  # Until the learner sends the run's.
        self._generator = np.random.default_rng([config["seed"], config.worker_index])
        self._games: dict[int, Game] = {}
        self._started = 0

    def vector_reset(self, *, seeds: Any = None, options: Any = None) -> tuple[Any, Any]:
        starts = [self.reset_at(index) for index in range(self.num_envs)]
        return [start for start, _ in starts], [info for _, info in starts]

    def reset_at(self, index: Any = None, *, seed: Any = None, options: Any = None) -> Any:
        self._started += 1
        game = self._games[index] = Game(self.pool.draw(self._generator), self._started % 2)
        for _ in range(self._generator.integers(LONGEST_OPENING + 1)):
            game.play(int(self._generator.integers(COLUMNS)))
        self._reply([game])
        return game.observe(), {}

    def vector_step(self, actions: Any) -> tuple[Any, Any, Any, Any, Any]:
        games = [self._games[index] for index in range(self.num_envs)]
        for game, action in zip(games, actions, strict=True):
            game.play(int(action))
        self._reply(games)
        rewards = [game.state.player_return(game.seat) for game in games]
        ended = [game.state.is_terminal() for game in games]
        for game, reward, over in zip(games, rewards, ended, strict=True):
            if over:
                self.pool.record(game.opponent, game.seat == 0, int(reward) + 1)
        observations = [game.observe() for game in games]
        return observations, rewards, ended, [False] * len(games), [{} for _ in games]

    def _reply(self, games: list[Game]) -> None:
        waiting = defaultdict(list)
        for game in games:
            if game.state.current_player() == 1 - game.seat:
                waiting[game.opponent].append(game)
        for opponent, batch in waiting.items():
            boards = observation.to_boards(np.stack([game.observe() for game in batch]))
            seeds = self._generator.integers(2**63, size=len(batch))
            _, actions = self.pool.player(opponent).decide(boards, seeds)
            for game, action in zip(batch, actions.tolist(), strict=True):
                game.play(action)
