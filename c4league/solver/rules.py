"""Strategies that settle a position without search, after Victor Allis's rules.

The *follower* has just moved, and promises to answer each move of the *leader*:

- The empty cells of a column are paired from the top. When the leader takes the lower cell of a
  pair, the follower takes the upper, so it is *sure* of those: rows 2, 4 and 6 (claimeven).
- A column with an odd number of empty cells has a *single* at the bottom. There is an even number
  of such columns, so when the leader takes a single, the follower can take another.
- A single may be *stacked* with the cell above: the follower gets one of the two (vertical). The
  next cell up is then the single, and no longer sure.
- Two playable cells (baseinverse), or the upper cells of two stacks (lowinverse), may be *twins*:
  the leader gets only one of them. A playable twin gives up the sure cell just above it.

The leader is granted every other cell. A line of the leader's is still harmless if the follower
would complete one of its own underneath first (aftereven and before). If all are harmless, the
follower can't lose, and if it is also sure of a line, it wins.

That needs an even number of empty cells, so it suits the second player. The first player can follow
once it has a threat in row 3 or 5: the game can't pass that cell, so that column is paired from
there down, and the count is even again. Without such a threat it is sure of no cell, but the pairs
alone may still hold a draw.
"""

from c4league.game.bitboard import BOTTOM_ROW, FULL_BOARD, ROWS
from c4league.runtime.vectors import inlined
from c4league.solver.lanes import Lanes, any_lane, bit_counts, larger, spread, where
from c4league.solver.lines import (
    ACROSS,
    EVEN_ROWS,
    FALLING,
    ODD_ROWS,
    RISING,
    UP,
    above,
    lowest_bit,
    playable_in,
    starts,
    whole,
)

UNPROVEN = -32  # Below every score.
_MENDABLE = 10  # Dangers that cover this many cells are too many for twins and stacks. Measured.


@inlined
def _dangers(follower: Lanes, granted: Lanes, sure: Lanes, lower: Lanes) -> tuple[Lanes, Lanes]:
    """The cells of the leader's lines that aren't harmless, and where the follower's own start.

    The leader gets the cell above a `lower` one only after the follower has had that one.
    """
    held = follower | sure
    rows = starts(held, ACROSS)
    # A row also comes before a higher one to its side, if that covers all of its empty cells.
    right, left = rows & follower, rows & (follower >> 3 * ACROSS)
    earlier = rows | (right << ACROSS) | (left >> ACROSS)
    earlier |= (right & (follower >> ACROSS)) << 2 * ACROSS
    earlier |= (left & (follower >> 2 * ACROSS)) >> 2 * ACROSS
    under = held | lower
    across = starts(granted, ACROSS) & ~((starts(under, ACROSS) << 1) | above(earlier))
    falling = starts(granted, FALLING) & ~(starts(under, FALLING) << 1)
    rising = starts(granted, RISING) & ~(starts(under, RISING) << 1)
    upright = starts(granted & ~(lower << 1), UP)
    cells = whole(across, ACROSS) | whole(falling, FALLING) | whole(rising, RISING)
    return cells | whole(upright, UP), rows | starts(held, FALLING) | starts(held, RISING)


@inlined
def _judge(
    plan: tuple[Lanes, Lanes, Lanes, Lanes], stacked: Lanes, twin: Lanes, other_twin: Lanes
) -> tuple[Lanes, Lanes]:
    """The score that a plan assures with these stacks and twins, and its dangers."""
    follower, threats, sure, needed = plan
    sure &= ~((stacked << 2) | ((twin | other_twin) << 1))
    unreached = above(threats & sure)
    granted = FULL_BOARD & ~(follower | sure | unreached)
    dangers, lines = _dangers(follower, granted & ~twin, sure | twin, stacked)
    more, other_lines = _dangers(follower, granted & ~other_twin, sure | other_twin, stacked)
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
    follower: Lanes, occupied: Lanes, threats: Lanes, began: bool, asked: Lanes, target: int
) -> tuple[Lanes, Lanes]:
    """A score that the follower is sure to reach, or UNPROVEN; and the empty cells in its way.

    `threats` are the follower's, and `began` says that it is the first player. Work stops once one
    of the `asked` lanes reaches the target.
    """
    empty, playable, none = FULL_BOARD & ~occupied, playable_in(occupied), spread(0)
    rows, needed, able = spread(EVEN_ROWS), none, asked
    score, obstacles = spread(UNPROVEN), none
    if began:
        if target <= 0:
            obstacles = _dangers(follower, FULL_BOARD & ~follower, none, empty & ODD_ROWS)[0]
            score = where(obstacles, UNPROVEN, 0)
        needed = lowest_bit(threats & ODD_ROWS & ~playable)
        able &= needed != 0
        if not any_lane(able):
            return score, obstacles & empty
        foot = ((needed >> 2) | (needed >> 4)) & BOTTOM_ROW
        rows ^= (foot << ROWS) - foot

    plan = follower, threats, empty & rows & ~playable, needed
    singles, leader = playable & rows, occupied ^ follower
    stacked = singles & (leader << 1) & (leader << 2) & (FULL_BOARD >> 1)
    found, dangers = _judge(plan, stacked, none, none)
    score = larger(score, where(able, found, UNPROVEN))
    obstacles = where(able, dangers, obstacles) & empty
    able &= bit_counts(dangers) < _MENDABLE
    if any_lane(asked & (target - 1 < score)) or not any_lane(able):
        return score, obstacles

    twin, other_twin = _two_of(dangers & playable & ~stacked)
    if any_lane(able & twin):
        score = larger(score, where(able, _judge(plan, stacked, twin, other_twin)[0], UNPROVEN))
    under_danger = singles & (dangers >> 1) & ~stacked
    if any_lane(able & under_danger):
        stacked |= under_danger
        found, dangers = _judge(plan, stacked, none, none)
        twin, other_twin = _two_of(dangers & (stacked << 1))
        if any_lane(able & twin):
            found = larger(found, _judge(plan, stacked, twin, other_twin)[0])
        score = larger(score, where(able, found, UNPROVEN))
    return score, obstacles
