"""The rules on bits. They check nothing: `Position` does that.

A position is two bitboards: `mover`, the discs of the player about to move, and `occupied`, all
the discs. A batch of them, `Boards`, is an int64 array [B, 2 * rules.words] in that order, the low
word first. On the usual board:

     6 13 20 27 34 41 48   spare row, always empty: no line wraps into the next column
     5 12 19 26 33 40 47   top row
     :  :  :  :  :  :  :   bit = stride * action + row
     0  7 14 21 28 35 42   bottom row

The `inlined` functions are parts of kernels, and plain Python too, which compiles nothing.
"""

import functools
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray

from c4league.game import rules_type  # noqa: F401  Kernels are out of date when it changes.
from c4league.game.rules import USUAL, Rules, read_rules
from c4league.runtime.kernel_cache import keep_cache_right
from c4league.runtime.vectors import inlined

keep_cache_right()  # Nearly every file of kernels imports this one first.

Bits: TypeAlias = Any  # An `int` in Python, and a `Word` in a kernel.
Boards: TypeAlias = NDArray[np.int64]
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]

PLAYING, FIRST_WINS, SECOND_WINS, DRAW = range(4)
_APART = 128  # In Python, two bitboards so far apart can be looked at as one.


@inlined
def directions(rules: Rules) -> tuple[int, int, int, int]:
    """The steps up, across, and along the falling and the rising diagonal."""
    return 1, rules.stride, rules.stride - 1, rules.stride + 1


@inlined
def column_bits(rules: Rules, action: int) -> Bits:
    return rules.first_column << (rules.stride * action)


@inlined
def playable_cells(rules: Rules, occupied: Bits) -> Bits:
    """Where a disc would come to rest in each column that has room."""
    return (occupied + rules.bottom_row) & rules.full_board  # The carry climbs each stack.


@inlined
def drop(mover: Bits, occupied: Bits, cell: Bits) -> tuple[Bits, Bits]:
    """The position after the mover takes a playable cell; the other side is the mover in it."""
    return mover ^ occupied, occupied | cell


@inlined
def line_starts(rules: Rules, cells: Bits, step: int) -> Bits:
    """The first cell of each line in this direction that lies within these cells."""
    runs = cells & (cells >> step)
    if rules.in_a_row > 4:
        runs &= runs >> 2 * step
    return runs & (runs >> (2 - (rules.in_a_row & 1)) * step)


@inlined
def whole_lines(rules: Rules, starts: Bits, step: int) -> Bits:
    """All the cells of the lines that start here."""
    runs = starts | (starts << step)
    if rules.in_a_row > 4:
        runs |= runs << 2 * step
    return runs | (runs << (2 - (rules.in_a_row & 1)) * step)


@inlined
def cells_in_lines(rules: Rules, cells: Bits) -> Bits:
    up, across, falling, rising = directions(rules)
    return (
        whole_lines(rules, line_starts(rules, cells, up), up)
        | whole_lines(rules, line_starts(rules, cells, across), across)
        | whole_lines(rules, line_starts(rules, cells, falling), falling)
        | whole_lines(rules, line_starts(rules, cells, rising), rising)
    )


@inlined
def has_line(rules: Rules, discs: Bits) -> Bits:
    """Nonzero if they hold one."""
    up, across, falling, rising = directions(rules)
    straight = line_starts(rules, discs, up) | line_starts(rules, discs, across)
    return straight | line_starts(rules, discs, falling) | line_starts(rules, discs, rising)


@inlined
def _completions(rules: Rules, discs: Bits, step: int) -> Bits:
    """The cells with some of a line's other discs just before them, and the rest just after."""
    others = rules.in_a_row - 1
    before = discs << step
    cells = before | (discs >> others * step)
    count = 1
    while count < others:
        cells &= discs >> (others - count) * step
        count += 1
        before &= discs << count * step
        cells |= before
    return cells


@inlined
def threat_cells(rules: Rules, discs: Bits, occupied: Bits) -> Bits:
    """The empty cells, playable yet or not, that would complete a line for these discs."""
    _, across, falling, rising = directions(rules)
    cells, count = discs << 1, 2  # Upward, the rest of the line can only lie below.
    while count < rules.in_a_row:
        cells, count = cells & (discs << count), count + 1
    cells |= _completions(rules, discs, across)
    cells |= _completions(rules, discs, falling) | _completions(rules, discs, rising)
    return cells & (rules.full_board ^ occupied)


@inlined
def winning_moves(rules: Rules, mover: Bits, occupied: Bits) -> Bits:
    return threat_cells(rules, mover, occupied) & playable_cells(rules, occupied)


@inlined
def safe_moves(rules: Rules, mover: Bits, occupied: Bits) -> Bits:
    """The playable cells after which the other side has no win in one."""
    moves = playable_cells(rules, occupied)
    threats = threat_cells(rules, mover ^ occupied, occupied)
    blocks = moves & threats
    if blocks & (blocks - 1):
        return 0
    return (blocks if blocks else moves) & ~(threats >> 1)


@inlined
def mirrored(rules: Rules, bits: Bits) -> Bits:
    result = 0
    for action in range(rules.columns):
        result = (result << rules.stride) | (bits >> rules.stride * action) & rules.first_column
    return result


