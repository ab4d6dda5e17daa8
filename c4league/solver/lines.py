"""What the solver reads from a board, beyond what `bitboard` does. Each works on lanes."""

from c4league.game.bitboard import Bits, directions, line_starts, whole_lines
from c4league.game.rules import Rules
from c4league.runtime.vectors import inlined
from c4league.solver.lanes import Lanes, where


@inlined
def upper_rows(rules: Rules) -> Bits:
    """The top row, and every second one below it."""
    return rules.odd_rows << (~rules.rows & 1)


@inlined
def above(rules: Rules, cells: Lanes) -> Lanes:
    """Every cell that is higher than one of these in its column."""
    stops = cells | (rules.bottom_row << rules.rows)
    return rules.full_board & ~(stops ^ (stops - rules.bottom_row))  # The borrow climbs to a stop.


@inlined
def column_of(rules: Rules, cell: Lanes) -> Lanes:
    spare = (cell + rules.full_board) & ~rules.full_board  # The carry climbs out of the column.
    return spare - (spare >> rules.rows)


@inlined
def lowest_bit(cells: Lanes) -> Lanes:
    return cells & (0 - cells)


@inlined
def safe_moves_of(playable: Lanes, hostile_threats: Lanes) -> Lanes:
    blocks = playable & hostile_threats
    moves = where(blocks, blocks, playable) & ~(hostile_threats >> 1)
    return where(blocks & (blocks - 1), 0, moves)


@inlined
def _nearly_made(rules: Rules, discs: Bits, empty: Lanes, step: int) -> Lanes:
    second, third = discs >> step, discs >> 2 * step
    lack_none, lack_one = discs & second & third, discs & second | (discs | second) & third
    lack_two, count = discs | second | third, 3  # At most, that is.
    while count < rules.in_a_row:
        held, count = discs >> count * step, count + 1
        lack_two, lack_one = lack_two & held | lack_one, lack_one & held | lack_none
        lack_none &= held
    return whole_lines(rules, line_starts(rules, discs | empty, step) & lack_two, step)


@inlined
def prospects_of(rules: Rules, discs: Lanes, empty: Lanes) -> Lanes:
    """The empty cells of the open rows and diagonals that lack at most two of these discs."""
    _, across, falling, rising = directions(rules)
    cells = _nearly_made(rules, discs, empty, falling) | _nearly_made(rules, discs, empty, rising)
    return empty & (cells | _nearly_made(rules, discs, empty, across))


@inlined
def mirror(rules: Rules, bits: Lanes) -> Lanes:
    """Keeps the spare row, so it suits keys too."""
    column, count = (1 << rules.stride) - 1, 1
    result = bits & column
    while count < rules.columns:
        bits, count = bits >> rules.stride, count + 1
        result = (result << rules.stride) | (bits & column)
    return result
