"""A position as a short list of active features, each a row of the network's first layer.

Stored weights depend on these numbers: changing them needs a new model class.

Sides are first and second, not mover and waiter, because which rows' threats matter depends on
who began. A board and its mirror image get the same features: the one that leans left is used.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from c4league.game.bitboard import (
    CELLS,
    COLUMNS,
    DIRECTIONS,
    FULL_BOARD,
    ROWS,
    STRIDE,
    Boards,
    Flags,
    Ints,
    column_bits,
    count_bits,
    mirrored,
    threat_cells,
)

# For each direction, the cells where a line of four starts; and each such line's number.
_LINES = [
    (direction, start)
    for direction, step in enumerate(DIRECTIONS)
    for start in range(STRIDE * COLUMNS)
    if all(FULL_BOARD >> (start + k * step) & 1 for k in range(4))
]
_LINE_STARTS = np.array([sum(1 << s for d, s in _LINES if d == way) for way in range(4)])
_LINE_NUMBERS = np.zeros((4, STRIDE * COLUMNS), np.int64)
_LINE_NUMBERS[tuple(np.array(_LINES).T)] = np.arange(len(_LINES))

_PATTERNS = 15  # Which of a line's four cells a side holds; at least one.
_PROSPECTS = 9  # For each side, how many threats a disc here would make: none, one or more.

# Where each group of features begins.
LINE = 0  # side, line, pattern: only lines that the side can still complete
THREAT = LINE + 2 * len(_LINES) * _PATTERNS  # side, cell, discs needed to reach it (0, 1, more)
NEXT_CELL = THREAT + 2 * CELLS * 3  # a column's playable cell, prospects
CELL_ABOVE = NEXT_CELL + CELLS * _PROSPECTS  # the cell above that one, prospects
PLY = CELL_ABOVE + CELLS * _PROSPECTS  # the number of discs
FEATURES = PLY + CELLS + 1

MOST_ACTIVE = len(_LINES) + 2 * CELLS + 2 * COLUMNS + 1
TABLE_SCALE = 0.05  # The spread of a row's first weights. Not tuned.


@njit(cache=True)
def _leans_right(first: int, second: int) -> bool:
    lean = 0
    for action in range(COLUMNS):
        lean += (action - 3) * count_bits((first | second) & column_bits(action))
    if lean:
        return lean > 0
    return (mirrored(first), mirrored(second)) < (first, second)


@njit(cache=True)
def _lowest_bit(bits: int) -> int:
    return count_bits((bits & -bits) - 1)


@njit(cache=True)
def _add_lines(side: int, own: int, other: int, out: Ints, count: int) -> tuple[int, int, int]:
    """Returns the new count, and the cells on one and on several open lines with two discs."""
    once = several = 0
    for direction in range(4):
        step = DIRECTIONS[direction]
        held = own | (own >> step) | (own >> 2 * step) | (own >> 3 * step)
        blocked = other | (other >> step) | (other >> 2 * step) | (other >> 3 * step)
        starts = _LINE_STARTS[direction] & held & ~blocked
        while starts:
            start = _lowest_bit(starts)
            starts &= starts - 1
            pattern = cells = 0
            for k in range(4):
                pattern |= (own >> (start + k * step) & 1) << k
                cells |= 1 << (start + k * step)
            line = side * (THREAT // 2 // _PATTERNS) + _LINE_NUMBERS[direction, start]
            out[count] = LINE + line * _PATTERNS + pattern - 1
            count += 1
            if count_bits(pattern) == 2:
                several |= once & cells
                once |= cells
    return count, once, several


@njit(cache=True)
def _add_threats(side: int, own: int, occupied: int, out: Ints, count: int) -> int:
    threats = threat_cells(own, occupied)
    while threats:
        action, row = divmod(_lowest_bit(threats), STRIDE)
        threats &= threats - 1
        gap = min(max(row - count_bits(occupied & column_bits(action)), 0), 2)
        out[count] = THREAT + (side * CELLS + action * ROWS + row) * 3 + gap
        count += 1
    return count


@njit(cache=True)
def active_features(mover: int, occupied: int, out: Ints) -> tuple[int, bool]:
    """Fill `out` with a position's features. Returns their count, and whether it was mirrored."""
    ply = count_bits(occupied)
    first = mover ^ occupied if ply % 2 else mover
    second = first ^ occupied
    flipped = _leans_right(first, second)
    if flipped:
        first, second, occupied = mirrored(first), mirrored(second), mirrored(occupied)

    out[0] = PLY + ply
    count, first_once, first_several = _add_lines(0, first, second, out, 1)
    count, second_once, second_several = _add_lines(1, second, first, out, count)
    count = _add_threats(0, first, occupied, out, count)
    count = _add_threats(1, second, occupied, out, count)
    for action in range(COLUMNS):
        height = count_bits(occupied & column_bits(action))
        for row in range(height, min(height + 2, ROWS)):
            bit = STRIDE * action + row
            prospects = 3 * ((first_once >> bit & 1) + (first_several >> bit & 1))
            prospects += (second_once >> bit & 1) + (second_several >> bit & 1)
            group = NEXT_CELL if row == height else CELL_ABOVE
            out[count] = group + (action * ROWS + row) * _PROSPECTS + prospects
            count += 1
    return count, flipped


@njit(cache=True)
def feature_bags(boards: Boards) -> tuple[Ints, Ints, Flags]:
    """All boards' features end to end, where each board's begin [B + 1], and `flipped` [B]."""
    features = np.empty(len(boards) * MOST_ACTIVE, np.int64)
    offsets = np.zeros(len(boards) + 1, np.int64)
    flipped = np.empty(len(boards), np.bool_)
    for index in range(len(boards)):
        count, flipped[index] = active_features(
            boards[index, 0], boards[index, 1], features[offsets[index] :]
        )
        offsets[index + 1] = offsets[index] + count
    return features[: offsets[-1]], offsets, flipped


@njit(cache=True, nogil=True)
def feature_rows(boards: Boards) -> tuple[NDArray[np.int16], Flags]:
    """Each board's features in a row of one length, filled up with `FEATURES`; and `flipped`."""
    rows = np.full((len(boards), MOST_ACTIVE), FEATURES, np.int16)
    flipped, features = np.empty(len(boards), np.bool_), np.empty(MOST_ACTIVE, np.int64)
    for index in range(len(boards)):
        count, flipped[index] = active_features(boards[index, 0], boards[index, 1], features)
        for place in range(count):
            rows[index, place] = features[place]
    return rows, flipped
