"""RLlib's stock convolutional model, in torch or Keras, as a member's graph."""

import math
from typing import Any

import torch
from torch.nn import functional

from c4league.errors import BadRequest
from c4league.exchange.importing.filters import InputFilter
from c4league.exchange.importing.graphs import Fitted
from c4league.exchange.importing.layers import known_activation, q_layers
from c4league.exchange.importing.traced import Filtered, dense_forward, fit_module
from c4league.game.rules import Rules
from c4league.nets.dense_model import ACTIVATION_MODULES


def fit_convolutional(
    rules: Rules, policy: Any, algorithm: str, layout: str, inputs: InputFilter
) -> Fitted:
    model = getattr(policy.model, "action_model", policy.model)
    last_layers = q_layers(policy) if algorithm == "dqn" else []
    in_torch = model.framework == "torch"

    def forward(seen: torch.Tensor) -> list[torch.Tensor]:
        if in_torch:
            logits = model.forward({"obs": seen}, [], None)[0]
        else:
            logits = _from_keras(model.base_model.outputs[0], seen).flatten(1)
        (logits,) = dense_forward(last_layers)(logits)
        if algorithm != "ppo":
            return [logits]
        if in_torch:
            return [logits, model.value_function()]
        return [logits, _from_keras(model.base_model.outputs[1], seen).flatten()]

    module = Filtered(model if in_torch else None, forward, inputs)

    def original(seen: torch.Tensor) -> list[Any]:
        found = policy.compute_actions(module.filtered(seen).numpy(), explore=False)[2]
        return [found["action_dist_inputs"], *([found["vf_preds"]] if algorithm == "ppo" else [])]

    return fit_module(rules, module, policy.observation_space.shape, layout, original)


def _from_keras(output: Any, seen: torch.Tensor) -> torch.Tensor:
    """Repeats in torch the chain of layers that ends at `output`."""
    layer = output._keras_history.layer
    kind = type(layer).__name__
    if kind == "InputLayer":
        return seen
    values = _from_keras(layer.input, seen)
    if kind in ("Flatten", "Lambda"):  # RLlib's lambdas drop the axes of size 1.
        return values.flatten(1)
    if kind not in ("Dense", "Conv2D"):
        raise BadRequest(f"the policy has a {kind} layer, which can't be imported")
    weight, bias = map(torch.tensor, layer.get_weights())
    if kind == "Dense":
        values = values @ weight + bias
    else:
        planes = functional.pad(values.permute(0, 3, 1, 2), _padding(layer))
        planes = functional.conv2d(planes, weight.permute(3, 2, 0, 1), bias, layer.strides)
        values = planes.permute(0, 2, 3, 1)
    activated: torch.Tensor = ACTIVATION_MODULES[known_activation(layer.activation.__name__)]()(
        values
    )
    return activated


def _padding(layer: Any) -> list[int]:
    """Left, right, top and bottom. Keras puts an odd cell at the end."""
    sides: list[int] = []
    for size, kernel, stride in zip(
        layer.input.shape[1:3], layer.kernel_size, layer.strides, strict=True
    ):
        total = max((math.ceil(size / stride) - 1) * stride + kernel - size, 0)
        total *= layer.padding == "same"
        sides = [total // 2, total - total // 2, *sides]
    return sides
