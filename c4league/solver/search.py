"""Null-window alpha-beta on an explicit stack, which can stop after any node and go on later.

A question is a range, and its answer is the position's score clamped to that range: -1 to 1 gives
the outcome. Each null-window search from the root narrows the range, until one number is left.
"""

from typing import Any

import numpy as np
from numba import njit

from c4league.game import bitboard
from c4league.game.bitboard import Bits, Floats, Ints, read_bits, write_bits
from c4league.game.rules import Rules
from c4league.runtime.vectors import inlined
from c4league.solver import book, guide, table
from c4league.solver.lanes import lane, largest, load, spread, where
from c4league.solver.node import OPEN, expand
from c4league.solver.state import (
    ACTION_BITS,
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
    OPENED,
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
    action_of,
    board_in,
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
def _set_root(rules: Rules, state: Ints, mover: Bits, occupied: Bits) -> None:
    state[ROOT], state[PLY] = occupied.bit_count(), -1
    at, other = frame_of(state[ROOT]), mover ^ occupied
    write_bits(rules, state, at + MOVER, mover)
    write_bits(rules, state, at + OCCUPIED, occupied)
    write_bits(rules, state, at + HOSTILE_THREATS, bitboard.threat_cells(rules, other, occupied))
    own_threats = bitboard.threat_cells(rules, mover, occupied)
    write_bits(rules, state, at - FRAME + HOSTILE_THREATS, own_threats)


@inlined
def _begin(rules: Rules, state: Ints, opening: Ints, question: Ints) -> bool:
    """Sets up a question, and narrows it by what needs no search. False for a bad position."""
    low, high = question[0], question[1]
    mover, occupied = bitboard.unpack(rules, question[2:])
    floating, full = occupied & (occupied + rules.bottom_row), rules.full_board
    if floating | occupied & ~full | mover & ~occupied or occupied == full:
        return False
    if bitboard.has_line(rules, mover) | bitboard.has_line(rules, mover ^ occupied):
        return False
    _set_root(rules, state, mover, occupied)
    left = rules.cells - state[ROOT]
    floor, ceiling = -((left - 2) >> 1), (left - 1) >> 1
    if bitboard.winning_moves(rules, mover, occupied):
        floor = ceiling = ceiling + 1
    elif not bitboard.safe_moves(rules, mover, occupied):
        floor = ceiling = floor - 1
    elif left <= 2:
        floor = ceiling = 0
    elif state[ROOT] <= book.PLIES:
        key, lower = spread(rules, mover + occupied), spread(rules, floor)
        lower, upper = book.tighten(rules, opening, key, lower, spread(rules, ceiling))
        floor, ceiling = lane(lower, 0), lane(upper, 0)
    state[LOW], state[HIGH] = min(max(floor, low), high), max(min(ceiling, high), low)
    return True


@inlined
def _next_target(rules: Rules, state: Ints) -> int:
    """The outcome first, then whether the end is near, and then inwards from the slowest end."""
    ply, low, high = state[ROOT], state[LOW], state[HIGH]
    if low < 0 < high:
        return 1
    slowest, fastest = (low, high) if low >= 0 else (-high, -low)  # As the winner counts.
    near = (rules.cells + 1 - ply - _NEAR_PLIES) >> 1
    if slowest >= near:
        target = (slowest + fastest + 1) >> 1
    elif fastest >= near:
        target = near
    else:
        target = slowest + 1 + ((fastest - slowest - 1) >> 3)
    return target if low >= 0 else 1 - target


@inlined
def _descend(rules: Rules, state: Ints, at: int, rank: int) -> Bits:
    """Sets up the child's frame, and returns its safe moves."""
    mover, occupied = board_in(rules, state, at)
    child, its_lane = at + FRAME, at + action_of(rank) * rules.words
    cell = (occupied + rules.bottom_row) & bitboard.column_bits(rules, action_of(rank))
    state[at + TRIED], state[child + TARGET] = rank, 1 - state[at + TARGET]
    write_bits(rules, state, child + MOVER, mover ^ occupied)
    write_bits(rules, state, child + OCCUPIED, occupied | cell)
    write_bits(rules, state, child + HOSTILE_THREATS, read_bits(rules, state, its_lane + THREATS))
    return read_bits(rules, state, its_lane + REPLIES)


@inlined
def _ascend(rules: Rules, state: Ints, entries: Ints, ply: int, score: int, nodes: int) -> int:
    """Hands a node's bound up, as far as it decides things. Returns the ply to go on from."""
    at = frame_of(ply)
    reached = score >= state[at + TARGET]
    while ply > state[ROOT]:
        ply, at = ply - 1, at - FRAME
        if nodes:  # What took no search is quicker to find again than to store.
            action = action_of(state[at + TRIED])
            first = read_bits(rules, state, at + FIRST_KEYS + action * rules.words)
            second = read_bits(rules, state, at + SECOND_KEYS + action * rules.words)
            bucket = state[at + BUCKETS + action]
            table.record(rules, entries, state[ERA], bucket, first, second, score, reached, nodes)
        score, reached = -score, not reached
        if not reached:
            state[at + BEST] = max(state[at + BEST], score)
            return ply
        before = read_bits(rules, state, at + OCCUPIED)
        write_bits(
            rules, state, at + KILLER, read_bits(rules, state, at + FRAME + OCCUPIED) ^ before
        )
        nodes = state[NODES] - state[at + ENTERED]
    if reached:
        state[LOW] = min(score, state[HIGH])
    else:
        state[HIGH] = max(score, state[LOW])
    return -1


@inlined
def _needs_advice(rules: Rules, state: Ints, ply: int) -> bool:
    """Whether there is a choice, and a deep search ahead."""
    if rules.cells - 2 * abs(state[frame_of(ply) + TARGET]) - ply <= _NEAR_PLIES:
        return False
    ranks = load(rules, state, frame_of(ply) + RANKS)
    return largest(where(ranks < largest(ranks), ranks, NO_MOVE)) != NO_MOVE


@inlined
def _take_advice(rules: Rules, state: Ints, network: Any, ply: int) -> None:
    at = frame_of(ply) + RANKS
    for action in range(rules.columns):
        if state[at + action] != NO_MOVE:
            logit = guide.output(network, action)
            if abs(logit) < 1e6:  # Not even NaN may spoil a rank.
                state[at + action] += int(logit * _LOGIT_WORTH) << ACTION_BITS


@njit(cache=True, _nrt=False)  # It allocates nothing, so it needn't count references.
def _search(
    rules: Rules, state: Ints, entries: Ints, opening: Ints, pause: int, advised: int
) -> int:
    """Goes on with a null-window search until it is DONE, or NODES reaches `pause`.

    It also returns when it has OPENED a node before the ply `advised`, so the moves can be ordered.
    """
    ply = state[PLY]
    while True:
        at, rank = frame_of(ply), 0
        if ply >= 0:
            ranks = load(rules, state, at + RANKS)
            rank = largest(where(ranks < state[at + TRIED], ranks, NO_MOVE))
        if rank == NO_MOVE:
            score, nodes = state[at + BEST], state[NODES] - state[at + ENTERED]
        elif state[NODES] >= pause:
            state[PLY] = ply
            return PAUSED
        else:
            if ply >= 0:
                ply, moves = ply + 1, _descend(rules, state, at, rank)
            else:
                ply, at = state[ROOT], frame_of(state[ROOT])
                moves = bitboard.safe_moves(rules, *board_in(rules, state, at))
            state[NODES] += 1
            score, nodes = expand(rules, state, entries, opening, ply, moves), 0
            if score == OPEN:
                if ply >= advised:
                    continue
                state[PLY] = ply
                return OPENED
        ply = _ascend(rules, state, entries, ply, score, nodes)
        if ply < 0:
            state[PLY] = ply
            return DONE


@njit(cache=True, nogil=True, _nrt=False)
def advance(
    rules: Rules,
    state: Ints,
    entries: Ints,
    opening: Ints,
    weights: guide.Weights,
    scales: Floats,
    rows: Ints,
    floats: Floats,
    questions: Ints,
    resume: bool,
    nodes: int,
) -> int:
    """Works through the questions for one slice of time, or at most this many nodes.

    A question is a row: low, high and a board. Its answer replaces `low`. With `resume`, this goes
    on from the last PAUSED. REFUSED leaves CURSOR at a bad position.
    """
    network, advised = (weights, scales, rows, floats), _ADVISED_PLIES if len(scales) else 0
    last_node, pause = state[NODES] + nodes, state[NODES] + state[EXTRA] + _SLICE
    if not resume:
        state[CURSOR] = 0
    while state[CURSOR] < len(questions):
        if not resume and not _begin(rules, state, opening, questions[state[CURSOR]]):
            return REFUSED
        state[EXTRA] += 1  # Even a batch that needs no search must pause.
        if state[NODES] + state[EXTRA] >= pause:
            return PAUSED
        while state[LOW] < state[HIGH]:
            if state[PLY] < 0:
                at, target = frame_of(state[ROOT]), _next_target(rules, state)
                if state[LOW] < 0 < state[HIGH] and state[ROOT] < advised:
                    guide.consult(rules, network, *board_in(rules, state, at))
                    state[EXTRA] += _NETWORK_NODES
                    target = 1 if guide.output(network, rules.columns) > 0 else 0
                state[at + TARGET] = target
            limit = min(last_node, pause - state[EXTRA])
            status = _search(rules, state, entries, opening, limit, advised)
            if status == PAUSED:
                return PAUSED
            if status == OPENED and _needs_advice(rules, state, state[PLY]):
                guide.consult(rules, network, *board_in(rules, state, frame_of(state[PLY])))
                state[EXTRA] += _NETWORK_NODES
                _take_advice(rules, state, network, state[PLY])
        questions[state[CURSOR], 0], resume = state[LOW], False
        state[CURSOR] += 1
    return DONE


@njit(cache=True, _nrt=False)
def reaches(
    rules: Rules, state: Ints, entries: Ints, mover: Bits, occupied: Bits, target: int, nodes: int
) -> int:
    """For a member's search: whether the mover scores at least the target, if so many nodes tell.

    It has the rules alone, with no book and no network. The mover must have a safe move and no win
    in one. Only `entries`, a table that began as zeros, carries anything over from earlier calls.
    """
    _set_root(rules, state, mover, occupied)
    for later in range(state[ROOT], rules.cells):
        state[frame_of(later) + KILLER] = state[frame_of(later) + KILLER + 1] = 0
    state[LOW], state[HIGH], state[NODES], state[ERA] = target - 1, target, 0, 1
    state[frame_of(state[ROOT]) + TARGET] = target
    if _search(rules, state, entries, entries[:0], nodes, np.int64(0)) == PAUSED:
        state[NODES] += 1  # The one that it stopped at counts.
        return UNKNOWN
    return YES if state[LOW] >= target else NO
