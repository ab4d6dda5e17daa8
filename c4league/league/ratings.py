"""One maximum-likelihood fit of Elo ratings over all results.

The model is Bradley and Terry's, with a draw as half a win. The prior is one extra game, half won
and half lost, between each two agents that met: it keeps a sweep finite and soon fades.
"""

import math
from dataclasses import dataclass

import numpy as np

from c4league.league.results import Results

ANCHOR = "random"
ELO_PER_LOGIT = 400 / math.log(10)
Z_95 = 1.959964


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
    a, b = np.array([[index[name] for name in pairing] for pairing in results]).T
    counts = np.array(list(results.values()))
    pair_scores = np.arange(5) / 2
    games = 2 * counts.sum(axis=1)
    size = len(names)

    def totals(of_a: np.ndarray, of_b: np.ndarray) -> np.ndarray:
        return np.bincount(a, of_a, size) + np.bincount(b, of_b, size)

    def laplacian(weights: np.ndarray) -> np.ndarray:
        matrix = np.diag(totals(weights, weights))
        matrix[a, b] = matrix[b, a] = -weights
        return matrix

    strengths = np.zeros(size)
    for _ in range(200):  # Newton's method; only differences matter, so 1 / size pins the mean.
        expected = 1 / (1 + np.exp(strengths[b] - strengths[a]))
        surplus = counts @ pair_scores + 0.5 - (games + 1) * expected
        information = laplacian((games + 1) * expected * (1 - expected)) + 1 / size
        step = np.linalg.solve(information, totals(surplus, -surplus))
        strengths += step / max(1, np.abs(step[a] - step[b]).max())  # Far steps can overshoot.
        if np.abs(step).max() < 1e-6:
            break

    # A sandwich estimate over pairs: draws, shared openings and a poor fit all show in the spread.
    spread = (counts * (pair_scores - 2 * expected[:, None]) ** 2).sum(axis=1)
    spread += (expected**2 + (1 - expected) ** 2) / 2
    zero = np.eye(size)[index[ANCHOR]] if ANCHOR in index else np.full(size, 1 / size)
    influence = np.linalg.inv(information)
    influence -= zero @ influence
    variances = ((influence @ laplacian(spread)) * influence).sum(axis=1)
    played = totals(games, games)
    return {
        name: Rating(
            elo=float(ELO_PER_LOGIT * (strengths[number] - zero @ strengths)),
            margin=Z_95 * ELO_PER_LOGIT * math.sqrt(max(variances[number], 0)),
            games=int(played[number]),
            group=group,
        )
        for name, number in index.items()
    }
