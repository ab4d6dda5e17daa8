"""What a member's network is, as plain arrays: enough to run it or export it with no framework."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np

from c4league.game.bitboard import Boards, Floats
from c4league.game.rules import Rules
from c4league.nets.compiled import CompiledNetwork, Network
from c4league.nets.dense import DenseNetwork, Layer
from c4league.nets.inputs import layouts
from c4league.nets.model_arguments import rules_in


@dataclass(frozen=True)
class ResidualDesign:
    rules: Rules
    weights: Mapping[str, Floats]

    def network(self) -> Network:
        return CompiledNetwork(self.rules, self.weights)


@dataclass(frozen=True)
class DenseDesign:
    rules: Rules
    layout: str
    mean: Floats
    scale: Floats
    limit: float  # On an input, after the mean and the scale.
    policy: Sequence[Layer]
    value: Sequence[Layer]

    @classmethod
    def of(cls, config: Mapping[str, Any], weights: Mapping[str, Floats]) -> Self:
        """From a `DenseModel`'s own config and its `state_dict()`."""

        def tower(name: str) -> list[Layer]:
            return [
                Layer(
                    weights[f"{name}.{2 * n}.weight"], weights[f"{name}.{2 * n}.bias"], activation
                )
                for n, (_, activation) in enumerate(config.get(name, []))
            ]

        inputs = weights["input_mean"], weights["input_scale"], config.get("clip") or np.inf
        return cls(rules_in(config), config["layout"], *inputs, tower("policy"), tower("value"))

    def encode(self, boards: Boards) -> Floats:
        seen = layouts(self.rules)[self.layout].encode(boards)
        return np.clip((seen - self.mean) * self.scale, -self.limit, self.limit)

    def network(self) -> Network:
        for tower in (self.policy, self.value):  # The kernel checks nothing.
            inputs = layouts(self.rules)[self.layout].size
            for layer in tower:
                if layer.weight.shape != (len(layer.bias), inputs):
                    raise ValueError("the weights' shapes are not the dense network's")
                inputs = len(layer.bias)
        return DenseNetwork(self.rules, self.encode, self.policy, self.value)


@dataclass(frozen=True)
class GraphDesign:
    rules: Rules
    graph: bytes  # An ONNX model in the form that `GraphNetwork` takes.

    def network(self) -> Network:
        from c4league.nets.graph import GraphNetwork  # onnxruntime loads only for it.

        return GraphNetwork(self.rules, self.graph)


Design: TypeAlias = ResidualDesign | DenseDesign | GraphDesign
