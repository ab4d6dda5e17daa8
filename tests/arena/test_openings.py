"""Matches from the empty board and from a file, whose games may repeat."""

import json
import threading
from pathlib import Path

import pytest

import c4league
from c4league.agents.kinds import MemberSpec
from c4league.arena.ladder import keep_match
from c4league.arena.match import MatchPlan
from c4league.arena.threads import on_every_core
from c4league.game.rules import USUAL
from c4league.league.matches import Match, Pair, Side, distinct_counts
from c4league.league.titles import award_title, best_id
from tests.support import publish_copy


def starts_in(name):
    games = map(json.loads, Path(name).read_text().splitlines())
    return [game["moves"][: game["opening"]] for game in games]


def test_from_the_empty_board_each_game_has_its_own_seed():
    short, long, other = (
        c4league.match("random", "negamax-1", games, openings="none", seed=seed)
        for games, seed in ((10, 0), (20, 0), (20, 1))
    )
    assert (long.openings, long.distinct_games, long.records[:10]) == ("none", 20, short.records)
    assert {game.opening for game in long.records} == {0}
    assert not {game.moves for game in long.records} & {game.moves for game in other.records}


def test_one_game_over_and_over_narrows_no_interval_and_gives_no_verdict(cli):
    command = ("match", "best@0", "ppo-v1", "--openings", "none", "--json")
    few, many = (cli(*command, "--games", games).json for games in (2, 200))
    assert (many["wins"], many["distinct_games"], many["elo_low"]) == (200, 2, few["elo_low"])
    assert cli(*command, "--sprt", 0, 50).json["sprt"]["verdict"] == "undecided"


def test_repeats_keep_the_score_but_count_as_the_seat_with_fewer_distinct_games():
    won = [Pair("1", f"2{n}", 2, 2) for n in range(9)]
    others = [Pair(f"3{n}", f"4{n}", 0, 0) for n in range(3)]
    sides = {"a": Side(name="a"), "b": Side(name="b"), "seed": 0}
    match = Match(**sides, openings="none", pairs=won + others)
    assert distinct_counts([match]) == distinct_counts([match, match]) == [1, 0, 0, 0, 3]
    assert distinct_counts([match.for_b()]) == [3, 0, 0, 0, 1]


def test_repeats_win_no_title(league, champion):
    holder, rival = (MemberSpec(publish_copy(league, "toy", champion)) for _ in range(2))
    award_title(league, holder.member, None)
    for pairs, best in [
        ([Pair("1", str(n), 2, 2) for n in range(100)], holder),
        ([Pair(f"1{n}", f"2{n}", 2, 2) for n in range(100)], rival),
    ]:
        match = Match(a=rival.side, b=holder.side, seed=0, openings="none", pairs=pairs)
        keep_match(league, MatchPlan(rival, holder, 200, openings="none"), match)
        assert best_id(league, USUAL) == best.member.id


def test_only_a_match_that_needs_the_new_format_has_it(cli):
    for openings in ("random", "none"):
        cli("match", "random", "negamax-1", "--games", 2, "--openings", openings)
    stored = [json.loads(path.read_text()) for path in Path("checkpoints/matches").iterdir()]
    keys = {"format", "a", "b", "seed", "pairs"}
    assert {each["format"]: set(each) for each in stored} == {1: keys, 4: {*keys, "openings"}}


def test_a_files_openings_are_played_from_both_seats_and_not_stored(cli):
    Path("openings").write_text("# mine\n44\nd1 c1\n44\n")
    sides, flags = ("random", "negamax-1"), ("--openings", "openings", "--records", "games")
    assert cli("match", *sides, *flags, "--json").json["games"] == 4
    assert starts_in("games") == ["44", "44", "43", "43"]
    assert (
        cli("tournament", *sides, *flags, "--games", 6, "--json").json["pairings"][0]["games"] == 6
    )
    assert starts_in("games") == ["44", "44", "43", "43", "44", "44"]
    cli("match", *sides, "--openings", "games", "--records", "more", "--games", 10)
    assert len(set(starts_in("more"))) == 5
    assert all(start.startswith(("44", "43")) for start in starts_in("more"))
    assert not Path("checkpoints").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--openings", "nome"), "random, none or a file"),
        (("--openings", "."), "directory"),
        (("--openings", "over"), "line 1"),
        (("--openings", "good", "--records", "good"), "would replace the input"),
        (("--records", "same", "--report", "same"), "same file"),
        (("--entrants",), "no entrants"),
    ],
)
def test_bad_flags_are_refused(cli, flags, cause):
    Path("over").write_text("12121212\n")
    Path("good").write_text("44\n")
    assert cause in cli("tournament", "random", "negamax-1", *flags).refusal


def test_jobs_fill_the_cores_but_never_share_what_they_need(monkeypatch):
    monkeypatch.setattr("c4league.runtime.cluster.cores", lambda: 2)
    together, running, seen = threading.Barrier(2, timeout=30), set(), set()

    def work(job):
        running.add(job)
        together.wait()
        seen.add(frozenset(running))
        together.wait()
        running.remove(job)

    on_every_core(work, ["ab", "ac", "bd", "cd"], needs=set)
    assert seen == {frozenset(("ab", "cd")), frozenset(("ac", "bd"))}
