"""The one tree search: many positions in lockstep, one batch to the network at each step."""

import math
import time
from typing import NamedTuple

import numpy as np

from c4league.game.bitboard import Boards, Flags, Floats, Ints
from c4league.game.drawing import softmax
from c4league.game.rules import Rules
from c4league.game.tactics import UNPROVEN
from c4league.nets.compiled import Network
from c4league.runtime.stopping import check_stop
from c4league.runtime.vectors import aligned_zeros
from c4league.search import tree
from c4league.search.lines import expected_lines
from c4league.solver.state import STATE_SIZE

# Exact searches beyond 224 would go on helping, but would more than double the time of a move.
PLAY = tree.Tuning(
    exploration=1.5,
    first_play_penalty=0.2,
    prior_temperature=1.2,
    sharpness=0.3,
    exact_nodes=224,
    exploration_growth=0.5,
)
DRAW_MARGIN = 0.05
MOST_TABLE_WORDS = 1 << 21  # 16 MB.


def exact_factor(rules: Rules) -> float:
    """How many times `PLAY`'s exact nodes a board gets, and so what a simulation may cost there.

    It doubles for every four cells past 42. At 8x7, that gains more than as long in simulations.
    """
    return float(2 ** min(max(rules.cells - 42, 0) / 4, 3))


def tuning_for_play(rules: Rules) -> tree.Tuning:
    return PLAY._replace(exact_nodes=int(PLAY.exact_nodes * exact_factor(rules)))


class SearchResult(NamedTuple):
    """Values are for the player to move at each root."""

    shares: Floats  # [B, columns] of the visits to moves not proven lost; all on a proven best.
    action_values: Floats  # [B, columns]; NaN where nothing is known.
    values: Floats  # [B] of the best move.
    best: np.ndarray  # [B] actions.
    proven: Flags  # [B]
    priors: Floats  # [B, columns] before noise.
    simulations: Ints  # [B] that ran: a tree stops early once its root is proven.
    visits: Ints  # [B, columns]
    lines: np.ndarray | None = None  # As `expected_lines` gives them, if they were asked for.


def search(
    rules: Rules,
    network: Network,
    boards: Boards,
    simulations: int,
    *,
    tuning: tree.Tuning = PLAY,
    leaves_per_step: int = 1,
    noise: Floats | None = None,
    seconds: float | None = None,
    with_lines: bool = False,
) -> SearchResult:
    """Search live games. A tree's result doesn't depend on the others in the batch.

    `noise` [B, columns] is added to the roots' priors. `seconds` may end the search sooner.
    """
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    forest = np.zeros((len(boards), simulations + 1), tree.node_type(rules))
    tables = np.zeros((len(boards), 2 << simulations.bit_length()), np.int32)
    trees = np.zeros(len(boards), tree.TREE)
    trees["allowance"] = tuning.exact_nodes * simulations
    paths = np.zeros(len(boards) * leaves_per_step, tree.PATH)

    # Each tree has its own table, or its proofs would depend on the rest of the batch.
    words = min(max(tuning.exact_nodes * simulations // 4, 64), MOST_TABLE_WORDS)
    entries = aligned_zeros(len(boards) << words.bit_length() - 1).reshape(len(boards), -1)
    memory = forest, tables, trees, paths, simulations, tuning, aligned_zeros(STATE_SIZE), entries

    logits, values = network(boards)
    if np.isnan(values).all():
        network, values = _valuing_at_zero(network), np.zeros_like(values)
    priors = softmax(logits / tuning.prior_temperature)
    tree.plant(
        rules, forest, trees, boards, priors if noise is None else priors + noise, values, tuning
    )
    while len(leaves := tree.simulate(rules, *memory)):
        check_stop()
        tree.expand_leaves(rules, forest, paths, *network(leaves), tuning)
        if time.monotonic() >= deadline:
            break
    result = _read_roots(rules, forest, softmax(logits), trees["simulations"].copy())
    return result._replace(lines=expected_lines(rules, forest, tables)) if with_lines else result


def _valuing_at_zero(network: Network) -> Network:
    """With no value head, an unproven leaf counts as even."""
    return lambda boards: (network(boards)[0], np.zeros(len(boards), np.float32))


def _read_roots(
    rules: Rules, forest: tree.Records, priors: Floats, simulations: Ints
) -> SearchResult:
    roots = forest[:, 0]
    scores, counts = roots["scores"][:, : rules.columns], roots["visits"][:, : rules.columns]
    action_values = tree.root_action_values(rules, forest)
    proven = roots["score"] != UNPROVEN
    best_proven, open_moves = scores == roots["score"][:, None], scores >= 0
    # Beside a proven draw, which gets no more visits, another move must look clearly better.
    draws = scores == 0
    hopes = open_moves & (action_values > DRAW_MARGIN)
    has_draw, has_hope = draws.any(axis=1, keepdims=True), hopes.any(axis=1, keepdims=True)
    cases = [proven[:, None], has_draw & has_hope, has_draw]
    candidates = np.select(cases, [best_proven, hopes, draws], open_moves)
    # When all is lost, the move that the network likes best tends to be the hardest to beat.
    equals = np.where(roots["score"][:, None] < 0, priors + 1e-9, 1)
    visits = np.select(cases, [equals, counts, 1], counts) * candidates
    # Every move tried may have been refuted; the untried ones then go by their priors.
    weights = np.where(visits.any(axis=1, keepdims=True), visits, (priors + 1e-9) * candidates)
    shares = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)

    known_values = np.where(np.isnan(action_values), roots["value"][:, None], action_values)
    best = np.lexsort((priors, known_values, shares))[:, -1]
    values = known_values[np.arange(len(best)), best]
    counts = counts.copy()  # A view would keep the whole forest in memory.
    return SearchResult(shares, action_values, values, best, proven, priors, simulations, counts)
