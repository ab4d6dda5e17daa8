"""The common ONNX operators in numpy. This text is part of each Kaggle bot, so it stands alone."""

import base64
import functools
import io
import json
import math
from typing import Any

import numpy as np


def _windows(planes: Any, kernel: Any, fill: float, settings: Any) -> Any:
    """[B, C, H, W] -> [B, C, H', W', *kernel]."""
    top, left, bottom, right = settings.get("pads", (0, 0, 0, 0))
    if settings.get("auto_pad", "").startswith("SAME"):
        (top, left), (bottom, right) = [(k - 1) // 2 for k in kernel], [k // 2 for k in kernel]
    padded = np.pad(planes, [(0, 0), (0, 0), (top, bottom), (left, right)], constant_values=fill)
    down, across = settings.get("strides", (1, 1))
    windows = np.lib.stride_tricks.sliding_window_view(padded, tuple(kernel), axis=(2, 3))
    return windows[:, :, ::down, ::across]


def _convolve(planes: Any, weights: Any, bias: Any = None, group: int = 1, **settings: Any) -> Any:
    windows = np.split(_windows(planes, weights.shape[2:], 0, settings), group, axis=1)
    kernels = np.split(weights, group)
    parts = [np.tensordot(windows[n], kernels[n], ((1, 4, 5), (1, 2, 3))) for n in range(group)]
    total = np.concatenate(parts, axis=3)
    return (total if bias is None else total + bias).transpose(0, 3, 1, 2)


def _pool(reduce: Any, fill: float) -> Any:
    return lambda x, kernel_shape, **rest: reduce(_windows(x, kernel_shape, fill, rest), (4, 5))


def _gemm(a: Any, b: Any, c: Any = None, alpha: float = 1, beta: float = 1, **flags: int) -> Any:
    product = (a.T if flags.get("transA") else a) @ (b.T if flags.get("transB") else b)
    return alpha * product if c is None else alpha * product + beta * c


def _batch_norm(x: Any, *parts: Any, epsilon: float = 1e-5, **_: Any) -> Any:
    scale, bias, mean, variance = (part.reshape(-1, *[1] * (x.ndim - 2)) for part in parts)
    return (x - mean) * (scale / np.sqrt(variance + epsilon)) + bias


def _layer_norm(x: Any, scale: Any, bias: Any = 0, axis: int = -1, **settings: Any) -> Any:
    axes = tuple(range(axis % x.ndim, x.ndim))
    centred = x - x.mean(axes, keepdims=True)
    variance = (centred * centred).mean(axes, keepdims=True)
    return centred / np.sqrt(variance + settings.get("epsilon", 1e-5)) * scale + bias


def _log_softmax(x: Any, axis: int = -1) -> Any:
    x = x - x.max(axis, keepdims=True)
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


def _erf(x: Any) -> Any:
    return np.vectorize(math.erf, otypes=[x.dtype])(x)


def _reshape(x: Any, shape: Any, allowzero: int = 0) -> Any:
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape)])