@inlined
def status_of(rules: Rules, mover: Bits, occupied: Bits) -> int:
    """Trusts that the game stopped at the first line, so only the last to move can have one."""
    if has_line(rules, mover ^ occupied):
        return FIRST_WINS if occupied.bit_count() & 1 else SECOND_WINS
    return DRAW if occupied == rules.full_board else PLAYING


@inlined
def hash_slot(rules: Rules, mover: Bits, occupied: Bits, slots: int) -> int:
    """For kernels: a position's place in a table whose size is a power of two."""
    key = mover + occupied  # Unique: the carry marks each column's height.
    mixed = int(key ^ (key >> 23))
    if rules.words > 1:
        mixed += int(key >> 64) * 0x1F3D5B79A3C5E7
    return ((mixed * 0x2127599BF4325C37) >> 32) & (slots - 1)


@inlined
def read_bits(rules: Rules, array: Ints, offset: int) -> Bits:
    """For kernels: the bitboard whose words begin there."""
    none = rules.one ^ rules.one
    low = none | array[offset]
    return low if rules.words == 1 else (low << 64 >> 64) | ((none | array[offset + 1]) << 64)


@inlined
def write_bits(rules: Rules, array: Ints, offset: int, bits: Bits) -> None:
    array[offset] = int(bits)
    if rules.words > 1:
        array[offset + 1] = int(bits >> 64)


@inlined
def unpack(rules: Rules, board: Ints) -> tuple[Bits, Bits]:
    """For kernels: `mover` and `occupied`, from one row of `Boards`."""
    return read_bits(rules, board, 0), read_bits(rules, board, rules.words)


@inlined
def pack(rules: Rules, board: Ints, mover: Bits, occupied: Bits) -> None:
    write_bits(rules, board, 0, mover)
    write_bits(rules, board, rules.words, occupied)


def empty_boards(rules: Rules, count: int) -> Boards:
    return np.zeros((count, 2 * rules.words), np.int64)


def packed(rules: Rules, positions: Iterable[tuple[int, int]]) -> Boards:
    """From each one's `mover` and `occupied`."""
    shift, size = 64 * rules.words, 16 * rules.words
    rows = ((mover | occupied << shift).to_bytes(size, "little") for mover, occupied in positions)
    return np.frombuffer(bytearray().join(rows), np.int64).reshape(-1, 2 * rules.words)


def unpacked(rules: Rules, boards: Boards) -> list[tuple[int, int]]:
    """Each one's `mover` and `occupied`."""
    data, size = boards.tobytes(), 8 * rules.words
    halves = [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]
    return list(zip(halves[::2], halves[1::2], strict=True))


@njit(cache=True)
def statuses(rules: Rules, boards: Boards) -> Ints:
    result = np.empty(len(boards), np.int64)
    for index in range(len(boards)):
        mover, occupied = unpack(rules, boards[index])
        result[index] = status_of(rules, mover, occupied)
    return result


@njit(cache=True)
def plies(rules: Rules, boards: Boards) -> Ints:
    """The number of discs on each board."""
    result = np.empty(len(boards), np.int64)
    for index in range(len(boards)):
        result[index] = unpack(rules, boards[index])[1].bit_count()
    return result


@njit(cache=True)
def legal_mask(rules: Rules, boards: Boards) -> Flags:
    """[B, columns]: which have room."""
    mask = np.empty((len(boards), rules.columns), np.bool_)
    for index in range(len(boards)):
        playable = playable_cells(rules, unpack(rules, boards[index])[1])
        for action in range(rules.columns):
            mask[index, action] = playable & column_bits(rules, action) != 0
    return mask


@njit(cache=True)
def after(rules: Rules, boards: Boards, actions: Ints) -> Boards:
    """Each board after its action, which must be legal."""
    result = np.empty(boards.shape, np.int64)
    for index in range(len(boards)):
        mover, occupied = unpack(rules, boards[index])
        cell = playable_cells(rules, occupied) & column_bits(rules, actions[index])
        mover, occupied = drop(mover, occupied, cell)
        pack(rules, result[index], mover, occupied)
    return result


def replay(columns: bytes, rules: Rules | str = USUAL) -> tuple[int, int]:
    """The position after these digits, from 1, are played; -1 twice if the game isn't legal."""
    rules = read_rules(rules)
    feet, mover, occupied, before = _feet(rules), 0, 0, 0
    for digit in columns:  # The carry climbs the stack.
        mover, before, occupied = mover ^ occupied, occupied, occupied | occupied + feet[digit]
    # A line stays once it is made, so one look before the last move is enough.
    spilled = occupied & ~rules.full_board or occupied.bit_count() != len(columns)
    if spilled or has_line(rules, mover << _APART | mover ^ before):
        return -1, -1
    return mover, occupied


@functools.cache
def _feet(rules: Rules) -> list[int]:
    """For each byte, the bottom cell of the column that it names, or 0."""
    feet = [1 << rules.stride * action for action in range(rules.columns)]
    return [0] * ord("1") + feet + [0] * (256 - ord("1") - rules.columns)
