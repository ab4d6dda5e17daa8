"""Steps on a CPU.

torch's own threads gain little on so small a network. So each of ours takes a share of a batch all
the way through, and starts on the next batch without waiting for the step.
"""

import functools
import itertools
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeAlias

import numpy as np
import torch

from c4league.game.bitboard import Ints
from c4league.nets.residual import ResidualNetwork
from c4train.search import recipe
from c4train.search.learning.objective import Objective, Step
from c4train.search.learning.replay import ReplayBuffer

# Where the processor has it, a step takes half the time. The weights themselves stay float32.
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()

Share: TypeAlias = tuple[tuple[torch.Tensor, ...], torch.Tensor]  # Gradients and losses.


class CoreSteps:
    def __init__(
        self, objective: Objective, buffer: ReplayBuffer, batch_size: int, cores: int
    ) -> None:
        self._objective, self._buffer = objective, buffer
        # A user's module may keep state, as batch norm does, so it gets torch's threads.
        ours = isinstance(objective.network, ResidualNetwork)
        self._shares = max(1, min(cores, batch_size // recipe.SMALLEST_SHARE)) if ours else 1
        self._cores = cores
        threads = min(cores, recipe.MOST_STEPS_AHEAD * self._shares)
        self._threads = ThreadPoolExecutor(threads, initializer=_use_cores, initargs=(1,))
        self._in_hand = threads + 1

    def note_added(self, count: int) -> None:
        """It reads the buffer itself."""

    def take(self, steps: Iterator[Step]) -> torch.Tensor:
        """Returns the sums of their losses."""
        _use_cores(1 if self._shares > 1 else self._cores)
        losses, (steps, coming) = torch.zeros(2), itertools.tee(steps)
        parts = (part for step in coming for part in np.array_split(step.places, self._shares))
        shares = self._in_threads(parts) if self._shares > 1 else map(self._share, parts)
        for step in steps:
            gradients, loss = functools.reduce(_add, itertools.islice(shares, self._shares))
            if self._shares > 1:
                torch._foreach_div_([*gradients, loss], self._shares)
            self._objective.set_rate(step.rate)
            self._objective.descend(gradients)
            losses += loss
        return losses

    def _in_threads(self, parts: Iterator[Ints]) -> Iterator[Share]:
        begun: deque[Future[Share]] = deque()
        for part in parts:
            begun.append(self._threads.submit(self._share, part))
            if len(begun) > self._in_hand:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()

    def _share(self, places: Ints) -> Share:
        batch = self._buffer.ring.take(places)
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            outputs = self._objective.network(batch["board"].copy())
        targets = (torch.from_numpy(batch[name].copy()) for name in ("policy", "value"))
        return self._objective.gradients(outputs, *targets)


def _use_cores(count: int) -> None:
    """For the calling thread, and those that torch starts from it."""
    torch.get_num_threads()  # A thread's first use of torch would undo the setting.
    torch.set_num_threads(count)
    torch.set_flush_denormal(True)  # Gradients of near-certain moves would slow every product.


def _add(total: Share, more: Share) -> Share:
    torch._foreach_add_([*total[0], total[1]], [*more[0], more[1]])
    return total
