import itertools
import json
import re
import shutil

import pytest

from c4league.accuracy.labelled import BUNDLED_SET, read_labelled
from c4league.coach.review import Review, lesson_from_scores
from c4league.game.rules import USUAL, Rules
from c4league.league.store import League
from c4league.reports.figures import Figures
from c4league.reports.runs import MOST_COMPARED, StoredRun, stored_runs, trial_of
from c4league.solver.lending import borrowed_solver
from tests.reports.support import LEARNING, own, publish_run, store_score
from tests.support import publish_copy, publish_untrained


def figures_of(league, name="mine"):
    return Figures(league, USUAL).of(stored_runs(league)[name])


def small_run(league, count, name="mine", rules=USUAL):
    first = publish_untrained(league, name, rules=rules)
    return [first, *(publish_copy(league, name, first) for _ in range(count - 1))]


def test_a_run_is_reported_with_only_its_missing_games_played(cli, league, tmp_path):
    ids = [member.id for member in publish_run(league)]
    first = cli("report", "mine", *own(league), "--json").json
    (run,) = first["runs"]
    assert [(each["id"], each["cpu_minutes"]) for each in run["members"]] == [
        (name, number) for number, name in enumerate(ids, 1)
    ]
    assert (run["strongest"], run["rivals"], run["cycles"]) == (ids[-1], [], [])
    assert (run["trend"]["verdict"], run["trend"]["over"]) == ("improving", ids[2])
    assert len(run["pairings"]) == 6
    stored = [json.loads(path.read_text()) for path in league.entries("matches")]
    assert first["games_played"] == sum(2 * len(match["pairs"]) for match in stored)

    listed = {each["id"]: each for each in cli("members", *own(league), "--json").json["members"]}
    for member in run["members"]:
        assert all(member[end] == listed[member["id"]][end] for end in ("elo", "elo_low"))
    counted = cli("accuracy", ids[1], *own(league), "--json").json
    assert run["members"][1]["mistake_rate"] == counted["rate"]
    assert sum(kind["mistakes"] for kind in run["play"][1]["mistakes"]) == counted["mistakes"]
    opening = cli("move", "--agent", ids[-1], *own(league), "--json").json
    assert run["play"][-1]["first_moves"] == [each["probability"] for each in opening["columns"]]

    again = cli("report", "runs/Mine/", *own(league), "--json", "--out", "r.html").json
    assert again == first | {"games_played": 0, "new_best": None}
    page, printed = (tmp_path / "r.html").read_text(), cli("report", "mine", *own(league)).out
    assert all(each in printed and each.replace("'", "&#39;") in page for each in run["findings"])
    kinds = {kind["kind"] for play in run["play"] for kind in play["mistakes"]}
    assert page.count('<svg class="board"') == len(kinds) > 3
    assert not re.search(r'<script|(src|href)="(?!#|data:)', page)


def test_two_runs_share_their_axes_and_names_stay_text(cli, league, tmp_path):
    publish_run(league, LEARNING[2:])
    odd = publish_untrained(league, "odd", settings={"<b>": "<script>"})
    reply = cli("report", "mine", "odd", *own(league), "--json", "--out", "r.html").json
    assert (reply["lead"]["agent"], reply["lead"]["over"]) == ("mine-v2", odd.id)
    page = (tmp_path / "r.html").read_text()
    assert re.findall(r">(mine|odd)</text>", page) == ["mine", "odd"] * 2
    assert "&lt;b&gt; &lt;script&gt;" in page
    publish_untrained(league, "wide", rules=Rules(8, 7))
    assert "8x7" in cli("report", "mine", "wide", *own(league)).refusal
    assert "the nearest: mine" in cli("report", "mien", *own(league)).refusal
    assert "--out" in cli("report", "odd", *own(league), "--out", odd.folder / "r.html").refusal


def test_a_long_run_that_came_without_games_gets_a_few_for_each_member(cli, league, monkeypatch):
    monkeypatch.setattr("c4league.reports.missing_games.GAMES", 4)
    members = small_run(league, 30, rules=Rules(8, 7))
    (run,) = cli("report", "mine", *own(league), "--json").json["runs"]
    assert all(each["elo"] is not None and each["mistake_rate"] is None for each in run["members"])
    assert "Mistakes are left out, because on 8x7 the solver" in " ".join(run["findings"])
    assert {members[0].id, members[-1].id, run["strongest"]} <= {*run["compared"]}
    assert len(run["compared"]) <= MOST_COMPARED + 1
    assert len(run["pairings"]) < 30 * 29 / 2 / 2
    assert cli("report", "mine", *own(league), "--json").json["games_played"] == 0


def test_on_a_small_board_the_solver_labels_positions(cli, league, monkeypatch):
    monkeypatch.setattr("c4league.reports.positions.COUNT", 100)
    member = publish_untrained(league, "mine", rules=Rules(5, 4))
    (run,) = cli("report", "mine", *own(league), "--json").json["runs"]
    lines = (league.folder / "_measures/positions-5x4.tsv").read_text().splitlines()[2:]
    (bare := league.folder.parent / "bare.txt").write_text("\n".join(x.split()[0] for x in lines))
    solved = cli("accuracy", member.id, bare, *own(league), "--json").json
    assert (run["positions"], run["members"][0]["mistake_rate"]) == (100, solved["rate"])
    assert solved["rate"] > 0


