"""Matrix products that skip zeros, as most of a trained block's hidden units are for any board."""

import numpy as np
from numba import njit

from c4league.game.bitboard import Floats, Ints
from c4league.nets.kernels import LANES, load, multiply_add, store

_SPAN = 4 * LANES  # Outputs whose sums stay in registers.


@njit(cache=True, nogil=True)
def add_rows(
    matrix: Floats, picks: Ints, factors: Floats, count: int, totals: Floats, row: int
) -> None:
    """totals[row] += factors[n] * matrix[picks[n]], for each n below `count`."""
    width = matrix.shape[1]
    spanned, start = width - width % _SPAN, row * width
    for k in range(start, start + spanned, _SPAN):
        a, b = load(totals, k), load(totals, k + LANES)
        c, d = load(totals, k + 2 * LANES), load(totals, k + 3 * LANES)
        for n in range(count):
            factor, at = factors[n], picks[n] * width + k - start
            a = multiply_add(factor, load(matrix, at), a)
            b = multiply_add(factor, load(matrix, at + LANES), b)
            c = multiply_add(factor, load(matrix, at + 2 * LANES), c)
            d = multiply_add(factor, load(matrix, at + 3 * LANES), d)
        for part, sums in enumerate((a, b, c, d)):
            store(totals, k + part * LANES, sums)
    for k in range(spanned, width, LANES):
        a = load(totals, start + k)
        for n in range(count):
            a = multiply_add(factors[n], load(matrix, picks[n] * width + k), a)
        store(totals, start + k, a)


@njit(inline="always")
def _nonzero(numbers: Floats, picks: Ints, factors: Floats) -> int:
    count = np.uint64(0)  # With no sign, numba doesn't check whether to count from the end.
    for index in range(len(numbers)):
        picks[count], factors[count] = index, numbers[index]
        count += np.uint64(numbers[index] != 0)
    return np.int64(count)  # type: ignore[return-value]


@njit(cache=True, nogil=True)
def add_product(sparse: Floats, matrix: Floats, totals: Floats) -> None:
    """totals += sparse @ matrix. Only `sparse` may be a transposed view."""
    picks, factors = np.empty(sparse.shape[1], np.int64), np.empty(sparse.shape[1], np.float32)
    for row in range(len(sparse)):
        add_rows(matrix, picks, factors, _nonzero(sparse[row], picks, factors), totals, row)


@njit(cache=True, nogil=True, fastmath=True)
def multiply_by_product(sparse: Floats, left: Floats, right: Floats) -> None:
    """sparse *= left @ right.T"""
    picks, factors = np.empty(sparse.shape[1], np.int64), np.empty(sparse.shape[1], np.float32)
    for row in range(len(sparse)):
        for n in range(_nonzero(sparse[row], picks, factors)):
            column, total = np.uint64(picks[n]), np.float32(0)
            for k in range(left.shape[1]):
                total += left[row, k] * right[column, k]
            sparse[row, column] = factors[n] * total
