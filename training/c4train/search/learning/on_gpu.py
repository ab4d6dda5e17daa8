"""Steps on a GPU, which keeps a copy of the buffer in the form that the network takes."""

import gc
from collections.abc import Iterator

import numpy as np
import torch

from c4league.nets.residual import ResidualNetwork
from c4league.search.tree import Records
from c4train.search.learning.cuda_graphs import replayed
from c4train.search.learning.objective import Objective, Step
from c4train.search.learning.replay import ReplayBuffer

_ROWS_A_COPY = 1 << 17  # So that a resumed run's whole buffer isn't in memory in that form too.


class GpuSteps:
    """It runs on a CPU too, which is how it is tested."""

    def __init__(self, objective: Objective, buffer: ReplayBuffer, batch_size: int) -> None:
        gc.collect()  # A finished exploiter's buffer and graph would stay on the GPU.
        self._objective, self._buffer, device = objective, buffer, objective.device
        self._columns = [
            torch.zeros((len(buffer.ring), *each.shape[1:]), dtype=each.dtype, device=device)
            for each in self._tensors(buffer.ring[:1])
        ]
        self._places = torch.zeros(batch_size, dtype=torch.int64, device=device)
        self._losses = torch.zeros(2, device=device)
        # A replay would skip the Python in a user's `forward`, and so silently change it.
        can_replay = device.type == "cuda" and isinstance(objective.network, ResidualNetwork)
        self._step = replayed(self._plain_step) if can_replay else self._plain_step

    def note_added(self, count: int) -> None:
        places = self._buffer.newest(min(count, len(self._buffer.ring)))
        for part in np.split(places, range(_ROWS_A_COPY, len(places), _ROWS_A_COPY)):
            rows = torch.from_numpy(part).to(self._objective.device)
            tensors = self._tensors(self._buffer.ring.take(part))
            for column, new in zip(self._columns, tensors, strict=True):
                column[rows] = new.to(column.device)

    def take(self, steps: Iterator[Step]) -> torch.Tensor:
        """Returns the sums of their losses, without waiting for them."""
        self._losses.zero_()
        for step in steps:
            self._places.copy_(torch.from_numpy(step.places), non_blocking=True)
            self._objective.set_rate(step.rate)
            self._step()
        return self._losses

    def _plain_step(self) -> None:
        *inputs, policies, values = (column[self._places] for column in self._columns)
        outputs = self._objective.network.from_inputs(*inputs)
        self._losses += self._objective.lower(outputs, policies, values)

    def _tensors(self, samples: Records) -> list[torch.Tensor]:
        inputs = self._objective.network.inputs(samples["board"].copy())
        targets = samples["policy"].copy(), samples["value"].copy()
        return [torch.from_numpy(each) for each in (*inputs, *targets)]
