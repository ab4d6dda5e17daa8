"""What one number for each agent hides: A beats B beats C beats A."""

from collections.abc import Mapping, Sequence

import networkx
import numpy as np

from c4league.arena.statistics import estimate_elo

MOST_CYCLES = 20


def find_cycles(counts: Mapping[tuple[str, str], Sequence[int]]) -> list[list[str]]:
    """For each clear win that lies on a cycle of clear wins, the shortest such cycle.

    A win is clear when its 95% interval leaves out 0: noise among equals makes cycles too.
    """
    beats = networkx.DiGraph()
    for (a, b), pair_counts in sorted(counts.items()):
        estimate = estimate_elo(pair_counts)
        if estimate.low > 0:
            beats.add_edge(a, b)
        elif estimate.high < 0:
            beats.add_edge(b, a)

    cycles = set()
    for start in beats:
        for name, chain in networkx.single_source_shortest_path(beats, start).items():
            if start in beats[name]:
                first = chain.index(min(chain))
                cycles.add((*chain[first:], *chain[:first]))
    return [list(cycle) for cycle in sorted(cycles, key=lambda c: (len(c), c))[:MOST_CYCLES]]


def alpha_rank(names: Sequence[str], scores: Mapping[tuple[str, str], float]) -> dict[str, float]:
    """Each agent's share of an evolving population, by OpenSpiel. Empty unless all have met."""
    from open_spiel.python.egt import alpharank

    if len(scores) < len(names) * (len(names) - 1) // 2:
        return {}
    index = {name: number for number, name in enumerate(names)}
    payoffs = np.zeros((len(names), len(names)))
    for (a, b), score in scores.items():
        payoffs[index[a], index[b]], payoffs[index[b], index[a]] = score - 0.5, 0.5 - score
    masses = alpharank.compute([payoffs], use_inf_alpha=True, inf_alpha_eps=1e-4)[2]
    return {name: round(float(mass), 4) + 0.0 for name, mass in zip(names, masses, strict=True)}
