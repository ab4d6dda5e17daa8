"""`alias`, `retire`, `prune` and `games`."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas
import pytest

from c4league.game.rules import USUAL, Rules
from c4league.league.in_use import Use, uses, using
from c4league.league.titles import award_title, best_id
from c4league.names.aliasing import move_alias
from c4league.reports.measures import Measures
from tests.reports.support import own, store_score
from tests.support import publish_copy, publish_untrained


@pytest.fixture
def members(league):
    """Nine, of which the fourth is by far the strongest and holds best."""
    first = publish_untrained(league, "mine")
    members = [first, *(publish_copy(league, "mine", first) for _ in range(8))]
    for number, member in enumerate(members):
        store_score(league, member, None, 95 if number == 3 else 60 + number)
        store_score(league, member, members[number - 1], {3: 90, 4: 10}.get(number, 50))
    award_title(league, members[3], None)
    return members


@pytest.fixture
def run(cli, league):
    return lambda *arguments: cli(*arguments, *own(league))


def test_an_alias_works_as_an_id_and_goes_back_step_by_step(run, members):
    def meant():
        return run("move", "--agent", "Live@2", "--json").json["agent"]

    for target in ("mine-v1", "mine-v2", "best", "mine-v4"):
        assert run("alias", "live", target).status == 0
    assert meant() == "mine-v4@2"
    assert "mine-v4 (best, live)" in run("members").out
    assert run("alias", "live", "--undo").out == "live is now mine-v2.\n"
    run("alias", "live", "--undo")
    assert "no earlier member" in run("alias", "live", "--undo").refusal
    assert meant() == "mine-v1@2"
    (listed,) = run("alias", "--json").json["aliases"]
    assert [(move["id"][-1], move["undo"]) for move in listed["history"]] == [
        *(("1", False), ("2", False), ("4", False), ("2", True), ("1", True))
    ]
    assert "back to mine-v2" in run("alias").out
    run("alias", "live", "--remove")
    assert "no member is named 'live'" in run("move", "--agent", "live").refusal
    assert run("alias", "--json").json == {"aliases": []}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("mine-v1", "mine-v2"), "taken"),
        (("best", "mine-v2"), "reserved"),
        (("club", "mine-v2"), "reserved"),
        (("../up", "mine-v2"), "won't do"),
        (("live", "mine-v2@100"), "no search"),
        (("live", "random"), "takes a member"),
        (("live", "nobody"), "nobody"),
        (("live", "mine-v2", "--undo"), "one of"),
        (("--undo",), "one of"),
        (("other", "--undo"), "no alias 'other'; the league has live"),
        (("live", "altered-v1"), "altered since"),
        (("live", "retired-v1"), "is retired"),
        (("live", "small-v1"), "5x4"),
    ],
)
def test_a_refused_move_leaves_an_alias_where_it_was(run, league, arguments, cause):
    first = publish_untrained(league, "mine")
    _, altered, retired = (publish_copy(league, n, first) for n in ("mine", "altered", "retired"))
    (altered.folder / "policy_state.msgpck").write_text("")
    league.retire(retired.id)
    publish_untrained(league, "small", rules=Rules(5, 4))
    run("alias", "live", first.id)
    assert cause in run("alias", *arguments).refusal
    assert league.aliases() == {"live": first}


def test_an_alias_never_goes_back_to_a_member_that_has_gone(run, league, members):
    for member in members[:2]:
        run("alias", "live", member.id)
    shutil.rmtree(members[0].folder)
    assert "its files are gone" in run("alias", "live", "--undo").refusal
    shutil.rmtree(members[1].folder)
    assert "its files are gone" in run("alias", "live", "--json").json["problem"]
    max(league.entries("_aliases")).write_text("{")
    assert "damaged" in run("move", "--agent", "live").refusal
    assert run("alias", "live", members[2].id).status == 0


def test_no_member_takes_an_aliass_name(run, league, members):
    run("alias", "mine-v10", "mine-v1")
    assert publish_copy(league, "mine", members[0]).id == "mine-v11"
    assert "taken by an alias" in run("import", "net.onnx", "--id", "mine-v10").refusal


def test_many_members_are_retired_and_brought_back_by_a_pattern(run, league, members):
    assert "no member matches" in run("retire", "mine-v1", "yours-*").refusal
    assert not league.retired()
    reply = run("retire", "MINE-v[2-4]", "mine-v9", "--json").json
    assert reply["ids"] == ["mine-v2", "mine-v3", "mine-v4", "mine-v9"] == sorted(league.retired())
    assert reply["new_best"] == best_id(league, USUAL) != "mine-v4"
    played = run("tournament", "mine-v[1-5]@2", "--games", 2, "--json").json
    assert {each["agent"] for each in played["ratings"]} == {"mine-v1@2", "mine-v5@2"}
    assert "mine-v1 is not retired" in run("retire", "mine-v1", "--undo").refusal
    assert "mine-v4 is now best" in run("retire", "mine-v*", "--undo").out
    assert not league.retired()


def test_pruning_keeps_the_strongest_and_a_spread_and_moves_no_rating(run, league, members):
    def ratings():
        return {each["id"]: each for each in run("members", "--json").json["members"]}

    before = ratings()
    assert "Add --yes" in run("prune", "mine", "--keep", 3).out
    assert ratings() == before
    run("alias", "live", "mine-v8")
    assert "mine-v9" in run("prune", "mine", "--keep", 3, "--json").json["kept"]
    run("alias", "live", "--remove")
    reply = run("prune", "mine", "--keep", 3, "--yes", "--json").json
    assert list(reply["kept"]) == league.ids() == ["mine-v1", "mine-v4", "mine-v9"]
    assert ratings() == {name: before[name] for name in reply["kept"]}
    assert "it was pruned" in run("move", "--agent", "mine-v2").refusal
    assert publish_copy(league, "mine", members[0]).id == "mine-v10"
    (reported,) = run("report", "mine", "--json").json["runs"]
    assert [each["number"] for each in reported["pruned"]] == [2, 3, 5, 6, 7, 8]
    assert all(each["elo"] and each["mistake_rate"] for each in reported["pruned"])


def test_pruning_spares_what_is_in_use(run, league, members):
    award_title(league, members[1], members[3])
    for member in members[4:7]:
        run("alias", "live", member.id)
    with using(league, Use(by="the run mine", runs=["mine"])):
        assert run("prune", "mine", "--keep", 1, "--yes", "--json").json["pruned"] == []
    with using(league, Use(by="the run other", members=["mine-v9"])):
        assert run("prune", "mine", "--keep", 1, "--yes", "--json").json["kept"] == {
            "mine-v2": "best",
            "mine-v4": "the strongest",
            "mine-v6": "where the alias live would go back to",
            "mine-v7": "the alias live",
            "mine-v9": "in use by the run other",
        }
    (league.folder / "_in_use/killed.json").write_text(Use(by="a run").model_dump_json())
    assert (uses(league), best_id(league, USUAL)) == ([], "mine-v2")


def test_pruning_spares_the_bundled_members_and_a_run_with_no_ratings(cli, run, league):
    assert cli("prune", "ppo", "--keep", 1, "--yes", "--json").json["pruned"] == []
    publish_copy(league, "new", publish_untrained(league, "new"))
    assert "c4league report new" in run("prune", "new", "--keep", 1, "--yes").refusal
    assert "1 or more" in run("prune", "new", "--keep", 0).refusal
    assert len(league.ids()) == 2


def test_pruning_deletes_nothing_if_a_member_that_would_stay_is_damaged(run, league, members):
    (members[3].folder / "policy_state.msgpck").write_text("cut short")
    assert "mine-v4 can't be loaded" in run("prune", "mine", "--keep", 1, "--yes").refusal
    assert len(league.ids()) == 9


def test_pruning_spares_a_member_that_gets_an_alias_meanwhile(run, league, members, monkeypatch):
    monkeypatch.setattr(Measures, "mistakes", lambda *_, **__: move_alias(league, "a", members[7]))
    run("prune", "mine", "--keep", 1, "--yes")
    assert league.ids() == ["mine-v4", "mine-v8"]


def test_pruning_spares_the_best_of_the_league_without_the_bundled(cli, league, members):
    award_title(league, members[0], members[3])
    reply = cli("prune", "mine", "--keep", 1, "--league", league.folder, "--json").json
    assert reply["kept"] == {"mine-v1": "best", "mine-v4": "the strongest"}


def test_moves_of_an_alias_at_the_same_time_are_all_kept(league, members):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda member: move_alias(league, "live", member), members))
    assert len(league.entries("_aliases")) == len(members)


def test_pruning_an_earlier_holder_leaves_best_alone(run, league, members):
    award_title(league, members[5], members[3])
    award_title(league, members[8], members[3])  # Too late, so it doesn't count.
    award_title(league, members[0], members[5])
    assert "mine-v6" in run("prune", "mine", "--keep", 3, "--yes", "--json").json["pruned"]
    assert best_id(league, USUAL) == "mine-v1"


def test_stored_games_are_written_once_each_as_records(run, league, tmp_path):
    def written(*agents):
        count = run("games", *agents, "--out", "games.jsonl", "--json").json["games"]
        lines = (tmp_path / "games.jsonl").read_text().splitlines()
        assert len(lines) == count
        return sorted(lines)

    first = publish_untrained(league, "mine")
    second = publish_copy(league, "mine", first)
    assert "no stored games" in run("games", "--out", "games.jsonl").refusal
    run("match", "random", first.id, "--games", 4)
    run("match", "random", first.id, "--games", 10, "--records", "match.jsonl")
    run("match", f"{second.id}@2", "negamax-1", "--games", 6)
    assert written(first.id) == sorted((tmp_path / "match.jsonl").read_text().splitlines())
    assert len(written("mine-v2")) == len(written("mine-v*@2")) == len(written("negamax-1")) == 6
    league.prune(second)
    assert len(written("mine-v2")) == 6
    assert "no stored games" in run("games", "mine-v2~0.5", "--out", "none.jsonl").refusal
    lines = written()
    assert written("mine-v*") == lines

    table = pandas.read_json(tmp_path / "games.jsonl", lines=True, dtype=False)
    assert sorted(table.moves) == sorted(json.loads(line)["moves"] for line in lines)
    assert run("review", min(lines, key=len), "--json").json["opening"] >= 4
    (tmp_path / "one.jsonl").write_text(min(lines, key=len))
    assert run("accuracy", "random", "one.jsonl", "--json").json["positions"] > 0
    assert "--out" in run("games", "--out", league.folder / "matches/all.jsonl").refusal
