"""Seeded simulation of the Elo interval's coverage and the sequential test's error rates."""

import numpy as np
from scipy.optimize import brentq

from c4league.arena.statistics import PAIR_SCORES, Sprt, estimate_elo, score_from_elo

OPENING_EDGES = (-200, 0, 200)  # In Elo, for whoever moves first.
DRAW_MARGIN = 50


def pair_chances(elo: float) -> np.ndarray:
    """The chances of a pair's five results, with draws and uneven openings, at this true Elo."""

    def game(edge: float) -> list[float]:
        win, loss = score_from_elo(edge - DRAW_MARGIN), score_from_elo(-edge - DRAW_MARGIN)
        return [loss, 1 - win - loss, win]

    def pair(skill: float) -> np.ndarray:
        return np.mean([np.convolve(game(skill + e), game(skill - e)) for e in OPENING_EDGES], 0)

    return pair(brentq(lambda skill: pair(skill) @ PAIR_SCORES - score_from_elo(elo), -2000, 2000))


def coverage(elo: float, pairs: int, trials: int) -> float:
    matches = np.random.default_rng(0).multinomial(pairs, pair_chances(elo), trials)
    return float(np.mean([e.low <= elo <= e.high for e in map(estimate_elo, matches.tolist())]))


def sprt_errors(test: Sprt, trials: int) -> tuple[float, float, float]:
    """How often H1 is accepted at elo0, how often H0 at elo1, and the mean number of games."""
    generator = np.random.default_rng(0)
    errors, games = [], 0
    for elo, wrong in ((test.elo0, "H1"), (test.elo1, "H0")):
        ladder, verdicts = np.cumsum(pair_chances(elo))[:-1].tolist(), []
        for _ in range(trials):
            counts = [0] * 5
            while (verdict := test.verdict(counts)) == "undecided":
                luck = generator.random()
                counts[sum(luck > step for step in ladder)] += 1
            verdicts.append(verdict)
            games += 2 * sum(counts)
        errors.append(verdicts.count(wrong) / trials)
    return errors[0], errors[1], games / (2 * trials)


def main() -> None:
    for elo in (0, 100, 500):
        shares = (f"{2 * n} games {coverage(elo, n, 10_000):.1%}" for n in (10, 100, 1000))
        print(f"coverage at {elo} Elo: {', '.join(shares)}")
    for test in (Sprt(0, 20), Sprt(0, 100)):
        false_h1, false_h0, games = sprt_errors(test, 2000)
        print(f"{test}: false H1 {false_h1:.1%}, false H0 {false_h0:.1%}, {games:.0f} games")


if __name__ == "__main__":
    main()
