"""The sums and the matrix product of every compiled network.

A BLAS library is slow on the few rows that one search sends, and its rounding depends on the
batch. Here each row's sums run in one fixed order, so a position's answer is the same to the last
bit whatever it is batched with. That is what lets a seed repeat a match.
"""

from typing import Any, TypeAlias

import numpy as np
from numba import njit, types
from numba.core.codegen import get_host_cpu_features

from c4league.game.bitboard import Floats, Ints
from c4league.runtime.vectors import Vector, aligned_zeros, basics, call, operation

# numba's own vectoriser can't keep a block of sums in registers, and a matrix product needs that.
LANES = 16
_FLOATS = Vector(types.float32, LANES)

TILE = 4  # Rows that share each load of the weights.
# One tile leaves AVX-512 half idle. Other processors lack the registers for two.
_TWO_TILES_FIT = "+avx512f" in get_host_cpu_features()

Lanes: TypeAlias = Any
Tile: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]

load, store, _ = basics(_FLOATS)


@operation(_FLOATS, _FLOATS, _FLOATS)
def add(builder: Any, a: Lanes, b: Lanes) -> Lanes:
    return builder.fadd(a, b)


@operation(_FLOATS, _FLOATS, _FLOATS)
def multiply(builder: Any, a: Lanes, b: Lanes) -> Lanes:
    return builder.fmul(a, b)


@operation(_FLOATS, _FLOATS, _FLOATS, _FLOATS)
def multiply_add(builder: Any, a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return call(builder, f"llvm.fmuladd.v{LANES}f32", a.type, a, b, c)


@operation(types.float32, types.Array, types.intp)
def item(builder: Any, array: Any, offset: Any) -> Any:
    return builder.load(builder.gep(array, [offset]))


def panels_of(weight: Floats) -> Floats:
    """[out, in] -> [out / 16, in, 16]: the order in which `dense` reads it."""
    return weight.reshape(-1, LANES, weight.shape[1]).transpose(0, 2, 1)


def aligned(array: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    """A copy."""
    copy = aligned_zeros(array.size, dtype).reshape(array.shape)
    copy[...] = array
    return copy


@njit(inline="always")
def add_row(totals: Floats, row: int, values: Floats, source_row: int) -> None:
    """Their width must be a multiple of `LANES`."""
    width = totals.shape[1]
    for k in range(0, width, LANES):
        total = add(load(totals, row * width + k), load(values, source_row * width + k))
        store(totals, row * width + k, total)


@njit(cache=True, nogil=True)
def add_to_rows(totals: Floats, rows: Ints, offsets: Ints, values: Floats) -> None:
    """Adds `values[n]` to each of `totals[rows[offsets[n] : offsets[n + 1]]]`."""
    for source in range(len(values)):
        for index in range(offsets[source], offsets[source + 1]):
            add_row(totals, rows[index], values, source)


@njit(cache=True, nogil=True)
def dense(inputs: Floats, rows: int, panels: Floats, bias: Floats, outputs: Floats) -> None:
    """outputs = inputs @ weights + bias. Both have room for `rows` rounded up to a whole tile."""
    paired = (rows + TILE - 1) // (2 * TILE) * (2 * TILE) if _TWO_TILES_FIT else 0
    for panel in range(len(panels)):
        start = load(bias, panel * LANES)
        for row in range(0, paired, 2 * TILE):
            upper = lower = (start, start, start, start)
            for k in range(inputs.shape[1]):
                weights = load(panels, (panel * inputs.shape[1] + k) * LANES)
                upper = _add_products(upper, inputs, row, k, weights)
                lower = _add_products(lower, inputs, row + TILE, k, weights)
            _store_tile(outputs, row, panel, upper)
            _store_tile(outputs, row + TILE, panel, lower)
        for row in range(paired, rows, TILE):
            sums = (start, start, start, start)
            for k in range(inputs.shape[1]):
                weights = load(panels, (panel * inputs.shape[1] + k) * LANES)
                sums = _add_products(sums, inputs, row, k, weights)
            _store_tile(outputs, row, panel, sums)


@njit(inline="always")
def _add_products(sums: Tile, inputs: Floats, row: int, k: int, weights: Lanes) -> Tile:
    width = inputs.shape[1]
    return (
        multiply_add(item(inputs, row * width + k), weights, sums[0]),
        multiply_add(item(inputs, (row + 1) * width + k), weights, sums[1]),
        multiply_add(item(inputs, (row + 2) * width + k), weights, sums[2]),
        multiply_add(item(inputs, (row + 3) * width + k), weights, sums[3]),
    )


@njit(inline="always")
def _store_tile(outputs: Floats, row: int, panel: int, sums: Tile) -> None:
    for offset in range(TILE):
        store(outputs, (row + offset) * outputs.shape[1] + panel * LANES, sums[offset])
