"""Fitting the network to the replay buffer."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from c4league.nets.residual import ResidualNetwork
from c4league.search.tree import Records
from c4train.play.own_network import OwnNetwork
from c4train.search import recipe
from c4train.search.replay import ReplayBuffer
from c4train.search.settings import SearchSettings

# Where the processor has it, a step takes half the time. The weights themselves stay float32.
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class Learner:
    def __init__(
        self,
        network: ResidualNetwork | OwnNetwork,
        settings: SearchSettings,
        rate: float,
        batch_size: int,
    ) -> None:
        self.network, self._settings = network, settings
        self._rate, self._batch_size = rate, batch_size
        self.buffer = ReplayBuffer(settings.buffer_positions)
        self.steps = 0
        table = [*network.table.parameters()] if isinstance(network, ResidualNetwork) else []
        rest = [each for each in network.parameters() if all(each is not row for row in table)]
        groups: list[dict[str, Any]] = [{"params": table}, {"params": rest}]
        self._optimiser = torch.optim.AdamW(
            groups, betas=(0.9, 0.99), weight_decay=settings.weight_decay, fused=True
        )

    def learn(
        self, samples: Records, progress: float, generator: np.random.Generator
    ) -> dict[str, float]:
        """Add new positions and train in proportion. Returns the mean losses, if it trained."""
        self.buffer.add(samples)
        due = math.ceil(self.buffer.added * self._settings.samples_a_position / self._batch_size)
        losses = [
            self._step(self.buffer.sample(self._batch_size, generator), progress)
            for _ in range(due - self.steps)
        ]
        if not losses:
            return {}
        return dict(zip(("policy_loss", "vf_loss"), np.mean(losses, axis=0).tolist(), strict=True))

    def save(self, folder: Path) -> None:
        np.save(folder / "replay.npy", self.buffer.contents())
        state = {"optimiser": self._optimiser.state_dict(), "steps": self.steps}
        torch.save(state | {"added": self.buffer.added}, folder / "learner.pt")

    def load(self, folder: Path) -> None:
        state = torch.load(folder / "learner.pt", map_location="cpu")
        self._optimiser.load_state_dict(state["optimiser"])
        self.steps = state["steps"]
        self.buffer.restore(np.load(folder / "replay.npy"), state["added"])

    def _step(self, batch: Records, progress: float) -> tuple[float, float]:
        self.steps += 1
        share = min(1, recipe.LAST_RATE_SHARE + (1 - progress) / recipe.COOL_DOWN_SHARE)
        rate = share * self._rate * min(1, self.steps / recipe.WARM_UP_STEPS)
        table, rest = self._optimiser.param_groups
        table["lr"], rest["lr"] = rate * recipe.TABLE_RATE_FACTOR, rate

        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            logits, raw_values = (each.float() for each in self.network(batch["board"].copy()))
        policies, values = (
            torch.from_numpy(batch[name].copy()).to(logits.device) for name in ("policy", "value")
        )
        policy_loss = functional.cross_entropy(logits, policies)
        if isinstance(self.network, OwnNetwork):  # It gives the value itself, bounded or not.
            value_loss = functional.mse_loss(raw_values, values) / 2
        else:
            # tanh(x) = 2 sigmoid(2x) - 1. Unlike a squared error, it learns when sure and wrong.
            wins = (values + 1) / 2
            value_loss = functional.binary_cross_entropy_with_logits(2 * raw_values, wins)
        self._optimiser.zero_grad()
        (policy_loss + self._settings.value_weight * value_loss).backward()
        self._optimiser.step()
        return policy_loss.item(), value_loss.item()
