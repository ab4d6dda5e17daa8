"""Small ONNX files, as somebody else would have made them."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from c4league.game.rules import USUAL
from c4league.nets.graph_builder import Builder

FLOAT = TensorProto.FLOAT


def weights_for(size, columns=7):
    return np.random.default_rng(size).normal(0, 0.3, (size, columns + 1)).astype(np.float32)


def linear_network(shape, *, kind=FLOAT, then=(), outputs=("logits", "value"), opset=17, columns=7):
    """Its logits and its value are the flat input times `weights_for`. `then` adds nodes."""
    size = int(np.prod(shape[1:]))
    weights = weights_for(size, columns)
    constants = {"w": weights[:, :-1], "v": weights[:, -1:], "flat": np.array([-1, size])}
    nodes = [
        ("Cast", ["observation"], "floats", {"to": FLOAT}),
        ("Reshape", ["floats", "flat"], "row"),
        ("MatMul", ["row", "w"], "logits"),
        ("MatMul", ["row", "v"], "value"),
        *then,
    ]
    graph = helper.make_graph(
        [helper.make_node(op, ins, [out], **dict(*rest)) for op, ins, out, *rest in nodes],
        "theirs",
        [helper.make_tensor_value_info("observation", kind, shape)],
        [helper.make_tensor_value_info(name, FLOAT, None) for name in outputs],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def changed(*then, outputs=("new",), **options):
    return linear_network(["B", 126], then=then, outputs=outputs, **options)


def constant(name, value):
    return ("Constant", [], name, {"value": numpy_helper.from_array(np.asarray(value))})


def endless_after(discs):
    """It loops for ever on a board with that many discs or more."""
    n = helper.make_tensor_value_info("n", TensorProto.INT64, [])
    go = helper.make_tensor_value_info("go", TensorProto.BOOL, [])
    x, y = (helper.make_tensor_value_info(name, FLOAT, None) for name in "xy")
    for_ever = helper.make_graph([helper.make_node("Neg", ["x"], ["y"])], "b", [n, go, x], [go, y])
    return changed(
        constant("filled", np.float32([[1]] * 84 + [[0]] * 42)),
        constant("enough", np.float32(discs - 0.5)),
        ("MatMul", ["row", "filled"], "discs"),
        ("ReduceMax", ["discs"], "most", {"keepdims": 0}),
        ("Greater", ["most", "enough"], "start"),
        ("Loop", ["", "start", "logits"], "new", {"body": for_ever}),
    )


def slow_to_open():
    """onnxruntime folds its constants for minutes."""
    return changed(
        constant("size", [2000, 2000]),
        ("ConstantOfShape", ["size"], "m0"),
        *[("MatMul", [f"m{n}", "m0"], f"m{n + 1}") for n in range(2000)],
        ("ReduceMax", ["m2000"], "most", {"keepdims": 0}),
        ("Add", ["logits", "most"], "new"),
    )


def nan_with_discs_in(cells):
    """NaN only when the first player holds all of these cells of the observation."""
    return changed(
        constant("cells", np.isin(np.arange(126), cells).astype(np.float32)[:, None]),
        constant("nearly", np.float32(len(cells) - 0.5)),
        ("MatMul", ["row", "cells"], "held"),
        ("Sub", ["nearly", "held"], "room"),
        ("Sqrt", ["room"], "root"),
        ("Add", ["logits", "root"], "new"),
    )


def with_data_in(location):
    model = linear_network(["B", 126])
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location)
    model.graph.initializer[0].ClearField("raw_data")
    return model


def signed_tactician(rules=USUAL):
    """It wins in one if it can, and otherwise blocks, when it is fed the layout `signed`."""
    size, columns, rest = rules.cells, rules.columns, rules.in_a_row - 1
    cells = np.arange(size).reshape(-1, columns)
    lines = [
        np.isin(
            cells, [cells[row + k * down, column + k * across] for k in range(rest + 1)]
        ).ravel()
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
        for row, column in np.ndindex(cells.shape)
        if row + rest * down < rules.rows and 0 <= column + rest * across < columns
    ]
    build, on_line = Builder(rules), np.array(lines, float)
    sums, filled = build("MatMul", "board", on_line.T), build("Abs", "board")
    wins, losses = (
        build("Relu", build("Sub", build("Mul", sums, s), rest - 1.0)) for s in (1.0, -1.0)
    )
    urgency = build("MatMul", build("Add", build("Mul", wins, 99.0), losses), on_line)
    bottom = 1.0 * (cells.ravel() >= size - columns)
    held_up = build("Add", build("MatMul", filled, np.eye(size, k=-columns)), bottom)
    playable = build("Mul", held_up, build("Sub", 1.0, filled))
    logits = build(
        "MatMul", build("Mul", urgency, playable), np.tile(np.eye(columns), (rules.rows, 1))
    )
    graph = build.graph({"board": ["B", size]}, {logits: ["B", columns]})
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def saved(model, path, **options):
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path, **options)
    return path
