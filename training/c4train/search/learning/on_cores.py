"""Steps on a CPU."""

import functools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from c4league.game.bitboard import Floats, Ints
from c4league.runtime.vectors import aligned_zeros
from c4train.search import recipe
from c4train.search.learning.gradients import Arrays, add_gradients
from c4train.search.learning.objective import Objective, Step
from c4train.search.learning.replay import ReplayBuffer


class ModuleSteps:
    """For a user's module, by torch and its own threads."""

    def __init__(self, objective: Objective, buffer: ReplayBuffer, cores: int) -> None:
        self._objective, self._buffer, self._cores = objective, buffer, cores

    def note_added(self, count: int) -> None:
        """It reads the buffer itself."""

    def take(self, steps: Iterator[Step]) -> torch.Tensor:
        """Returns the sums of their losses."""
        torch.set_num_threads(self._cores)
        losses = torch.zeros(2)
        for step in steps:
            batch = self._buffer.ring.take(step.places)
            outputs = self._objective.network(batch["board"].copy())
            targets = (torch.from_numpy(batch[name].copy()) for name in ("policy", "value"))
            self._objective.set_rate(step.rate)
            losses += self._objective.lower(outputs, *targets)
        return losses


class CompiledSteps:
    """For our network. Threads take a share of each batch.

    They wait for its step. With gradients a step or two old, a run learnt clearly less.
    """

    def __init__(
        self, objective: Objective, buffer: ReplayBuffer, batch_size: int, cores: int
    ) -> None:
        self._objective, self._buffer, self._batch_size = objective, buffer, batch_size
        self._parameters = [each.detach().numpy() for each in objective.network.parameters()]
        threads = max(1, min(cores, batch_size // recipe.SMALLEST_SHARE))
        self._rooms = [self._room() for _ in range(threads)]
        # Each thread has its own setting for denormals.
        pool = ThreadPoolExecutor(threads, initializer=torch.set_flush_denormal, initargs=(True,))
        self._map = pool.map if threads > 1 else map
        self._gradients(np.zeros(0, np.int64))  # Compiled before the clocks start.

    def note_added(self, count: int) -> None:
        """It reads the buffer itself."""

    def take(self, steps: Iterator[Step]) -> torch.Tensor:
        """Returns the sums of their losses."""
        torch.set_num_threads(1)
        losses, rules = np.zeros(2), self._objective.network.rules
        for step in steps:
            gradients, loss = self._gradients(step.places)
            self._objective.set_rate(step.rate)
            self._objective.descend(
                [torch.from_numpy(each) for each in gradients.as_parameters(rules)]
            )
            losses += loss
        return torch.from_numpy(losses)

    def _gradients(self, places: Ints) -> tuple[Arrays, Floats]:
        """Of a batch, with its two losses."""
        share = functools.partial(self._share, Arrays.of(self._parameters))
        losses = [*self._map(share, np.array_split(places, len(self._rooms)), self._rooms)]
        total, *others = self._rooms
        for room in others:
            for each, added in zip(total, room, strict=True):
                each += added
        return total, np.sum(losses, axis=0)

    def _share(self, weights: Arrays, places: Ints, room: Arrays) -> Floats:
        for each in room:
            each.fill(0)
        samples, value_weight = self._buffer.ring.take(places), self._objective.value_weight
        return add_gradients(
            self._objective.network.rules, weights, samples, value_weight, self._batch_size, room
        )

    def _room(self) -> Arrays:
        """For a share's gradients. Taking new memory each time would be slower."""
        like = Arrays.of(self._parameters)
        return Arrays(*(aligned_zeros(each.size, np.float32).reshape(each.shape) for each in like))
