"""Elo and the sequential test, over pairs of games.

`counts` holds how many pairs scored 0, ½, 1, 1½ and 2 points. The two games of a pair share an
opening and so are not independent; the pairs are.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numba import njit
from scipy.special import stdtrit

from c4league.errors import BadRequest
from c4league.runtime.kernel_cache import keep_cache_right

keep_cache_right()

PAIR_SCORES = np.linspace(0, 1, 5)
# The least sum of squares that a match is credited with, so that a few equal results don't pass
# for certainty. It is what two pairs add that land half the scale from the mean.
LEAST_SPREAD = 0.5
SPRT_ERROR_RATE = 0.05
LARGEST_SPRT_ELO = 1000


@dataclass(frozen=True)
class EloEstimate:
    elo: float
    low: float
    high: float
    bound: Literal["lower", "upper"] | None = None  # After a sweep, only one end is known.


def elo_from_score(score: float) -> float:
    return 400 * math.log10(score / (1 - score))


def score_from_elo(elo: float) -> float:
    return 1 / (1 + 10 ** (-elo / 400))


def estimate_elo(counts: Sequence[float], confidence: float = 0.95) -> EloEstimate:
    pairs, tail = sum(counts), (1 - confidence) / 2
    score = float(PAIR_SCORES @ counts) / pairs
    if score in (0, 1):
        # A true score s sweeps n pairs with a chance of at most s^n.
        sure = elo_from_score(tail ** (1 / pairs))
        elo = elo_from_score(1 - 0.25 / pairs)  # As if one game had been drawn.
        if score:
            return EloEstimate(elo, sure, elo, "lower")
        return EloEstimate(-elo, -elo, -sure, "upper")

    # Wilson's interval, for as many coin flips as would give the pairs' variance. Unlike
    # mean ± 2 sigma it stays inside 0 to 1, and holds its coverage in lopsided matches.
    spread = max(float((PAIR_SCORES - score) ** 2 @ counts), LEAST_SPREAD)
    flips = pairs * max(1, pairs * score * (1 - score) / spread)
    weight = float(stdtrit(max(pairs - 1, 1), 1 - tail)) ** 2 / flips
    centre = (score + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * score * (1 - score) + weight**2 / 4) / (1 + weight)
    elo, low, high = map(elo_from_score, (score, centre - margin, centre + margin))
    return EloEstimate(elo, low, high)


@dataclass(frozen=True)
class Sprt:
    """Is A stronger by `elo1` (H1), or only by `elo0` (H0)? Wrong one time in twenty at most."""

    elo0: float
    elo1: float
    threshold = math.log((1 - SPRT_ERROR_RATE) / SPRT_ERROR_RATE)

    def __post_init__(self) -> None:
        if not -LARGEST_SPRT_ELO <= self.elo0 < self.elo1 <= LARGEST_SPRT_ELO:
            raise BadRequest(
                f"sprt takes LO below HI, both within ±{LARGEST_SPRT_ELO} Elo, "
                f"not {self.elo0:g} and {self.elo1:g}",
                "sprt",
            )

    def log_likelihood_ratio(self, counts: Sequence[float]) -> float:
        # A trace of each result leaves every mean reachable, after a sweep too.
        seen = np.maximum(np.array(counts, np.float64), 1e-3)
        under_h0, under_h1 = (_best_fit(seen, score_from_elo(e)) for e in (self.elo0, self.elo1))
        return under_h1 - under_h0

    def verdict(self, counts: Sequence[float]) -> Literal["H0", "H1", "undecided"]:
        ratio = self.log_likelihood_ratio(counts)
        if abs(ratio) < self.threshold:
            return "undecided"
        return "H1" if ratio > 0 else "H0"


@njit(cache=True)
def _best_fit(counts: np.ndarray, mean: float) -> float:
    """The highest log-likelihood, up to a constant, among distributions with this mean.

    By Lagrange, that one is p_i = f_i / (1 + t (x_i - mean)), at the t that gives it the mean.
    """
    offsets = PAIR_SCORES - mean
    low, high = -1 / offsets[-1], -1 / offsets[0]
    for _ in range(50):
        tilt = (low + high) / 2
        excess = 0.0
        for result in range(5):
            excess += counts[result] * offsets[result] / (1 + tilt * offsets[result])
        low, high = (tilt, high) if excess > 0 else (low, tilt)
    return float(-(counts * np.log(1 + tilt * offsets)).sum())
