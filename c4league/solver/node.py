"""One node of the search: settle it at once if possible, and otherwise rank its moves.

Scores are Pascal Pons's, for the player about to move. A node's mover has no win in one, and has a
safe move. All of its children are examined together, one in each lane.
"""

import numpy as np

from c4league.game.bitboard import CELLS, COLUMNS, FULL_BOARD, ROWS, STRIDE, Ints
from c4league.runtime.vectors import inlined
from c4league.solver import book, table
from c4league.solver.lanes import (
    Lanes,
    actions,
    any_lane,
    bit_counts,
    lane,
    largest,
    spread,
    store,
    where,
)
from c4league.solver.lines import (
    ODD_ROWS,
    above,
    playable_in,
    prospects_of,
    safe_moves_of,
    threats_of,
)
from c4league.solver.rules import follow_up
from c4league.solver.state import (
    BEST,
    BUCKETS,
    ENTERED,
    ERA,
    FIRST_KEYS,
    HOSTILE_THREATS,
    KILLER,
    MOVER,
    NO_MOVE,
    NODES,
    OCCUPIED,
    RANKS,
    REPLIES,
    SECOND_KEYS,
    TARGET,
    THREATS,
    TRIED,
    frame_of,
)

OPEN = -64  # In place of a score: the node's moves must be searched.
_CENTRALITY = 0x0246531  # A hexadecimal digit for each action.

# What each feature of a move is worth to the first player and to the second, in the order of
# `_priorities`. They were tuned for the fewest nodes, on positions from random play.
_WORTH = np.array(
    [
        [2513, 324, 1530, -1763, 312, -225, -161, 168, 800],
        [1403, 678, 1100, -3158, 278, -165, -200, 180, 389],
    ],
    np.int32,
)


@inlined
def _priorities(state: Ints, ply: int, cells: Lanes, threats: Lanes, obstacles: Lanes) -> Lanes:
    """How soon each move is likely to settle the node. `threats` are the mover's, after it."""
    at, worth = frame_of(ply), _WORTH[ply & 1]
    mover, occupied, hostile = state[at + MOVER], state[at + OCCUPIED], state[at + HOSTILE_THREATS]
    empty = FULL_BOARD & ~(occupied | cells)
    lowest_in_own_rows = threats & (ODD_ROWS << (ply & 1)) & ~above(threats | hostile)
    return (
        bit_counts(threats) * worth[0]
        + bit_counts(lowest_in_own_rows) * worth[1]
        + (((threats & playable_in(occupied | cells)) != 0) & worth[2])  # It forces the reply.
        + ((((cells << 1) & lane(threats, COLUMNS)) != 0) & worth[3])  # It gives a threat away.
        + bit_counts(prospects_of(mover | cells, empty)) * worth[4]
        + bit_counts(prospects_of(spread(mover ^ occupied), empty)) * worth[5]
        + bit_counts(obstacles) * worth[6]
        + ((_CENTRALITY >> 4 * actions()) & 7) * worth[7]
        + ((cells == state[at + KILLER]) & worth[8])
    )


@inlined
def expand(state: Ints, entries: Ints, opening: Ints, ply: int, moves: int) -> int:
    """A bound that decides the frame's question, or OPEN. `moves` are the safe ones.

    A bound at or above the target is a lower one, and any other is an upper one.
    """
    at = frame_of(ply)
    mover, occupied, target = state[at + MOVER], state[at + OCCUPIED], state[at + TARGET]
    if ply >= CELLS - 2:
        return 0
    worst, soonest = -((CELLS - 2 - ply) >> 1), (CELLS - 1 - ply) >> 1
    if worst >= target:
        return worst

    cells = moves & (((1 << ROWS) - 1) << STRIDE * actions())
    safe, discs, filled = cells != 0, mover | cells, occupied | cells
    empty = FULL_BOARD & ~filled
    threats = threats_of(discs, empty)
    replies = safe_moves_of(playable_in(filled), threats)
    if any_lane(safe & (replies == 0)):
        return soonest
    if soonest - 1 < target:
        return soonest - 1
    assured, obstacles = follow_up(discs, filled, threats, ply & 1 == 0, safe, target)
    if any_lane(safe & (target - 1 < assured)):
        return largest(where(safe, assured, OPEN))

    first, second = table.keys_of(spread(mover ^ occupied), discs, empty, ply)
    buckets = table.buckets_of(entries, first, second, ply) & safe
    first |= state[ERA] << table.ERA_SHIFT
    lower, upper = table.look_up(entries, buckets, first, second)
    # Ranked before the table's answer is used, so that this work hides the wait for memory.
    ranks = _priorities(state, ply, cells, threats, obstacles) << 3 | actions()
    store(state, at + RANKS, ranks)
    if ply < book.PLIES:
        lower, upper = book.tighten(opening, (mover ^ occupied) + filled, lower, upper)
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