def test_a_cycle_and_forgetting_are_named_where_the_games_show_them(league):
    rock, paper, scissors = members = small_run(league, 3)
    for a, b in ((paper, rock), (scissors, paper), (rock, scissors)):
        store_score(league, a, b, 80)
    for member in members:
        store_score(league, member, None, 70)
    run = figures_of(league)
    assert run.cycles == [[rock.id, scissors.id, paper.id]]
    assert [(x.later, x.earlier, round(x.score, 2)) for x in run.forgetting] == [
        (scissors.id, rock.id, 0.2)
    ]
    assert (len(run.rivals), run.trend.verdict == "declining") == (2, False)
    assert "not clear" in run.findings[0]


def test_wins_that_luck_gives_among_many_pairings_are_no_cycle_or_forgetting(league):
    members = small_run(league, 8)
    lucky = {(0, 1): 61, (1, 2): 61, (0, 2): 39}  # Each alone would be clear at 95%.
    for a, b in itertools.combinations(range(8), 2):
        store_score(league, members[a], members[b], lucky.get((a, b), 50))
    store_score(league, members[0], None, 70)
    run = figures_of(league)
    assert (run.cycles, run.forgetting, run.trend.verdict) == ([], [], "unclear")


def test_a_run_that_got_weaker_says_so(league):
    early, late = small_run(league, 2)
    store_score(league, early, late, 90)
    store_score(league, early, None, 70)
    run = figures_of(league)
    assert (run.strongest, run.rivals, run.trend.verdict) == (early.id, [], "declining")


def test_pruning_or_retiring_makes_no_verdict_surer(league):
    early, middle, late = small_run(league, 3)
    for a, b, won in ((early, None, 70), (middle, early, 90), (late, middle, 52)):
        store_score(league, a, b, won)
    before = figures_of(league)
    assert (before.rivals, before.trend.verdict) == ([middle.id], "unclear")
    league.prune(middle)
    assert figures_of(league).findings == before.findings
    league.retire(late.id)
    assert figures_of(league).findings[0].startswith(f"Of the members that remain, {early.id}")


@pytest.mark.parametrize(
    ("card", "origin"),
    [
        ({}, ["It began from random weights."]),
        ({"parent": "theirs-v3"}, ["It began from theirs-v3."]),
        ({"parent": "mine-v7"}, []),
        ({"settings": {"copy_of": "theirs-v3"}}, []),
    ],
)
def test_where_a_run_began_is_said_only_if_it_is_known(league, card, origin):
    publish_untrained(league, "mine", **card)
    assert [each for each in figures_of(league).findings if "began" in each] == origin


def test_a_run_that_grows_keeps_most_of_the_members_that_it_compares(league):
    members = small_run(league, 40)
    runs = (StoredRun("mine", members[:size], frozenset(), frozenset()) for size in (39, 40))
    shorter, longer = (set(run.compared(None)) for run in runs)
    assert shorter - longer == {members[38]}


def test_each_trial_and_what_is_not_retired_have_their_share_of_the_compared(league):
    first = publish_untrained(league, "mine", settings={"trial": "0"})
    copies = (
        publish_copy(league, "mine", first, settings={"trial": f"{n % 2}"}) for n in range(1, 40)
    )
    members = [first, *copies]
    compared = StoredRun("mine", members, frozenset(), frozenset()).compared(None)
    assert sorted(map(trial_of, compared)) == ["0"] * 6 + ["1"] * 6
    retired = frozenset(member.id for member in members[:22])
    assert len(StoredRun("mine", members, frozenset(), retired).compared(None)) > 8


def test_one_trial_of_an_experiment_forgets_nothing_of_anothers(league):
    first = publish_untrained(league, "mine", settings={"trial": "a"})
    second = publish_copy(league, "mine", first, settings={"trial": "b"})
    store_score(league, first, second, 90)
    store_score(league, first, None, 70)
    run = figures_of(league)
    assert (run.strongest, run.forgetting, run.trend, run.axis) == (first.id, [], None, "number")
    assert [each[:13] for each in run.findings[1:3]] == ["In a, mine-v1", "In b, mine-v2"]


def test_a_member_whose_files_are_gone_is_shown_as_such(cli, league):
    lost, whole = publish_run(league, LEARNING[:2])
    (lost.folder / "policy_state.msgpck").unlink()
    (run,) = cli("report", "mine", *own(league), "--json").json["runs"]
    assert [each["problem"] for each in run["members"]] == ["policy_state.msgpck is missing", None]
    assert run["compared"] == [whole.id]
    assert "policy_state.msgpck is missing" in cli("members", *own(league)).out
    shutil.rmtree(lost.folder)
    assert "its files are gone" in cli("move", "--agent", lost.id, *own(league)).refusal


def test_a_league_that_is_not_there_is_refused(cli, tmp_path):
    assert "doesn't exist" in cli("report", "mine", "--league", "nowhere").refusal
    assert not League.open(tmp_path / "nowhere").folder.exists()


@pytest.mark.parametrize("start", [0, 1])
def test_a_lesson_from_scores_is_the_coachs_own(start):
    labelled, kinds = read_labelled(BUNDLED_SET), set()
    with borrowed_solver(USUAL) as solver:
        for row in range(start, 3000, 40):
            position, scores = labelled.position(row), labelled.scores[row].tolist()
            worst = min(position.legal_actions, key=scores.__getitem__)
            if position.ply > 16 and scores[worst] < 0 <= max(scores):
                review = Review(solver, position.play(worst), None)
                review._asked = review._asked[-1:]
                review.prove()
                coached = review.lessons(review.choices([]))[0][position.ply]
                assert lesson_from_scores(solver, position, worst, scores).kind == coached.kind
                kinds.add(coached.kind)
    assert len(kinds) >= 4
