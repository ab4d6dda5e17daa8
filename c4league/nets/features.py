"""A position as a short list of active features, each a row of the network's first layer.

Stored weights depend on these numbers: changing them needs a new model class.

Sides are first and second, not mover and waiter, because which rows' threats matter depends on
who began. A board and its mirror image get the same features: the one that leans left is used.

The groups of features, in order:

    side, line, which of its cells the side holds: only lines that the side can still complete
    side, a cell that it threatens, the discs needed to reach it (0, 1, more)
    a column's playable cell, its prospects
    the cell above that one, its prospects
    the number of discs
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from c4league.game.bitboard import (
    Bits,
    Boards,
    Flags,
    Ints,
    column_bits,
    directions,
    line_starts,
    mirrored,
    threat_cells,
    unpack,
    whole_lines,
)
from c4league.game.rules import Rules
from c4league.runtime.vectors import inlined

_GAPS = 3
_PROSPECTS = 9  # For each side, how many threats a disc here would make: none, one or more.
TABLE_SCALE = 0.05  # The spread of a row's first weights. Not tuned.


@inlined
def _line_count(rules: Rules) -> int:
    across, up = max(rules.columns - rules.in_a_row + 1, 0), max(rules.rows - rules.in_a_row + 1, 0)
    return across * rules.rows + up * rules.columns + 2 * across * up


@inlined
def _groups(rules: Rules) -> tuple[int, int, int, int]:
    """Where each after the first begins."""
    threats = 2 * _line_count(rules) * ((1 << rules.in_a_row) - 1)
    next_cells = threats + 2 * rules.cells * _GAPS
    cells_above = next_cells + rules.cells * _PROSPECTS
    return threats, next_cells, cells_above, cells_above + rules.cells * _PROSPECTS


@inlined
def feature_count(rules: Rules) -> int:
    return _groups(rules)[3] + rules.cells + 1


@inlined
def most_active(rules: Rules) -> int:
    return _line_count(rules) + 2 * rules.cells + 2 * rules.columns + 1


@inlined
def _leans_right(rules: Rules, first: Bits, second: Bits) -> bool:
    lean = 0
    for action in range(rules.columns):
        height = ((first | second) & column_bits(rules, action)).bit_count()
        lean += (2 * action + 1 - rules.columns) * height
    if lean:
        return lean > 0
    image = mirrored(rules, first)
    return mirrored(rules, second) < second if image == first else image < first


@njit(cache=True)
def _add_lines(
    rules: Rules, side: int, own: Bits, other: Bits, out: Ints, count: int
) -> tuple[int, Bits, Bits]:
    """Returns the new count, and the cells on one and on several open lines that lack two discs."""
    once = several = 0
    earlier = side * _line_count(rules)
    for step in directions(rules):
        every = line_starts(rules, rules.full_board, step)
        starts = every & line_starts(rules, ~other, step) & ~line_starts(rules, ~own, step)
        first_line = whole_lines(rules, rules.one, step)
        while starts:
            before = (starts - 1) & ~starts
            starts &= starts - 1
            start = before.bit_count()
            held, pattern = int(own >> start), 0  # No line spans more than 64 bits.
            for k in range(rules.in_a_row):
                pattern |= (held >> k * step & 1) << k
            line = earlier + (every & before).bit_count()
            out[count] = line * ((1 << rules.in_a_row) - 1) + pattern - 1
            count += 1
            cells = first_line << start
            if (own & cells).bit_count() == rules.in_a_row - 2:
                several |= once & cells
                once |= cells
        earlier += every.bit_count()
    return count, once, several


@njit(cache=True, error_model="numpy")
def _add_threats(rules: Rules, side: int, own: Bits, occupied: Bits, out: Ints, count: int) -> int:
    threats = threat_cells(rules, own, occupied)
    while threats:
        action, row = divmod(((threats - 1) & ~threats).bit_count(), rules.stride)
        threats &= threats - 1
        gap = min(max(row - (occupied & column_bits(rules, action)).bit_count(), 0), _GAPS - 1)
        cell = side * rules.cells + action * rules.rows + row
        out[count] = _groups(rules)[0] + cell * _GAPS + gap
        count += 1
    return count


@njit(cache=True)
def active_features(rules: Rules, mover: Bits, occupied: Bits, out: Ints) -> tuple[int, bool]:
    """Fill `out` with a position's features. Returns their count, and whether it was mirrored."""
    ply = occupied.bit_count()
    first = mover ^ occupied if ply % 2 else mover
    second = first ^ occupied
    flipped = _leans_right(rules, first, second)
    if flipped:
        first, second = mirrored(rules, first), mirrored(rules, second)
        occupied = first | second

    _, next_cells, cells_above, plies = _groups(rules)
    out[0] = plies + ply
    count, first_once, first_several = _add_lines(rules, 0, first, second, out, 1)
    count, second_once, second_several = _add_lines(rules, 1, second, first, out, count)
    count = _add_threats(rules, 0, first, occupied, out, count)
    count = _add_threats(rules, 1, second, occupied, out, count)
    for action in range(rules.columns):
        height = (occupied & column_bits(rules, action)).bit_count()
        for row in range(height, min(height + 2, rules.rows)):
            bit = rules.stride * action + row
            prospects = 3 * int((first_once >> bit & 1) + (first_several >> bit & 1))
            prospects += int((second_once >> bit & 1) + (second_several >> bit & 1))
            group = next_cells if row == height else cells_above
            out[count] = group + (action * rules.rows + row) * _PROSPECTS + prospects
            count += 1
    return count, flipped


@njit(cache=True)
def feature_bags(rules: Rules, boards: Boards) -> tuple[Ints, Ints, Flags]:
    """All boards' features end to end, where each board's begin [B + 1], and `flipped` [B]."""
    features = np.empty(len(boards) * most_active(rules), np.int64)
    offsets = np.zeros(len(boards) + 1, np.int64)
    flipped = np.empty(len(boards), np.bool_)
    for index in range(len(boards)):
        mover, occupied = unpack(rules, boards[index])
        count, flipped[index] = active_features(rules, mover, occupied, features[offsets[index] :])
        offsets[index + 1] = offsets[index] + count
    return features[: offsets[-1]], offsets, flipped


@njit(cache=True, nogil=True)
def feature_rows(rules: Rules, boards: Boards) -> tuple[NDArray[np.int16], Flags]:
    """Each board's features in a row, filled up with `feature_count`; and `flipped`."""
    rows = np.full((len(boards), most_active(rules)), feature_count(rules), np.int16)
    flipped, features = np.empty(len(boards), np.bool_), np.empty(most_active(rules), np.int64)
    for index in range(len(boards)):
        mover, occupied = unpack(rules, boards[index])
        count, flipped[index] = active_features(rules, mover, occupied, features)
        for place in range(count):
            rows[index, place] = features[place]
    return rows, flipped
