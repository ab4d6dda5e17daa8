import csv
import json
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
from scipy import stats

from c4league.league.store import League
from c4train.experiment.findings import RunFinding, compare, conclusions
from c4train.experiment.statistics import Estimate, clear_among, difference, mean
from c4train.experiment.variants import in_turn
from tests.experiment.support import FOLDER, HEAD, finish_with, variants_in, write
from tests.support import named, publish_copy, wait_for


def runs_with(elos, rates=None):
    rates = [0.05] * len(elos) if rates is None else rates
    return [
        RunFinding(seed=seed, member="", cpu_minutes=1, elo=elo, mistake_rate=rate)
        for seed, (elo, rate) in enumerate(zip(elos, rates, strict=True), 1)
    ]


def said(**elos):
    variants = compare({name: runs_with(each) for name, each in elos.items()}, 1, 3000)
    return variants, " ".join(conclusions(variants, max(map(len, elos.values()))))


def test_the_intervals_are_students_and_welchs():
    a, b = [12, 30, 21, 5], [60, 41, 95, 70]
    welch, estimate = stats.ttest_ind(b, a, equal_var=False), difference(b, a, noise=1)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(welch.confidence_interval()))
    assert (estimate.value, estimate.p) == pytest.approx((49.5, welch.pvalue))
    assert mean([1, 2, 3], noise=0.1).high == pytest.approx(2 + 4.3027 / 3**0.5, abs=1e-3)


def test_holms_method_lowers_the_bar_with_each_clear_difference():
    p_values = {"a": 0.012, "b": 0.016, "c": 0.03, "d": 0.04, "one run": None}
    assert clear_among({name: Estimate(1, p=p) for name, p in p_values.items()}) == {"a", "b"}


@pytest.mark.parametrize("counts", [(2, 2), (3, 3), (8, 8), (2, 8), (3, 3, 3, 3, 3, 3)])
def test_equal_variants_are_called_different_one_time_in_twenty_at_most(counts):
    generator, trials, alarms = np.random.default_rng(0), 1000, 0
    for _ in range(trials):
        variants = {
            str(number): runs_with(generator.normal(0, 30, n), generator.normal(0.05, 0.01, n))
            for number, n in enumerate(counts)
        }
        alarms += any(v.elo_clear or v.mistake_difference_clear for v in compare(variants, 1, 3000))
    assert alarms / trials <= 0.06  # 0.05, and room for this simulation's own error.


def test_a_real_gain_is_found_and_its_interval_holds_the_truth():
    generator = np.random.default_rng(0)
    gains = [
        said(default=generator.normal(0, 30, 5), better=generator.normal(100, 30, 5))[0][1]
        for _ in range(500)
    ]
    assert np.mean([each.elo_clear for each in gains]) > 0.9
    assert 0.93 < np.mean([each.elo_low < 100 < each.elo_high for each in gains]) < 0.98


def test_a_variant_that_beats_one_seed_by_54_and_loses_to_another_by_18_is_not_clear():
    (_, fewer), words = said(default=[0, 72], fewer=[54, 54])
    assert (fewer.elo, fewer.elo_clear) == (18, False)
    assert fewer.elo_low < 0 < fewer.elo_high
    assert words.startswith("Nothing is clear")


def test_one_seed_tells_nothing_however_large_the_lead():
    (_, other), words = said(default=[0], other=[500])
    assert (other.elo, other.elo_low, other.elo_high, other.elo_clear) == (500, None, None, False)
    assert words.startswith("Nothing can be told")


def test_seeds_that_agree_by_luck_count_for_no_more_than_their_games():
    variants = {"a": runs_with([0, 0]), "b": runs_with([12, 12])}
    assert not compare(variants, elo_noise=5, positions=3000)[1].elo_clear


