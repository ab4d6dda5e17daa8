"""One league folder that holds several sets of rules."""

import json

import numpy as np
import pyspiel
import pytest

import c4league
from c4league.arena.ladder import rate_newcomer, retire_members
from c4league.arena.openings import openings
from c4league.errors import MemberUnloadable
from c4league.game.observation import to_observations
from c4league.game.position import as_boards
from c4league.game.rules import USUAL, Rules
from c4league.league.card import CARD_FILE
from c4league.league.checkpoint import load_policy, read_network
from c4league.league.listing import list_members, list_rules
from c4league.league.results import stored_results
from c4league.league.titles import best_member
from c4league.names.resolving import resolve
from c4league.solver import Solver
from tests.support import live_positions, publish_untrained

SMALL, WIDE = Rules(5, 4), Rules(8, 7)


def test_each_set_of_rules_has_its_own_ratings_and_best(league):
    members = {r: publish_untrained(league, f"on-{r}", rules=r) for r in (USUAL, SMALL)}
    assert [rate_newcomer(league, each) for each in members.values()] == ["on-7x6-v1", "on-5x4-v1"]
    for rules, member in members.items():
        (listed,) = list_members(league, rules).members
        assert (listed.id, listed.rules, listed.best) == (member.id, rules.name, True)
        assert listed.elo is not None
        assert resolve("best", league, rules).member == member
        assert sum(stored_results(league, rules)["negamax-1", "random"]) == 200
    assert [(each.name, each.members) for each in list_rules(league).rules] == [
        ("7x6", 1),
        ("5x4", 1),
    ]
    assert resolve("best", league, USUAL, best="on-5x4-v1").member == members[USUAL]
    retire_members(league, ["on-5x4-v1"])
    assert best_member(league, USUAL) == members[USUAL]


def test_a_member_implies_its_rules_and_two_sets_are_refused(cli, league):
    publish_untrained(league, "wide", rules=WIDE)
    where = "--league", league.folder
    flags = "--games", 20, "--records", "games.jsonl", "--json", *where
    assert cli("match", "mcts-20", "wide-v1@5", *flags).json["rules"] == "8x7"
    for line in (league.folder.parent / "games.jsonl").read_text().splitlines():
        game, state = json.loads(line), pyspiel.load_game(WIDE.open_spiel).new_initial_state()
        for column in game["moves"]:
            state.apply_action(int(column) - 1)
        assert state.is_terminal()
        assert game["status"] == ["draw", "first_wins", "second_wins"][int(state.returns()[0])]
        assert game["rules"] == "8x7"

    for command in (
        ["match", "wide-v1", "starter-v1"],
        ["match", "wide-v1", "random", "--rules", "7x6"],
        ["tournament", "random", "starter-v1", "wide-v1@3"],
        ["train", "league", "--from", "wide-v1", "--opponents", "random,starter-v1"],
        ["train", "restored-opponent", "--opponent", "starter-v1", "--rules", "8x7"],
    ):
        refusal = cli(*command, *where).refusal
        assert "8x7" in refusal
        assert "7x6" in refusal


def test_solved_positions_and_old_records_are_never_read_under_other_rules(cli, tmp_path):
    (tmp_path / "bare.txt").write_text("4453\n44\n3345\n1234\n7761\n2256\n")
    (tmp_path / "s.tsv").write_text(cli("solve", "--file", "bare.txt", "--rules", "7x4").out)
    reply = cli("accuracy", "perfect", "s.tsv", "--json").json
    assert (reply["rules"], reply["mistakes"]) == ("7x4", 0)
    record = '{"first": "a", "second": "b", "moves": "1212121", "status": "first_wins"}'
    (tmp_path / "old.jsonl").write_text(record)
    for command, other in (
        (["accuracy", "random", "s.tsv"], "7x4"),
        (["accuracy", "random", "old.jsonl"], "7x6"),
        (["review", record], "7x6"),
    ):
        assert f"is for {other}" in (refusal := cli(*command, "--rules", "7x7").refusal)
        assert "7x7" in refusal


def test_perfect_is_no_opponent_for_training_where_it_may_never_move(cli):
    flags = "--rules", "9x7", "--outside", "perfect"
    assert "may never end" in cli("train", "league", *flags).refusal


def test_a_small_board_says_that_it_ran_out_of_openings(cli):
    rules = Rules(4, 4)
    played = cli("match", "random", "negamax-1", "--rules", rules, "--games", 100_000, "--json")
    assert played.json["out_of_openings"]
    assert 1000 < played.json["games"] == 2 * len(list(openings(rules, 0))) < 100_000
    assert "4x4 has run out of openings" in played.err


def test_rllib_and_the_compiled_path_agree_on_a_board_of_two_words(league):
    member = publish_untrained(league, rules=(rules := Rules(9, 9, 6)))
    boards = as_boards(live_positions(50, plies=range(81), rules=rules))
    _, _, extra = load_policy(member).compute_actions(to_observations(rules, boards))
    ours = read_network(member)(boards)[0]
    np.testing.assert_allclose(ours, extra["action_dist_inputs"], atol=1e-4)


def test_the_bundled_member_for_8x7_beats_a_deep_search():
    assert c4league.match("best@0", "negamax-6", 100, rules=WIDE).score > 0.85


def test_a_card_that_names_other_rules_than_its_model_is_refused(league):
    path = publish_untrained(league, rules=SMALL).folder / CARD_FILE
    path.write_text(path.read_text().replace('"5x4"', '"5x4x3"'))
    with pytest.raises(MemberUnloadable, match="model is for 5x4, but its card says 5x4x3"):
        read_network(league.member("toy-v1"))


@pytest.mark.parametrize("rules", [Rules(5, 5), WIDE], ids=str)
def test_what_a_search_proves_is_what_the_solver_finds(league, rules):
    player = c4league.load_agent(f"{publish_untrained(league, rules=rules).id}@300", league.folder)
    positions = live_positions(100, plies=range(rules.cells - 22, rules.cells), rules=rules)
    outcomes = Solver(rules=rules, table_bytes=1 << 22).outcomes(as_boards(positions))
    found = player.agent.evaluate(as_boards(positions), np.arange(100))
    assert found.proven.sum() > 80
    assert np.array_equal(found.values[found.proven], outcomes[found.proven])
