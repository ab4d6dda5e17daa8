"""Null-window alpha-beta on an explicit stack, which can stop after any node and go on later.

A question is a range, and its answer is the position's score clamped to that range: -1 to 1 gives
the outcome. Each null-window search from the root narrows the range, until one number is left.
"""

from numba import njit

from c4league.game import bitboard
from c4league.game.bitboard import BOTTOM_ROW, CELLS, FULL_BOARD, ROWS, STRIDE, Ints
from c4league.solver import book, table
from c4league.solver.lanes import inlined, lane, largest, load, spread, where
from c4league.solver.node import OPEN, expand
from c4league.solver.state import (
    BEST,
    BUCKETS,
    DONE,
    ENTERED,
    FIRST_KEYS,
    FRAME,
    HIGH,
    HOPEFUL,
    HOSTILE_THREATS,
    KILLER,
    LOW,
    MOVER,
    NO_MOVE,
    NODES,
    OCCUPIED,
    PAUSED,
    PLY,
    RANKS,
    REFUSED,
    REPLIES,
    ROOT,
    SECOND_KEYS,
    STATUS,
    TARGET,
    THREATS,
    TRIED,
    WANTS_ADVICE,
    WANTS_GUESS,
    frame_of,
)

ADVISED_PLIES = 14  # Later, the network costs more time than it saves. Measured.
RESUME = -1  # In place of a mover.


@inlined
def _begin(state: Ints, opening: Ints, mover: int, occupied: int, low: int, high: int) -> int:
    """Sets up a question, and narrows its range by what needs no search. Returns a status."""
    floating = occupied & (occupied + BOTTOM_ROW)
    if floating or occupied & ~FULL_BOARD or mover & ~occupied or occupied == FULL_BOARD:
        return REFUSED
    if bitboard.cells_in_fours(mover) or bitboard.cells_in_fours(mover ^ occupied):
        return REFUSED
    ply = bitboard.count_bits(occupied)
    at = frame_of(ply)
    state[ROOT], state[PLY], state[HOPEFUL] = ply, -1, 1
    state[at + MOVER], state[at + OCCUPIED] = mover, occupied
    state[at + HOSTILE_THREATS] = bitboard.threat_cells(mover ^ occupied, occupied)
    floor, ceiling = -((CELLS - 2 - ply) >> 1), (CELLS - 1 - ply) >> 1
    if bitboard.winning_moves(mover, occupied):
        floor = ceiling = ceiling + 1
    elif not bitboard.safe_moves(mover, occupied):
        floor = ceiling = floor - 1
    elif ply >= CELLS - 2:
        floor = ceiling = 0
    elif ply <= book.PLIES:
        known = book.tighten(opening, spread(mover + occupied), spread(floor), spread(ceiling))
        floor, ceiling = lane(known[0], 0), lane(known[1], 0)
    state[LOW], state[HIGH] = min(max(floor, low), high), max(min(ceiling, high), low)
    return WANTS_GUESS if state[LOW] < 0 < state[HIGH] and ply < ADVISED_PLIES else PAUSED


@inlined
def _next_target(state: Ints) -> int:
    """The outcome first. Then a quarter of the way in from the slow end, where most scores are."""
    low, high = state[LOW], state[HIGH]
    if low < 0 < high:
        return state[HOPEFUL]
    step = (high - low - 1) >> 2
    return low + 1 + step if low >= 0 else high - step


@inlined
def _descend(state: Ints, at: int, rank: int) -> int:
    """Sets up the child's frame, and returns its safe moves."""
    action, occupied, child = rank & 7, state[at + OCCUPIED], at + FRAME
    cell = (occupied + BOTTOM_ROW) & (((1 << ROWS) - 1) << STRIDE * action)
    state[at + TRIED] = rank
    state[child + MOVER], state[child + OCCUPIED] = state[at + MOVER] ^ occupied, occupied | cell
    state[child + TARGET] = 1 - state[at + TARGET]
    state[child + HOSTILE_THREATS] = state[at + THREATS + action]
    return state[at + REPLIES + action]


@inlined
def _ascend(state: Ints, entries: Ints, ply: int, score: int, nodes: int) -> int:
    """Hands a node's bound up, as far as it decides things. Returns the ply to go on from."""
    at = frame_of(ply)
    reached = score >= state[at + TARGET]
    while ply > state[ROOT]:
        ply, at = ply - 1, at - FRAME
        child = at + (state[at + TRIED] & 7)
        if nodes:  # What took no search is quicker to find again than to store.
            first, second = state[child + FIRST_KEYS], state[child + SECOND_KEYS]
            table.record(entries, state[child + BUCKETS], first, second, score, reached, nodes)
        score, reached = -score, not reached
        if not reached:
            state[at + BEST] = max(state[at + BEST], score)
            return ply
        state[at + KILLER] = state[at + FRAME + OCCUPIED] ^ state[at + OCCUPIED]
        nodes = state[NODES] - state[at + ENTERED]
    if reached:
        state[LOW] = min(score, state[HIGH])
    else:
        state[HIGH] = max(score, state[LOW])
    return -1


@inlined
def _has_a_choice(state: Ints, ply: int) -> bool:
    ranks = load(state, frame_of(ply) + RANKS)
    return largest(where(ranks < largest(ranks), ranks, NO_MOVE)) != NO_MOVE


@inlined
def _search(state: Ints, entries: Ints, opening: Ints, stop: int) -> int:
    ply = state[PLY]
    while state[LOW] < state[HIGH]:
        at, rank = frame_of(ply), 0
        if ply >= 0:
            ranks = load(state, at + RANKS)
            rank = largest(where(ranks < state[at + TRIED], ranks, NO_MOVE))
        if rank == NO_MOVE:
            nodes = state[NODES] - state[at + ENTERED]
            ply = _ascend(state, entries, ply, state[at + BEST], nodes)
            continue
        if state[NODES] >= stop:
            state[PLY] = ply
            return PAUSED
        if ply >= 0:
            ply, moves = ply + 1, _descend(state, at, rank)
        else:
            ply, at = state[ROOT], frame_of(state[ROOT])
            state[at + TARGET] = _next_target(state)
            moves = bitboard.safe_moves(state[at + MOVER], state[at + OCCUPIED])
        state[NODES] += 1
        score = expand(state, entries, opening, ply, moves)
        if score != OPEN:
            ply = _ascend(state, entries, ply, score, 0)
        elif ply < ADVISED_PLIES and _has_a_choice(state, ply):
            state[PLY] = ply
            return WANTS_ADVICE
    return DONE


@njit(cache=True, nogil=True, _nrt=False)  # It allocates nothing, so it needn't count references.
def advance(
    state: Ints,
    entries: Ints,
    opening: Ints,
    mover: int,
    occupied: int,
    low: int,
    high: int,
    nodes: int,
) -> int:
    """Works on a new question, or the last one if `mover` is RESUME, for at most this many nodes.

    Returns a status. After DONE the answer is in LOW.
    """
    status = PAUSED if mover == RESUME else _begin(state, opening, mover, occupied, low, high)
    if status == PAUSED:
        status = _search(state, entries, opening, state[NODES] + nodes)
    state[STATUS] = status
    return status
