"""OpenSpiel's `connect_four` from the learner's side, with the pool's replies inside each step.

Opponents are agents, not RLlib policies. So any baseline or member can be one, and the games
against each go to it in one batch.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from ray.rllib.env.vector_env import VectorEnv

from c4league.agents.kinds import RandomSpec
from c4league.game import observation
from c4league.game.rules import read_rules
from c4train.play.game import Game, spaces
from c4train.play.given_openings import draw_openings
from c4train.play.pool import Opponent, Pool

LONGEST_OPENING = 4  # Random moves first, so that the learner meets more than a few lines.


class LeagueEnv(VectorEnv):
    def __init__(self, config: Any) -> None:
        self._rules = rules = read_rules(config["rules"])
        super().__init__(*spaces(rules), config["games_at_once"])
        self.pool = Pool({"random": Opponent(RandomSpec(rules))})  # Until the run's is sent.
        self._generator = np.random.default_rng([config["seed"], config.worker_index])
        self._games: dict[int, Game] = {}
        self._started, self._openings = 0, config.get("openings")

    def vector_reset(self, *, seeds: Any = None, options: Any = None) -> tuple[Any, Any]:
        starts = [self.reset_at(index) for index in range(self.num_envs)]
        return [start for start, _ in starts], [info for _, info in starts]

    def reset_at(self, index: Any = None, *, seed: Any = None, options: Any = None) -> Any:
        opponent = self.pool.draw(self._generator)
        may_open = not self.pool.player(opponent).spec.needs_empty_board
        for moves in draw_openings(self._openings, int(may_open), self._generator):
            game = self._games[index] = Game(self._rules, opponent, len(moves) % 2, counts=False)
            for column in moves:
                game.play(int(column) - 1)
            return game.observe(), {}
        self._started += 1
        game = self._games[index] = Game(self._rules, opponent, self._started % 2)
        longest = min(LONGEST_OPENING, 2 * self._rules.in_a_row - 3)  # So the reply can't end it.
        for _ in range(self._generator.integers(longest + 1) * may_open):
            game.play(int(self._generator.integers(self._rules.columns)))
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
            if over and game.counts:
                self.pool.record(game.opponent, game.seat == 0, int(reward) + 1)
        observations = [game.observe() for game in games]
        return observations, rewards, ended, [False] * len(games), [{} for _ in games]

    def _reply(self, games: list[Game]) -> None:
        waiting = defaultdict(list)
        for game in games:
            if game.state.current_player() == 1 - game.seat:
                waiting[game.opponent].append(game)
        for opponent, batch in waiting.items():
            boards = observation.to_boards(
                self._rules, np.stack([game.observe() for game in batch])
            )
            seeds = self._generator.integers(2**63, size=len(batch))
            _, actions = self.pool.player(opponent).decide(boards, seeds)
            for game, action in zip(batch, actions.tolist(), strict=True):
                game.play(action)
