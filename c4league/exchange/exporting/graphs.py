"""Each kind of member as an ONNX graph of standard operators, input features included."""

from collections.abc import Sequence

import numpy as np
import onnx

from c4league.exchange.exporting.features import residual_features, tactical_inputs
from c4league.nets.compiled import NORM_EPSILON, size_of
from c4league.nets.dense import Layer
from c4league.nets.designs import DenseDesign, Design, GraphDesign, ResidualDesign
from c4league.nets.graph_builder import Builder

_ACTIVATIONS = {"linear": "Identity", "relu": "Relu", "tanh": "Tanh", "elu": "Elu"}


def graph_of(design: Design) -> onnx.ModelProto:
    if isinstance(design, GraphDesign):
        return onnx.load_from_string(design.graph)
    return _dense(design) if isinstance(design, DenseDesign) else _residual(design)


def _dense(design: DenseDesign) -> onnx.ModelProto:
    build = Builder(design.rules)
    seen = tactical_inputs(build) if design.layout == "tactical" else build.seen_as(design.layout)
    inputs = build("Mul", build("Sub", seen, design.mean), design.scale)
    if np.isfinite(design.limit):
        inputs = build.clipped(inputs, -design.limit, design.limit)

    def through(layers: Sequence[Layer]) -> str:
        values = inputs
        for weight, bias, activation in layers:
            values = build("Gemm", values, weight.T, bias)
            if activation == "silu":
                values = build("Mul", values, build("Sigmoid", values))
            else:
                values = build(_ACTIVATIONS[activation], values)
        return values

    return build.finished(through(design.policy), through(design.value) if design.value else None)


def _residual(design: ResidualDesign) -> onnx.ModelProto:
    """As `ResidualNetwork.forward`."""
    build, weights = Builder(design.rules), design.weights
    (width, blocks), columns = size_of(weights), design.rules.columns

    def dense(name: str, inputs: str) -> str:
        return build("Gemm", inputs, weights[f"{name}.weight"].T, weights[f"{name}.bias"])

    def normalised(inputs: str) -> str:
        return build("LayerNormalization", inputs, np.ones(width), epsilon=NORM_EPSILON)

    features, flipped = residual_features(build)
    stream = build("MatMul", features, weights["table.weight"])
    for layer in range(0, 2 * blocks, 2):
        hidden = build("Relu", dense(f"layers.{layer}", normalised(stream)))
        stream = build("Add", stream, dense(f"layers.{layer + 1}", build("Mul", hidden, hidden)))
    heads, places = dense("head", normalised(stream)), np.arange(columns + 1)
    as_second, as_first = build.take(heads, len(places) + places), build.take(heads, places)
    head = build("Where", build.second_to_move(), as_second, as_first)
    actions = places[:columns]
    logits = build("Where", flipped, build.take(head, actions[::-1]), build.take(head, actions))
    return build.finished(logits, build("Tanh", build.take(head, [columns])))
