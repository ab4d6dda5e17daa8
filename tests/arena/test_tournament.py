import json
import re
import shutil

import pytest

from c4league.agents.kinds import MemberSpec
from c4league.arena.tournament import standings
from c4league.game.rules import USUAL
from c4league.reports.pages import tournament_page
from tests.support import publish_untrained

WON, LOST, EVEN = [0, 0, 0, 0, 30], [30, 0, 0, 0, 0], [1, 0, 0, 0, 2]


def test_stored_games_are_not_played_again(cli):
    agents = ("negamax-4", "random", "negamax-1", "--no-bundled", "--json")
    cli("match", "random", "negamax-4", "--games", 40)
    first = cli("tournament", *agents, "--games", 40).json
    assert [row["agent"] for row in first["ratings"]] == ["negamax-4", "negamax-1", "random"]
    assert (first["games_played"], first["ratings"][-1]["elo"]) == (80, 0)
    assert cli("tournament", *agents, "--games", 40).json == first | {"games_played": 0}

    longer = cli("tournament", *agents, "--games", 60).json
    afresh = cli("tournament", *agents, "--games", 60, "--league", "other").json
    assert longer == afresh | {"games_played": 60}


def test_a_group_that_never_met_random_is_flagged(cli):
    arguments = ("tournament", "negamax-1", "negamax-2", "--games", 10, "--no-bundled")
    assert "No games link this group to random" in cli(*arguments).out
    assert [sorted(group) for group in cli(*arguments, "--json").json["unconnected"]] == [
        ["negamax-1", "negamax-2"]
    ]


def test_one_agent_is_no_tournament(cli):
    assert "two or more" in cli("tournament", "random", "RANDOM").refusal


def test_a_cycle_is_named_and_shares_the_alpha_rank():
    results = {("paper", "rock"): WON, ("rock", "scissors"): WON, ("paper", "scissors"): LOST}
    results |= {("paper", "random"): WON, ("random", "rock"): LOST, ("random", "scissors"): LOST}
    reply = standings(USUAL, results, ["rock", "paper", "scissors", "random"])
    assert reply.cycles == [["paper", "rock", "scissors"]]
    assert [round(row.alpha_rank, 2) for row in reply.ratings] == [0.33, 0.33, 0.33, 0]
    assert "paper beats rock beats scissors beats paper" in tournament_page(reply, [])


def test_narrow_wins_make_no_cycle():
    reply = standings(USUAL, {("a", "b"): WON, ("b", "c"): EVEN, ("a", "c"): LOST}, ["a", "b", "c"])
    assert reply.cycles == []


def test_a_narrow_lead_gets_no_more_alpha_rank_and_is_reported_as_not_clear():
    results = {("a", "b"): [23, 0, 0, 0, 27], ("a", "random"): WON, ("b", "random"): WON}
    reply = standings(USUAL, results, ["a", "b", "random"])
    assert [round(row.alpha_rank, 2) for row in reply.ratings] == [0.5, 0.5, 0]
    assert (reply.lead.agent, reply.lead.over) == ("a", "b")
    assert reply.lead.elo_low < 0 < reply.lead.elo < reply.lead.elo_high
    assert re.search(
        r"a leads b by \d+ Elo \(95%: -\d+ to \d+\), which is not clear", tournament_page(reply, [])
    )


@pytest.mark.parametrize(("command", "flag"), [("match", "--records"), ("tournament", "--report")])
def test_an_output_never_replaces_a_side(cli, league, tmp_path, command, flag):
    bot, card = tmp_path / "bot.py", publish_untrained(league).folder / "member.json"
    bot.write_text("def agent(observation, configuration):\n    return 3\n")
    for path in (bot, card):
        before = path.read_bytes()
        assert flag in cli(command, bot, "random", "--league", league.folder, flag, path).refusal
        assert path.read_bytes() == before


def test_the_report_stands_alone_and_keeps_names_as_text(cli, league, tmp_path):
    folder = publish_untrained(league).folder
    name = '<script>"$x^$&'
    card = json.loads((folder / "member.json").read_text())
    (folder / "member.json").write_text(json.dumps(card | {"run": name}))
    (bot := tmp_path / "<script>.py").write_text("def agent(obs): return obs.board.index(0)")
    assert cli("tournament", folder, bot, "--games", 10, "--report", "r.html").status == 0
    page = (tmp_path / "r.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page[page.index("<svg") :]
    assert "&lt;script&gt;" in page[: page.index("<svg")]
    assert not re.search(r'(src|href)="(?!#|data:)', page)


def test_the_chart_of_training_time_leaves_out_levels(cli, tmp_path):
    cli("tournament", "beginner", "starter-v1", "--games", 2, "--report", "r.html")
    page = (tmp_path / "r.html").read_text()
    assert re.findall(r">(starter[^<]*)</text>", page) == ["starter@0"]


def test_a_copy_from_outside_plays_its_own_games(cli, tmp_path, champion):
    copy = shutil.copytree(champion.folder, tmp_path / "copy")
    assert cli("tournament", copy, "random", "--games", 10, "--json").json["games_played"] == 10


def test_by_default_every_member_plays(cli, league):
    members = [MemberSpec(publish_untrained(league, seed=seed)).name for seed in range(2)]
    reply = cli(
        "tournament", "--games", 4, "--league", league.folder, "--no-bundled", "--json"
    ).json
    assert {row["agent"] for row in reply["ratings"]} == {*members, "random"}


def test_a_match_whose_side_is_damaged_counts_for_nobody(cli, tmp_path, caplog):
    command = ("tournament", "negamax-2", "random", "--no-bundled", "--json", "--games")
    cli(*command, 100)
    (file,) = tmp_path.glob("checkpoints/matches/*.json")
    file.write_text(file.read_text().replace("negamax-2", "nfgamax-2"))
    (pairing,) = cli(*command, 20, "--seed", 1).json["pairings"]
    assert (pairing["games"], pairing["score"] > 0.8) == (20, True)
    assert file.name in caplog.text
