"""One node of the search: settle it at once if possible, and otherwise rank its moves.

Scores are Pascal Pons's, for the player about to move. A node's mover has no win in one, and has a
safe move. All of its children are examined together, one in each lane.
"""

import numpy as np

from c4league.game.bitboard import Bits, Ints, playable_cells, read_bits, threat_cells
from c4league.game.rules import Rules
from c4league.runtime.vectors import inlined
from c4league.solver import book, table
from c4league.solver.lanes import (
    Lanes,
    actions,
    any_lane,
    bit_counts,
    larger,
    largest,
    spread,
    staggered,
    store,
    where,
)
from c4league.solver.lines import above, prospects_of, safe_moves_of, upper_rows
from c4league.solver.rules import follow_up
from c4league.solver.state import (
    ACTION_BITS,
    BEST,
    BUCKETS,
    ENTERED,
    ERA,
    FIRST_KEYS,
    FRAME,
    HOSTILE_THREATS,
    KILLER,
    NO_MOVE,
    NODES,
    RANKS,
    REPLIES,
    SECOND_KEYS,
    TARGET,
    THREATS,
    TRIED,
    board_in,
    frame_of,
)

OPEN = -64  # In place of a score: the node's moves must be searched.

# What each feature of a move is worth, in the order of `_priorities`, with an even number of empty
# cells and with an odd one. They were tuned for the fewest nodes, on positions from random play.
_WORTH = np.array(
    [
        [2513, 324, 1530, -1763, 312, -225, -161, 168, 800],
        [1403, 678, 1100, -3158, 278, -165, -200, 180, 389],
    ],
    np.int32,
)


@inlined
def _priorities(
    rules: Rules, state: Ints, ply: int, cells: Lanes, threats: Lanes, obstacles: Lanes
) -> Lanes:
    """How soon each move is likely to settle the node. `threats` are the mover's, after it."""
    at, fills_board = frame_of(ply), (rules.cells - ply) & 1
    mover, occupied = board_in(rules, state, at)
    hostile = read_bits(rules, state, at + HOSTILE_THREATS)
    earlier_threats = read_bits(rules, state, at - FRAME + HOSTILE_THREATS)
    empty, worth = rules.full_board & ~(occupied | cells), _WORTH[fills_board]
    own_rows = upper_rows(rules) ^ (fills_board - 1)
    offset = 2 * actions(rules) + 1 - rules.columns
    return (
        bit_counts(threats) * worth[0]
        + bit_counts(threats & own_rows & ~above(rules, threats | hostile)) * worth[1]
        + (((threats & playable_cells(rules, occupied | cells)) != 0) & worth[2])  # It forces.
        + ((((cells << 1) & earlier_threats) != 0) & worth[3])  # It gives a threat away.
        + bit_counts(prospects_of(rules, mover | cells, empty)) * worth[4]
        + bit_counts(prospects_of(rules, spread(rules, mover ^ occupied), empty)) * worth[5]
        + bit_counts(obstacles) * worth[6]
        - larger(offset, ~offset) * worth[7]  # From the centre, and the left first.
        + ((cells == read_bits(rules, state, at + KILLER)) & worth[8])
    )


@inlined
def expand(rules: Rules, state: Ints, entries: Ints, opening: Ints, ply: int, moves: Bits) -> int:
    """A bound that decides the frame's question, or OPEN. `moves` are the safe ones.

    A bound at or above the target is a lower one, and any other is an upper one.
    """
    at, left = frame_of(ply), rules.cells - ply
    mover, occupied = board_in(rules, state, at)
    target = state[at + TARGET]
    if left <= 2:
        return 0
    worst, soonest = -((left - 2) >> 1), (left - 1) >> 1
    if worst >= target:
        return worst

    cells = moves & staggered(rules, rules.first_column, rules.stride)
    safe, discs, filled = cells != 0, mover | cells, occupied | cells
    threats = threat_cells(rules, discs, filled)
    replies = safe_moves_of(playable_cells(rules, filled), threats)
    if any_lane(safe & (replies == 0)):
        return soonest
    if soonest - 1 < target:
        return soonest - 1
    assured, obstacles = follow_up(rules, discs, filled, threats, left & 1 == 0, safe, target)
    if any_lane(safe & (target - 1 < assured)):
        return largest(where(safe, assured, OPEN))

    first, second = table.keys_of(rules, mover ^ occupied, discs, rules.full_board ^ filled, ply)
    buckets = table.buckets_of(rules, entries, first, second, ply) & safe
    lower, upper = table.look_up(rules, entries, state[ERA], buckets, first, second)
    # Ranked before the table's answer is used, so that this work hides the wait for memory.
    priorities = _priorities(rules, state, ply, cells, threats, obstacles)
    ranks = priorities << ACTION_BITS | actions(rules)
    store(state, at + RANKS, ranks)
    if ply < book.PLIES:
        lower, upper = book.tighten(rules, opening, (mover ^ occupied) + filled, lower, upper)
    if any_lane(safe & (upper < 1 - target)):
        return largest(where(safe, 0 - upper, OPEN))
    untried = safe & (lower < 1 - target)
    best = largest(where(safe & ~untried, 0 - lower, OPEN))
    if not any_lane(untried):
        return best

    store(state, at + RANKS, where(untried, ranks, NO_MOVE))
    store(state, at + THREATS, threats)
    store(state, at + REPLIES, replies)
    store(state, at + FIRST_KEYS, first)
    store(state, at + SECOND_KEYS, second)
    store(state, at + BUCKETS, buckets)
    state[at + BEST], state[at + TRIED], state[at + ENTERED] = best, -NO_MOVE, state[NODES]
    return OPEN
