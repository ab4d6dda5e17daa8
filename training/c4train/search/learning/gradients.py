"""The residual network's gradient, written out. A test holds it to torch's.

Five of a block's six products can skip its idle units, and a few rows at a time stay in cache. It
also runs without Python's lock, so threads gain in proportion.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from c4league.game.bitboard import (
    Bits,
    Boards,
    Floats,
    column_bits,
    playable_cells,
    unpack,
)
from c4league.game.rules import Rules
from c4league.nets.compiled import NORM_EPSILON, whole_vectors
from c4league.nets.features import active_features, most_active
from c4league.nets.kernels import add_row, aligned, dense, panels_of
from c4league.search.tree import Records
from c4train.search.learning.sparse_products import add_product, add_rows, multiply_by_product

_CHUNK = 64


class Arrays(NamedTuple):
    """The network's weights, or their gradients."""

    table: Floats
    inner: Floats  # [blocks, hidden unit, width]
    outer: Floats  # Likewise, which is the transpose of torch's.
    biases: Floats  # [layers, width]
    head: Floats  # With idle outputs, up to a whole vector.
    head_bias: Floats

    @classmethod
    def of(cls, parameters: Sequence[Floats]) -> "Arrays":
        """From the order of `ResidualNetwork.parameters()`. Only the table is not a copy."""
        table, *layers, head, head_bias = parameters
        stacks = layers[::4], [each.T for each in layers[2::4]], layers[1::2]
        heads = whole_vectors(head), whole_vectors(head_bias)
        return cls(table, *(aligned(np.array(each)) for each in (*stacks, *heads)))

    def as_parameters(self, rules: Rules) -> list[Floats]:
        layers = [each for pair in zip(self.inner, self.outer.mT, strict=True) for each in pair]
        with_biases = [each for pair in zip(layers, self.biases, strict=True) for each in pair]
        used = 2 * (rules.columns + 1)
        return [self.table, *with_biases, self.head[:used], self.head_bias[:used]]


def add_gradients(
    rules: Rules,
    weights: Arrays,
    samples: Records,
    value_weight: float,
    batch_size: int,
    totals: Arrays,
) -> Floats:
    """These samples' part of a batch's gradient. Returns their part of its two losses."""
    panels = aligned(np.array([*map(panels_of, weights.inner)])), aligned(panels_of(weights.head))
    fields = (samples[name].copy() for name in ("board", "policy", "value"))
    return _add_gradients(
        rules, weights, *panels, *fields, float(value_weight), 1 / batch_size, totals
    )


@njit(cache=True, nogil=True)
def _add_gradients(
    rules: Rules,
    weights: Arrays,
    inner_panels: Floats,
    head_panels: Floats,
    boards: Boards,
    policies: Floats,
    values: Floats,
    value_weight: float,
    share: float,
    totals: Arrays,
) -> Floats:
    blocks, width = len(weights.inner), weights.table.shape[1]
    stream, heads = (
        np.zeros((_CHUNK, width), np.float32),
        np.zeros((_CHUNK, len(weights.head)), np.float32),
    )
    normed = np.zeros((blocks + 1, _CHUNK, width), np.float32)
    scales = np.zeros((blocks + 1, _CHUNK), np.float32)
    hidden, slopes, scratch = np.zeros_like(normed), np.zeros_like(normed), np.zeros_like(stream)
    features, ones = (
        np.empty((_CHUNK, most_active(rules)), np.int64),
        np.ones(most_active(rules), np.float32),
    )
    counts, flipped, losses = np.empty(_CHUNK, np.int64), np.empty(_CHUNK, np.bool_), np.zeros(2)

    for start in range(0, len(boards), _CHUNK):
        rows = min(_CHUNK, len(boards) - start)
        _clear(stream)
        for row in range(rows):
            mover, occupied = unpack(rules, boards[start + row])
            counts[row], flipped[row] = active_features(rules, mover, occupied, features[row])
            add_rows(weights.table, features[row], ones, counts[row], stream, row)
        for block in range(blocks):
            _normalise(stream, normed[block], scales[block])
            dense(normed[block], rows, inner_panels[block], weights.biases[2 * block], scratch)
            _squared_relu(scratch, hidden[block], slopes[block])
            add_product(hidden[block, :rows], weights.outer[block], stream)
            for row in range(rows):
                add_row(stream, row, weights.biases, 2 * block + 1)
        _normalise(stream, normed[blocks], scales[blocks])
        dense(normed[blocks], rows, head_panels, weights.head_bias, heads)

        # From here on, `heads`, `stream` and `slopes` hold the loss's gradient by what they held.
        for row in range(rows):
            occupied = unpack(rules, boards[start + row])[1]
            sample = occupied, flipped[row], policies[start + row], values[start + row]
            _judge(rules, sample, value_weight, share, heads[row], losses)
            add_row(totals.head_bias.reshape(1, -1), 0, heads, row)
        _clear(stream)
        _through(heads[:rows], weights.head, normed[blocks], scales[blocks], totals.head, stream)
        for block in range(blocks - 1, -1, -1):
            add_product(hidden[block, :rows].T, stream, totals.outer[block])
            multiply_by_product(slopes[block, :rows], stream, weights.outer[block])
            for row in range(rows):
                add_row(totals.biases, 2 * block + 1, stream, row)
                add_row(totals.biases, 2 * block, slopes[block], row)
            layer, total = weights.inner[block], totals.inner[block]
            _through(slopes[block, :rows], layer, normed[block], scales[block], total, stream)
        for row in range(rows):
            for index in range(counts[row]):
                add_row(totals.table, features[row, index], stream, row)
    return (losses * share).astype(np.float32)


