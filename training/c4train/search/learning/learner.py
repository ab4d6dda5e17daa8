"""Training in proportion to the games, at a rate that follows the run."""

import math
from pathlib import Path

import numpy as np
import torch

from c4league.nets.residual import ResidualNetwork
from c4league.search.tree import Records
from c4train.search import recipe
from c4train.search.learning.objective import Objective, Step, Trainable
from c4train.search.learning.on_cores import CompiledSteps, ModuleSteps
from c4train.search.learning.on_gpu import GpuSteps
from c4train.search.learning.replay import ReplayBuffer
from c4train.search.settings import SearchSettings


class Learner:
    def __init__(
        self,
        network: Trainable,
        settings: SearchSettings,
        rate: float,
        batch_size: int,
        cores: int = 1,
    ) -> None:
        self.network, self._settings = network, settings
        self._rate, self._batch_size = rate, batch_size
        self.buffer, self.steps = ReplayBuffer(network.rules, settings.buffer_positions), 0
        self.objective = Objective(network, settings)
        self.stepper: GpuSteps | CompiledSteps | ModuleSteps
        if self.objective.device.type == "cuda":
            torch.set_float32_matmul_precision("high")
            self.stepper = GpuSteps(self.objective, self.buffer, batch_size)
        elif isinstance(network, ResidualNetwork):
            self.stepper = CompiledSteps(self.objective, self.buffer, batch_size, cores)
        else:
            self.stepper = ModuleSteps(self.objective, self.buffer, cores)

    def learn(
        self, samples: Records, progress: float, generator: np.random.Generator
    ) -> dict[str, float]:
        """Add new positions and train in proportion. Returns the mean losses, if it trained."""
        self.buffer.add(samples)
        self.stepper.note_added(len(samples))
        due = math.ceil(self.buffer.added * self._settings.samples_a_position / self._batch_size)
        if not (numbers := range(self.steps + 1, due + 1)):
            return {}
        rate = self._rate * min(1, recipe.LAST_RATE_SHARE + (1 - progress) / recipe.COOL_DOWN_SHARE)
        losses = self.stepper.take(
            Step(
                self.buffer.draw(self._batch_size, generator),
                rate * min(1, number / recipe.WARM_UP_STEPS),
            )
            for number in numbers
        )
        self.steps = due
        return dict(zip(("policy_loss", "vf_loss"), (losses / len(numbers)).tolist(), strict=True))

    def save(self, folder: Path) -> None:
        np.save(folder / "replay.npy", self.buffer.contents())
        state = {"optimiser": self.objective.state(), "steps": self.steps}
        torch.save(state | {"added": self.buffer.added}, folder / "learner.pt")

    def load(self, folder: Path) -> None:
        state = torch.load(folder / "learner.pt", map_location="cpu")
        self.objective.load(state["optimiser"])
        self.steps = state["steps"]
        self.buffer.restore(np.load(folder / "replay.npy"), state["added"])
        self.stepper.note_added(len(self.buffer))
