"""In torch: an actor that sees its own view, and a critic that sees everything."""

from typing import Any

import torch
from ray.rllib.models.torch.torch_modelv2 import TorchModelV2
from torch import nn

from c4league.nets.model_arguments import base_arguments
from c4train.central_critic.game import OBSERVATION_SIZE, OWN_VIEW, VIEW_SIZE

WIDTH = 32


class CentralCriticModel(TorchModelV2, nn.Module):
    def __init__(self, *positional: Any, **named: Any) -> None:
        TorchModelV2.__init__(self, *base_arguments(positional, named))
        nn.Module.__init__(self)
        self.actor = nn.Sequential(nn.Linear(VIEW_SIZE, WIDTH), nn.Tanh(), nn.Linear(WIDTH, 2))
        self.critic = nn.Sequential(
            nn.Linear(OBSERVATION_SIZE, WIDTH), nn.Tanh(), nn.Linear(WIDTH, 1)
        )

    def forward(self, input_dict: Any, state: Any, seq_lens: Any) -> tuple[torch.Tensor, Any]:
        self._observations = input_dict["obs"].float()
        return self.actor(self._observations[:, OWN_VIEW]), state

    def value_function(self) -> torch.Tensor:
        return self.critic(self._observations)[:, 0]
