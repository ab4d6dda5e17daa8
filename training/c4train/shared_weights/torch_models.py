"""In torch: two kinds of model on one first layer."""

from typing import Any, Self

import torch
from ray.rllib.models.torch.torch_modelv2 import TorchModelV2
from torch import nn

from c4league.nets.model_arguments import base_arguments, own_config
from c4train.shared_weights.sharing import ACTIONS, OBSERVATION_SIZE, WIDTH


class _CommonLinear(nn.Linear):
    def __deepcopy__(self, memo: object) -> Self:
        """RLlib copies a model for each GPU that it trains on, which would unshare the layer."""
        return self


class ShallowModel(TorchModelV2, nn.Module):
    private_layers = 1

    def __init__(self, *positional: Any, **named: Any) -> None:
        TorchModelV2.__init__(self, *base_arguments(positional, named))
        nn.Module.__init__(self)
        self.shared = own_config(self.model_config)["shared"].get(
            lambda: _CommonLinear(OBSERVATION_SIZE, WIDTH)
        )
        self.actor, self.critic = self._tower(ACTIONS), self._tower(1)

    def forward(self, input_dict: Any, state: Any, seq_lens: Any) -> tuple[torch.Tensor, Any]:
        self._features = torch.tanh(self.shared(input_dict["obs"].float()))
        return self.actor(self._features), state

    def value_function(self) -> torch.Tensor:
        return self.critic(self._features)[:, 0]

    def _tower(self, outputs: int) -> nn.Sequential:
        hidden = (
            nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh()) for _ in range(self.private_layers)
        )
        return nn.Sequential(*hidden, nn.Linear(WIDTH, outputs))


class DeepModel(ShallowModel):
    private_layers = 2
