import itertools
import json
from collections import Counter

import numpy as np
import pyspiel
import pytest

from c4league.agents.kinds import NegamaxSpec, RandomSpec
from c4league.agents.negamax import action_scores
from c4league.arena import match as matches
from c4league.arena.openings import openings
from c4league.game.position import as_boards
from c4league.game.rules import USUAL
from c4league.league.checkpoint import write_checkpoint
from c4league.league.results import stored_results
from c4league.league.store import League
from tests.support import new_policy, training_of


def test_openings_differ_and_hold_no_short_tactic():
    drawn = list(itertools.islice(openings(USUAL, 3), 1000))
    pictures = {min(str(p.rows), str([row[::-1] for row in p.rows])) for p in drawn}
    assert len(pictures) == 1000
    assert not action_scores(USUAL, as_boards(drawn), 6).max(axis=1).any()
    assert next(openings(USUAL, 4)) != drawn[0] == next(openings(USUAL, 3))


def test_records_replay_on_open_spiel_to_the_reported_result(cli, tmp_path):
    reply = cli(
        "match", "negamax-2", "mcts-20", "--games", 60, "--records", "g.jsonl", "--json"
    ).json
    games = [json.loads(line) for line in (tmp_path / "g.jsonl").read_text().splitlines()]
    seen = Counter()
    for game in games:
        state = pyspiel.load_game("connect_four").new_initial_state()
        for column in game["moves"]:
            state.apply_action_with_legality_check(int(column) - 1)
        assert state.is_terminal()
        assert game["status"] == ["draw", "first_wins", "second_wins"][int(state.returns()[0])]
        seat = int(game["second"] == "negamax-2")
        seen[seat, ["draws", "wins", "losses"][int(state.returns()[seat])]] += 1
    assert len(games) == reply["games"] == reply["distinct_games"] == 60
    for result in ("wins", "draws", "losses"):
        assert [reply[seat][result] for seat in ("as_first", "as_second")] == [
            seen[0, result],
            seen[1, result],
        ]
        assert reply[result] == seen[0, result] + seen[1, result]
    assert all(
        a["moves"][:4] == b["moves"][:4] for a, b in zip(games[::2], games[1::2], strict=True)
    )


def test_a_seed_gives_the_same_games_whatever_the_order_length_or_batches(monkeypatch):
    a, b = RandomSpec(USUAL), NegamaxSpec(USUAL, 2)
    whole = matches.play_match(matches.plan_match(a, b, 40, seed=5))
    monkeypatch.setattr(matches, "LARGEST_BATCH", 3)
    assert (
        matches.play_match(matches.plan_match(b, a, 20, seed=5)).for_b().pairs == whole.pairs[:10]
    )
    assert not set(matches.play_match(matches.plan_match(a, b, 40, seed=6)).pairs) & set(
        whole.pairs
    )


def test_a_member_against_itself_is_even_in_varied_games(cli, tmp_path):
    reply = cli("match", "best@0", "best@0", "--games", 100, "--json").json
    assert (reply["elo"], reply["distinct_games"]) == (0, 50)
    assert not (tmp_path / "checkpoints").exists()


def test_a_sweep_is_a_bound_and_an_odd_count_is_rounded_up(cli):
    outcome = cli("match", "best@50", "random", "--games", 9, "--json")
    assert (outcome.json["wins"], outcome.json["bound"]) == (10, "lower")
    assert "Rounded 9 games up to 10" in outcome.err
    assert "at most" in cli("match", "random", "best@50", "--games", 10).out


def test_the_sequential_test_stops_at_the_deciding_pair(cli):
    reply = cli("match", "best@50", "random", "--sprt", 0, 100, "--json").json
    assert (reply["sprt"]["verdict"], reply["games"]) == ("H1", 24)
    assert "H0 accepted" in cli("match", "random", "negamax-4", "--sprt", -20, 20).out
    assert "undecided" in cli("match", "random", "negamax-1", "--sprt", 0, 5, "--games", 4).out


def test_an_agent_that_fails_is_an_error_and_nothing_is_stored(cli, tmp_path):
    league, policy = League.open(tmp_path / "checkpoints", bundled=False), new_policy(0)
    weights = policy.model.residual_weights()
    weights["table.weight"][-43 + 12 : -43 + 14] = np.nan  # The features of 12 and 13 discs.
    policy.model.set_residual_weights(weights)
    league.publish(training_of("sick"), lambda folder: write_checkpoint(policy, folder))
    outcome = cli("match", "sick-v1", "random")
    assert (outcome.status, outcome.out) == (1, "")
    assert "sick-v1@0 failed" in outcome.err
    assert stored_results(league, USUAL) == {}


def test_games_on_a_cluster_are_the_games_played_here(cli, ray_address):
    arguments = ("match", "best@400", "negamax-3", "--games", 40, "--json")
    assert cli(*arguments, "--address", ray_address).json == cli(*arguments).json


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--games", 0], "1 or more"),
        (["--games", 100_001], "limit of 100,000"),
        (["--games", 1000], "limit of 1,000,000,000"),
        (["--sprt", 5, 0], "LO below HI"),
        (["--sprt", 0, "nan"], "LO below HI"),
        (["--records", "."], "is a folder"),
        (["--address", "nowhere"], "HOST:PORT"),
    ],
)
def test_bad_flags_are_refused_before_any_game(cli, arguments, cause):
    assert cause in cli("match", "mcts-100000", "random", *arguments).refusal
