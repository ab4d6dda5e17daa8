"""A network as an agent: alone, or with the search around it."""

import numpy as np

from c4league.agents.base import Evaluation, softmax
from c4league.agents.search import PLAY, SearchResult, search
from c4league.agents.tree import Tuning
from c4league.game.bitboard import Boards, Ints
from c4league.nets.compiled import Network

NODES_AT_ONCE = 200_000  # About 25 MB of trees; a larger batch goes in parts.


class PolicyAgent:
    def __init__(self, network: Network) -> None:
        self.network = network

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        logits, values = self.network(boards)
        return Evaluation(softmax(logits), values, np.full_like(logits, np.nan), logits.argmax(1))


class SearchAgent:
    def __init__(
        self,
        network: Network,
        simulations: int,
        *,
        tuning: Tuning = PLAY,
        leaves_per_step: int | None = None,
    ) -> None:
        self.network = network
        self.simulations = simulations
        self._tuning = tuning
        # Several leaves a step keep the network busy on one position. The number follows from
        # the simulations alone, so that a position's answer doesn't depend on its batch.
        usual = 1 if simulations < 64 else 4 if simulations < 2000 else 16
        self._leaves_per_step = leaves_per_step or usual

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        fields = ((r.shares, r.values, r.action_values, r.best) for r in self.search(boards))
        return Evaluation(*map(np.concatenate, zip(*fields, strict=True)))

    def search(self, boards: Boards) -> list[SearchResult]:
        step = min(max(1, NODES_AT_ONCE // self.simulations), 512)
        return [
            search(
                self.network,
                boards[start : start + step],
                self.simulations,
                tuning=self._tuning,
                leaves_per_step=self._leaves_per_step,
            )
            for start in range(0, len(boards), step)
        ]
