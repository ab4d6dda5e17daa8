"""A short exact search on the rules alone, with no book and no network, for a member's search."""

from numba import njit

from c4league.game import bitboard
from c4league.game.bitboard import CELLS, Ints
from c4league.solver.lanes import largest, load, where
from c4league.solver.node import OPEN, expand
from c4league.solver.search import _ascend, _descend
from c4league.solver.state import (
    BEST,
    ENTERED,
    ERA,
    HIGH,
    HOSTILE_THREATS,
    KILLER,
    LOW,
    MOVER,
    NO_MOVE,
    NODES,
    OCCUPIED,
    RANKS,
    ROOT,
    TARGET,
    TRIED,
    frame_of,
)

YES, NO, UNKNOWN = 1, 0, -1


@njit(cache=True, _nrt=False)
def reaches(state: Ints, entries: Ints, mover: int, occupied: int, target: int, nodes: int) -> int:
    """Whether the mover scores at least the target, if this many nodes can tell.

    The mover must have a safe move and no win in one. Only `entries`, a table that began as zeros,
    carries anything over from earlier calls.
    """
    ply = bitboard.count_bits(occupied)
    for later in range(ply, CELLS):
        state[frame_of(later) + KILLER] = 0
    at, no_book = frame_of(ply), entries[:0]
    state[ROOT], state[LOW], state[HIGH], state[NODES], state[ERA] = ply, target - 1, target, 1, 1
    state[at + MOVER], state[at + OCCUPIED], state[at + TARGET] = mover, occupied, target
    state[at + HOSTILE_THREATS] = bitboard.threat_cells(mover ^ occupied, occupied)
    moves = bitboard.safe_moves(mover, occupied)
    while state[NODES] <= nodes:
        score, work = expand(state, entries, no_book, ply, moves), 0
        while True:
            if score != OPEN:
                ply = _ascend(state, entries, ply, score, work)
                if ply < 0:
                    return YES if state[LOW] >= target else NO
            at = frame_of(ply)
            ranks = load(state, at + RANKS)
            rank = largest(where(ranks < state[at + TRIED], ranks, NO_MOVE))
            if rank != NO_MOVE:
                break
            score, work = state[at + BEST], state[NODES] - state[at + ENTERED]
        ply, moves = ply + 1, _descend(state, at, rank)
        state[NODES] += 1
    return UNKNOWN
