"""Seeded simulations of matches and of whole leagues, against their true ratings."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from c4league.arena.ladder import RATING_GAMES
from c4league.arena.placing import place
from c4league.arena.statistics import PAIR_SCORES, Sprt, estimate_elo, score_from_elo
from c4league.league.ratings import ANCHOR, fit_groups
from c4league.league.results import Results

OPENING_EDGES = (-200, 0, 200)  # In Elo, for whoever moves first.
DRAW_MARGIN = 50
TOP_ELO, RISING_MEMBERS = 1500, 15
BASELINES = {ANCHOR: 0, "negamax-1": 210, "negamax-2": 590, "negamax-4": 750}  # As measured.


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


def published_league(truth: dict[str, float], generator: np.random.Generator) -> Results:
    """The rating matches that publishing plays for these members in turn."""
    results: Results = {}
    rated: dict[str, float] = dict(BASELINES)
    elos, guess = rated | truth, 400.0

    def play(a: str, b: str, games: int) -> list[int]:
        results[a, b] = generator.multinomial(games // 2, pair_chances(elos[a] - elos[b])).tolist()
        return results[a, b]

    for a, b in itertools.combinations(BASELINES, 2):
        play(a, b, RATING_GAMES)
    for name in truth:
        guess = place(rated, set(truth), guess, functools.partial(play, name), generator)
        rated[name] = guess
    return results


@dataclass(frozen=True)
class Errors:
    """Of the last member's rating, over many leagues."""

    mean: float
    mean_size: float
    coverage: float
    coverage_of_gaps: float  # Between five members, spread over the run, and all the others.


def league_errors(members: int, trials: int, first_elo: float = 100) -> Errors:
    """Strength rises evenly from the first member's to `TOP_ELO`, and then stays level."""
    elos = np.interp(range(members), [0, RISING_MEMBERS - 1], [first_elo, TOP_ELO]).tolist()
    truth = {f"run-v{number:04}@0": elo for number, elo in enumerate(elos)}
    generator, errors, covered, gaps_covered = np.random.default_rng(0), [], [], []
    for _ in range(trials):
        (group,) = fit_groups(published_league(truth, generator))
        last = group.ratings()[max(truth)]
        errors.append(last.elo - elos[-1])
        covered.append(last.low <= elos[-1] <= last.high)
        for zero in list(truth)[:: -members // 5]:
            gaps, others = group.ratings(zero), truth.keys() - {zero}
            gaps_covered += [gaps[n].low <= truth[n] - truth[zero] <= gaps[n].high for n in others]
    figures = (errors, np.abs(errors), covered, gaps_covered)
    return Errors(*(float(np.mean(each)) for each in figures))


def main() -> None:
    for first_elo in (100, 1000, TOP_ELO):
        for members in (20, 80, 300):
            errors = league_errors(members, 200, first_elo)
            print(
                f"{members} members, the first at {first_elo}: mean error {errors.mean:+.0f}, "
                f"mean size {errors.mean_size:.0f}, coverage {errors.coverage:.1%}, "
                f"and of gaps {errors.coverage_of_gaps:.1%}"
            )
    for elo in (0, 100, 500):
        shares = (f"{2 * n} games {coverage(elo, n, 10_000):.1%}" for n in (10, 100, 1000))
        print(f"coverage at {elo} Elo: {', '.join(shares)}")
    for test in (Sprt(0, 20), Sprt(0, 100)):
        false_h1, false_h0, games = sprt_errors(test, 2000)
        print(f"{test}: false H1 {false_h1:.1%}, false H0 {false_h0:.1%}, {games:.0f} games")


if __name__ == "__main__":
    main()
