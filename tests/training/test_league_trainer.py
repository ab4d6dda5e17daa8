"""Real algorithms on a real Ray, stepped by hand."""

import contextlib
import itertools
import os
import shutil
import sys

import numpy as np
import psutil
import pytest
from ray.rllib.env.env_context import EnvContext

from c4league.game.position import as_boards
from c4league.game.rules import USUAL
from c4league.league.checkpoint import load_weights, read_weights
from c4league.league.store import League
from c4league.nets.compiled import CompiledNetwork
from c4league.search.lockstep import search
from c4train.league.env import LeagueEnv
from c4train.search import recipe
from tests.support import bundled_league, live_positions, publish_untrained, wait_for
from tests.training.support import league_run

pytestmark = pytest.mark.usefixtures("ray_address")
BOARDS = as_boards(live_positions(40))


@contextlib.contextmanager
def built(league, workers, **flags):
    small = {"width": 16, "blocks": 1, "simulations": 8, "min_games": 1, "win_rate_threshold": 0}
    run = league_run(league, name="toy", workers=workers, **{"iterations": 99} | small | flags)
    trainer = run.trainer()
    try:
        yield trainer
    finally:
        trainer.algorithm.stop()


def games_against(line, opponent, seat):
    return sum(line["results"][opponent][seat].values())


@pytest.mark.parametrize("learner", ["ppo", "search"])
def test_every_runner_holds_a_snapshots_true_weights_while_the_learner_moves_on(league, learner):
    with built(league, workers=2, learner=learner) as trainer:

        def know_it():
            return trainer.algorithm.env_runner_group.foreach_env_runner(
                lambda runner: "toy-v1" in runner.env.pool.names, local_env_runner=False
            )

        def answers_on_runners():
            boards = BOARDS
            return trainer.algorithm.env_runner_group.foreach_env_runner(
                lambda runner: runner.env.pool.player("toy-v1").agent.network(boards)[0],
                local_env_runner=False,
            )

        first = trainer.step().line
        frozen = trainer.algorithm.get_policy().model.residual_weights()
        halved = {name: array.astype(np.float16) for name, array in frozen.items()}
        expected = CompiledNetwork(USUAL, halved)(BOARDS)[0]
        assert (first["published"], first["league_size"], list(first["results"])) == (
            "toy-v1",
            3,
            ["random"],
        )

        # Runners hear of it with their next games, after those in flight.
        wait_for(lambda: "toy-v1" in trainer.step().line["results"] and all(know_it()))
        np.testing.assert_array_equal(answers_on_runners(), [expected] * 2)
        trainer.step()
        learnt = trainer.algorithm.get_policy().model.residual_weights()
        assert not np.array_equal(CompiledNetwork(USUAL, learnt)(BOARDS)[0], expected)
        np.testing.assert_array_equal(answers_on_runners(), [expected] * 2)
        np.testing.assert_equal(load_weights(league.member("toy-v1")), halved)
        if learner == "search":
            check_a_runner_that_dies_is_replaced_and_gets_the_whole_pool(trainer, league)


def check_a_runner_that_dies_is_replaced_and_gets_the_whole_pool(trainer, league):
    def pools():
        return dict(
            trainer.algorithm.env_runner_group.foreach_env_runner(
                lambda runner: (os.getpid(), runner.env.pool.names), local_env_runner=False
            )
        )

    dead = min(pools())
    psutil.Process(dead).kill()
    run = trainer.run
    run.settings = run.settings.changed(win_rate_threshold=1)  # The pool stays as it is.
    whole = ["random", *(member.id for member in league.members())]

    def has_recovered():
        line, now = trainer.step().line, pools()
        return dead not in now and list(now.values()) == [whole, whole] and line

    line = wait_for(has_recovered)
    assert line["league_size"] == len(whole) + 1 >= 4


def test_a_snapshot_waits_for_enough_games_and_a_high_enough_win_rate(league):
    with built(league, workers=0, min_games=150, win_rate_threshold=0.6) as trainer:
        lines = [trainer.step().line for _ in range(3)]  # 64 games against the pool in each.
        assert [line["published"] for line in lines] == [None, None, "toy-v1"]
        assert [games_against(lines[0], "random", seat) for seat in ("first", "second")] == [32, 32]
        assert lines[2]["games"] == 3 * 1024

        run = trainer.run
        run.settings = run.settings.changed(min_games=1, win_rate_threshold=1)
        assert trainer.step().line["published"] is None


