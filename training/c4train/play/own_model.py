"""RLlib's model around a user's module. Runs' checkpoints name it by this path; members don't."""

from typing import Any

import torch
from ray.rllib.models.torch.torch_modelv2 import TorchModelV2

from c4league.game.observation import to_boards
from c4league.nets.model_arguments import base_arguments, own_config, rules_in
from c4train.play.model_file import ModelFile
from c4train.play.own_network import OwnNetwork


class OwnModel(TorchModelV2, torch.nn.Module):
    """Takes OpenSpiel's observation. Its own config has `rules`, and a `ModelFile`'s fields."""

    def __init__(self, *positional: Any, **named: Any) -> None:
        TorchModelV2.__init__(self, *base_arguments(positional, named))
        torch.nn.Module.__init__(self)
        own = own_config(self.model_config)
        self.rules = rules_in(own)
        own.pop("rules", None)
        self.network = OwnNetwork(self.rules, ModelFile(**own))

    def forward(self, input_dict: Any, state: Any, seq_lens: Any) -> tuple[torch.Tensor, Any]:
        boards = to_boards(self.rules, torch.as_tensor(input_dict["obs"]).cpu().numpy())
        if len(boards) == 1:  # The last of a minibatch may be one, which batch norm can't train on.
            self.network.eval()
        logits, self._values = self.network.judge(boards)
        self.network.train(self.training)
        return logits, state

    def value_function(self) -> torch.Tensor:
        return self._values
