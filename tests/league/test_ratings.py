import itertools
import math

import numpy as np
import pytest

from c4league.arena.statistics import score_from_elo
from c4league.league.matches import Match, Pair, Side, pair_counts, store_match
from c4league.league.ratings import fit_ratings
from c4league.league.results import stored_results
from tests.support import publish_untrained


def pairs(*points):
    """Distinct pairs with these totals of half points, 0 to 4."""
    return {Pair(str(n), str(n), p // 2, p - p // 2) for n, p in enumerate(points)}


def counts(*points):
    return pair_counts(pairs(*points))


def test_one_match_gives_its_score_with_one_even_game_added():
    ratings = fit_ratings({("a", "random"): counts(*[3] * 50)})
    assert ratings["a"].elo == pytest.approx(400 * math.log10(75.5 / 25.5))
    assert (ratings["random"].elo, ratings["random"].margin, ratings["a"].games) == (0, 0, 100)


def test_a_chain_of_sweeps_is_finite_and_adds_up():
    ratings = fit_ratings({("a", "b"): counts(*[4] * 50), ("b", "random"): counts(*[4] * 50)})
    assert ratings["b"].elo == pytest.approx(400 * math.log10(201))
    assert ratings["a"].elo == pytest.approx(2 * ratings["b"].elo)
    assert 100 < ratings["b"].margin < ratings["a"].margin < 1000


def test_a_thousand_links_add_up_and_so_do_their_variances():
    names = ["random", *(f"v{number:04}" for number in range(1000))]
    ratings = fit_ratings(dict.fromkeys(itertools.pairwise(names), counts(0, 1, 1, 3)))
    first, last = ratings[names[1]], ratings[names[-1]]
    assert first.elo == pytest.approx(400 * math.log10(6 / 3))
    assert (last.elo, last.margin**2) == pytest.approx((1000 * first.elo, 1000 * first.margin**2))


def test_groups_that_never_met_are_kept_apart():
    ratings = fit_ratings({("a", "random"): counts(3, 2), ("x", "y"): counts(4, 3)})
    assert [ratings[name].group for name in ("a", "random", "x", "y")] == [0, 0, 1, 1]
    assert ratings["x"].elo == pytest.approx(-ratings["y"].elo)


def test_the_intervals_cover_the_true_ratings_95_times_in_100():
    truth, generator, covered = (
        {"a": 150, "b": 300, "c": 500, "random": 0},
        np.random.default_rng(0),
        [],
    )
    for _ in range(300):
        results = {
            (a, b): counts(*2 * generator.binomial(2, score_from_elo(truth[a] - truth[b]), 100))
            for a, b in [("a", "random"), ("a", "b"), ("b", "c"), ("a", "c"), ("b", "random")]
        }
        ratings = fit_ratings(results)
        covered += [abs(ratings[n].elo - truth[n]) <= ratings[n].margin for n in "abc"]
    assert 0.92 <= np.mean(covered) <= 0.98


def test_the_same_games_count_once_however_they_were_stored(league):
    games = sorted(pairs(4, 3, 2, 0))
    match = Match(a=Side(name="random"), b=Side(name="negamax-2"), seed=1, pairs=games)
    for repeat in (match, match, match.for_b(), match.model_copy(update={"pairs": games[:2]})):
        store_match(league, repeat)
    assert stored_results(league) == {("negamax-2", "random"): [1, 1, 1, 0, 1]}


def test_results_stay_with_the_weights_that_earned_them(league):
    member = publish_untrained(league)
    for fingerprint, points in ((member.card.fingerprint, 4), ("an earlier toy-v1", 0)):
        side = Side(name="toy-v1@0", fingerprint=fingerprint)
        store_match(league, Match(a=side, b=Side(name="random"), seed=0, pairs=[*pairs(points)]))
    assert stored_results(league)["random", "toy-v1@0"] == [1, 0, 0, 0, 0]


def test_a_damaged_match_file_is_named_and_left_out(league, caplog):
    (league.folder / "matches").mkdir(parents=True)
    (league.folder / "matches" / "torn.json").write_text('{"format": 1, "a"')
    assert stored_results(league) == {}
    assert "torn.json" in caplog.text
