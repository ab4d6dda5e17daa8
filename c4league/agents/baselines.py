"""`random`, and OpenSpiel's own MCTS bot."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from c4league.agents.base import Evaluation
from c4league.game.bitboard import Boards, Ints, legal_mask
from c4league.game.drawing import draw, mix
from c4league.game.position import Position, as_positions
from c4league.game.rules import Rules
from c4league.runtime.stopping import check_stop

UCT_CONSTANT = 2.0  # As in OpenSpiel's own examples.
TREE_MEGABYTES = 1000


@dataclass(frozen=True)
class RandomAgent:
    rules: Rules

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        legal = legal_mask(self.rules, boards)
        return Evaluation(
            probabilities=(legal / legal.sum(axis=1, keepdims=True)).astype(np.float32),
            values=np.full(len(boards), np.nan, np.float32),
            action_values=np.full(legal.shape, np.nan, np.float32),
            best=draw(legal, seeds),
        )


class OpenSpielMctsAgent:
    """One random rollout a simulation, with OpenSpiel's backing up of proven results."""

    def __init__(self, rules: Rules, simulations: int) -> None:
        self.rules = rules
        self.simulations = max(simulations, 2)  # The bot lists the root's moves on its second.

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        import pyspiel

        game = pyspiel.load_game(self.rules.open_spiel)
        visits = np.zeros((len(boards), self.rules.columns), np.float32)
        action_values = np.full_like(visits, np.nan)
        best, proven = np.empty(len(boards), np.int64), np.zeros(len(boards), np.bool_)
        simulations = np.empty_like(best)
        positions = as_positions(self.rules, boards)
        for row, seed in enumerate((mix(seeds, 1) % 2**31).tolist()):
            check_stop()
            state = game.new_initial_state(_for_open_spiel(positions[row]))
            rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
            bot = pyspiel.MCTSBot(
                game, rollouts, UCT_CONSTANT, self.simulations, TREE_MEGABYTES, True, seed, False
            )
            root = bot.mcts_search(state)
            for child in root.children:
                visits[row, child.action] = child.explore_count
                if child.outcome:
                    action_values[row, child.action] = child.outcome[child.player]
                elif child.explore_count:
                    action_values[row, child.action] = child.total_reward / child.explore_count
            best[row] = root.best_child().action
            proven[row], simulations[row] = bool(root.outcome), root.explore_count
        rows = np.arange(len(boards))
        outweighed = visits[rows, best] < visits.max(axis=1)  # By a proof.
        weights = np.where(
            outweighed[:, None], np.arange(self.rules.columns) == best[:, None], visits
        )
        return Evaluation(
            probabilities=weights / weights.sum(axis=1, keepdims=True),
            values=action_values[rows, best],
            action_values=action_values,
            best=best,
            proven=proven,
            simulations=simulations,
            visits=visits.astype(np.int64),
        )


def _for_open_spiel(position: Position) -> dict[str, Any]:
    return {
        "board": [[".xo"[owner] for owner in row] for row in reversed(position.rows)],
        "current_player": ".xo"[position.to_move],
        "is_terminal": False,
        "winner": "",
    }
