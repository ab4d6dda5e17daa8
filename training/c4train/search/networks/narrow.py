"""The residual network in bytes, for self-play, which needs speed more than the last digit."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numba import njit

from c4league.game.bitboard import Boards, Flags, Floats, Ints, unpack
from c4league.game.rules import Rules
from c4league.nets import kernels
from c4league.nets.compiled import (
    ILLEGAL_LOGIT,
    CompiledNetwork,
    Network,
    normalise,
    read_heads,
    size_of,
    whole_vectors,
)
from c4league.nets.features import active_features, feature_bags, most_active
from c4train.search.networks import byte_products
from c4train.search.networks.byte_products import LARGEST, Bytes, panels_of, quantised, sum_rows
from c4train.search.openings import random_openings

_CHUNK = 32  # Rows that go through all layers together, so that they stay in cache.
_ZERO = 64  # The byte that stands for 0 among inputs that have a sign.


@dataclass(frozen=True)
class NarrowDesign:
    rules: Rules
    weights: Mapping[str, Floats]

    def network(self) -> Network:
        """In floats after all, if this processor has no instruction for bytes."""
        if not byte_products.FEATURE:
            return CompiledNetwork(self.rules, self.weights)
        arrays = _packed(self.rules, self.weights)
        return lambda boards: _forward(self.rules, boards, *arrays)


def _packed(rules: Rules, weights: Mapping[str, Floats]) -> list[np.ndarray]:
    table, table_scales = quantised(weights["table.weight"].T)
    layers, terms, centres = [], [], _mean_inputs(rules, weights)
    for layer in range(2 * len(centres)):
        weight, bias = (weights[f"layers.{layer}.{part}"] for part in ("weight", "bias"))
        whole, scales = quantised(weight)
        layers.append(whole)
        if layer % 2:
            terms.append([scales, np.zeros_like(scales), bias])
        else:
            offsets = -_ZERO * whole.sum(axis=1) * scales
            terms.append([scales, offsets, bias + weight @ centres[layer // 2]])
    head = (
        kernels.panels_of(whole_vectors(weights["head.weight"])),
        whole_vectors(weights["head.bias"]),
    )
    return [
        *(kernels.aligned(each, np.int8) for each in (table.T, panels_of(np.stack(layers)))),
        *map(kernels.aligned, (table_scales, np.array(terms), -centres, *head)),
    ]


def _mean_inputs(rules: Rules, weights: Mapping[str, Floats]) -> Floats:
    """Of each block. A few are always large, and taking that away cuts the error to a tenth."""
    features, offsets, _ = _usual_features(rules)
    stream, means = np.add.reduceat(weights["table.weight"][features], offsets[:-1]), []
    for block in range(size_of(weights)[1]):
        normalise(stream, len(stream), values := np.empty_like(stream))
        means.append(values.mean(axis=0))
        inner, outer = f"layers.{2 * block}", f"layers.{2 * block + 1}"
        values = (values @ weights[f"{inner}.weight"].T + weights[f"{inner}.bias"]).clip(0) ** 2
        stream += values @ weights[f"{outer}.weight"].T + weights[f"{outer}.bias"]
    return np.array(means)


@functools.cache
def _usual_features(rules: Rules) -> tuple[Ints, Ints, Flags]:
    return feature_bags(
        rules,
        random_openings(rules, 32, 5 * rules.cells // 7, np.random.default_rng(0), careful_share=1),
    )


@njit(cache=True, fastmath=True, error_model="numpy")
def _to_bytes(inputs: Floats, rows: int, squared_relu: bool, out: Bytes, steps: Floats) -> None:
    """Each row gets a step of its own, so that its largest number just fits."""
    bits = inputs.view(np.int32)  # They order as the numbers do, and LLVM vectorises their `max`.
    keep = np.int32(-1 if squared_relu else 0x7FFFFFFF)
    for row in range(rows):
        top = np.int32(0)
        for k in range(inputs.shape[1]):
            top = max(top, np.int32(bits[row, k] & keep))
        largest = np.int32(top).view(np.float32) + np.float32(1e-9)
        if squared_relu:
            steps[row] = largest * largest / np.float32(LARGEST)
            scale = np.float32(1) / steps[row]
            for k in range(inputs.shape[1]):
                positive = max(inputs[row, k], np.float32(0))
                out[row, k] = np.int32(positive * positive * scale + np.float32(0.5))
        else:
            steps[row] = largest / np.float32(LARGEST - _ZERO)
            scale = np.float32(1) / steps[row]
            for k in range(inputs.shape[1]):
                out[row, k] = np.int32(inputs[row, k] * scale + np.float32(_ZERO + 0.5))


@njit(cache=True, nogil=True)
def _forward(
    rules: Rules,
    boards: Boards,
    table: Bytes,
    layers: Bytes,
    table_scales: Floats,
    terms: Floats,
    shifts: Floats,
    head: Floats,
    head_bias: Floats,
) -> tuple[Floats, Floats]:
    logits = np.full((len(boards), rules.columns), ILLEGAL_LOGIT, np.float32)
    values = np.empty(len(boards), np.float32)
    stream = np.zeros((_CHUNK, table.shape[1]), np.float32)
    scratch, inputs = np.zeros_like(stream), np.zeros(stream.shape, np.int8)
    steps, heads = np.zeros(_CHUNK, np.float32), np.empty((_CHUNK, len(head_bias)), np.float32)
    features, flipped = np.empty(most_active(rules), np.int64), np.empty(_CHUNK, np.bool_)

    for start in range(0, len(boards), _CHUNK):
        rows = min(_CHUNK, len(boards) - start)
        for row in range(rows):
            mover, occupied = unpack(rules, boards[start + row])
            count, flipped[row] = active_features(rules, mover, occupied, features)
            sum_rows(table, table_scales, features, count, stream, row)
        for layer in range(0, len(layers), 2):
            normalise(stream, rows, scratch)
            for row in range(rows):
                kernels.add_row(scratch, row, shifts, layer // 2)
            _to_bytes(scratch, rows, False, inputs, steps)
            byte_products.dense(inputs, steps, rows, layers[layer], terms[layer], scratch)
            _to_bytes(scratch, rows, True, inputs, steps)
            byte_products.dense(inputs, steps, rows, layers[layer + 1], terms[layer + 1], scratch)
            for row in range(rows):
                kernels.add_row(stream, row, scratch, row)
        normalise(stream, rows, scratch)
        kernels.dense(scratch, rows, head, head_bias, heads)  # In bytes, rounding would show.
        read_heads(rules, heads, flipped, boards, start, rows, logits, values)
    return logits, values