def test_ppo_alternates_seats_draws_opponents_evenly_and_counts_draws_as_half(league):
    with built(league, workers=0, learner="ppo", opponents=["random", "negamax-2"]) as trainer:
        line = trainer.step().line
    tallies = [seat for opponent in line["results"].values() for seat in opponent.values()]
    games = [sum(tally.values()) for tally in tallies]
    assert len(games) == 4
    assert min(games) > sum(games) / 6
    assert line["games"] == sum(games)
    assert line["win_rate"] == sum(t["wins"] + t["draws"] / 2 for t in tallies) / sum(games)


def test_a_snapshot_in_the_pool_searches_as_the_learner_does(league, champion):
    flags = {"from": str(champion.folder), "simulations": 64, **champion.card.network}
    with built(league, workers=0, **flags) as trainer:
        tuning = recipe.tuning_of(trainer.run.settings)
        snapshot = trainer.algorithm.env_runner.env.pool.player(champion.id)
    own = search(USUAL, CompiledNetwork(USUAL, read_weights(champion)), BOARDS, 64, tuning=tuning)
    np.testing.assert_array_equal(snapshot.decide(BOARDS, np.arange(40))[0].values, own.values)


def test_the_search_learners_runners_play_on_while_it_is_busy(league):
    with built(league, workers=1, snapshot_every=1e-4, win_rate_threshold=1) as trainer:
        line, group = trainer.step().line, trainer.algorithm.env_runner_group
        assert (line["published"], group.num_in_flight_async_reqs()) == ("toy-v1", 2)
        assert line["games"] >= 1024
        assert line["cpu_seconds"] > 0
        wait_for(lambda: group.fetch_ready_async_reqs(timeout_seconds=1))


def test_the_search_learners_workers_import_no_framework(league):
    def frameworks(_runner):
        return {"torch", "ray.rllib", "ray.tune"} & set(sys.modules)

    with built(league, workers=1) as trainer:
        trainer.step()
        group = trainer.algorithm.env_runner_group
        assert group.foreach_env_runner(frameworks, local_env_runner=False) == [set()]
        # A CUDA graph couldn't be recorded beside one that RLlib had left on the weights.
        assert not hasattr(trainer.algorithm.get_policy().model, "_raw_values")


def test_a_seed_repeats_a_run_that_has_no_workers(tmp_path):
    weights = []
    for name in "ab":
        with built(League.open(tmp_path / name, False), workers=0, seed=5) as trainer:
            trainer.step()
            weights.append(trainer.algorithm.get_policy().model.residual_weights())
    np.testing.assert_equal(*weights)


def test_a_run_can_start_from_a_member(league, champion):
    size = champion.card.network
    with built(league, workers=0, **{"from": str(champion.folder)}, **size) as trainer:
        np.testing.assert_equal(
            trainer.algorithm.get_policy().model.residual_weights(), load_weights(champion)
        )
        trainer.step()
    card = league.member("toy-v1").card
    assert (card.parent, card.games) == (champion.id, champion.card.games + 1024)
    assert (card.settings["simulations"], card.settings["min_games"]) == (8, 1)


@pytest.mark.parametrize("learner", ["ppo", "search"])
def test_a_run_ends_well_though_a_member_that_it_uses_is_deleted(league, learner):
    start, judge = (publish_untrained(league, "gone", seed) for seed in (0, 1))
    flags = {"from": start.id, "outside": [judge.id], "iterations": 1, **start.card.network}
    with built(league, workers=0, learner=learner, **flags) as trainer:
        for member in (start, judge):
            shutil.rmtree(member.folder)
        line = trainer.step().line
    assert (line["published"], line["against_start"]) == ("toy-v1", None)
    assert line["outside"] == {"gone-v2@0": None}
    assert "random" in line["results"]


def test_a_run_goes_on_when_its_exploiters_target_is_deleted(league):
    with built(league, workers=0, exploiters=1, win_rate_threshold=1) as trainer:
        trainer.totals.iteration = 45  # Of 99; its turn is from 40 to 80.
        shutil.rmtree(league.member(trainer.step().line["published"]).folder)
        trainer.totals.iteration = 80
        line = trainer.step().line
        assert (line["exploitability"], line["league_size"]) == (None, 2)
        assert trainer.standing.exploiters_trained == 1


def check_the_pool_reads_the_weights_that_rllib_would_load(framework):
    members = [m for m in bundled_league().members() if m.card.network]
    member = next(m for m in members if m.card.framework == framework)
    np.testing.assert_equal(read_weights(member), load_weights(member))


