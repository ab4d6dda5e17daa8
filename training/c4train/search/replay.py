"""The replay buffer: a ring of the newest positions with their targets."""

import numpy as np

from c4league.game.bitboard import COLUMNS
from c4league.search.tree import Records
from c4train.search import recipe

SAMPLE = np.dtype(
    [("board", np.int64, (2,)), ("policy", np.float32, (COLUMNS,)), ("value", np.float32)]
)


class ReplayBuffer:
    def __init__(self, capacity: int) -> None:
        self._ring = np.zeros(capacity, SAMPLE)
        self.added = 0

    def __len__(self) -> int:
        """Early games are the worst, so the window starts small and leaves them behind."""
        return min(len(self._ring), int(np.ceil(self.added * recipe.BUFFER_SHARE)))

    def add(self, samples: Records) -> None:
        self._ring[(self.added + np.arange(len(samples))) % len(self._ring)] = samples
        self.added += len(samples)

    def sample(self, count: int, generator: np.random.Generator) -> Records:
        ages = generator.integers(len(self), size=count)
        return self._ring.take((self.added - 1 - ages) % len(self._ring))  # Faster than indexing.

    def contents(self) -> Records:
        """Oldest first."""
        return self._ring[np.arange(self.added - len(self), self.added) % len(self._ring)]

    def restore(self, contents: Records, added: int) -> None:
        self.added = added - len(contents)
        self.add(contents)
