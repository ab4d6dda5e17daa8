"""Steps on a CPU."""

import itertools
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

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
    """For our network. Threads take a share of a batch each, and don't wait for its step."""

    def __init__(
        self, objective: Objective, buffer: ReplayBuffer, batch_size: int, cores: int
    ) -> None:
        self._objective, self._buffer, self._batch_size = objective, buffer, batch_size
        self._parameters = [each.detach().numpy() for each in objective.network.parameters()]
        self._shares = max(1, min(cores, batch_size // recipe.SMALLEST_SHARE))
        threads = min(cores, recipe.MOST_STEPS_AHEAD * self._shares)
        self._threads = ThreadPoolExecutor(threads, initializer=_flush_denormals)
        self._ahead = threads if threads > 1 else 0
        # A room is reused only once its step is taken. With one fewer, it would be too soon.
        self._rooms = itertools.cycle([self._room() for _ in range(self._ahead + self._shares)])
        self._share(np.zeros(0, np.int64), next(self._rooms))  # Compiled before the clocks start.

    def note_added(self, count: int) -> None:
        """It reads the buffer itself."""

    def take(self, steps: Iterator[Step]) -> torch.Tensor:
        """Returns the sums of their losses."""
        torch.set_num_threads(1)
        losses, (steps, coming) = np.zeros(2), itertools.tee(steps)
        parts = (part for step in coming for part in np.array_split(step.places, self._shares))
        shares = self._in_threads(parts)
        for step in steps:
            total, loss = next(shares)
            for gradients, more in itertools.islice(shares, self._shares - 1):
                loss += more
                for each, added in zip(total, gradients, strict=True):
                    each += added
            self._objective.set_rate(step.rate)
            self._objective.descend([torch.from_numpy(each) for each in total.as_parameters()])
            losses += loss
        return torch.from_numpy(losses)

    def _in_threads(self, parts: Iterator[Ints]) -> Iterator[tuple[Arrays, Floats]]:
        begun: deque[Future[tuple[Arrays, Floats]]] = deque()
        for part in parts:
            if not self._ahead:
                yield self._share(part, next(self._rooms))
                continue
            begun.append(self._threads.submit(self._share, part, next(self._rooms)))
            if len(begun) > self._ahead:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()

    def _share(self, places: Ints, gradients: Arrays) -> tuple[Arrays, Floats]:
        for each in gradients:
            each.fill(0)
        weights, samples = Arrays.of(self._parameters), self._buffer.ring.take(places)
        value_weight = self._objective.value_weight
        return gradients, add_gradients(weights, samples, value_weight, self._batch_size, gradients)

    def _room(self) -> Arrays:
        """For a share's gradients. Taking new memory each time would be slower."""
        like = Arrays.of(self._parameters)
        return Arrays(*(aligned_zeros(each.size, np.float32).reshape(each.shape) for each in like))


def _flush_denormals() -> None:
    torch.set_flush_denormal(True)  # Each thread has its own setting.
