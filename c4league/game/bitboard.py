"""The rules as compiled kernels. They check nothing: `Position` does that.

A position is two integers: `mover`, the discs of the player about to move, and `occupied`, all
the discs. A batch of them, `Boards`, is an int64 array [B, 2] in that order.

     6 13 20 27 34 41 48   spare row, always empty: no line wraps into the next column
     5 12 19 26 33 40 47   top row
     :  :  :  :  :  :  :   bit = 7 * action + row
     0  7 14 21 28 35 42   bottom row
"""

from typing import Any, TypeAlias

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from c4league.runtime.kernel_cache import recompile_when_helpers_change

recompile_when_helpers_change()  # Nearly every file of kernels imports this one first.

Boards: TypeAlias = NDArray[np.int64]
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]

COLUMNS = 7
ROWS = 6
CELLS = COLUMNS * ROWS
STRIDE = ROWS + 1
BOTTOM_ROW = sum(1 << (STRIDE * action) for action in range(COLUMNS))
FULL_BOARD = BOTTOM_ROW * ((1 << ROWS) - 1)
DIRECTIONS = (1, STRIDE, STRIDE - 1, STRIDE + 1)  # Up, across and the two diagonals.

PLAYING, FIRST_WINS, SECOND_WINS, DRAW = range(4)


@intrinsic
def _popcount(_context: Any, _bits: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@njit(cache=True)
def count_bits(bits: int) -> int:
    return _popcount(bits)


@njit(cache=True)
def column_bits(action: int) -> int:
    return ((1 << ROWS) - 1) << (STRIDE * action)


@njit(cache=True)
def playable_cells(occupied: int) -> int:
    """Where a disc would come to rest in each column that has room."""
    return (occupied + BOTTOM_ROW) & FULL_BOARD  # The carry climbs each stack.


@njit(cache=True)
def drop(mover: int, occupied: int, cell: int) -> tuple[int, int]:
    """The position after the mover takes a playable cell; the other side is the mover in it."""
    return mover ^ occupied, occupied | cell


@njit(cache=True)
def cells_in_fours(discs: int) -> int:
    cells = 0
    for step in DIRECTIONS:
        pairs = discs & (discs >> step)
        starts = pairs & (pairs >> (2 * step))
        cells |= starts | (starts << step) | (starts << (2 * step)) | (starts << (3 * step))
    return cells


@njit(cache=True)
def threat_cells(discs: int, occupied: int) -> int:
    """The empty cells, playable yet or not, that would complete a four for these discs."""
    cells = (discs << 1) & (discs << 2) & (discs << 3)
    for step in (STRIDE, STRIDE - 1, STRIDE + 1):
        two_before = (discs << step) & (discs << (2 * step))
        two_after = (discs >> step) & (discs >> (2 * step))
        cells |= two_before & ((discs << (3 * step)) | (discs >> step))
        cells |= two_after & ((discs >> (3 * step)) | (discs << step))
    return cells & (FULL_BOARD ^ occupied)


@njit(cache=True)
def winning_moves(mover: int, occupied: int) -> int:
    return threat_cells(mover, occupied) & playable_cells(occupied)


@njit(cache=True)
def safe_moves(mover: int, occupied: int) -> int:
    """The playable cells after which the other side has no win in one."""
    moves = playable_cells(occupied)
    threats = threat_cells(mover ^ occupied, occupied)
    blocks = moves & threats
    if blocks & (blocks - 1):
        return 0
    return (blocks if blocks else moves) & ~(threats >> 1)


@njit(cache=True)
def mirrored(bits: int) -> int:
    result = 0
    for action in range(COLUMNS):
        column = (bits >> (STRIDE * action)) & column_bits(0)
        result |= column << (STRIDE * (COLUMNS - 1 - action))
    return result


@njit(cache=True)
def hash_slot(mover: int, occupied: int, slots: int) -> int:
    """A position's place in a table whose size is a power of two."""
    key = mover + occupied  # Unique: the carry marks each column's height.
    return (((key ^ (key >> 23)) * 0x2127599BF4325C37) >> 32) & (slots - 1)


@njit(cache=True)
def status_of(mover: int, occupied: int) -> int:
    """Trusts that the game stopped at the first four, so only the last to move can have one."""
    if cells_in_fours(mover ^ occupied):
        return FIRST_WINS if count_bits(occupied) % 2 else SECOND_WINS
    return DRAW if occupied == FULL_BOARD else PLAYING


@njit(cache=True)
def statuses(boards: Boards) -> Ints:
    result = np.empty(len(boards), np.int64)
    for index in range(len(boards)):
        result[index] = status_of(boards[index, 0], boards[index, 1])
    return result


@njit(cache=True)
def plies(boards: Boards) -> Ints:
    """The number of discs on each board."""
    result = np.empty(len(boards), np.int64)
    for index in range(len(boards)):
        result[index] = count_bits(boards[index, 1])
    return result


@njit(cache=True)
def legal_mask(boards: Boards) -> Flags:
    """[B, 7]: which columns have room."""
    mask = np.empty((len(boards), COLUMNS), np.bool_)
    for index in range(len(boards)):
        for action in range(COLUMNS):
            mask[index, action] = playable_cells(boards[index, 1]) & column_bits(action) != 0
    return mask


@njit(cache=True)
def after(boards: Boards, actions: Ints) -> Boards:
    """Each board after its action, which must be legal."""
    result = np.empty_like(boards)
    for index in range(len(boards)):
        mover, occupied = boards[index, 0], boards[index, 1]
        cell = playable_cells(occupied) & column_bits(actions[index])
        result[index, 0], result[index, 1] = drop(mover, occupied, cell)
    return result


@njit(cache=True)
def replay(columns: bytes) -> tuple[int, int]:
    """The position after the digits 1 to 7 are played; -1 twice if the game isn't legal."""
    mover = occupied = 0
    for digit in columns:
        cell = playable_cells(occupied) & column_bits(digit - ord("1"))
        if not cell or cells_in_fours(mover ^ occupied):
            return -1, -1
        mover, occupied = drop(mover, occupied, cell)
    return mover, occupied
