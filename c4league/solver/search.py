"""Null-window alpha-beta on an explicit stack, which can stop after any node and go on later.

A question is a range, and its answer is the position's score clamped to that range: -1 to 1 gives
the outcome. Each null-window search from the root narrows the range, until one number is left.
"""

from typing import Any

from numba import njit

from c4league.game import bitboard
from c4league.game.bitboard import BOTTOM_ROW, CELLS, COLUMNS, FULL_BOARD, Floats, Ints
from c4league.runtime.vectors import inlined
from c4league.solver import book, guide, table
from c4league.solver.lanes import lane, largest, load, spread, where
from c4league.solver.node import OPEN, expand
from c4league.solver.state import (
    BEST,
    BUCKETS,
    CURSOR,
    DONE,
    ENTERED,
    ERA,
    EXTRA,
    FIRST_KEYS,
    FRAME,
    HIGH,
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
    TARGET,
    THREATS,
    TRIED,
    frame_of,
)

# These four were measured.
_ADVISED_PLIES = 16  # Later, the network costs more time than it saves.
_NEAR_PLIES = 12  # A search that can go no deeper than this is cheap, and needs no network.
_LOGIT_WORTH = 2700  # Beside the features of `node`.
_NETWORK_NODES = 60  # One run of the network takes about as long as this many nodes.

_SLICE = 30_000  # The time after which a kernel returns, in nodes: about 5 ms.

YES, NO, UNKNOWN = 1, 0, -1


@inlined
def _set_root(state: Ints, mover: int, occupied: int) -> None:
    state[ROOT], state[PLY] = bitboard.count_bits(occupied), -1
    at = frame_of(state[ROOT])
    state[at + MOVER], state[at + OCCUPIED] = mover, occupied
    state[at + HOSTILE_THREATS] = bitboard.threat_cells(mover ^ occupied, occupied)


@inlined
def _begin(state: Ints, opening: Ints, mover: int, occupied: int, low: int, high: int) -> bool:
    """Sets up a question, and narrows it by what needs no search. False for a bad position."""
    floating = occupied & (occupied + BOTTOM_ROW)
    if floating or occupied & ~FULL_BOARD or mover & ~occupied or occupied == FULL_BOARD:
        return False
    if bitboard.cells_in_fours(mover) or bitboard.cells_in_fours(mover ^ occupied):
        return False
    _set_root(state, mover, occupied)
    ply = state[ROOT]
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
    return True


@inlined
def _consult(state: Ints, network: Any, ply: int) -> None:
    state[EXTRA] += _NETWORK_NODES
    guide.consult(network, state[frame_of(ply) + MOVER], state[frame_of(ply) + OCCUPIED])


@inlined
def _next_target(state: Ints, network: Any) -> int:
    """The outcome first, then whether the end is near, and then inwards from the slowest end."""
    ply, low, high = state[ROOT], state[LOW], state[HIGH]
    if low < 0 < high:
        if network is None:
            return 1
        if ply >= _ADVISED_PLIES:
            return 1
        _consult(state, network, ply)
        return 1 if guide.output(network, COLUMNS) > 0 else 0
    slowest, fastest = (low, high) if low >= 0 else (-high, -low)  # As the winner counts.
    near = (CELLS + 1 - ply - _NEAR_PLIES) >> 1
    if slowest >= near:
        target = (slowest + fastest + 1) >> 1
    elif fastest >= near:
        target = near
    else:
        target = slowest + 1 + ((fastest - slowest - 1) >> 3)
    return target if low >= 0 else 1 - target


