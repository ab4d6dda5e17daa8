"""The compiled steps of the tree search: select, expand, back up.

Each position has a tree of its own, and move orders that meet share one node. So a node's value is
worked out afresh from its children at each visit, not kept as a running mean. Forced moves get no
node: an edge leads to the next position in which somebody has a choice.

A node also gets short exact searches, each longer than the last as its visits grow. They prove its
outcome, or that it is no worse or no better than a draw. So a wrong value can mislead the search
only for a while, and enough simulations always find the truth.

Values and scores are for the player to move at the node that holds them.
"""

import functools
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray

from c4league.game.bitboard import (
    Bits,
    Boards,
    Floats,
    Ints,
    column_bits,
    hash_slot,
    pack,
    playable_cells,
    safe_moves,
    unpack,
)
from c4league.game.rules import SIDES, Rules
from c4league.game.tactics import UNPROVEN, follow_move, move_score, new_queue, win_score
from c4league.solver.search import UNKNOWN, YES, reaches
from c4league.solver.state import NODES

FULL_COLUMN = -128  # An edge's score, below every loss.
NO_CHILD = 0  # The root is node 0, and nobody's child.
MOST_EXACT_NODES = 1 << 18  # In one go: some tens of milliseconds, in which nothing can stop it.

MOST_CELLS = SIDES[-1] ** 2


@functools.cache
def node_type(rules: Rules) -> np.dtype:
    """It depends only on what kernels are compiled for, so there may be a spare column."""
    room = (min(rules.lanes, SIDES[-1]),)
    fields = [
        ("board", np.int64, (2 * rules.words,)),
        ("estimate", np.float32),  # The network's value.
        ("value", np.float32),  # The search's.
        ("next_proof", np.int32),  # The visits at which it gets another exact search.
        ("score", np.int8),  # Proven, as in `tactics`, or UNPROVEN.
        ("waiting", np.bool_),  # For the network.
        ("ply", np.int8),
        ("floor", np.int8),  # Its outcome is proven to lie between these two.
        ("ceiling", np.int8),
        ("scores", np.int8, room),
        ("in_flight", np.int8, room),  # Simulations below that wait for the network.
        ("priors", np.float32, room),
        ("visits", np.int32, room),
        ("children", np.int32, room),
    ]
    return np.dtype(fields, align=True)


# One simulation's way down. Its leaf is `nodes[length]`.
PATH = np.dtype(
    [
        ("tree", np.int32),
        ("length", np.int32),
        ("nodes", np.int32, (MOST_CELLS + 1,)),
        ("actions", np.int8, (MOST_CELLS + 1,)),
    ],
    align=True,
)
TREE = np.dtype([("size", np.int32), ("simulations", np.int32), ("allowance", np.int64)])

Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
Proofs: TypeAlias = tuple[Ints, Ints]  # The exact search's state and table.

# By empty cells: with fewer nodes, an exact search so seldom ends that it isn't begun. Measured.
_FEWEST_NODES = 2 ** (0.6 * (np.arange(MOST_CELLS + 1) - 8))
_PROVEN, _NEW_LEAF, _BLOCKED = range(3)


class Tuning(NamedTuple):
    exploration: float
    first_play_penalty: float  # How much worse than its parent an untried move is taken to be.
    prior_temperature: float
    sharpness: float  # 0 averages the children by visits; more leans toward the most visited.
    exact_nodes: int = 0  # An exact search gets this many a visit; all of them, this a simulation.
    exploration_growth: float = 0.0  # Added to `exploration` for each doubling past 64 visits.


@njit(cache=True, inline="always")
def edge_value(nodes: Records, node: Record, action: int) -> float:
    """NaN until something is known."""
    score = node.scores[action]
    if score != UNPROVEN:
        return float(np.sign(score))
    if node.children[action] == NO_CHILD:
        return np.nan
    child = nodes[node.children[action]]
    if child.waiting:
        return np.nan
    return float(-child.value if (child.ply - node.ply) % 2 else child.value)


@njit(cache=True)
def _start_node(rules: Rules, node: Record, mover: Bits, occupied: Bits) -> None:
    pack(rules, node.board, mover, occupied)
    node.ply = occupied.bit_count()
    node.score, node.waiting, node.floor, node.ceiling = UNPROVEN, True, -1, 1
    playable, safe = playable_cells(rules, occupied), safe_moves(rules, mover, occupied)
    for action in range(rules.columns):
        if safe & column_bits(rules, action):
            node.scores[action] = UNPROVEN
        elif playable & column_bits(rules, action):
            node.scores[action] = -win_score(rules, node.ply + 2)
        else:
            node.scores[action] = FULL_COLUMN


