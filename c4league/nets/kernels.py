"""The matrix product of every compiled network.

A BLAS library is slow on the few rows that one search sends, and its rounding depends on the
batch. Here each row's sums run in one fixed order, so a position's answer is the same to the last
bit whatever it is batched with. That is what lets a seed repeat a match.
"""

import numpy as np
from numba import njit

from c4league.game.bitboard import Floats
from c4league.nets.simd import LANES, load, multiply_add, spread, store

TILE = 4  # Rows that share each load of the weights.


def panels_of(weight: Floats) -> Floats:
    """[out, in] -> [out / 16, in, 16]: the order in which `dense` reads it."""
    return weight.reshape(-1, LANES, weight.shape[1]).transpose(0, 2, 1)


def aligned(array: Floats) -> Floats:
    """A float32 copy that starts on a cache line, so that no vector load straddles two."""
    memory = np.empty(array.size + LANES, np.float32)
    start = -memory.ctypes.data % (4 * LANES) // 4
    copy = memory[start : start + array.size].reshape(array.shape)
    copy[...] = array
    return copy


@njit(cache=True, nogil=True)
def dense(inputs: Floats, rows: int, panels: Floats, bias: Floats, outputs: Floats) -> None:
    """outputs = inputs @ weights + bias. Both have room for `rows` rounded up to a whole tile."""
    width, out_width = inputs.shape[1], outputs.shape[1]
    for panel in range(len(panels)):
        for row in range(0, rows, TILE):
            a = b = c = d = load(bias, panel * LANES)
            for k in range(width):
                weights = load(panels, (panel * width + k) * LANES)
                a = multiply_add(spread(inputs, row * width + k), weights, a)
                b = multiply_add(spread(inputs, (row + 1) * width + k), weights, b)
                c = multiply_add(spread(inputs, (row + 2) * width + k), weights, c)
                d = multiply_add(spread(inputs, (row + 3) * width + k), weights, d)
            corner = row * out_width + panel * LANES
            store(outputs, corner, a)
            store(outputs, corner + out_width, b)
            store(outputs, corner + 2 * out_width, c)
            store(outputs, corner + 3 * out_width, d)