def test_the_pool_reads_the_weights_that_rllib_would_load():
    check_the_pool_reads_the_weights_that_rllib_would_load("torch")


def test_pfsp_plays_mostly_the_opponent_that_the_learner_loses_to(league):
    flags = {"opponents": ["random", "negamax-4"], "matchmaking": "pfsp", "win_rate_threshold": 1}
    with built(league, workers=0, learner="ppo", **flags) as trainer:
        line = [trainer.step().line for _ in range(2)][-1]
    assert games_against(line, "negamax-4", "first") > 2 * games_against(line, "random", "first")
    assert line["outside"]["negamax-2"] > line["outside"]["negamax-6"]


def test_a_successful_exploiter_joins_the_pool(league):
    flags = {"exploiters": 1, "win_rate_threshold": 1, "simulations": 2, "iterations": 6}
    with built(league, workers=0, **flags) as trainer:
        *_, before, line = (trainer.step().line for _ in range(5))
        result = line["exploitability"]
        assert (result["target"], result["published"]) == ("toy-v1@0", "toy-x-v1")
        (words,) = trainer.run.remarks(line, before)
        assert "joins the pool as toy-x-v1" in words
        assert trainer.algorithm.env_runner.env.pool.names == ["random", "toy-v1", "toy-x-v1"]
        # An iteration draws only two opponents, so it may be some time before its turn.
        rounds = (
            trainer.algorithm.runners.next_rounds([seed], trainer.pace)[0][1] for seed in range(30)
        )
        assert any(name == "toy-x-v1" for played in rounds for name, _, _ in played.outcomes)


def test_an_exploiter_that_is_stopped_in_mid_turn_is_not_counted(league):
    with built(league, workers=0, exploiters=1) as trainer:
        trainer.totals.iteration = 45  # Of 99; its turn is from 40 to 80.
        trainer.step()
        assert trainer._exploiter is not None
        trainer.run.folder.stop_request.touch()
        line = trainer.step().line
        assert (line["published"], line["exploitability"]) == ("toy-v2", None)
        assert trainer.standing.exploiters_trained == 0


def test_a_stalled_run_says_so_once(league):
    with built(league, workers=0, win_rate_threshold=1, simulations=2) as trainer:
        trainer.standing.iterations_since_snapshot = 8
        lines = [trainer.step().line for _ in range(3)]
        about = trainer.run.remarks
    assert [line["stalled"] for line in lines] == [False, True, True]
    said = [list(about(line, before)) for before, line in itertools.pairwise([None, *lines])]
    assert [len(words) for words in said] == [0, 1, 0]
    assert "The run has stalled" in said[1][0]


@pytest.mark.parametrize(("learner", "flag"), [("ppo", "opponents"), ("search", "exploit")])
def test_a_bot_that_crashes_is_trained_against_and_its_faults_are_reported(
    league, tmp_path, monkeypatch, learner, flag
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shaky.py").write_text("agent = lambda obs: obs.board.index(0) // (obs.step % 3)")
    (tmp_path / "wide.py").write_text("agent = lambda: 9")
    flags = {flag: "shaky.py" if flag == "exploit" else ["shaky.py"], "outside": ["wide.py"]}
    with built(league, workers=0, learner=learner, **flags) as trainer:
        line = trainer.step().line
    assert games_against(line, "shaky.py", "first") > 0
    assert list(line["results"]) == ["shaky.py"]
    assert "ZeroDivisionError" in line["forfeits"]["shaky.py"]["message"]
    assert "returned 9" in line["forfeits"]["wide.py"]["message"]
    assert line["outside"]["wide.py"] == 1


@pytest.mark.parametrize(("learner", "rules"), [("search", "5x4"), ("ppo", "4x5")])
def test_each_learner_publishes_a_member_for_another_board(league, learner, rules):
    with built(league, workers=0, learner=learner, rules=rules, ppo_steps=512) as trainer:
        assert trainer.step().line["published"] == "toy-v1"
        assert "toy-v1" in wait_for(lambda: trainer.step().line["results"].keys() - {"random"})
    assert league.member("toy-v1").rules.name == rules


def test_no_game_of_ppo_is_over_before_its_first_move_with_a_line_of_three():
    config = EnvContext({"rules": "4x4x3", "games_at_once": 500, "seed": 0}, worker_index=0)
    (env := LeagueEnv(config)).vector_reset()
    assert not any(game.state.is_terminal() for game in env._games.values())
