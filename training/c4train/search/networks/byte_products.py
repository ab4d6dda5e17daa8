"""Matrix products of bytes, by the processor's own instruction for them.

Inputs run from 0 to 127. With one more bit, AVX2's sums would overflow, and Arm would read a sign.
So every processor gives the same whole numbers.
"""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.registry import cpu_target
from numpy.typing import NDArray

from c4league.game.bitboard import Floats, Ints
from c4league.nets.kernels import LANES, TILE, Lanes, Tile, add, load, multiply, multiply_add, store
from c4league.runtime.vectors import Vector, call, operation, pointer, shuffle

Bytes: TypeAlias = NDArray[np.int8]

LARGEST = 127
_MOST_SHORT_TERMS = 256  # Bytes whose sum fits in 16 bits.
_GROUP = 4  # Neighbouring inputs whose products one lane adds up.
_, _PROCESSOR, _LISTED = cpu_target.target_context.codegen().magic_tuple()
# On Arm, LLVM doesn't list the feature, but knows it by the processor's name.
_FEATURES = _LISTED.split(",") + ["+dotprod"] * _PROCESSOR.startswith(("apple-m", "neoverse-"))
# A processor's feature -> its instruction, and the lanes that it takes at once. Fastest first.
_INSTRUCTIONS = {
    "+avx512vnni": ("llvm.x86.avx512.vpdpbusd.512", 16),
    "+avxvnni": ("llvm.x86.avx512.vpdpbusd.256", 8),
    "+avx2": ("llvm.x86.avx2.pmadd.ub.sw", 8),
    "+dotprod": ("llvm.aarch64.neon.sdot.v4i32.v16i8", 4),
}
FEATURE = next((each for each in _INSTRUCTIONS if each in _FEATURES), "")
ROWS_AT_ONCE = 2 * TILE if FEATURE == "+avx512vnni" else TILE  # What the registers hold.

_SUMS, _FLOATS = Vector(types.int32, LANES), Vector(types.float32, LANES)
_SHORT_SUMS = Vector(types.int16, LANES)


def quantised(weight: Floats) -> tuple[Bytes, Floats]:
    """[out, in] -> the same in bytes, and a scale for each output."""
    scales = np.abs(weight).max(axis=1).clip(1e-20) / np.float32(LARGEST)
    return np.rint(weight / scales[:, None]).astype(np.int8), scales


def panels_of(weights: Bytes) -> Bytes:
    """[layers, out, in] -> [layers, out / 16, in / 4, 16, 4]: the order in which they are read."""
    split = weights.reshape(len(weights), -1, LANES, weights.shape[2] // _GROUP, _GROUP)
    return split.swapaxes(2, 3)


def _whole(bits: int, count: int) -> Any:
    return ir.VectorType(ir.IntType(bits), count)


def _dot(builder: Any, name: str, sums: Any, *factors: Any) -> Any:
    if "vpdpbusd" in name:
        return call(builder, name, sums.type, sums, *factors)
    as_bytes = [builder.bitcast(each, _whole(8, _GROUP * sums.type.count)) for each in factors]
    if "sdot" in name:
        return call(builder, name, sums.type, sums, *as_bytes)
    pairs = call(builder, name, _whole(16, 16), *as_bytes)
    fours = call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, pairs, pairs.type([1] * 16))
    return builder.add(sums, fours)