@inlined
def _descend(state: Ints, at: int, rank: int) -> int:
    """Sets up the child's frame, and returns its safe moves."""
    action, occupied, child = rank & 7, state[at + OCCUPIED], at + FRAME
    cell = (occupied + BOTTOM_ROW) & bitboard.column_bits(action)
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
def _advise(state: Ints, network: Any, ply: int) -> None:
    """Adds the network's logits to the ranks, if there is a choice and a deep search ahead."""
    if CELLS - 2 * abs(state[frame_of(ply) + TARGET]) - ply <= _NEAR_PLIES:
        return
    at = frame_of(ply) + RANKS
    ranks = load(state, at)
    if largest(where(ranks < largest(ranks), ranks, NO_MOVE)) == NO_MOVE:
        return
    _consult(state, network, ply)
    for action in range(COLUMNS):
        if state[at + action] != NO_MOVE:
            logit = guide.output(network, action)
            if abs(logit) < 1e6:  # Not even NaN may spoil a rank.
                state[at + action] += 8 * int(logit * _LOGIT_WORTH)


@inlined
def _search(
    state: Ints, entries: Ints, opening: Ints, network: Any, last_node: int, pause: int
) -> int:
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
        if state[NODES] >= last_node or state[NODES] + state[EXTRA] >= pause:
            state[PLY] = ply
            return PAUSED
        if ply >= 0:
            ply, moves = ply + 1, _descend(state, at, rank)
        else:
            ply, at = state[ROOT], frame_of(state[ROOT])
            state[at + TARGET] = _next_target(state, network)
            moves = bitboard.safe_moves(state[at + MOVER], state[at + OCCUPIED])
        state[NODES] += 1
        score = expand(state, entries, opening, ply, moves)
        if score != OPEN:
            ply = _ascend(state, entries, ply, score, 0)
        elif network is not None and ply < _ADVISED_PLIES:
            _advise(state, network, ply)
    return DONE


@njit(cache=True, nogil=True, _nrt=False)  # It allocates nothing, so it needn't count references.
def advance(
    state: Ints,
    entries: Ints,
    opening: Ints,
    weights: guide.Weights,
    scales: Floats,
    rows: Ints,
    floats: Floats,
    questions: Ints,
    count: int,
    resume: bool,
    nodes: int,
) -> int:
    """Works through the first `count` questions for one slice of time, or at most this many nodes.

    A question is four integers: mover, occupied, low and high. Its answer replaces `low`. With
    `resume`, this goes on from the last PAUSED. REFUSED leaves CURSOR at a bad position.
    """
    network = weights, scales, rows, floats
    last_node, pause = state[NODES] + nodes, state[NODES] + state[EXTRA] + _SLICE
    if not resume:
        state[CURSOR] = 0
    while state[CURSOR] < count:
        at = 4 * state[CURSOR]
        mover, occupied = questions[at], questions[at + 1]
        low, high = questions[at + 2], questions[at + 3]
        if not resume and not _begin(state, opening, mover, occupied, low, high):
            return REFUSED
        state[EXTRA] += 1  # Even a batch that needs no search must pause.
        if state[NODES] + state[EXTRA] >= pause:
            return PAUSED
        if _search(state, entries, opening, network, last_node, pause) == PAUSED:
            return PAUSED
        questions[at + 2], resume = state[LOW], False
        state[CURSOR] += 1
    return DONE


@njit(cache=True, _nrt=False)
def reaches(state: Ints, entries: Ints, mover: int, occupied: int, target: int, nodes: int) -> int:
    """For a member's search: whether the mover scores at least the target, if so many nodes tell.

    It has the rules alone, with no book and no network. The mover must have a safe move and no win
    in one. Only `entries`, a table that began as zeros, carries anything over from earlier calls.
    """
    _set_root(state, mover, occupied)
    for later in range(state[ROOT], CELLS):
        state[frame_of(later) + KILLER] = 0
    state[LOW], state[HIGH], state[NODES], state[ERA] = target - 1, target, 0, 1
    if _search(state, entries, entries[:0], None, nodes, nodes) == PAUSED:
        state[NODES] += 1  # The one that it stopped at counts.
        return UNKNOWN
    return YES if state[LOW] >= target else NO