@njit(cache=True, inline="always")
def _select(rules: Rules, nodes: Records, node: Record, tuning: Tuning) -> int:
    """PUCT among the unproven moves; -1 if all of them wait for the network."""
    visits, prior_total, prior_tried = 1, 1e-30, 0.0
    for action in range(rules.columns):
        if node.scores[action] >= 0:
            tries = node.visits[action] + node.in_flight[action]
            visits += tries
            prior_total += node.priors[action]
            prior_tried += node.priors[action] if tries else 0.0
    untried = node.value - tuning.first_play_penalty * np.sqrt(prior_tried / prior_total)
    growth = tuning.exploration_growth * np.log2(visits / 64) if visits > 64 else 0.0
    bonus = (tuning.exploration + growth) * np.sqrt(visits) / prior_total

    best, best_priority = -1, -np.inf
    for action in range(rules.columns):
        if node.scores[action] != UNPROVEN:  # More visits to a proven draw would teach nothing.
            continue
        value = edge_value(nodes, node, action)
        if np.isnan(value):
            if node.children[action] != NO_CHILD:
                continue
            value = untried
        tries = node.visits[action] + node.in_flight[action]
        priority = value + bonus * node.priors[action] / (1 + tries)
        if priority > best_priority:
            best, best_priority = action, priority
    return best


@njit(cache=True, inline="always")
def _refresh(rules: Rules, nodes: Records, node: Record, tuning: Tuning) -> None:
    """Take over the children's proofs, then work out the node's own score and value."""
    best_score, all_proven = FULL_COLUMN, True
    total, weight = float(node.estimate), 1.0
    for action in range(rules.columns):
        if node.scores[action] == UNPROVEN and node.children[action] != NO_CHILD:
            child = nodes[node.children[action]]
            if child.score != UNPROVEN:
                node.scores[action] = -child.score if (child.ply - node.ply) % 2 else child.score
        if node.scores[action] == UNPROVEN:
            all_proven = False
        else:
            best_score = max(best_score, node.scores[action])
        visits = node.visits[action]
        if visits and node.scores[action] >= 0:  # Nobody would play a move that is proven lost.
            share = visits * (1 + tuning.sharpness * (np.sqrt(visits) - 1))
            total += share * edge_value(nodes, node, action)
            weight += share
    if best_score > 0 or all_proven:
        node.score, node.value = best_score, np.sign(best_score)
    else:
        node.value = min(max(total / weight, 0 if best_score == 0 else node.floor), node.ceiling)


@njit(cache=True)
def _try_to_prove(
    rules: Rules, node: Record, tree: Record, guess: float, proofs: Proofs, tuning: Tuning
) -> None:
    """Search exactly, if the node is due for it and the search has a fair chance of ending."""
    visits = 0
    for action in range(rules.columns):
        visits += node.visits[action]
    if visits < node.next_proof:
        return
    node.next_proof = 2 * max(visits, 1)
    nodes = min(tuning.exact_nodes * max(visits, 1), MOST_EXACT_NODES, tree.allowance)
    if nodes < _FEWEST_NODES[rules.cells - node.ply]:
        return
    (state, entries), (mover, occupied) = proofs, unpack(rules, node.board)
    while node.floor < node.ceiling:
        # "Does it win?" or "at least a draw?": first the one that would settle the guess.
        target = 1 if node.floor == 0 or (node.ceiling == 1 and guess > 0) else 0
        answer = reaches(rules, state, entries, mover, occupied, target, nodes)
        tree.allowance -= state[NODES]
        if answer == UNKNOWN:
            node.value = min(max(node.value, node.floor), node.ceiling)
            return
        if answer == YES:
            node.floor = target
        else:
            node.ceiling = target - 1
    # As a score, 1 is the slowest win. How soon it really ends is not known.
    node.score, node.value, node.waiting = node.floor, node.floor, False


@njit(cache=True, inline="always")
def _child_for(
    rules: Rules, nodes: Records, table: Ints, tree: Record, mover: Bits, occupied: Bits
) -> int:
    slot = hash_slot(rules, mover, occupied, len(table))
    while table[slot] != NO_CHILD:
        known_mover, known_occupied = unpack(rules, nodes[table[slot]].board)
        if known_mover == mover and known_occupied == occupied:
            return int(table[slot])
        slot = (slot + 1) % len(table)
    table[slot] = tree.size
    _start_node(rules, nodes[tree.size], mover, occupied)
    tree.size += 1
    return int(table[slot])