@operation(_SUMS, _SUMS, _SUMS, _SUMS)
def _add_dots(builder: Any, sums: Lanes, inputs: Lanes, weights: Lanes) -> Lanes:
    """Each lane of `inputs` and `weights` holds four bytes."""
    name, lanes = _INSTRUCTIONS[FEATURE]
    spans = [range(start, start + lanes) for start in range(0, LANES, lanes)]
    parts = [
        _dot(builder, name, *(shuffle(builder, v, v, span) for v in (sums, inputs, weights)))
        for span in spans
    ]
    while len(parts) > 1:
        both = range(2 * parts[0].type.count)
        parts = [shuffle(builder, a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


@operation(types.int32, types.Array, types.intp)
def _group(builder: Any, array: Any, offset: Any) -> Any:
    return builder.load(pointer(builder, array, offset, ir.IntType(32)), align=1)


@operation(_SUMS, types.Array, types.intp)
def _groups(builder: Any, array: Any, offset: Any) -> Lanes:
    return builder.load(pointer(builder, array, offset, _whole(32, LANES)), align=1)


@operation(_SHORT_SUMS, _SHORT_SUMS, types.Array, types.intp)
def _add_bytes(builder: Any, sums: Lanes, array: Any, offset: Any) -> Lanes:
    more = builder.load(pointer(builder, array, offset, _whole(8, LANES)), align=1)
    return builder.add(sums, builder.sext(more, sums.type))


def _to_floats(builder: Any, sums: Lanes) -> Lanes:
    return builder.sitofp(sums, ir.VectorType(ir.FloatType(), LANES))


_floats, _short_floats = (operation(_FLOATS, each)(_to_floats) for each in (_SUMS, _SHORT_SUMS))
_zeros, _short_zeros = (operation(v, v)(lambda _builder, zero: zero) for v in (_SUMS, _SHORT_SUMS))


@njit(inline="always")
def sum_rows(table: Bytes, scales: Floats, picks: Ints, count: int, out: Floats, row: int) -> None:
    """out[row] = scales * the sum of the first `count` picked rows."""
    width = table.shape[1]
    for k in range(0, width, LANES):
        total = _floats(_zeros(0))
        for start in range(0, count, _MOST_SHORT_TERMS):
            sums = _short_zeros(0)
            for index in range(start, min(count, start + _MOST_SHORT_TERMS)):
                sums = _add_bytes(sums, table, picks[index] * width + k)
            total = add(total, _short_floats(sums))
        store(out, row * width + k, multiply(total, load(scales, k)))


@njit(cache=True, nogil=True)
def dense(
    inputs: Bytes, steps: Floats, rows: int, panels: Bytes, terms: Floats, outputs: Floats
) -> None:
    """outputs = (inputs @ weights * terms[0] + terms[1]) * steps[:, None] + terms[2].

    All have room for `rows` rounded up to `ROWS_AT_ONCE`.
    """
    width, zero = inputs.shape[1], _zeros(0)
    for panel in range(len(panels)):
        for row in range(0, rows, ROWS_AT_ONCE):
            upper = lower = (zero, zero, zero, zero)
            for k in range(0, width, _GROUP):
                weights = _groups(panels, (panel * width + k) * LANES)
                upper = _add_products(upper, inputs, row * width + k, width, weights)
                if ROWS_AT_ONCE > TILE:
                    lower = _add_products(lower, inputs, (row + TILE) * width + k, width, weights)
            _store_tile(outputs, row, panel * LANES, upper, steps, terms)
            if ROWS_AT_ONCE > TILE:
                _store_tile(outputs, row + TILE, panel * LANES, lower, steps, terms)


@njit(inline="always")
def _add_products(sums: Tile, inputs: Bytes, at: int, width: int, weights: Lanes) -> Tile:
    return (
        _add_dots(sums[0], _group(inputs, at), weights),
        _add_dots(sums[1], _group(inputs, at + width), weights),
        _add_dots(sums[2], _group(inputs, at + 2 * width), weights),
        _add_dots(sums[3], _group(inputs, at + 3 * width), weights),
    )


@njit(inline="always")
def _store_tile(
    outputs: Floats, row: int, k: int, sums: Tile, steps: Floats, terms: Floats
) -> None:
    width = outputs.shape[1]
    scale, offset, bias = load(terms, k), load(terms, width + k), load(terms, 2 * width + k)
    for n in range(TILE):
        scaled = multiply_add(_floats(sums[n]), scale, offset)
        store(outputs, (row + n) * width + k, multiply_add(scaled, steps[row + n], bias))
