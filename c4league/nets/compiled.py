"""The residual network's weights, run without torch or TensorFlow."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
from numba import njit

from c4league.game.bitboard import (
    Boards,
    Flags,
    Floats,
    column_bits,
    playable_cells,
    unpack,
)
from c4league.game.rules import Rules
from c4league.nets.features import (
    active_features,
    feature_count,
    most_active,
)
from c4league.nets.kernels import LANES, TILE, add_row, aligned, dense, panels_of

ILLEGAL_LOGIT = -1e9  # Finite, because an entropy would turn -inf into NaN.
NORM_EPSILON = 1e-5
_CHUNK = 64  # Rows that go through all layers together, so that they stay in cache.


class Network(Protocol):
    def __call__(self, boards: Boards, /) -> tuple[Floats, Floats]:
        """B live games -> logits [B, columns], ILLEGAL_LOGIT on full ones; and values [B].

        The values are the mover's, and NaN if it has no value head.
        """


def weight_shapes(rules: Rules, width: int, blocks: int) -> dict[str, tuple[int, ...]]:
    """The names and shapes of `ResidualNetwork.state_dict()`."""
    shapes: dict[str, tuple[int, ...]] = {"table.weight": (feature_count(rules), width)}
    for layer in range(2 * blocks):
        shapes |= {f"layers.{layer}.weight": (width, width), f"layers.{layer}.bias": (width,)}
    heads = 2 * (rules.columns + 1)  # For each side to move, the logits and then a value.
    return shapes | {"head.weight": (heads, width), "head.bias": (heads,)}


def whole_vectors(array: Floats) -> Floats:
    """A layer's weight or bias, with as many idle outputs added as the kernels need."""
    return np.pad(array, [(0, -len(array) % LANES)] + [(0, 0)] * (array.ndim - 1))


def size_of(weights: Mapping[str, Floats]) -> tuple[int, int]:
    return weights["table.weight"].shape[1], sum(k.startswith("layers.") for k in weights) // 4


class CompiledNetwork:
    def __init__(self, rules: Rules, weights: Mapping[str, Floats]) -> None:
        width, blocks = size_of(weights)
        shapes = {name: array.shape for name, array in weights.items()}
        if width % LANES or shapes != weight_shapes(
            rules, width, blocks
        ):  # The kernels check nothing.
            raise ValueError("the weights' shapes are not the residual network's")
        layers = [f"layers.{layer}" for layer in range(2 * blocks)]
        self._rules = rules
        self._table = aligned(weights["table.weight"])
        self._layers = aligned(np.stack([panels_of(weights[f"{n}.weight"]) for n in layers]))
        self._biases = aligned(np.stack([weights[f"{n}.bias"] for n in layers]))
        self._head = aligned(panels_of(whole_vectors(weights["head.weight"])))
        self._head_bias = aligned(whole_vectors(weights["head.bias"]))

    def __call__(self, boards: Boards, /) -> tuple[Floats, Floats]:
        return _forward(
            self._rules,
            boards,
            self._table,
            self._layers,
            self._biases,
            self._head,
            self._head_bias,
        )


@njit(cache=True, fastmath=True)
def normalise(inputs: Floats, rows: int, outputs: Floats) -> None:
    width = inputs.shape[1]
    for row in range(rows):
        mean = variance = np.float32(0)
        for k in range(width):
            mean += inputs[row, k]
        mean /= np.float32(width)
        for k in range(width):
            variance += (inputs[row, k] - mean) * (inputs[row, k] - mean)
        scale = np.float32(1 / np.sqrt(variance / width + NORM_EPSILON))
        for k in range(width):
            outputs[row, k] = (inputs[row, k] - mean) * scale


@njit(cache=True)
def _squared_relu(values: Floats, rows: int) -> None:
    for row in range(rows):
        for k in range(values.shape[1]):
            positive = max(values[row, k], np.float32(0))
            values[row, k] = positive * positive


@njit(cache=True)
def read_heads(
    rules: Rules,
    heads: Floats,
    flipped: Flags,
    boards: Boards,
    start: int,
    rows: int,
    logits: Floats,
    values: Floats,
) -> None:
    """The answers for `rows` boards from `start` on. Full columns' logits are left as they are."""
    for row in range(rows):
        occupied = unpack(rules, boards[start + row])[1]
        first = (rules.columns + 1) * (occupied.bit_count() % 2)
        values[start + row] = np.tanh(heads[row, first + rules.columns])
        for action in range(rules.columns):
            if playable_cells(rules, occupied) & column_bits(rules, action):
                seen_as = rules.columns - 1 - action if flipped[row] else action
                logits[start + row, action] = heads[row, first + seen_as]


@njit(cache=True, nogil=True)
def _forward(
    rules: Rules,
    boards: Boards,
    table: Floats,
    layers: Floats,
    biases: Floats,
    head: Floats,
    head_bias: Floats,
) -> tuple[Floats, Floats]:
    logits = np.full((len(boards), rules.columns), ILLEGAL_LOGIT, np.float32)
    values = np.empty(len(boards), np.float32)
    room = min(_CHUNK, -(-len(boards) // TILE) * TILE)
    stream = np.zeros((room, table.shape[1]), np.float32)
    scratch, hidden = np.zeros_like(stream), np.zeros_like(stream)
    heads = np.empty((room, len(head_bias)), np.float32)
    features = np.empty(most_active(rules), np.int64)
    flipped = np.empty(room, np.bool_)

    for start in range(0, len(boards), _CHUNK):
        rows = min(_CHUNK, len(boards) - start)
        stream[:] = 0
        for row in range(rows):
            mover, occupied = unpack(rules, boards[start + row])
            count, flipped[row] = active_features(rules, mover, occupied, features)
            for index in range(count):
                add_row(stream, row, table, features[index])
        for layer in range(0, len(layers), 2):
            normalise(stream, rows, scratch)
            dense(scratch, rows, layers[layer], biases[layer], hidden)
            _squared_relu(hidden, rows)
            dense(hidden, rows, layers[layer + 1], biases[layer + 1], scratch)
            for row in range(rows):
                add_row(stream, row, scratch, row)
        normalise(stream, rows, scratch)
        dense(scratch, rows, head, head_bias, heads)
        read_heads(rules, heads, flipped, boards, start, rows, logits, values)
    return logits, values
