"""A fully connected torch model. Checkpoints name it by this path, so it never moves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from ray.rllib.models.torch.torch_modelv2 import TorchModelV2
from torch import nn

from c4league.game.bitboard import Boards, Floats
from c4league.game.observation import legal_moves, to_boards
from c4league.nets.compiled import ILLEGAL_LOGIT, Network
from c4league.nets.designs import DenseDesign
from c4league.nets.inputs import layouts
from c4league.nets.model_arguments import base_arguments, own_config, rules_in

ACTIVATION_MODULES = {
    "linear": nn.Identity,
    "relu": nn.ReLU,
    "tanh": nn.Tanh,
    "silu": nn.SiLU,
    "elu": nn.ELU,
}


class DenseModel(TorchModelV2, nn.Module):
    """Takes OpenSpiel's observation. `custom_model_config` gives:

    rules: their name
    layout: a key of `layouts`, for what the first layer sees
    policy, value: each a list of [outputs, activation]; `value` may be left out
    clip: the limit on an input after `input_mean` and `input_scale`, if any
    mask: False for a Q network, whose outputs are not logits
    """

    def __init__(self, *positional: Any, **named: Any) -> None:
        TorchModelV2.__init__(self, *base_arguments(positional, named))
        nn.Module.__init__(self)
        self._config = own_config(self.model_config)
        self.rules = rules_in(self._config)
        size = layouts(self.rules)[self._config["layout"]].size
        self.input_mean = nn.Buffer(torch.zeros(size))
        self.input_scale = nn.Buffer(torch.ones(size))
        self.policy = _tower(size, self._config.get("policy", []))
        self.value = _tower(size, self._config.get("value", []))

    def forward(self, input_dict: Any, state: Any, seq_lens: Any) -> tuple[torch.Tensor, Any]:
        observations = torch.as_tensor(input_dict["obs"], device=self.input_mean.device)
        inputs = self.encode(to_boards(self.rules, observations.cpu().numpy()))
        self._inputs = torch.from_numpy(inputs).to(observations.device)
        outputs = self.policy(self._inputs)
        if self._config.get("mask", True):
            outputs = outputs.masked_fill(
                observations[:, legal_moves(self.rules)] < 0.5, ILLEGAL_LOGIT
            )
        return outputs, state

    def value_function(self) -> torch.Tensor:
        if not self.value:
            return self._inputs.new_zeros(len(self._inputs))
        return self.value(self._inputs)[:, 0].clamp(-1, 1)

    def compiled(self) -> Network:
        return self.design().network()

    def design(self) -> DenseDesign:
        """Its arrays share the model's memory."""
        weights = {name: each.numpy(force=True) for name, each in self.state_dict().items()}
        return DenseDesign.of(self._config, weights)

    def encode(self, boards: Boards) -> Floats:
        """As its design does, without fetching the layers from a GPU."""
        mean, scale = self.input_mean.numpy(force=True), self.input_scale.numpy(force=True)
        limit = self._config.get("clip") or np.inf
        inputs = DenseDesign(self.rules, self._config["layout"], mean, scale, limit, (), ())
        return inputs.encode(boards)


def _tower(inputs: int, layers: Sequence[Sequence[Any]]) -> nn.Sequential:
    tower = nn.Sequential()
    for outputs, activation in layers:
        tower.extend([nn.Linear(inputs, outputs), ACTIVATION_MODULES[activation]()])
        inputs = outputs
    return tower
