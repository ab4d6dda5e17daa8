"""Where a run's games start: `--openings`, and the empty board for a bot that needs it."""

import json

import numpy as np
import pytest

from c4league.errors import BadRequest
from c4league.game.position import Position, as_boards
from c4league.game.rules import USUAL
from c4league.nets.designs import ResidualDesign
from c4league.runtime import frameworks
from c4train.league.sparring import Sparring
from c4train.play.given_openings import draw_openings, read_openings
from c4train.play.pool import Opponent
from c4train.search.runner import Runner, play_round
from tests.support import DRAWN_GAME, random_weights
from tests.training.support import league_run

LATE = [DRAWN_GAME[:length] for length in range(30, 42)]  # No random opening is so long.

COUNTING_BOT = """
turns = []
def agent(observation):
    assert observation.step // 2 == len(turns)
    turns.append(1)
    return observation.board.index(0)
"""


@pytest.fixture
def records(tmp_path):
    record = {"first": "person", "second": "club", "moves": DRAWN_GAME, "status": "draw"}
    (path := tmp_path / "games.jsonl").write_text(f"{json.dumps(record | {'opening': 30})}\n" * 2)
    return path


def orders_of(run):
    frameworks.import_rllib()
    run.begin()
    return run.config().env_config


def test_some_of_the_search_learners_games_start_inside_the_records(league, records):
    def late_ones_seen(**flags):
        orders = orders_of(league_run(league, workers=0, simulations=2, **flags))
        weights = ResidualDesign(USUAL, random_weights(0))
        samples, _ = play_round(orders, [0], weights, Runner(USUAL, 0))
        late = as_boards([Position(USUAL).after(moves) for moves in LATE])
        return len({*map(tuple, samples["board"])} & {*map(tuple, late)})

    assert late_ones_seen(name="plain") == 0 < late_ones_seen(openings=str(records))


def test_ppo_moves_next_in_a_given_start_which_is_no_result(league, records, monkeypatch):
    monkeypatch.setattr("c4train.play.given_openings.GAMES_A_VISIT", 1)
    orders = orders_of(league_run(league, learner="ppo", workers=0, openings=str(records)))
    from ray.rllib.env.env_context import EnvContext

    from c4train.league.env import LeagueEnv

    (env := LeagueEnv(EnvContext(orders, 0))).vector_reset()
    given = [game for game in env._games.values() if len(game.state.history()) >= 30]
    assert 20 < len(given) < 44
    assert all(game.state.current_player() == game.seat and not game.counts for game in given)


def test_a_bot_that_keeps_its_game_is_trained_against_from_the_empty_board(league, tmp_path):
    (bot := tmp_path / "bot.py").write_text(COUNTING_BOT)
    run = league_run(league, workers=0, simulations=2, opponents=[str(bot)])
    orders, weights = orders_of(run), ResidualDesign(USUAL, random_weights(0))
    from ray.rllib.env.env_context import EnvContext

    from c4train.league.env import LeagueEnv

    runner, env = Runner(USUAL, 0), LeagueEnv(EnvContext(orders | {"games_at_once": 8}, 0))
    for pool in (runner.env.pool, env.pool):
        pool.update({"bot": Opponent(run.opponents[0])})
    played, sparring = play_round(orders, [0], weights, runner)[1], Sparring(weights.network())
    env.vector_reset()
    assert (played.outcomes.total(), sum(sparring.play(run.opponents[0], 10))) == (32, 1)
    assert not played.forfeits + sparring.forfeits + env.pool.take_forfeits()
    with pytest.raises(BadRequest, match="--learner ppo"):
        league_run(league, name="other", exploit=str(bot))


def test_a_short_file_takes_a_small_share_and_a_long_one_half(tmp_path):
    for lines, share in ((10, 0.01), (5000, 0.5)):
        (copy := tmp_path / f"{lines}.txt").write_text("44\n" * lines)
        drawn = draw_openings(str(copy), 100_000, np.random.default_rng(0))
        assert len(drawn) / 100_000 == pytest.approx(share, rel=0.1)


def test_a_resumed_run_reads_the_file_again_or_else_its_copy(league, records):
    (run := league_run(league, openings=str(records))).begin()
    assert (run.openings.split(), run.card_settings()["given_openings"]) == (LATE, 12)
    records.write_text("\ufeff4453\r\nd1 d2\r\n")
    league_run(league, resume=True).begin()
    records.unlink()
    assert league_run(league, resume=True).openings.split() == ["4453", "44"]


@pytest.mark.parametrize(
    "line",
    ["4141414", '{"moves": "4141414", "side": 1}', '{"moves": "4141414", "first": 1, "second": 2}'],
)
def test_any_finished_game_gives_its_positions_up_to_a_limit(records, line, monkeypatch):
    records.write_text(line)
    assert read_openings(records, USUAL).splitlines() == ["4141414"[:ply] for ply in range(7)]
    monkeypatch.setattr("c4league.accuracy.labelled.MOST_STARTS", 6)
    with pytest.raises(BadRequest, match="limit of 6 openings at line 1"):
        read_openings(records, USUAL)


def test_openings_that_cant_be_used_are_refused_before_anything_starts(league, records):
    for flags, cause in (({"rules": "5x4"}, "5x4"), ({"exploit": "best"}, "no --openings")):
        with pytest.raises(BadRequest, match=cause):
            league_run(league, openings=str(records), **flags)
    with pytest.raises(BadRequest, match="nowhere"):
        league_run(league, openings="nowhere.jsonl")
