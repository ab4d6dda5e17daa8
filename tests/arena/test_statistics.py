import math

import numpy as np
import pytest

from benchmarks.strength.statistics import coverage, pair_chances, sprt_errors
from c4league.arena.statistics import PAIR_SCORES, Sprt, elo_from_score, estimate_elo


def test_scoring_three_points_in_four_is_worth_191_elo():
    assert elo_from_score(0.75) == pytest.approx(400 * math.log10(3))


def test_a_known_match_gives_its_known_interval():
    estimate = estimate_elo([46, 496, 1073, 640, 79])
    assert round(estimate.elo, 2) == 15.64
    assert round((estimate.high - estimate.low) / 2, 2) == 5.88


@pytest.mark.parametrize("pairs", [1, 2, 50, 50_000])
@pytest.mark.parametrize(("result", "bound"), [(0, "upper"), (1, None), (2, None), (4, "lower")])
def test_one_sided_results_are_finite_and_never_certain(pairs, result, bound):
    estimate = estimate_elo([pairs * (each == result) for each in range(5)])
    assert -5000 < estimate.low <= estimate.elo <= estimate.high < 5000
    assert estimate.low < estimate.high
    assert (np.sign(estimate.elo), estimate.bound) == (np.sign(result - 2), bound)


def test_the_simulated_games_have_the_elo_that_they_claim():
    assert elo_from_score(pair_chances(120) @ PAIR_SCORES) == pytest.approx(120)


@pytest.mark.parametrize(("elo", "pairs"), [(0, 10), (0, 100), (100, 500), (500, 100)])
def test_the_interval_covers_the_truth_95_times_in_100(elo, pairs):
    assert 0.935 <= coverage(elo, pairs, trials=3000) <= 0.98


def test_the_sequential_test_errs_one_time_in_twenty():
    false_h1, false_h0, _ = sprt_errors(Sprt(0, 40), trials=1000)
    assert 0.025 <= false_h1 <= 0.065
    assert 0.025 <= false_h0 <= 0.065


def test_a_sweep_decides_the_sequential_test_as_soon_as_it_can():
    # Each swept pair is s1 / s0 times likelier under H1: ln 19 / ln(0.64 / 0.5) = 11.9 pairs.
    test = Sprt(0, 100)
    assert [test.verdict([0, 0, 0, 0, pairs]) for pairs in (11, 12)] == ["undecided", "H1"]
    assert test.verdict([12, 0, 0, 0, 0]) == test.verdict([0, 0, 12, 0, 0]) == "H0"
