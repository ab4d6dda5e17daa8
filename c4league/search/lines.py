"""The play that a finished search expects after each of the root's moves."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from c4league.game.bitboard import (
    CELLS,
    COLUMNS,
    PLAYING,
    Boards,
    Ints,
    column_bits,
    drop,
    hash_slot,
    playable_cells,
    safe_moves,
    status_of,
    threat_cells,
    winning_moves,
)
from c4league.game.tactics import UNPROVEN, forcing_win, move_score, new_queue
from c4league.search.tree import NO_CHILD, Record, Records

_UNKNOWN = -1


@njit(cache=True, nogil=True)
def expected_lines(forest: Records, tables: Ints) -> NDArray[np.uint8]:
    """[B, 7, 42]: each line as the digits 1 to 7 in ASCII, and then zeros."""
    lines = np.zeros((len(forest), COLUMNS, CELLS), np.uint8)
    queue = new_queue()
    for index in range(len(forest)):
        nodes = forest[index]
        for first in range(COLUMNS):
            mover, occupied, action, length = nodes[0].mover, nodes[0].occupied, first, 0
            while action != _UNKNOWN and playable_cells(occupied) & column_bits(action):
                lines[index, first, length] = ord("1") + action
                length += 1
                cell = playable_cells(occupied) & column_bits(action)
                mover, occupied = drop(mover, occupied, cell)
                if status_of(mover, occupied) != PLAYING:
                    break
                action = _next_action(nodes, tables[index], mover, occupied, queue)
    return lines


@njit(cache=True)
def _next_action(nodes: Records, table: Ints, mover: int, occupied: int, queue: Boards) -> int:
    """Forced moves and short wins have no node, so they are worked out again."""
    safe, playable = safe_moves(mover, occupied), playable_cells(occupied)
    cells = winning_moves(mover, occupied)
    if cells:
        return _first_action(cells)
    if not safe:  # A block is the natural way to lose.
        blocks = playable & threat_cells(mover ^ occupied, occupied)
        return _first_action(blocks if blocks else playable)
    if not safe & (safe - 1):
        return _first_action(safe)

    slot = hash_slot(mover, occupied, len(table))
    while table[slot] != NO_CHILD:
        node = nodes[table[slot]]
        if node.mover == mover and node.occupied == occupied:
            return _best_action(node)
        slot = (slot + 1) % len(table)

    score = forcing_win(mover, occupied, queue)
    if score != UNPROVEN:
        for action in range(COLUMNS):
            cell = safe & column_bits(action)
            found = move_score(mover, occupied, cell, queue) if cell else UNPROVEN
            if found != UNPROVEN and found >= score:
                return action
    return _UNKNOWN


@njit(cache=True)
def _best_action(node: Record) -> int:
    best, most = _UNKNOWN, 0
    for action in range(COLUMNS):
        if node.score != UNPROVEN and node.scores[action] == node.score:
            return action
        is_open = node.score == UNPROVEN and node.scores[action] >= 0
        if is_open and node.visits[action] > most:
            best, most = action, node.visits[action]
    return best


@njit(cache=True)
def _first_action(cells: int) -> int:
    action = 0
    while not cells & column_bits(action):
        action += 1
    return action