@njit(cache=True)
def _clear(values: Floats) -> None:
    for row in range(len(values)):
        for k in range(values.shape[1]):
            values[row, k] = 0


@njit(cache=True, fastmath=True, error_model="numpy")
def _normalise(inputs: Floats, outputs: Floats, scales: Floats) -> None:
    width = np.float32(inputs.shape[1])
    for row in range(len(inputs)):
        mean = variance = np.float32(0)
        for k in range(inputs.shape[1]):
            mean += inputs[row, k] / width
        for k in range(inputs.shape[1]):
            variance += (inputs[row, k] - mean) * (inputs[row, k] - mean)
        scales[row] = scale = np.float32(1 / np.sqrt(variance / width + NORM_EPSILON))
        for k in range(inputs.shape[1]):
            outputs[row, k] = (inputs[row, k] - mean) * scale


@njit(cache=True)
def _squared_relu(inputs: Floats, outputs: Floats, slopes: Floats) -> None:
    for row in range(len(inputs)):
        for k in range(inputs.shape[1]):
            positive = max(inputs[row, k], np.float32(0))
            outputs[row, k], slopes[row, k] = positive * positive, positive + positive


@njit(cache=True, error_model="numpy")
def _judge(
    rules: Rules,
    sample: tuple[Bits, bool, Floats, float],
    value_weight: float,
    share: float,
    heads: Floats,
    losses: Floats,
) -> None:
    """Adds to the losses, as `Objective` has them, and turns the heads into their gradient."""
    occupied, flipped, policy, value = sample
    size, playable = rules.columns + 1, playable_cells(rules, occupied)
    first = size * (occupied.bit_count() % 2)
    heads[size - first : 2 * size - first] = 0
    highest, total = -np.inf, 0.0
    for seen in range(rules.columns):
        if not playable & column_bits(rules, rules.columns - 1 - seen if flipped else seen):
            heads[first + seen] = -1e9
        highest = max(highest, heads[first + seen])
    for seen in range(rules.columns):
        total += np.exp(heads[first + seen] - highest)
    for seen in range(rules.columns):
        wanted = policy[rules.columns - 1 - seen if flipped else seen]
        surprise = highest + np.log(total) - heads[first + seen]
        losses[0] += wanted * surprise
        heads[first + seen] = share * (np.exp(-surprise) - wanted)
    raw = heads[first + rules.columns]
    losses[1] += np.logaddexp(0, 2 * raw) - raw * (value + 1)
    heads[first + rules.columns] = share * value_weight * (np.tanh(raw) - value)


@njit(cache=True, fastmath=True, error_model="numpy")
def _through(
    by_output: Floats, layer: Floats, normed: Floats, scales: Floats, total: Floats, stream: Floats
) -> None:
    """Back through a layer, whose gradient goes to `total`, and the normalising before it."""
    add_product(by_output.T, normed, total)
    by_input, width = np.zeros_like(stream), np.float32(stream.shape[1])
    add_product(by_output, layer, by_input)
    for row in range(len(by_output)):
        mean = along = np.float32(0)
        for k in range(stream.shape[1]):
            mean += by_input[row, k] / width
            along += by_input[row, k] * normed[row, k] / width
        for k in range(stream.shape[1]):
            stream[row, k] += scales[row] * (by_input[row, k] - mean - along * normed[row, k])