def test_each_variant_gets_its_own_sentence():
    near = [26, 36, 46]  # Alone, p = 0.012.
    _, words = said(a=[-10, 0, 10], up=[190, 200, 210], near=near, same=[0, 5, 9], new=[], b=near)
    assert "up is clearly stronger than a." in words
    assert "near is not clearly different from a." in words
    assert "For the Elo of near, the interval leaves out 0, but among 8 comparisons" in words
    assert "Nothing can be told of new" in words
    assert "Of 3 runs each, new has 0." in words


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cpu_minutes = 1\n[variants.a]", "seeds is missing"),
        ("seeds = 0\ncpu_minutes = 1\n[variants.a]", "seeds must be greater than or equal to 1"),
        ("seeds = [1, 2]\ncpu_minutes = 1\n[variants.a]", "seeds must be a valid integer"),
        ("seeds = 2\ncpu_minutes = nan\n[variants.a]", "cpu_minutes must be a finite number"),
        ("seeds = 600\ncpu_minutes = 1\n[variants.a]\n[variants.b]", "1,200 runs"),
        ("seeds = ", "is not TOML"),
        (HEAD, "has no variants"),
        (HEAD + "[variant.a]", "the nearest: variants"),
        (HEAD + "width = 32\n[variants.a]", "width belongs under [shared]"),
        (HEAD + "[variants]\na = 3", "variant a must be a table"),
        (HEAD + "[variants.rate0.5]", "a name with a dot needs quotes"),
        (HEAD + '[variants."=1+1"]', "begins with a letter or a digit"),
        (HEAD + "[variants.a]\nwidht = 32", "variant a: 'widht' is not a setting here"),
        (HEAD + "[variants.a]\n[variants.b]\nwidth = 20", "variant b: --width must be a multiple"),
        (HEAD + "[variants.a]\nblocks = [1, 2]", "blocks"),
        (HEAD + '[variants.a]\nframework = "tf2"', "variant a: the search learner runs in torch"),
        (HEAD + '[variants.a]\nfrom = "nobody"', "variant a: from: no member is named 'nobody'"),
        (
            HEAD + "[shared]\ngamma = 0.5\n[variants.a]",
            "gamma has no effect",
        ),
        (
            HEAD + '[variants.a]\n[variants.b]\nlearner = "ppo"\nvalue_weight = 2',
            "variant b: value-weight has no effect with the learner ppo",
        ),
        (HEAD + "[shared]\nseed = 1\n[variants.a]", "[shared]: seed can't be set here"),
        *(
            (HEAD + f"[variants.a]\n{key} = 1", f"variant a: {key} can't be set here")
            for key in ("iterations", "minutes", "cpu-minutes", "name", "league", "resume")
        ),
        (HEAD + '[variants.a]\n[measure]\npositions = "gone.tsv"', "positions: can't read"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(cli, text, cause):
    assert cause in cli("experiment", write(text)).refusal
    assert not Path("runs").exists()


@pytest.mark.usefixtures("cli")
def test_a_shared_flag_may_be_for_one_of_two_learners():
    text = HEAD + '[shared]\nsimulations = 8\n[variants.a]\n[variants.b]\nlearner = "ppo"'
    assert [variant.flags.simulations for variant in variants_in(text)] == [8, 8]


@pytest.mark.usefixtures("cli")
def test_flags_are_read_as_config_reads_them_and_a_variants_win_over_the_shared():
    text = (
        'Seeds = "2"\r\ncpu-minutes = 1\r\n[shared]\r\nmin_games = 5\r\nwidth = 32\r\n'
        '[variants.a]\r\n[variants."Größer 0.5"]\r\nMin-Games = 7\r\noutside = "negamax-1"\r\n'
    )
    a, b = variants = variants_in(text, encoding="utf-16")
    assert (a.flags.min_games, b.flags.min_games, b.flags.width) == (5, 7, 32)
    assert (b.flags.outside, b.flags.workers) == (["negamax-1"], 0)
    assert [str(run) for run in in_turn(variants)] == [
        *("a, seed 1", "Größer 0.5, seed 1", "a, seed 2", "Größer 0.5, seed 2")
    ]


@pytest.mark.usefixtures("cli")
def test_a_run_knows_the_members_that_it_names_though_its_own_league_is_empty():
    league = League.open("mine")
    own = publish_copy(league, "own", league.member("starter-v98"))
    text = HEAD + '[variants.a]\nfrom = "own-v1"\nopponents = "random, starter-v98@5"'
    run = variants_in(text, league)[0].runs[0].begin()
    assert (run.origin, run.league.members()) == (own, [])
    assert [spec.name for spec in run.opponents] == ["random", "starter-v98@5"]


def test_the_report_has_each_runs_curve_and_the_right_winner(cli):
    text = HEAD + "[measure]\ngames = 300\n[variants.weak]\n[variants.strong]\n[variants.later]"
    weak, strong, _ = variants_in(text)
    for run in weak.runs:
        finish_with(run, "starter-v1")
    for run in strong.runs:
        finish_with(run, "starter-v1", "starter-v98")

    reply = cli("experiment", "e.toml", "--report-only", "--json").json
    first, second, third = reply["variants"]
    assert [(v["name"], v["runs"]) for v in reply["variants"]] == [
        *(("weak", 2), ("strong", 2), ("later", 0))
    ]
    assert (first["elo"], third["elo"]) == (0, None)
    assert 0 < second["elo_low"] < second["elo"] < second["elo_high"]
    assert second["mistake_rate"] == cli("accuracy", "starter-v98@0", "--json").json["rate"]
    assert "strong is clearly stronger and makes clearly fewer" in reply["conclusions"][0]
    with Path(reply["csv"]).open() as file:
        rows = [row for row in csv.DictReader(file) if row["variant"] == "strong"]
    assert [(row["seed"], row["cpu_minutes"], row["last"]) for row in rows] == [
        *(("1", "0.5", "false"), ("1", "1.0", "true"), ("2", "0.5", "false"), ("2", "1.0", "true"))
    ]
    assert abs(float(rows[0]["elo"])) < second["elo"] / 2  # It is the first variant's member.
    assert Path(reply["curves"]).read_bytes().startswith(b"\x89PNG")
    again = cli("experiment", "e.toml", "--report-only")
    assert (again.status, again.err) == (0, "")  # Nothing is measured twice.
    assert reply["conclusions"][0] in again.out


def test_a_run_that_dies_is_named_and_the_same_command_goes_on_with_it(cli, ray_address):
    write(
        "seeds = 1\ncpu_minutes = 0.06\n[measure]\ngames = 100\n"
        '[shared]\nwidth = 16\nblocks = 1\noutside = "negamax-1"\n'
        '[variants.search]\nsimulations = 2\n[variants.ppo]\nlearner = "ppo"\n'
        "ppo_steps = 512  # On a slow processor, one usual iteration would finish the run.\n"
    )
    kept, killed = FOLDER / "search/search-s1/metrics.jsonl", FOLDER.resolve() / "ppo/ppo-s1"

    def kill_ppo():
        wait_for((killed / "checkpoint.json").exists)
        named(psutil.Process(), "ray::learner_ppo-s1")[0].kill()

    threading.Thread(target=kill_ppo, daemon=True).start()
    outcome = cli("experiment", "e.toml", "--address", ray_address, "--json")
    reply, metrics = json.loads(outcome.out), kept.read_text()
    assert (outcome.status, [variant["runs"] for variant in reply["variants"]]) == (1, [1, 0])
    assert [(each["variant"], each["seed"]) for each in reply["failed"]] == [("ppo", 1)]
    assert outcome.err.splitlines()[-1].startswith("c4league: ppo, seed 1 failed")

    outcome = cli("experiment", "e.toml", "--address", ray_address, "--json")
    assert "ppo, seed 1: going on from" in outcome.err
    assert kept.read_text() == metrics
    assert [(v["runs"], v["elo_low"]) for v in outcome.json["variants"]] == [(1, None)] * 2
    lines = [json.loads(line) for line in (killed / "metrics.jsonl").read_text().splitlines()]
    assert [line["iteration"] for line in lines] == list(range(1, len(lines) + 1))
    assert lines[-2]["cpu_seconds"] <= 3.6 <= lines[-1]["cpu_seconds"]
    assert not Path("checkpoints").exists()
