import itertools
import math

import numpy as np
import pytest

from benchmarks.strength.statistics import league_errors
from c4league.arena.statistics import score_from_elo
from c4league.game.rules import USUAL
from c4league.league.matches import Match, Pair, Side, pair_counts, store_match
from c4league.league.ratings import fit_groups, fit_ratings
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
        covered += [ratings[n].low <= truth[n] <= ratings[n].high for n in "abc"]
    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize("members", [20, 80, 300])
def test_a_growing_league_keeps_its_scale(members):
    errors = league_errors(members, trials=1200 // members)
    assert abs(errors.mean) < 40
    assert errors.coverage >= 0.9
    assert errors.coverage_of_gaps >= 0.9


def exactly(elo, games):
    """The counts of a match that measures this lead."""
    won = round(games / 2 * score_from_elo(elo))
    return [games // 2 - won, 0, 0, 0, won]


def test_near_matches_set_the_order_when_a_far_one_measures_narrow():
    """In a real run, games against a far stronger `best` put v7 ahead of v11."""
    results = {
        ("run-v11@0", "run-v7@0"): exactly(70, 400),
        ("best-v1@0", "run-v7@0"): exactly(450, 20_000),
        ("best-v1@0", "run-v11@0"): exactly(480, 20_000),
    }
    (group,) = fit_groups(results)
    assert 55 < group.ratings(zero="run-v7@0")["run-v11@0"].elo < 70


def test_an_interval_allows_for_a_misfit_that_more_games_would_not_remove():
    steps = {("a", "b"): 200, ("b", "c"): 200, ("c", "random"): 200}
    wide = {("a", "c"): 340, ("b", "random"): 340, ("a", "random"): 450}
    ratings = fit_ratings({pair: exactly(elo, 10**6) for pair, elo in (steps | wide).items()})
    for name, elo in (("a", 450), ("b", 340), ("c", 200)):
        assert ratings[name].low < elo < ratings[name].high
    fitting = steps | {("a", "c"): 400, ("b", "random"): 400, ("a", "random"): 600}
    assert fit_ratings({pair: exactly(elo, 10**6) for pair, elo in fitting.items()})["a"].margin < 5


def test_many_sweeps_of_random_share_one_game_of_prior():
    names = [f"run-v{number:02}@0" for number in range(50)]
    results = dict.fromkeys(itertools.pairwise(names), counts(*[0, 4] * 150))
    ratings = fit_ratings(results | {(name, "random"): counts(*[4] * 100) for name in names})
    assert ratings["run-v25@0"].elo == pytest.approx(400 * math.log10(10_000.5 / 0.5), abs=10)


def test_a_rating_that_rests_on_few_losses_may_be_far_higher_but_not_far_lower():
    one_loss, sweep = (fit_ratings({("a", "random"): counts(p, *[4] * 99)})["a"] for p in (2, 4))
    # Jeffreys's intervals for 199 and 200 wins in 200, from the beta distribution.
    assert (one_loss.low, one_loss.high) == pytest.approx((651, 1307), abs=5)
    assert (sweep.low, sweep.bound, one_loss.bound) == (pytest.approx(760, abs=5), "lower", None)


def test_two_strong_agents_are_told_apart_however_vague_their_distance_from_random():
    results = {("a", "b"): counts(*[0, 4, 4, 4] * 100), ("b", "random"): counts(*[4] * 50)}
    (group,) = fit_groups(results)
    from_a = group.ratings(zero="a")
    assert from_a["b"].elo == pytest.approx(-400 * math.log10(600.5 / 200.5))
    assert from_a["b"].margin < 50 < 400 < group.ratings()["b"].margin
    assert [from_a[name].bound for name in ("a", "b", "random")] == [None, None, "upper"]


def test_the_same_games_count_once_however_they_were_stored(league):
    games = sorted(pairs(4, 3, 2, 0))
    match = Match(a=Side(name="random"), b=Side(name="negamax-2"), seed=1, pairs=games)
    for repeat in (match, match, match.for_b(), match.model_copy(update={"pairs": games[:2]})):
        store_match(league, repeat)
    assert stored_results(league, USUAL) == {("negamax-2", "random"): [1, 1, 1, 0, 1]}


def test_results_stay_with_the_weights_that_earned_them(league):
    member = publish_untrained(league)
    for fingerprint, points in ((member.card.fingerprint, 4), ("an earlier toy-v1", 0)):
        side = Side(name="toy-v1@0", fingerprint=fingerprint)
        store_match(league, Match(a=side, b=Side(name="random"), seed=0, pairs=[*pairs(points)]))
    assert stored_results(league, USUAL)["random", "toy-v1@0"] == [1, 0, 0, 0, 0]


def test_a_damaged_match_file_is_named_and_left_out(league, caplog):
    (league.folder / "matches").mkdir(parents=True)
    (league.folder / "matches" / "torn.json").write_text('{"format": 1, "a"')
    assert stored_results(league, USUAL) == {}
    assert "torn.json" in caplog.text
