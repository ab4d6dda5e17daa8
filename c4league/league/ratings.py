"""One maximum-likelihood fit of Elo ratings over all results.

The model is Bradley and Terry's, with a draw as half a win. The prior is one extra game, half won
and half lost, between each two agents that met: it keeps a sweep finite and soon fades.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from c4league.league.results import Results

ANCHOR = "random"
ELO_PER_LOGIT = 400 / math.log(10)
Z_95 = 1.959964
AGENTS_AT_ONCE = 256  # For their intervals, which would otherwise take a square matrix.


@dataclass(frozen=True)
class Rating:
    elo: float
    margin: float  # Half the 95% interval, for the difference from the group's zero.
    games: int
    group: int  # 0 is `random`'s. Another never met it, and has its own mean as its zero.


def fit_ratings(results: Results) -> dict[str, Rating]:
    ratings: dict[str, Rating] = {}
    for number, names in enumerate(_groups(results)):
        if len(names) > 1:
            inside = {pairing: each for pairing, each in results.items() if pairing[0] in names}
            ratings |= _fit_group(sorted(names), inside, number)
    return ratings


def _groups(results: Results) -> list[set[str]]:
    """Agents linked by matches: `random`'s group, even if it is alone, then the others."""
    group_of = {ANCHOR: {ANCHOR}}
    for a, b in sorted(results):
        small, large = sorted((group_of.setdefault(n, {n}) for n in (a, b)), key=len)
        if small is not large:
            large |= small
            group_of |= dict.fromkeys(small, large)
    return list({id(group): group for group in group_of.values()}.values())


def _fit_group(names: list[str], results: Results, group: int) -> dict[str, Rating]:
    index = {name: number for number, name in enumerate(names)}
    pairings = _Pairings(np.array([[index[name] for name in pairing] for pairing in results]))
    counts = np.array(list(results.values()))
    pair_scores, games = np.arange(5) / 2, 2 * counts.sum(axis=1)
    strengths = _most_likely(pairings, counts @ pair_scores + 0.5, games + 1)
    expected = _expected(pairings.leads @ strengths)

    # A sandwich estimate over pairs: draws, shared openings and a poor fit all show in the spread.
    spread = (counts * (pair_scores - 2 * expected[:, None]) ** 2).sum(axis=1)
    spread += (expected**2 + (1 - expected) ** 2) / 2
    solve = pairings.solver((games + 1) * expected * (1 - expected))
    zero = np.array([name == ANCHOR or ANCHOR not in index for name in names], float)
    zero /= zero.sum()
    variances: list[float] = []
    for start in range(0, len(names), AGENTS_AT_ONCE):
        agents = np.eye(len(names), min(AGENTS_AT_ONCE, len(names) - start), -start)
        variances.extend(spread @ (pairings.leads @ solve(agents - zero[:, None])) ** 2)

    elos, played = ELO_PER_LOGIT * (strengths - zero @ strengths), games @ abs(pairings.leads)
    return {
        name: Rating(
            elo=float(elos[number]),
            margin=Z_95 * ELO_PER_LOGIT * math.sqrt(variances[number]),
            games=int(played[number]),
            group=group,
        )
        for name, number in index.items()
    }


class _Pairings:
    """Who met whom. It is sparse, since each member of a large league meets only a few others."""

    def __init__(self, agents: np.ndarray) -> None:
        rows, signs = np.repeat(np.arange(len(agents)), 2), np.tile([1.0, -1.0], len(agents))
        # Times the strengths, it gives the first agent's lead in each pairing.
        self.leads = sparse.csc_array((signs, (rows, agents.ravel())))

    def solver(self, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """For the weighted Laplacian. Only differences matter, so the first agent is held at 0."""
        free = self.leads[:, 1:]
        factors = splu((free.T @ (free * weights[:, None])).tocsc())
        return lambda totals: np.insert(factors.solve(totals[1:]), 0, 0, axis=0)


def _most_likely(pairings: _Pairings, points: np.ndarray, games: np.ndarray) -> np.ndarray:
    """The strengths, by Newton's method."""

    def likelihood(strengths: np.ndarray) -> float:
        leads = pairings.leads @ strengths
        return float(points @ leads - games @ np.logaddexp(0, leads))

    strengths = np.zeros(pairings.leads.shape[1])
    for _ in range(200):
        expected = _expected(pairings.leads @ strengths)
        solve = pairings.solver(games * expected * (1 - expected))
        step = solve((points - games * expected) @ pairings.leads)
        if np.abs(step).max() < 1e-6:
            break
        # A step that moves a lead far can overshoot.
        while abs(pairings.leads @ step).max() > 1 and (
            likelihood(strengths + step) < likelihood(strengths)
        ):
            step /= 2
        strengths += step
    return strengths


def _expected(leads: np.ndarray) -> np.ndarray:
    """Kept from 0 and 1, where a pairing would weigh nothing and could leave an agent unlinked."""
    return 1 / (1 + np.exp(-leads.clip(-20, 20)))
