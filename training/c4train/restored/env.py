"""OpenSpiel's `connect_four` between two RLlib policies, which swap seats after each game."""

from collections import Counter
from typing import Any

from ray.rllib.env.multi_agent_env import MultiAgentEnv

from c4league.game.rules import read_rules
from c4train.play.game import Game, spaces
from c4train.play.pool import SEATS, Outcomes

MAIN, OPPONENT = "main", "opponent"


class DuelEnv(MultiAgentEnv):
    def __init__(self, config: Any) -> None:
        super().__init__()
        self.agents = self.possible_agents = [MAIN, OPPONENT]
        self._rules = read_rules(config["rules"])
        self.observation_space, self.action_space = spaces(self._rules)
        self._opponent = config["opponent"]
        self._started = config.vector_index
        self._outcomes: Outcomes = Counter()

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, Any]:
        self._started += 1
        self._game = Game(self._rules, self._opponent, self._started % 2)
        return {self._to_move(): self._game.observe()}, {}

    def step(self, actions: dict[str, int]) -> tuple[Any, Any, Any, Any, Any]:
        game = self._game
        game.play(int(actions[self._to_move()]))
        over = game.state.is_terminal()
        if over:
            result = game.state.player_return(game.seat)
            self._outcomes[game.opponent, SEATS[game.seat], int(result) + 1] += 1
            rewards = {MAIN: result, OPPONENT: -result}
        else:
            rewards = {self._to_move(): 0.0}
        ended = dict.fromkeys([*rewards, "__all__"], over)
        return dict.fromkeys(rewards, game.observe()), rewards, ended, {"__all__": False}, {}

    def take_outcomes(self) -> Outcomes:
        outcomes, self._outcomes = self._outcomes, Counter()
        return outcomes

    def _to_move(self) -> str:
        return MAIN if self._game.state.current_player() == self._game.seat else OPPONENT
