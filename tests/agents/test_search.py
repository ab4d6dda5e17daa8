"""With an untrained network, so that whatever is right here is the search's doing."""

import time

import numpy as np
import pytest

import c4league
from benchmarks.support.bitbully_solver import Solver
from c4league.agents.member import SearchAgent
from c4league.agents.negamax import action_scores
from c4league.game.notation import read_position
from c4league.game.position import as_boards
from c4league.game.rules import USUAL
from c4league.nets.compiled import CompiledNetwork
from c4league.search.lockstep import search
from c4league.search.tree import Tuning
from c4league.solver import Solver as OurSolver
from tests.support import live_positions, random_weights

NETWORK = CompiledNetwork(USUAL, random_weights(0))
BOARDS = as_boards(live_positions(1500, plies=range(6, 40)))
ROWS = np.arange(len(BOARDS))


@pytest.mark.parametrize("simulations", [1, 2, 100])
def test_any_search_wins_in_one_or_three_and_allows_no_win_in_one(simulations):
    best = SearchAgent(USUAL, NETWORK, simulations).evaluate(BOARDS, ROWS).best
    for depth in (1, 2, 3):
        scores = action_scores(USUAL, BOARDS, depth)
        assert (scores.max(axis=1) != scores.min(axis=1)).sum() > 300
        assert np.array_equal(scores[ROWS, best], scores.max(axis=1))


@pytest.mark.parametrize("leaves_per_step", [1, 16])
def test_whatever_is_proven_is_what_the_solver_finds(leaves_per_step):
    solver, positions = Solver(), live_positions(400, plies=range(22, 42))
    result = search(USUAL, NETWORK, as_boards(positions), 1500, leaves_per_step=leaves_per_step)
    proven = np.flatnonzero(result.proven)
    for index in proven:
        scores = solver.scores(positions[index])
        outcome = np.sign(max(score for score in scores if score is not None))
        assert result.values[index] == np.sign(scores[result.best[index]]) == outcome
    assert len(proven) > 350
    assert set(result.values[proven]) == {-1, 0, 1}


def test_a_lost_game_is_lost_by_the_longest_way():
    scores = action_scores(USUAL, BOARDS, 4)
    playable = np.where(scores == scores.min(), scores.max(axis=1, keepdims=True), scores)
    lost = (scores.max(axis=1) < 0) & (playable.min(axis=1) < scores.max(axis=1))
    result = search(USUAL, NETWORK, BOARDS[lost], 50)
    assert lost.sum() > 5
    assert np.array_equal(
        scores[lost][np.arange(lost.sum()), result.best], scores[lost].max(axis=1)
    )


def test_an_open_three_is_seen_coming_from_both_sides():
    boards = as_boards([read_position(USUAL, "4455"), read_position(USUAL, "445")])
    result = search(USUAL, NETWORK, boards, 20)
    assert result.values[0] == 1
    assert set(result.best + 1) <= {3, 6}
    assert result.action_values[1, [0, 1, 3, 4, 6]].tolist() == [-1] * 5


@pytest.mark.parametrize("leaves_per_step", [1, 4])
def test_n_simulations_ask_the_network_about_n_positions_at_most(leaves_per_step):
    asked = []

    def counting(boards):
        asked.extend(map(tuple, boards))
        return NETWORK(boards)

    result = search(
        USUAL,
        counting,
        as_boards([read_position(USUAL, "4")]),
        300,
        leaves_per_step=leaves_per_step,
    )
    assert result.simulations == 300
    assert 200 < len(asked) == len(set(asked)) <= 301


def test_a_reply_counts_its_simulations_and_their_visits(tmp_path):
    player = c4league.load_agent("best@200", tmp_path)
    reply = player.move("44")
    assert (reply.simulations, sum(column.visits for column in reply.columns)) == (200, 200)
    assert (reply.proven, len(reply.line) > 2) == (None, True)
    assert c4league.load_agent("best@0", tmp_path).move("44").simulations == 0


def test_a_proven_win_has_a_line_to_its_end(tmp_path):
    reply = c4league.load_agent("best@200", tmp_path).move("4455")
    assert (reply.proven, reply.simulations, len(reply.line)) == ("win", 0, 3)
    assert read_position(USUAL, "4455" + reply.line).status == "first_wins"


def test_a_timed_search_uses_its_time_and_its_games_are_not_stored(cli, tmp_path):
    player = c4league.load_agent("best@50ms", tmp_path)
    started = time.monotonic()
    assert 0 < player.move("44").simulations < 1_000_000
    assert time.monotonic() - started >= 0.05
    assert cli("match", "best@1ms", "random", "--games", 2, "--json").json["a"].endswith("@1ms")
    assert not (tmp_path / "checkpoints" / "matches").exists()


def test_a_longer_search_keeps_the_draw_that_a_wrong_value_hid(tmp_path):
    for simulations in (1000, 20_000):
        reply = c4league.load_agent(f"starter-v98@{simulations}", tmp_path).move("13333111")
        assert c4league.solve(reply.moves, columns=False).outcome == "draw"


def test_exact_searches_prove_only_what_is_true_whatever_the_network_says():
    boards = as_boards(live_positions(1500, seed=2, plies=range(12, 42)))
    result = search(USUAL, CompiledNetwork(USUAL, random_weights(1)), boards, 100)
    tactics = search(
        USUAL, CompiledNetwork(USUAL, random_weights(1)), boards, 100, tuning=Tuning(1.5, 0.2, 1, 0)
    )
    assert (~result.proven).sum() < (~tactics.proven).sum() / 3
    solver, proven = OurSolver(), result.proven
    assert np.array_equal(result.values[proven], solver.outcomes(boards[proven]))
    for (mover, occupied), action, value in zip(
        boards[proven].tolist(), result.best[proven], result.values[proven], strict=True
    ):
        assert solver.column(mover, occupied, action, -1, 1) == value
