"""The common ONNX operators in numpy. This text is part of each Kaggle bot, so it stands alone."""

import base64
import functools
import io
import json
import math
from typing import Any

import numpy as np


def _windows(
    x: Any,
    kernel_shape: Any,
    fill: Any,
    pads: Any = None,
    strides: Any = None,
    dilations: Any = None,
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
) -> Any:
    """[B, C, *sizes] -> [B, C, *places, *kernel]. `fill` is for the padding, and for beyond it."""
    rank, padding, beyond, spans = len(kernel_shape), [(0, 0)] * 2, [(0, 0)] * 2, []
    strides, dilations, pads = strides or [1] * rank, dilations or [1] * rank, pads or [0, 0] * rank
    for n, size in enumerate(x.shape[2:]):
        span, stride = (kernel_shape[n] - 1) * dilations[n] + 1, strides[n]
        before, after = pads[n], pads[n + rank]
        if auto_pad.startswith("SAME"):
            total = max((size - 1) // stride * stride + span - size, 0)
            before = (total + (auto_pad == "SAME_LOWER")) // 2
            after = total - before
        more = (span - size - before - after) % stride if ceil_mode else 0
        padding.append((before, after))
        beyond.append((0, more if after + more < span else 0))  # No window starts in the padding.
        spans.append(span)
    for n, widths in enumerate((padding, beyond)):
        x = np.pad(x, widths, constant_values=fill[n]) if any(map(any, widths)) else x
    windows = np.lib.stride_tricks.sliding_window_view(x, tuple(spans), tuple(range(2, x.ndim)))
    return windows[tuple(slice(None, None, step) for step in (1, 1, *strides, *dilations))]


def _convolve(
    x: Any, weights: Any, bias: Any = None, group: int = 1, kernel_shape: Any = None, **window: Any
) -> Any:
    windows = np.split(_windows(x, weights.shape[2:], (0, 0), **window), group, axis=1)
    kernels, axes = np.split(weights, group), ([1, *range(2 - x.ndim, 0)], [*range(1, x.ndim)])
    total = np.concatenate([np.tensordot(windows[n], kernels[n], axes) for n in range(group)], -1)
    return np.moveaxis(total if bias is None else total + bias, -1, 1)


def _max_pool(x: Any, storage_order: int = 0, **window: Any) -> Any:
    return _windows(x, fill=(-np.inf, -np.inf), **window).max(tuple(range(2 - x.ndim, 0)))


def _average_pool(x: Any, count_include_pad: int = 0, **window: Any) -> Any:
    axes, ones = tuple(range(2 - x.ndim, 0)), np.ones_like(x[:1, :1])
    counts = _windows(ones, fill=(count_include_pad, 0), **window).sum(axes)
    return _windows(x, fill=(0, 0), **window).sum(axes) / counts


def _gemm(
    a: Any,
    b: Any,
    c: Any = None,
    alpha: float = 1,
    beta: float = 1,
    transA: int = 0,
    transB: int = 0,
) -> Any:
    product = (a.T if transA else a) @ (b.T if transB else b)
    return alpha * product if c is None else alpha * product + beta * c


def _by_channel(x: Any, *parts: Any) -> Any:
    return (part.reshape(-1, *[1] * (x.ndim - 2)) for part in parts)


def _batch_norm(x: Any, *parts: Any, epsilon: float = 1e-5, momentum: float = 0) -> Any:
    scale, bias, mean, variance = _by_channel(x, *parts)
    return (x - mean) * (scale / np.sqrt(variance + epsilon)) + bias


def _group_norm(x: Any, *parts: Any, num_groups: int = 0, epsilon: float = 1e-5) -> Any:
    """By default each channel is a group. `parts` are for each channel, or for each group."""
    groups = x.reshape(len(x), num_groups or x.shape[1], -1)
    scale, bias = _by_channel(x, *(part.repeat(x.shape[1] // len(part)) for part in parts))
    return _layer_norm(groups, 1, epsilon=epsilon).reshape(x.shape) * scale + bias


def _layer_norm(x: Any, scale: Any, bias: Any = 0, axis: int = -1, epsilon: float = 1e-5) -> Any:
    axes = tuple(range(axis % x.ndim, x.ndim))
    centred = x - x.mean(axes, keepdims=True)
    variance = (centred * centred).mean(axes, keepdims=True)
    return centred / np.sqrt(variance + epsilon) * scale + bias


def _log_softmax(x: Any, axis: int = -1, onwards: bool = False) -> Any:
    axes = tuple(range(axis % x.ndim, x.ndim)) if onwards else axis
    x = x - x.max(axes, keepdims=True)
    return x - np.log(np.exp(x).sum(axes, keepdims=True))


def _erf(x: Any) -> Any:
    return np.vectorize(math.erf, otypes=[x.dtype])(x)


def _gelu(x: Any, approximate: str = "none") -> Any:
    if approximate == "tanh":
        return x * (1 + np.tanh((2 / math.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2
    return x * (1 + _erf(x / 2**0.5)) / 2


def _reshape(x: Any, shape: Any, allowzero: int = 0) -> Any:
    return x.reshape(shape if allowzero else [n or x.shape[axis] for axis, n in enumerate(shape)])


def _slice(x: Any, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Any:
    index = [slice(None)] * x.ndim
    for n, axis in enumerate(range(len(starts)) if axes is None else axes):
        index[axis] = slice(int(starts[n]), int(ends[n]), 1 if steps is None else int(steps[n]))
    return x[tuple(index)]


def _split(x: Any, split: Any = None, axis: int = 0, num_outputs: int = 1) -> Any:
    sizes = [-(-x.shape[axis] // num_outputs)] * num_outputs if split is None else split
    return np.split(x, np.cumsum(sizes)[:-1], axis)


def _pad(x: Any, pads: Any, value: Any = None, axes: Any = None, mode: str = "constant") -> Any:
    """A negative width crops."""
    widths = np.zeros((x.ndim, 2), int)
    widths[slice(None) if axes is None else axes] = np.reshape(pads, (2, -1)).T
    x = x[tuple(slice(-before, after or None) for before, after in widths.clip(None, 0))]
    fill: Any = {"constant_values": value or 0} if mode == "constant" else {}
    return np.pad(x, widths.clip(0), mode, **fill)  # type: ignore[call-overload]


def _by_rows(places: Any) -> Any:
    """The index whose points are the rows of `places`."""
    return tuple(np.moveaxis(places, -1, 0))


def _along(places: Any, axis: int) -> Any:
    """The index that has `places` along one axis, and their own positions along the others."""
    index = [*np.indices(places.shape)]
    index[axis] = places
    return tuple(index)


def _scatter(x: Any, index: Any, updates: Any, reduction: str = "none") -> Any:
    x, joins = x.copy(), {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}
    if reduction == "none":
        x[index] = updates
    else:
        joins[reduction].at(x, index, updates)
    return x


def _axes(axes: Any) -> Any:
    return None if axes is None else tuple(int(axis) for axis in np.ravel(axes))


def _reduction(reduce: Any) -> Any:
    def over(x: Any, axes: Any = None, keepdims: int = 1, noop_with_empty_axes: int = 0) -> Any:
        every = () if noop_with_empty_axes else None
        return reduce(x, _axes(axes) or every, keepdims=bool(keepdims))

    return over


def _arg_max(x: Any, axis: int = 0, keepdims: int = 1) -> Any:
    return np.expand_dims(x.argmax(axis), axis) if keepdims else x.argmax(axis)


def _one_hot(places: Any, depth: Any, values: Any, axis: int = -1) -> Any:
    """A negative place counts from the end."""
    places, size = np.asarray(places).astype(int)[..., None], int(np.ravel(depth)[0])
    hot = (places == np.arange(size)) | (places == np.arange(-size, 0))
    return np.moveaxis(values[hot.astype(int)], -1, axis)


def _elu(x: Any, alpha: float = 1.0) -> Any:
    return np.where(x > 0, x, alpha * np.expm1(np.minimum(x, 0)))


def _constant(**value: Any) -> Any:
    ((kind, given),) = value.items()
    return np.asarray(given, np.float32 if "float" in kind else None)


# An operator's inputs come by position, and its attributes by name.
OPERATORS: Any = {
    "Abs": np.abs,
    "Add": np.add,
    "And": np.logical_and,
    "ArgMax": _arg_max,
    "AveragePool": _average_pool,
    "BatchNormalization": _batch_norm,
    "Cast": lambda x, to: np.asarray(x).astype(to),
    "CastLike": lambda x, like: np.asarray(x).astype(like.dtype),
    "Ceil": np.ceil,
    "Clip": lambda x, min=None, max=None: np.clip(x, min, max),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Constant": _constant,
    "ConstantOfShape": lambda shape, value=0.0: np.full(shape, np.ravel(value)[0]),
    "Conv": _convolve,
    "CumSum": lambda x, axis: np.cumsum(x, int(axis), x.dtype),
    "Div": lambda a, b: (a / b).astype(a.dtype),
    "Dropout": lambda x, *_, ratio=0, seed=0: x,
    "Einsum": lambda *parts, equation: np.einsum(equation, *parts),
    "Elu": _elu,
    "Equal": np.equal,
    "Erf": _erf,
    "Exp": np.exp,
    "Expand": lambda x, shape: x * np.ones(shape, x.dtype),
    "Flatten": lambda x, axis=1: x.reshape(int(np.prod(x.shape[:axis])), -1),
    "Floor": np.floor,
    "Gather": lambda x, places, axis=0: np.take(x, places, axis),
    "GatherElements": lambda x, places, axis=0: x[_along(places, axis)],
    "GatherND": lambda x, places: x[_by_rows(places)],
    "Gelu": _gelu,
    "Gemm": _gemm,
    "GlobalAveragePool": lambda x: x.mean(tuple(range(2, x.ndim)), keepdims=True),
    "GlobalMaxPool": lambda x: x.max(tuple(range(2, x.ndim)), keepdims=True),
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "GroupNormalization": _group_norm,
    "HardSigmoid": lambda x, alpha=0.2, beta=0.5: np.clip(alpha * x + beta, 0, 1),
    "HardSwish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "Identity": lambda x: x,
    "InstanceNormalization": _group_norm,
    "LayerNormalization": _layer_norm,
    "LeakyRelu": lambda x, alpha=0.01: np.where(x > 0, x, alpha * x),
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Log": np.log,
    "LogSoftmax": _log_softmax,
    "MatMul": np.matmul,
    "Max": lambda *parts: functools.reduce(np.maximum, parts),
    "MaxPool": _max_pool,
    "Min": lambda *parts: functools.reduce(np.minimum, parts),
    "Mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "Mod": lambda a, b, fmod=0: np.fmod(a, b) if fmod else a % b,
    "Mul": np.multiply,
    "Neg": np.negative,
    "NonZero": lambda x: np.array(np.nonzero(x)),
    "Not": np.logical_not,
    "OneHot": _one_hot,
    "Or": np.logical_or,
    "PRelu": lambda x, slope: np.where(x > 0, x, slope * x),
    "Pad": _pad,
    "Pow": lambda x, power: (x**power).astype(x.dtype),
    "Range": lambda start, end, step: np.arange(start, end, step, dtype=start.dtype),
    "Reciprocal": np.reciprocal,
    "ReduceL2": _reduction(lambda x, axes, keepdims: np.sqrt((x * x).sum(axes, keepdims=keepdims))),
    "ReduceMax": _reduction(np.max),
    "ReduceMean": _reduction(np.mean),
    "ReduceMin": _reduction(np.min),
    "ReduceProd": _reduction(np.prod),
    "ReduceSum": _reduction(np.sum),
    "Relu": lambda x: np.maximum(x, 0),
    "Reshape": _reshape,
    "Round": np.round,
    "ScatterElements": lambda x, at, new, axis=0, **how: _scatter(x, _along(at, axis), new, **how),
    "ScatterND": lambda x, at, new, **how: _scatter(x, _by_rows(at), new, **how),
    "Selu": lambda x, alpha=1.67326324, gamma=1.05070099: gamma * _elu(x, alpha),
    "Shape": lambda x, start=0, end=None: np.array(x.shape[start:end], np.int64),
    "Sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "Sign": np.sign,
    "Size": lambda x: np.int64(x.size),
    "Slice": _slice,
    "Softmax": lambda x, **settings: np.exp(_log_softmax(x, **settings)),
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Split": _split,
    "Sqrt": np.sqrt,
    "Squeeze": lambda x, axes=None: np.squeeze(x, _axes(axes)),
    "Sub": np.subtract,
    "Sum": lambda *parts: functools.reduce(np.add, parts),
    "Tanh": np.tanh,
    "Tile": np.tile,
    "Transpose": lambda x, perm=None: np.transpose(x, perm),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, _axes(axes)),
    "Where": np.where,
}


def run_graph(graph: Any, *inputs: Any, outside: Any = ()) -> Any:
    known = dict(outside, **dict(graph["constants"]))
    known.update({name: inputs[n] for n, name in enumerate(graph["inputs"])})
    for operator, takes, gives, settings in graph["nodes"]:
        arguments = [known.get(name) for name in takes]  # One that is left out has no name.
        if operator == "Scan":  # As members use it: the body runs for each position in turn.
            rows = [run_graph(settings["body"], row, outside=known) for row in known[takes[0]]]
            results: Any = [np.stack([row[n] for row in rows]) for n in range(len(gives))]
        elif operator == "If":
            branch = settings["then_branch" if known[takes[0]] else "else_branch"]
            results = run_graph(branch, outside=known)
        else:
            try:
                results = OPERATORS[operator](*arguments, **settings)
            except Exception as error:
                named = ", ".join(f"{name}={value}" for name, value in settings.items())
                raise ValueError(f"its operator {operator}({named[:200]}) fails") from error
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
