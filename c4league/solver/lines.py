"""Lines of four on eight boards at once. Each function is one of `bitboard`'s kind, in lanes."""

from c4league.game.bitboard import BOTTOM_ROW, COLUMNS, FULL_BOARD, ROWS, STRIDE
from c4league.runtime.vectors import inlined
from c4league.solver.lanes import Lanes, where

ODD_ROWS = BOTTOM_ROW * 0b010101  # Rows 1, 3 and 5.
EVEN_ROWS = ODD_ROWS << 1
UP, ACROSS, FALLING, RISING = 1, STRIDE, STRIDE - 1, STRIDE + 1


@inlined
def starts(cells: Lanes, step: int) -> Lanes:
    """The first cell of each line in this direction that lies within these cells."""
    pairs = cells & (cells >> step)
    return pairs & (pairs >> 2 * step)


@inlined
def whole(first_cells: Lanes, step: int) -> Lanes:
    """All four cells of the lines that start here."""
    pairs = first_cells | (first_cells << step)
    return pairs | (pairs << 2 * step)


@inlined
def cells_in_lines(cells: Lanes) -> Lanes:
    return (
        whole(starts(cells, UP), UP)
        | whole(starts(cells, ACROSS), ACROSS)
        | whole(starts(cells, FALLING), FALLING)
        | whole(starts(cells, RISING), RISING)
    )


@inlined
def playable_in(occupied: Lanes) -> Lanes:
    return (occupied + BOTTOM_ROW) & FULL_BOARD


@inlined
def above(cells: Lanes) -> Lanes:
    """Every cell that is higher than one of these in its column."""
    stops = cells | (BOTTOM_ROW << ROWS)
    return FULL_BOARD & ~(stops ^ (stops - BOTTOM_ROW))  # The borrow climbs to the first stop.


@inlined
def lowest_bit(cells: Lanes) -> Lanes:
    return cells & (0 - cells)


@inlined
def _completions(discs: Lanes, step: int) -> Lanes:
    before, after = discs << step, discs >> step
    two_before, two_after = before & (discs << 2 * step), after & (discs >> 2 * step)
    return two_before & ((discs << 3 * step) | after) | two_after & ((discs >> 3 * step) | before)


@inlined
def threats_of(discs: Lanes, empty: Lanes) -> Lanes:
    """The empty cells that would complete a four."""
    cells = (discs << 1) & (discs << 2) & (discs << 3) | _completions(discs, ACROSS)
    return empty & (cells | _completions(discs, FALLING) | _completions(discs, RISING))


@inlined
def safe_moves_of(playable: Lanes, hostile_threats: Lanes) -> Lanes:
    blocks = playable & hostile_threats
    moves = where(blocks, blocks, playable) & ~(hostile_threats >> 1)
    return where(blocks & (blocks - 1), 0, moves)


@inlined
def _half_made(discs: Lanes, empty: Lanes, step: int) -> Lanes:
    a, b, c, d = discs, discs >> step, discs >> 2 * step, discs >> 3 * step
    return whole(starts(discs | empty, step) & (a & b | c & d | (a | b) & (c | d)), step)


@inlined
def prospects_of(discs: Lanes, empty: Lanes) -> Lanes:
    """The empty cells of the open rows and diagonals that already hold two of these discs."""
    diagonals = _half_made(discs, empty, FALLING) | _half_made(discs, empty, RISING)
    return empty & (diagonals | _half_made(discs, empty, ACROSS))


@inlined
def mirror(bits: Lanes) -> Lanes:
    """Keeps the spare row, so it suits keys too."""
    column = (1 << STRIDE) - 1
    result = bits & (column << 3 * STRIDE)
    for action in range(COLUMNS // 2):
        left, distance = column << STRIDE * action, STRIDE * (COLUMNS - 1 - 2 * action)
        result |= ((bits & left) << distance) | ((bits >> distance) & left)
    return result
