"""A member's network, which orders the moves of the opening, where a poor order costs most.

It only orders moves and questions, so a wrong network costs time and never truth. Only the usual
board has one.

The search asks about one position at a time, and `CompiledNetwork` would spend that time fetching
weights. Here each weight is one byte, times a scale for its row, so they stay in the processor's
cache. The rows are the features', and then each layer's: one for each input, and one of biases.
"""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import overload
from numpy.typing import NDArray

from c4league.game.bitboard import Bits, Floats, Ints, unpack
from c4league.game.position import Position, as_boards
from c4league.game.rules import USUAL, Rules
from c4league.nets.compiled import NORM_EPSILON, size_of
from c4league.nets.features import active_features, feature_count
from c4league.nets.kernels import aligned
from c4league.runtime.vectors import aligned_zeros, call, inlined, operation, pointer, shuffle

Weights: TypeAlias = NDArray[np.int8]
VERSION = 1
PATH = Path(__file__).with_name("guide.npz")
WIDTH = 256
_FEATURES = feature_count(USUAL)
_HIDDEN, _FACTORS = WIDTH, 2 * WIDTH  # Places among the floats to work in, after the stream.


def quantised(weights: Mapping[str, Floats]) -> tuple[Weights, Floats]:
    """A residual network's rows [R, 256], and their scales [R]."""
    if weights["table.weight"].shape != (_FEATURES, WIDTH):
        raise ValueError(f"the solver's network must be for {USUAL}, and {WIDTH} wide")
    layers = [f"layers.{layer}" for layer in range(2 * size_of(weights)[1])]
    parts = [weights["table.weight"]]
    for name in [*layers, "head"]:
        layer = np.vstack([weights[f"{name}.weight"].T, weights[f"{name}.bias"]])
        parts.append(np.pad(layer, ((0, 0), (0, WIDTH - layer.shape[1]))))
    rows = np.vstack(parts)
    scales = np.abs(rows).max(axis=1).clip(1e-9) / 127
    return np.rint(rows / scales[:, None]).astype(np.int8), scales.astype(np.float32)


def write(path: Path, weights: Mapping[str, Floats]) -> None:
    rows, scales = quantised(weights)
    np.savez_compressed(path, version=VERSION, rows=rows, scales=scales)


@functools.cache
def shipped() -> tuple[Weights, Floats]:
    with np.load(PATH) as stored:
        return aligned(stored["rows"], np.int8), stored["scales"]


def network_for(rules: Rules) -> tuple[Weights, Floats, Ints, Floats]:
    """The weights and the scales, which are empty if there is none, and two arrays to work in."""
    none = np.zeros((0, WIDTH), np.int8), np.zeros(0, np.float32)
    weights, scales = shipped() if rules == USUAL else none
    floats = aligned_zeros(_FACTORS + WIDTH + 1, np.float32)
    return weights, scales, np.zeros(WIDTH + 1, np.int64), floats


@operation(types.none, types.Array, types.Array, types.Array, types.intp, types.Array)
def _add_rows(builder: Any, weights: Any, rows: Any, factors: Any, count: Any, total: Any) -> None:
    """total += factors[i] * weights[rows[i]] for each i below `count`, summed in registers."""
    floats, whole = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(8), WIDTH)
    address = builder.bitcast(total, floats.as_pointer())
    sums = cgutils.alloca_once_value(builder, builder.load(address, align=4))
    with cgutils.for_range(builder, count) as loop:
        start = builder.mul(builder.load(builder.gep(rows, [loop.index])), count.type(WIDTH))
        row = builder.sitofp(builder.load(pointer(builder, weights, start, whole), align=1), floats)
        one = ir.VectorType(ir.FloatType(), 1)
        factor = builder.load(pointer(builder, factors, loop.index, one), align=4)
        terms = shuffle(builder, factor, factor, [0] * WIDTH), row, builder.load(sums)
        builder.store(call(builder, f"llvm.fmuladd.v{WIDTH}f32", floats, *terms), sums)
    builder.store(builder.load(sums), address, align=4)


