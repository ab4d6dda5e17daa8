"""The torch model. Checkpoints name it by this path, so neither the module nor the class moves."""

from typing import Any

import torch
from ray.rllib.models.torch.torch_modelv2 import TorchModelV2

from c4league.game.bitboard import Floats
from c4league.game.observation import to_boards
from c4league.nets.model_arguments import base_arguments, own_config, rules_in
from c4league.nets.residual import ResidualNetwork


class ResidualModel(TorchModelV2, torch.nn.Module):
    """Takes OpenSpiel's observation. `custom_model_config` gives `rules`, `width` and `blocks`."""

    def __init__(self, *positional: Any, **named: Any) -> None:
        TorchModelV2.__init__(self, *base_arguments(positional, named))
        torch.nn.Module.__init__(self)
        own = own_config(self.model_config)
        self.network = ResidualNetwork(rules_in(own), own["width"], own["blocks"])

    def forward(self, input_dict: Any, state: Any, seq_lens: Any) -> tuple[torch.Tensor, Any]:
        observations = torch.as_tensor(input_dict["obs"]).cpu().numpy()
        logits, self._raw_values = self.network(to_boards(self.network.rules, observations))
        return logits, state

    def value_function(self) -> torch.Tensor:
        return torch.tanh(self._raw_values)

    def residual_weights(self) -> dict[str, Floats]:
        return {
            name: value.cpu().numpy().copy() for name, value in self.network.state_dict().items()
        }

    def set_residual_weights(self, weights: dict[str, Floats]) -> None:
        self.network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
