"""A model that is an ONNX graph. Checkpoints name it by this path, so it never moves."""

from typing import Any

import numpy as np
import torch
from ray.rllib.models.torch.torch_modelv2 import TorchModelV2
from torch import nn

from c4league.nets.graph import GraphNetwork
from c4league.nets.model_arguments import base_arguments, own_config, rules_in


class GraphModel(TorchModelV2, nn.Module):
    """Takes OpenSpiel's observation, and can't be trained.

    The graph's bytes are among its weights, so they go wherever RLlib sends the policy.
    `custom_model_config` gives their number, as `bytes`, and the `rules`.
    """

    def __init__(self, *positional: Any, **named: Any) -> None:
        TorchModelV2.__init__(self, *base_arguments(positional, named))
        nn.Module.__init__(self)
        own = own_config(self.model_config)
        self.rules = rules_in(own)
        self.graph = nn.Buffer(torch.zeros(own["bytes"], dtype=torch.uint8))
        self.unused = nn.Parameter(torch.zeros(1))  # RLlib builds an optimiser for every policy.
        self._network: GraphNetwork | None = None

    def load_state_dict(self, *positional: Any, **named: Any) -> Any:
        result = super().load_state_dict(*positional, **named)
        self._network = GraphNetwork(self.rules, self.graph.numpy(force=True).tobytes())
        return result

    def forward(self, input_dict: Any, state: Any, seq_lens: Any) -> tuple[torch.Tensor, Any]:
        observations = torch.as_tensor(input_dict["obs"]).float().numpy(force=True)
        if self._network is None:  # RLlib tries a model out before it gives it its weights.
            rows = len(observations)
            outputs = np.zeros((rows, self.rules.columns), np.float32), np.zeros(rows, np.float32)
        else:
            outputs = self._network.run(observations)
        logits, self._values = (torch.from_numpy(each).to(self.graph.device) for each in outputs)
        return logits, state

    def value_function(self) -> torch.Tensor:
        return self._values

    def compiled(self) -> GraphNetwork:
        if self._network is None:
            raise ValueError("the model has no graph yet")
        return self._network
