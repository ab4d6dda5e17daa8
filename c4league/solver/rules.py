"""Strategies that settle a position without search, after Victor Allis's rules.

The *follower* has just moved, and promises to answer each move of the *leader*:

- The empty cells of a column are paired from the top. When the leader takes the lower cell of a
  pair, the follower takes the upper, so it is *sure* of those (claimeven, if the height is even).
- A column with an odd number of empty cells has a *single* at the bottom. There is an even number
  of such columns, so when the leader takes a single, the follower can take another.
- A single may be *stacked* with the cell above: the follower gets one of the two (vertical). The
  next cell up is then the single, and no longer sure.
- Two playable cells (baseinverse), or the upper cells of two stacks (lowinverse), may be *twins*:
  the leader gets only one of them. A playable twin gives up the sure cell just above it.

The leader is granted every other cell. A line of the leader's is still harmless if the follower
would complete one of its own underneath first (aftereven and before). If all are harmless, the
follower can't lose, and if it is also sure of a line, it wins.

That needs an even number of empty cells, so it suits the player who would fill the board. The other
can follow once it has a threat on the lower cell of a pair: the game can't pass that cell, so that
column is paired from there down, and the count is even again. Without such a threat it is sure of
no cell, but the pairs alone may still hold a draw.

Rows are counted from the top and turns from the end, so all of this holds on every board.
"""

from c4league.game.bitboard import directions, line_starts, playable_cells, whole_lines
from c4league.game.rules import Rules
from c4league.runtime.vectors import inlined
from c4league.solver.lanes import Lanes, any_lane, bit_counts, larger, spread, where
from c4league.solver.lines import above, column_of, lowest_bit, upper_rows

UNPROVEN = -64  # Below every score.
_MENDABLE = 10  # Dangers that cover this many cells are too many for twins and stacks. Measured.


@inlined
def _dangers(
    rules: Rules, follower: Lanes, granted: Lanes, sure: Lanes, lower: Lanes
) -> tuple[Lanes, Lanes]:
    """The cells of the leader's lines that aren't harmless, and where the follower's own start.

    The leader gets the cell above a `lower` one only after the follower has had that one.
    """
    up, across, falling, rising = directions(rules)
    held = follower | sure
    rows = line_starts(rules, held, across)
    # A row also comes before a higher one to its side, if that covers all of its empty cells.
    earlier, right, left, aside = rows, rows, rows, 1
    while aside < rules.in_a_row - 1:
        right &= follower >> (aside - 1) * across
        left &= follower >> (rules.in_a_row - aside) * across
        earlier |= (right << aside * across) | (left >> aside * across)
        aside += 1
    under = held | lower
    level = line_starts(rules, granted, across) & ~above(rules, earlier)
    level &= ~(line_starts(rules, under, across) << 1)
    falls = line_starts(rules, granted, falling) & ~(line_starts(rules, under, falling) << 1)
    rises = line_starts(rules, granted, rising) & ~(line_starts(rules, under, rising) << 1)
    upright = line_starts(rules, granted & ~(lower << 1), up)
    cells = whole_lines(rules, level, across) | whole_lines(rules, upright, up)
    cells |= whole_lines(rules, falls, falling) | whole_lines(rules, rises, rising)
    return cells, rows | line_starts(rules, held, falling) | line_starts(rules, held, rising)


@inlined
def _judge(
    rules: Rules,
    plan: tuple[Lanes, Lanes, Lanes, Lanes],
    stacked: Lanes,
    twin: Lanes,
    other_twin: Lanes,
) -> tuple[Lanes, Lanes]:
    """The score that a plan assures with these stacks and twins, and its dangers."""
    follower, threats, sure, needed = plan
    sure &= ~((stacked << 2) | ((twin | other_twin) << 1))
    unreached = above(rules, threats & sure)
    granted = rules.full_board & ~(follower | sure | unreached)
    dangers, lines = _dangers(rules, follower, granted & ~twin, sure | twin, stacked)
    more, other_lines = _dangers(rules, follower, granted & ~other_twin, sure | other_twin, stacked)
    score = where((lines != 0) & (other_lines != 0), 1 + (bit_counts(unreached) >> 1), 0)
    return where(dangers | more | (needed & ~sure), UNPROVEN, score), dangers | more


@inlined
def _two_of(cells: Lanes) -> tuple[Lanes, Lanes]:
    """Two of the cells, or else none."""
    first = lowest_bit(cells)
    second = lowest_bit(cells ^ first)
    return where(second, first, 0), second


@inlined
def follow_up(
    rules: Rules,
    follower: Lanes,
    occupied: Lanes,
    threats: Lanes,
    is_odd: bool,
    asked: Lanes,
    target: int,
) -> tuple[Lanes, Lanes]:
    """A score that the follower is sure to reach, or UNPROVEN; and the empty cells in its way.

    `threats` are the follower's, and `is_odd` is about the number of empty cells. Work stops once
    one of the `asked` lanes reaches the target.
    """
    empty, playable = rules.full_board & ~occupied, playable_cells(rules, occupied)
    rows, none = spread(rules, upper_rows(rules)), occupied & 0
    needed, able = none, asked
    score, obstacles = spread(rules, UNPROVEN), none
    if is_odd:
        if target <= 0:
            obstacles = _dangers(
                rules, follower, rules.full_board & ~follower, none, empty & ~rows
            )[0]
            score = where(obstacles, UNPROVEN, 0)
        needed = lowest_bit(threats & ~rows & ~playable)
        able &= needed != 0
        if not any_lane(able):
            return score, obstacles & empty
        rows ^= column_of(rules, needed)

    plan = follower, threats, empty & rows & ~playable, needed
    singles, leader = playable & rows, occupied ^ follower
    stacked, depth = singles & (rules.full_board >> 1), 1
    while depth < rules.in_a_row - 1:  # Where the two cells would finish an upright line.
        stacked, depth = stacked & (leader << depth), depth + 1
    found, dangers = _judge(rules, plan, stacked, none, none)
    score = larger(score, where(able, found, UNPROVEN))
    obstacles = where(able, dangers, obstacles) & empty
    able &= bit_counts(dangers) < _MENDABLE
    if any_lane(asked & (target - 1 < score)) or not any_lane(able):
        return score, obstacles

    twin, other_twin = _two_of(dangers & playable & ~stacked)
    if any_lane(able & twin):
        found = _judge(rules, plan, stacked, twin, other_twin)[0]
        score = larger(score, where(able, found, UNPROVEN))
    under_danger = singles & (dangers >> 1) & ~stacked
    if any_lane(able & under_danger):
        stacked |= under_danger
        found, dangers = _judge(rules, plan, stacked, none, none)
        twin, other_twin = _two_of(dangers & (stacked << 1))
        if any_lane(able & twin):
            found = larger(found, _judge(rules, plan, stacked, twin, other_twin)[0])
        score = larger(score, where(able, found, UNPROVEN))
    return score, obstacles
