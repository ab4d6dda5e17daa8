"""What one number for each agent hides: A beats B beats C beats A."""

from collections.abc import Iterator, Sequence

import networkx
import numpy as np

from c4league.arena.statistics import estimate_elo
from c4league.league.results import Results

MOST_CYCLES = 20


def find_cycles(counts: Results) -> list[list[str]]:
    """For each sure win that lies on a cycle of sure wins, the shortest such cycle."""
    beats = networkx.DiGraph(sure_wins(counts))
    cycles = set()
    for start in beats:
        for name, chain in networkx.single_source_shortest_path(beats, start).items():
            if start in beats[name]:
                first = chain.index(min(chain))
                cycles.add((*chain[first:], *chain[:first]))
    return [list(cycle) for cycle in sorted(cycles, key=lambda c: (len(c), c))[:MOST_CYCLES]]


def cycle_in_words(cycle: Sequence[str]) -> str:
    return " beats ".join([*cycle, cycle[0]])


def sure_wins(counts: Results) -> list[tuple[str, str]]:
    """At 95% for all pairings together: among hundreds, luck alone would make some look clear."""
    return list(_clear_wins(counts, 1 - 0.05 / max(1, len(counts))))


def alpha_rank(names: Sequence[str], counts: Results) -> dict[str, float]:
    """Each agent's share of an evolving population, by OpenSpiel. Empty unless all have met."""
    from open_spiel.python.egt import alpharank

    if len(counts) < len(names) * (len(names) - 1) // 2:
        return {}
    index = {name: number for number, name in enumerate(names)}
    payoffs = np.zeros((len(names), len(names)))
    for winner, loser in _clear_wins(counts):  # In the limit, only a payoff's sign matters.
        payoffs[index[winner], index[loser]], payoffs[index[loser], index[winner]] = 1, -1
    masses = alpharank.compute([payoffs], use_inf_alpha=True, inf_alpha_eps=1e-4)[2]
    return {name: round(float(mass), 4) + 0.0 for name, mass in zip(names, masses, strict=True)}


def _clear_wins(counts: Results, confidence: float = 0.95) -> Iterator[tuple[str, str]]:
    """Winners and losers, where the interval leaves out 0. Luck alone gives narrower wins."""
    for (a, b), pair_counts in sorted(counts.items()):
        estimate = estimate_elo(pair_counts, confidence)
        if estimate.low > 0:
            yield a, b
        elif estimate.high < 0:
            yield b, a
