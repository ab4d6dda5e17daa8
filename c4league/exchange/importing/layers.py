"""The dense layers of RLlib's stock models, in torch or Keras, as plain arrays."""

from typing import Any

from c4league.errors import BadRequest
from c4league.nets.dense import ACTIVATIONS, Layer


def towers_of(policy: Any, algorithm: str) -> tuple[list[Layer], list[Layer]]:
    """From the observation to the logits, and to the value. Only PPO has a value head."""
    model = policy.model.action_model if algorithm == "sac" else policy.model
    logits, value = _towers(model)
    if algorithm == "dqn":
        logits += q_layers(policy)
    return logits, value if algorithm == "ppo" else []


def q_layers(policy: Any) -> list[Layer]:
    """What follows DQN's model. A duelling network adds one number to all Q values as well."""
    model = policy.model
    if policy.config["num_atoms"] > 1 or policy.config["noisy"]:
        raise BadRequest("a distributional or noisy DQN can't be imported")
    if policy.config["framework"] == "torch":
        return _torch_layers(model.advantage_module)
    return _keras_layers(model.q_value_head.outputs[0], model.q_value_head.inputs[0])


def kind_of(model: Any) -> str:
    """RLlib names a wrapped model "Inner_as_Wrapper"."""
    name: str = type(model).__name__
    return name.removesuffix("_as_DQNTorchModel").removesuffix("_as_DistributionalQTFModel")


def _towers(model: Any) -> tuple[list[Layer], list[Layer]]:
    kind, in_torch = kind_of(model), model.framework == "torch"
    if kind == "FullyConnectedNetwork" and in_torch:
        trunk = model._value_branch_separate or model._hidden_layers
        logits = _torch_layers(model._hidden_layers, model._logits)
        return logits, _torch_layers(trunk, model._value_branch)
    if kind == "FullyConnectedNetwork":
        outputs = model.base_model.outputs
        return _keras_layers(outputs[0]), _keras_layers(outputs[1])
    if kind == "ComplexInputNetwork" and len(model.flatten) == 1:  # What a plain grid gets.
        (flatten,) = model.flatten.values()
        trunk = _towers(flatten)[0] + _towers(model.post_fc_stack)[0]
        if in_torch:
            heads = [_torch_layers(head) for head in (model.logits_layer, model.value_layer)]
        else:
            outputs = getattr(model.logits_and_value_model, "outputs", [])
            heads = [*map(_keras_layers, outputs)] or [[], []]
        return trunk + heads[0], trunk + heads[1]
    raise BadRequest(
        f"the policy's model is a {kind}; only RLlib's stock fully connected and convolutional "
        "models can be imported"
    )


def _torch_layers(*parts: Any) -> list[Layer]:
    layers: list[Layer] = []
    for module in (module for part in parts if part is not None for module in part.modules()):
        kind = type(module).__name__.lower()
        if kind == "linear":
            weight, bias = module.weight.numpy(force=True), module.bias.numpy(force=True)
            layers.append(Layer(weight, bias, "linear"))
        elif kind not in ("sequential", "slimfc"):
            layers[-1] = layers[-1]._replace(activation=known_activation(kind))
    return layers


def _keras_layers(output: Any, start: Any = None) -> list[Layer]:
    layer = output._keras_history.layer
    if output is start or type(layer).__name__ == "InputLayer":
        return []
    if type(layer).__name__ != "Dense":
        raise BadRequest(f"the policy has a {type(layer).__name__} layer, which can't be imported")
    weight, bias = layer.get_weights()
    own = Layer(weight.T, bias, known_activation(layer.activation.__name__))
    return [*_keras_layers(layer.input, start), own]


def known_activation(activation: str) -> str:
    activation = {"swish": "silu"}.get(activation, activation)
    if activation not in ACTIVATIONS:
        raise BadRequest(f"the policy uses {activation}, which can't be imported")
    return activation
