"""The replay buffer: a ring of the newest positions with their targets."""

import numpy as np

from c4league.game.bitboard import Ints
from c4league.game.rules import Rules
from c4league.search.tree import Records
from c4train.search import recipe


def new_samples(rules: Rules, count: int) -> Records:
    fields = [
        ("board", np.int64, (2 * rules.words,)),
        ("policy", np.float32, (rules.columns,)),
        ("value", np.float32),
    ]
    return np.zeros(count, fields)


class ReplayBuffer:
    def __init__(self, rules: Rules, capacity: int) -> None:
        self.ring = new_samples(rules, capacity)
        self.added = 0

    def __len__(self) -> int:
        """Early games are the worst, so the window starts small and leaves them behind."""
        return min(len(self.ring), int(np.ceil(self.added * recipe.BUFFER_SHARE)))

    def add(self, samples: Records) -> None:
        self.added += len(samples)
        self.ring[self.newest(len(samples))] = samples

    def newest(self, count: int) -> Ints:
        """Their places in the ring, oldest first."""
        return np.arange(self.added - count, self.added) % len(self.ring)

    def draw(self, count: int, generator: np.random.Generator) -> Ints:
        """Places in the ring."""
        ages = generator.integers(len(self), size=count)
        return (self.added - 1 - ages) % len(self.ring)

    def contents(self) -> Records:
        return self.ring.take(self.newest(len(self)))  # Faster than indexing.

    def restore(self, contents: Records, added: int) -> None:
        self.added = added - len(contents)
        self.add(contents)
