"""For each kind of work, a tiny piece of it that calls all of its kernels.

As a program, it takes a set of rules and the name of one piece, and fills numba's cache.
"""

import os
import sys
import threading
from collections.abc import Callable

import numpy as np

from c4league.agents.kinds import AgentSpec, LevelSpec, NegamaxSpec, PerfectSpec, RandomSpec
from c4league.agents.member import SearchAgent
from c4league.agents.player import load_player
from c4league.game.bitboard import empty_boards, plies
from c4league.game.history import _merge
from c4league.game.position import Position
from c4league.game.rules import Rules, read_rules
from c4league.nets.compiled import CompiledNetwork, weight_shapes
from c4league.nets.dense import DenseNetwork, Layer
from c4league.nets.features import feature_bags
from c4league.nets.inputs import layouts
from c4league.nets.kernels import LANES
from c4league.search import tree
from c4league.search.lockstep import PLAY
from c4league.solver import Solver, preferences

NICENESS = 5  # More would starve it on a busy machine, while a request waits.


def needs_of(spec: AgentSpec) -> tuple[str, ...]:
    """The rehearsals that cover its moves, and the loading of its member."""
    if isinstance(spec, LevelSpec):
        solves = spec.style.exact_from < spec.rules.cells
        return ("moves", "network", "negamax", *["solver"] * solves)
    if spec.member:
        return ("moves", "network", "search") if spec.simulations else ("moves", "network")
    if isinstance(spec, PerfectSpec):
        return "moves", "solver"
    return ("moves", "negamax") if isinstance(spec, NegamaxSpec) else ("moves",)


def _moves(rules: Rules) -> None:
    load_player(RandomSpec(rules)).answer([Position(rules)])
    plies(rules, empty_boards(rules, 1))
    _merge(np.array([1]), 1, np.array([], np.int64), 1)  # Only a rare board's reading calls it.


def _negamax(rules: Rules) -> None:
    load_player(NegamaxSpec(rules, 1)).answer([Position(rules)])


def _blank_network(rules: Rules) -> CompiledNetwork:
    shapes = weight_shapes(rules, LANES, 1).items()
    return CompiledNetwork(rules, {name: np.zeros(shape, np.float32) for name, shape in shapes})


def _network(rules: Rules) -> None:
    boards, layout = empty_boards(rules, 1), layouts(rules)["tactical"]
    _blank_network(rules)(boards)
    feature_bags(rules, boards)  # RLlib tries a model out as it loads it.
    weight = np.zeros((rules.columns, layout.size), np.float32)
    DenseNetwork(rules, layout.encode, [Layer(weight, weight[:, 0], "linear")], [])(boards)


def _search(rules: Rules) -> None:
    network = _blank_network(rules)
    SearchAgent(rules, network, 2).search(empty_boards(rules, 1))
    # On some boards, that search proves all that it reaches and so expands nothing.
    forest, paths = np.zeros((1, 1), tree.node_type(rules)), np.zeros(1, tree.PATH)
    tree.expand_leaves(rules, forest, paths, *network(empty_boards(rules, 0)), PLAY)


def _solver(rules: Rules) -> None:
    Solver(table_bytes=1 << 16, rules=rules).within(1, 0, 0, -1, 1)
    preferences(Position(rules))


REHEARSALS: dict[str, Callable[[Rules], None]] = {
    "moves": _moves,
    "negamax": _negamax,
    "network": _network,
    "search": _search,
    "solver": _solver,
}


def _end_with_input() -> None:
    """It ends when the service does, however that happens."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    os.nice(NICENESS)
    threading.Thread(target=_end_with_input, daemon=True).start()
    REHEARSALS[sys.argv[2]](read_rules(sys.argv[1]))
