"""The play that a finished search expects after each of the root's moves."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from c4league.game.bitboard import (
    PLAYING,
    Bits,
    Boards,
    Ints,
    column_bits,
    drop,
    hash_slot,
    playable_cells,
    safe_moves,
    status_of,
    threat_cells,
    unpack,
    winning_moves,
)
from c4league.game.rules import Rules
from c4league.game.tactics import UNPROVEN, forcing_win, move_score, new_queue
from c4league.search.tree import NO_CHILD, Record, Records

_UNKNOWN = -1


@njit(cache=True, nogil=True)
def expected_lines(rules: Rules, forest: Records, tables: Ints) -> NDArray[np.uint8]:
    """[B, columns, cells]: each line as digits from 1 in ASCII, and then zeros."""
    lines = np.zeros((len(forest), rules.columns, rules.cells), np.uint8)
    queue = new_queue(rules)
    for index in range(len(forest)):
        nodes = forest[index]
        for first in range(rules.columns):
            (mover, occupied), action, length = unpack(rules, nodes[0].board), first, 0
            while action != _UNKNOWN and playable_cells(rules, occupied) & column_bits(
                rules, action
            ):
                lines[index, first, length] = ord("1") + action
                length += 1
                cell = playable_cells(rules, occupied) & column_bits(rules, action)
                mover, occupied = drop(mover, occupied, cell)
                if status_of(rules, mover, occupied) != PLAYING:
                    break
                action = _next_action(rules, nodes, tables[index], mover, occupied, queue)
    return lines


@njit(cache=True)
def _next_action(
    rules: Rules, nodes: Records, table: Ints, mover: Bits, occupied: Bits, queue: Boards
) -> int:
    """Forced moves and short wins have no node, so they are worked out again."""
    safe, playable = safe_moves(rules, mover, occupied), playable_cells(rules, occupied)
    cells = winning_moves(rules, mover, occupied)
    if cells:
        return _first_action(rules, cells)
    if not safe:  # A block is the natural way to lose.
        blocks = playable & threat_cells(rules, mover ^ occupied, occupied)
        return _first_action(rules, blocks if blocks else playable)
    if not safe & (safe - 1):
        return _first_action(rules, safe)

    slot = hash_slot(rules, mover, occupied, len(table))
    while table[slot] != NO_CHILD:
        node = nodes[table[slot]]
        known_mover, known_occupied = unpack(rules, node.board)
        if known_mover == mover and known_occupied == occupied:
            return _best_action(rules, node)
        slot = (slot + 1) % len(table)

    score = forcing_win(rules, mover, occupied, queue)
    if score != UNPROVEN:
        for action in range(rules.columns):
            cell = safe & column_bits(rules, action)
            found = move_score(rules, mover, occupied, cell, queue) if cell else UNPROVEN
            if found != UNPROVEN and found >= score:
                return action
    return _UNKNOWN


@njit(cache=True)
def _best_action(rules: Rules, node: Record) -> int:
    best, most = _UNKNOWN, 0
    for action in range(rules.columns):
        if node.score != UNPROVEN and node.scores[action] == node.score:
            return action
        is_open = node.score == UNPROVEN and node.scores[action] >= 0
        if is_open and node.visits[action] > most:
            best, most = action, node.visits[action]
    return best


@njit(cache=True)
def _first_action(rules: Rules, cells: Bits) -> int:
    action = 0
    while not cells & column_bits(rules, action):
        action += 1
    return action