@njit(cache=True, inline="always")
def _descend(
    rules: Rules,
    nodes: Records,
    table: Ints,
    tree: Record,
    path: Record,
    tuning: Tuning,
    queue: Boards,
    proofs: Proofs,
) -> int:
    """One simulation's way down, which adds at most one node."""
    path.length = index = 0
    while True:
        node = nodes[index]
        if index and tuning.exact_nodes and node.score == UNPROVEN and not node.waiting:
            _try_to_prove(rules, node, tree, node.value, proofs, tuning)
        if node.score != UNPROVEN:
            return _PROVEN
        action = -1 if node.waiting else _select(rules, nodes, node, tuning)
        if action < 0:
            return _BLOCKED
        path.nodes[path.length], path.actions[path.length] = index, action
        path.length += 1
        if node.children[action] == NO_CHILD:
            mover, occupied = unpack(rules, node.board)
            cell = playable_cells(rules, occupied) & column_bits(rules, action)
            node.scores[action], mover, occupied = follow_move(rules, mover, occupied, cell, queue)
            if node.scores[action] != UNPROVEN:
                return _PROVEN
            size = tree.size
            node.children[action] = _child_for(rules, nodes, table, tree, mover, occupied)
            if tree.size > size:
                path.nodes[path.length], leaf = size, nodes[size]
                if tuning.exact_nodes:  # A proof saves asking the network.
                    guess = -node.value if (leaf.ply - node.ply) % 2 else node.value
                    _try_to_prove(rules, leaf, tree, guess, proofs, tuning)
                return _NEW_LEAF if leaf.score == UNPROVEN else _PROVEN
        index = node.children[action]


@njit(cache=True, inline="always")
def _back_up(rules: Rules, nodes: Records, path: Record, tuning: Tuning, in_flight: int) -> None:
    for depth in range(path.length - 1, -1, -1):
        node = nodes[path.nodes[depth]]
        node.visits[path.actions[depth]] += 1
        node.in_flight[path.actions[depth]] -= in_flight
        _refresh(rules, nodes, node, tuning)


@njit(cache=True, nogil=True)
def plant(
    rules: Rules,
    forest: Records,
    trees: Records,
    boards: Boards,
    priors: Floats,
    values: Floats,
    tuning: Tuning,
) -> None:
    """Make the roots. Each of their moves is checked for tactics, however short the search."""
    queue = new_queue(rules)
    for index in range(len(boards)):
        root = forest[index, 0]
        mover, occupied = unpack(rules, boards[index])
        _start_node(rules, root, mover, occupied)
        root.waiting, root.estimate = False, values[index]
        for action in range(rules.columns):
            root.priors[action] = priors[index, action]
            cell = playable_cells(rules, occupied) & column_bits(rules, action)
            if cell:
                root.scores[action] = move_score(rules, mover, occupied, cell, queue)
        _refresh(rules, forest[index], root, tuning)
        trees[index].size = 1


@njit(cache=True, nogil=True)
def simulate(
    rules: Rules,
    forest: Records,
    tables: Ints,
    trees: Records,
    paths: Records,
    simulations: int,
    tuning: Tuning,
    state: Ints,
    entries: Ints,
) -> Boards:
    """Run simulations until each tree has filled its share of `paths`, or is done.

    Returns the positions that need the network, in the order of `paths`; none when all are done.
    The exact searches work in `state`, and each tree has its row of `entries` as their table.
    """
    leaves = np.empty((len(paths), 2 * rules.words), np.int64)
    queue = new_queue(rules)
    count = 0
    for index in range(len(trees)):
        nodes, table, tree = forest[index], tables[index], trees[index]
        limit = count + len(paths) // len(trees)
        while count < limit and tree.simulations < simulations and nodes[0].score == UNPROVEN:
            path = paths[count]
            outcome = _descend(
                rules, nodes, table, tree, path, tuning, queue, (state, entries[index])
            )
            if outcome == _BLOCKED:
                break
            tree.simulations += 1
            if outcome == _PROVEN:
                _back_up(rules, nodes, path, tuning, 0)
                continue
            path.tree = index
            for depth in range(path.length):
                nodes[path.nodes[depth]].in_flight[path.actions[depth]] += 1
            mover, occupied = unpack(rules, nodes[path.nodes[path.length]].board)
            pack(rules, leaves[count], mover, occupied)
            count += 1
    return leaves[:count]


@njit(cache=True, nogil=True)
def expand_leaves(
    rules: Rules, forest: Records, paths: Records, logits: Floats, values: Floats, tuning: Tuning
) -> None:
    """Hand the network's answers to the leaves of `simulate`, and back them up."""
    for index in range(len(values)):
        path = paths[index]
        nodes = forest[path.tree]
        leaf = nodes[path.nodes[path.length]]
        highest = -np.inf
        for action in range(rules.columns):
            if leaf.scores[action] == UNPROVEN:
                highest = max(highest, logits[index, action])
        for action in range(rules.columns):  # `_select` divides by their sum.
            logit = min(logits[index, action] - highest, 0.0)
            leaf.priors[action] = np.exp(np.float32(logit / tuning.prior_temperature))
        leaf.estimate = leaf.value = min(max(values[index], leaf.floor), leaf.ceiling)
        leaf.waiting = False
        _back_up(rules, nodes, path, tuning, 1)


@njit(cache=True)
def root_action_values(rules: Rules, forest: Records) -> Floats:
    values = np.empty((len(forest), rules.columns), np.float32)
    for index in range(len(forest)):
        nodes = forest[index]
        for action in range(rules.columns):
            full = nodes[0].scores[action] == FULL_COLUMN
            values[index, action] = np.nan if full else edge_value(nodes, nodes[0], action)
    return values
