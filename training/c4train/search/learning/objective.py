"""What a step lowers, and the optimiser that takes it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import torch
from torch.nn import functional

from c4league.game.bitboard import Ints
from c4league.nets.residual import ResidualNetwork
from c4train.play.own_network import OwnNetwork
from c4train.search import recipe
from c4train.search.settings import SearchSettings

Trainable: TypeAlias = ResidualNetwork | OwnNetwork


class Step(NamedTuple):
    places: Ints  # Of its batch, in the buffer's ring.
    rate: float


class Objective:
    def __init__(self, network: Trainable, settings: SearchSettings) -> None:
        self.network, self.value_weight = network, settings.value_weight
        weights = [*network.parameters()]
        self.device = device = weights[0].device
        tables = int(isinstance(network, ResidualNetwork))  # Its table comes first.
        groups: list[dict[str, Any]] = [
            {"params": part, "lr": torch.zeros((), device=device)}
            for part in (weights[:tables], weights[tables:])
        ]
        self._optimiser = torch.optim.AdamW(
            groups,
            betas=(0.9, 0.99),
            weight_decay=settings.weight_decay,
            fused=True,
            capturable=device.type == "cuda",
        )

    def lower(
        self, outputs: tuple[torch.Tensor, ...], policies: torch.Tensor, values: torch.Tensor
    ) -> torch.Tensor:
        """A step by torch's gradient. Returns the two losses: the policy's and the value's."""
        logits, raw_values = (each.float() for each in outputs)
        policy_loss = functional.cross_entropy(logits, policies)
        if isinstance(self.network, OwnNetwork):  # It gives the value itself, bounded or not.
            value_loss = functional.mse_loss(raw_values, values) / 2
        else:
            # tanh(x) = 2 sigmoid(2x) - 1. Unlike a squared error, it learns when sure and wrong.
            wins = (values + 1) / 2
            value_loss = functional.binary_cross_entropy_with_logits(2 * raw_values, wins)
        self._optimiser.zero_grad()
        (policy_loss + self.value_weight * value_loss).backward()
        self._optimiser.step()
        return torch.stack([policy_loss, value_loss]).detach()

    def set_rate(self, rate: float) -> None:
        """In place, where a recorded step reads it."""
        table, rest = self._optimiser.param_groups
        table["lr"].fill_(rate * recipe.TABLE_RATE_FACTOR)
        rest["lr"].fill_(rate)

    def descend(self, gradients: Sequence[torch.Tensor]) -> None:
        for weight, gradient in zip(self.network.parameters(), gradients, strict=True):
            weight.grad = gradient.contiguous()
        self._optimiser.step()

    def state(self) -> dict[str, Any]:
        return self._optimiser.state_dict()

    def load(self, state: dict[str, Any]) -> None:
        """Only the moments, since the rest says which kind of device it was on."""
        self._optimiser.load_state_dict(self.state() | {"state": state["state"]})