@njit(cache=True, fastmath=True, error_model="numpy", _nrt=False)
def _normalised_layer(network: Any, layer: int, inputs: Floats, outputs: Floats) -> None:
    weights, scales, rows, floats = network
    first, factors = _FEATURES + layer * (WIDTH + 1), floats[_FACTORS:]
    mean = variance = np.float32(0)
    for k in range(WIDTH):
        mean += inputs[k] * np.float32(1 / WIDTH)
    for k in range(WIDTH):
        variance += (inputs[k] - mean) * (inputs[k] - mean)
    scale, own_scales = np.float32(1 / np.sqrt(variance / WIDTH + NORM_EPSILON)), scales[first:]
    for k in range(WIDTH):
        rows[k], factors[k] = first + k, (inputs[k] - mean) * scale * own_scales[k]
    rows[WIDTH], factors[WIDTH] = first + WIDTH, own_scales[WIDTH]
    outputs[:] = 0
    _add_rows(weights, rows, factors, WIDTH + 1, outputs)


@njit(cache=True, _nrt=False)
def _add_squared_relu_layer(network: Any, layer: int, inputs: Floats, total: Floats) -> None:
    weights, scales, rows, floats = network
    first, factors, count = _FEATURES + layer * (WIDTH + 1), floats[_FACTORS:], 0
    own_scales = scales[first:]
    for k in range(WIDTH):
        rows[count], factors[count] = first + k, inputs[k] * inputs[k] * own_scales[k]
        count += inputs[k] > 0  # Most inputs are cut to 0, and their rows are never read.
    rows[count], factors[count] = first + WIDTH, own_scales[WIDTH]
    _add_rows(weights, rows, factors, count + 1, total)


def consult(rules: Rules, network: Any, mover: Bits, occupied: Bits) -> None:
    """For kernels. `network` is from `network_for`, and not empty."""
    weights, scales, rows, floats = network
    stream, hidden, factors = floats[:_HIDDEN], floats[_HIDDEN:_FACTORS], floats[_FACTORS:]
    count, flipped = active_features(rules, mover, occupied, rows)
    for index in range(count):
        factors[index] = scales[rows[index]]
    stream[:] = 0
    _add_rows(weights, rows, factors, count, stream)
    last = (len(scales) - _FEATURES) // (WIDTH + 1) - 1
    for layer in range(0, last, 2):
        _normalised_layer(network, layer, stream, hidden)
        _add_squared_relu_layer(network, layer + 1, hidden, stream)
    _normalised_layer(network, last, stream, hidden)
    columns = rules.columns
    head = (columns + 1) * (occupied.bit_count() & 1)
    for action in range(columns):
        floats[action] = hidden[head + (columns - 1 - action if flipped else action)]
    floats[columns] = hidden[head + columns]


@overload(consult, jit_options={"_nrt": False}, strict=False)
def _where_needed(rules: Any, network: Any, mover: Any, occupied: Any) -> Any:
    """Other kinds of board never call it, and it would be a third of their time to compile."""
    return consult if rules == USUAL._numba_type_ else lambda rules, network, mover, occupied: None


@njit(cache=True, _nrt=False)
def _consult_about(rules: Rules, network: Any, board: Ints) -> None:
    mover, occupied = unpack(rules, board)
    consult(rules, network, mover, occupied)


@inlined
def output(network: Any, index: int) -> float:
    """After `consult`: an action's logit. After those is the number whose tanh is the value."""
    return network[3][index]


def preferences(position: Position) -> Floats:
    """Each action's logit in a live game, of which a full column's means nothing.

    With no network, the centre comes first.
    """
    rules, network = position.rules, network_for(position.rules)
    if not len(network[1]):
        return -abs(np.arange(rules.columns, dtype=np.float32) - (rules.columns - 1) / 2)
    _consult_about(rules, network, as_boards([position])[0])
    return network[3][: rules.columns + 1]
