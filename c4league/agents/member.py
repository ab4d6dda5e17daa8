"""A network as an agent: alone, or with the search around it."""

import numpy as np

from c4league.agents.base import Evaluation
from c4league.game.bitboard import Boards, Ints, empty_boards
from c4league.game.drawing import softmax
from c4league.game.rules import Rules
from c4league.nets.compiled import Network
from c4league.search.lockstep import SearchResult, exact_factor, search, tuning_for_play
from c4league.search.tree import Tuning

NODES_AT_ONCE = 50_000  # About 20 MB of trees and their tables; a larger batch goes in parts.
MOST_TIMED_SIMULATIONS = 1_000_000  # Memory is taken only as the tree grows.


class PolicyAgent:
    def __init__(self, network: Network) -> None:
        self.network = network

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        logits, values = self.network(boards)
        return Evaluation(softmax(logits), values, np.full_like(logits, np.nan), logits.argmax(1))


class SearchAgent:
    def __init__(
        self,
        rules: Rules,
        network: Network,
        simulations: int,
        *,
        tuning: Tuning | None = None,
        leaves_per_step: int | None = None,
        seconds: float | None = None,
    ) -> None:
        self.rules, self.network, self.simulations = rules, network, simulations
        self._tuning, self._seconds = tuning or tuning_for_play(rules), seconds
        # Several leaves a step keep the network busy on one position. The number follows from
        # the simulations alone, so that a position's answer doesn't depend on its batch.
        usual = 1 if simulations < 64 else 4 if simulations < 2000 else 16
        self._leaves_per_step = leaves_per_step or usual

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        found = self.search(boards)
        lines = np.asarray(found.lines)
        return Evaluation(
            probabilities=found.shares,
            values=found.values,
            action_values=found.action_values,
            best=found.best,
            proven=found.proven,
            simulations=found.simulations,
            visits=found.visits,
            line=lambda row, action: lines[row, action].tobytes().rstrip(b"\0").decode(),
        )

    def search(self, boards: Boards) -> SearchResult:
        size = int(self.simulations * exact_factor(self.rules))
        step = 1 if self._seconds else min(max(1, NODES_AT_ONCE // size), 512)
        parts = [
            search(
                self.rules,
                self.network,
                boards[start : start + step],
                self.simulations,
                tuning=self._tuning,
                leaves_per_step=self._leaves_per_step,
                seconds=self._seconds,
                with_lines=True,
            )
            for start in range(0, len(boards), step)
        ]
        return SearchResult(*map(np.concatenate, zip(*parts, strict=True)))


def timed_agent(rules: Rules, network: Network, seconds: float) -> SearchAgent:
    """Each position gets this long. The kernels load now, and not in the first move's time."""
    SearchAgent(rules, network, 2).search(empty_boards(rules, 1))
    leaves = 4 if seconds < 0.05 else 16
    return SearchAgent(
        rules, network, MOST_TIMED_SIMULATIONS, leaves_per_step=leaves, seconds=seconds
    )
