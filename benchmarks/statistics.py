"""Seeded simulations of matches and of whole leagues, against their true ratings."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from c4league.arena.ladder import RATING_GAMES, TITLE_CONFIDENCE, TITLE_GAMES
from c4league.arena.statistics import PAIR_SCORES, Sprt, estimate_elo, score_from_elo
from c4league.league.ratings import ANCHOR, fit_groups
from c4league.league.results import Results

OPENING_EDGES = (-200, 0, 200)  # In Elo, for whoever moves first.
DRAW_MARGIN = 50
TOP_ELO, RISING_MEMBERS = 1500, 15


@functools.cache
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


def published_league(
    truth: dict[str, float], generator: np.random.Generator
) -> tuple[Results, str]:
    """The matches that publishing plays for these members in turn, and who ends as `best`."""
    results: Results = {}
    parent = holder = next(iter(truth))
    for name, elo in truth.items():
        opponents = {ANCHOR: RATING_GAMES, parent: RATING_GAMES} | {holder: TITLE_GAMES}
        for other, games in opponents.items():
            if other != name:
                chances = pair_chances(elo - truth.get(other, 0))
                results[name, other] = generator.multinomial(games // 2, chances).tolist()
        if holder != name and estimate_elo(results[name, holder], TITLE_CONFIDENCE).low > 0:
            holder = name
        parent = name
    return results, holder


@dataclass(frozen=True)
class Errors:
    """Of the last member's rating, over many leagues."""

    mean: float
    mean_size: float
    coverage: float
    coverage_from_best: float  # Of every member's distance from `best`.


def league_errors(members: int, trials: int, first_elo: float = 100) -> Errors:
    """Strength rises evenly from the first member's to `TOP_ELO`, and then stays level."""
    elos = np.interp(range(members), [0, RISING_MEMBERS - 1], [first_elo, TOP_ELO]).tolist()
    truth = {f"v{number:04}": elo for number, elo in enumerate(elos)}
    generator, errors, covered, covered_from_best = np.random.default_rng(0), [], [], []
    for _ in range(trials):
        results, best = published_league(truth, generator)
        (group,) = fit_groups(results)
        last, from_best = group.ratings()[max(truth)], group.ratings(best)
        errors.append(last.elo - elos[-1])
        covered.append(last.low <= elos[-1] <= last.high)
        covered_from_best += [
            from_best[name].low <= elo - truth[best] <= from_best[name].high
            for name, elo in truth.items()
            if name != best
        ]
    figures = (errors, np.abs(errors), covered, covered_from_best)
    return Errors(*(float(np.mean(each)) for each in figures))


def main() -> None:
    for first_elo in (100, 1000, TOP_ELO):
        for members in (20, 80, 300):
            errors = league_errors(members, 200, first_elo)
            print(
                f"{members} members, the first at {first_elo}: mean error {errors.mean:+.0f}, "
                f"mean size {errors.mean_size:.0f}, coverage {errors.coverage:.1%}, "
                f"and from best {errors.coverage_from_best:.1%}"
            )
    for elo in (0, 100, 500):
        shares = (f"{2 * n} games {coverage(elo, n, 10_000):.1%}" for n in (10, 100, 1000))
        print(f"coverage at {elo} Elo: {', '.join(shares)}")
    for test in (Sprt(0, 20), Sprt(0, 100)):
        false_h1, false_h0, games = sprt_errors(test, 2000)
        print(f"{test}: false H1 {false_h1:.1%}, false H0 {false_h0:.1%}, {games:.0f} games")


if __name__ == "__main__":
    main()