def _slice(x: Any, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Any:
    index = [slice(None)] * x.ndim
    for n, axis in enumerate(range(len(starts)) if axes is None else axes):
        index[axis] = slice(int(starts[n]), int(ends[n]), 1 if steps is None else int(steps[n]))
    return x[tuple(index)]


def _pad(x: Any, pads: Any, value: Any = None, mode: str = "constant") -> Any:
    fill: Any = {"constant_values": value or 0} if mode == "constant" else {}
    return np.pad(x, np.reshape(pads, (2, -1)).T, mode, **fill)  # type: ignore[call-overload]


def _axes(axes: Any) -> Any:
    return None if axes is None else tuple(int(axis) for axis in np.ravel(axes))


def _reduction(reduce: Any) -> Any:
    return lambda x, axes=None, keepdims=1, **_: reduce(x, _axes(axes), keepdims=bool(keepdims))


def _constant(**value: Any) -> Any:
    ((kind, given),) = value.items()
    return np.asarray(given, np.float32 if "float" in kind else None)


# An operator's inputs come by position, and its attributes by name.
OPERATORS: Any = {
    "Abs": np.abs,
    "Add": np.add,
    "And": np.logical_and,
    "AveragePool": _pool(np.mean, 0),
    "BatchNormalization": _batch_norm,
    "Cast": lambda x, to: np.asarray(x).astype(to),
    "Clip": lambda x, min=None, max=None: np.clip(x, min, max),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Constant": _constant,
    "ConstantOfShape": lambda shape, value=0.0: np.full(shape, np.ravel(value)[0]),
    "Conv": _convolve,
    "Div": lambda a, b: a // b if a.dtype.kind == "i" else a / b,
    "Dropout": lambda x, *_, **__: x,
    "Elu": lambda x, alpha=1.0: np.where(x > 0, x, alpha * np.expm1(np.minimum(x, 0))),
    "Equal": np.equal,
    "Erf": _erf,
    "Exp": np.exp,
    "Expand": lambda x, shape: x * np.ones(shape, x.dtype),
    "Flatten": lambda x, axis=1: x.reshape(int(np.prod(x.shape[:axis])), -1),
    "Gather": lambda x, places, axis=0: np.take(x, places, axis),
    "Gelu": lambda x, **_: x * (1 + _erf(x / 2**0.5)) / 2,
    "Gemm": _gemm,
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdims=True),
    "GlobalMaxPool": lambda x: x.max((2, 3), keepdims=True),
    "Greater": np.greater,
    "Identity": lambda x: x,
    "LayerNormalization": _layer_norm,
    "LeakyRelu": lambda x, alpha=0.01: np.where(x > 0, x, alpha * x),
    "Less": np.less,
    "Log": np.log,
    "LogSoftmax": _log_softmax,
    "MatMul": np.matmul,
    "Max": lambda *parts: functools.reduce(np.maximum, parts),
    "MaxPool": _pool(np.max, -np.inf),
    "Min": lambda *parts: functools.reduce(np.minimum, parts),
    "Mul": np.multiply,
    "Neg": np.negative,
    "Not": np.logical_not,
    "Or": np.logical_or,
    "Pad": _pad,
    "Pow": lambda x, power: (x**power).astype(x.dtype),
    "ReduceMax": _reduction(np.max),
    "ReduceMean": _reduction(np.mean),
    "ReduceSum": _reduction(np.sum),
    "Relu": lambda x: np.maximum(x, 0),
    "Reshape": _reshape,
    "Shape": lambda x, start=0, end=None: np.array(x.shape[start:end], np.int64),
    "Sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "Sign": np.sign,
    "Slice": _slice,
    "Softmax": lambda x, axis=-1: np.exp(_log_softmax(x, axis)),
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Split": lambda x, split, axis=0: np.split(x, np.cumsum(split)[:-1], axis),
    "Sqrt": np.sqrt,
    "Squeeze": lambda x, axes=None: np.squeeze(x, _axes(axes)),
    "Sub": np.subtract,
    "Tanh": np.tanh,
    "Transpose": lambda x, perm=None: np.transpose(x, perm),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, _axes(axes)),
    "Where": np.where,
}


def run_graph(graph: Any, *inputs: Any) -> Any:
    known = dict(graph["constants"])
    known.update({name: inputs[n] for n, name in enumerate(graph["inputs"])})
    for operator, takes, gives, settings in graph["nodes"]:
        arguments = [known.get(name) for name in takes]  # One that is left out has no name.
        if operator == "Scan":  # As members use it: the body runs for each position in turn.
            rows = [run_graph(settings["body"], row) for row in known[takes[0]]]
            results: Any = [np.stack([row[n] for row in rows]) for n in range(len(gives))]
        else:
            results = OPERATORS[operator](*arguments, **settings)
        for n, result in enumerate(results if isinstance(results, list) else [results]):
            known[gives[n]] = result
    return [known[name] for name in graph["outputs"]]


def unpack(packed: str) -> Any:
    """The network: observations [B, 3 * cells] -> logits [B, columns] and values [B]."""
    archive = np.load(io.BytesIO(base64.b64decode(packed)))

    def with_arrays(part: Any) -> Any:
        return archive[part["array"]].astype(part["type"]) if "array" in part else part

    graph = json.loads(archive["graph"].tobytes(), object_hook=with_arrays)
    return functools.partial(run_graph, graph)
