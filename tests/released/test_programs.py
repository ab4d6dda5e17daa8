"""Programs that call the training and serving sides as the release 9ceb072 had them."""

import json
import pkgutil
from dataclasses import replace

import numpy as np
import pytest

from c4league.agents import tree
from c4league.agents.base import softmax
from c4league.agents.search import search
from c4league.errors import BadRequest
from c4league.game.position import as_boards
from c4league.nets.compiled import CompiledNetwork
from c4league.options import LeagueOptions
from c4train import command
from c4train.central_critic.job import central_critic_job
from c4train.launch import launch, store_job
from c4train.league.job import league_job, league_settings
from c4train.options import RunOptions
from c4train.restored.job import restored_job
from c4train.settings import RunSettings
from c4train.shared_weights.job import SharedSettings, shared_weights_job
from tests.support import live_positions, publish_untrained, random_weights


@pytest.fixture
def options(tmp_path):
    return RunOptions(name="mine", runs=tmp_path / "runs", workers=0)


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("c4train.run_callback:RunCallback", "RunCallback"),
        ("c4train.pool:Pool", "Pool"),
        ("c4train.league.sparring:exploitability", "lead_over"),
        ("c4serve.routes:create_app", "create_app"),
        ("c4serve.players:Players", "Loader"),
        ("c4serve.moves:describe_position", "of"),
        ("c4serve.metrics:CountRequests", "CountRequests"),
    ],
)
def test_what_moved_keeps_its_old_path(path, name):
    assert pkgutil.resolve_name(path).__name__ == name


def test_a_name_that_never_was_is_still_an_error():
    with pytest.raises(AttributeError, match=r"'c4train\.command' has no attribute 'leage'"):
        _ = command.leage


def test_each_jobs_function_checks_its_flags_and_fills_in_the_rest(league, options):
    member = publish_untrained(league)
    job = league_job(options, league, {"learner": "ppo", "from": member.id, "width": None})
    assert (job.run.name, job.run.folder, job.run.minutes) == ("mine", options.runs / "mine", 10)
    assert (job.settings.start_from, job.settings.network) == (member, member.card.network)
    assert [spec.name for spec in job.settings.opponents] == ["random"]

    store_job(job)
    assert league_job(replace(options, resume=True), league, {}).settings == job.settings
    with pytest.raises(BadRequest, match="--width must be a multiple of 16"):
        league_job(options, league, {"width": 17})

    assert restored_job(options, league, member.id).settings.opponent == member
    assert central_critic_job(options, None, 800, 8).settings.stop_steps == 800
    assert shared_weights_job(options, {"num_agents": 2}).settings == SharedSettings(num_agents=2)


def test_a_commands_function_takes_its_flags_as_keywords(league, options):
    where = {"run_options": options, "options": LeagueOptions(league.folder)}
    for train, flags, cause in (
        (command.league, {"start_from": "random"}, "--from takes a member"),
        (command.restored_opponent, {"opponent": "random"}, "--opponent takes a member"),
        (command.central_critic, {"stop_timesteps": 0}, "--stop-timesteps must be 1 or more"),
        (command.shared_weights, {"num_agents": 0}, "--num-agents must be from 1"),
    ):
        with pytest.raises(BadRequest, match=cause):
            train(**flags, **where)


@pytest.mark.usefixtures("ray_address")
def test_a_job_is_launched(options, capsys):
    last = launch(central_critic_job(replace(options, iterations=1), "torch", None, 8), True)
    assert last["iteration"] == json.loads(capsys.readouterr().out)["iteration"] == 1


@pytest.mark.usefixtures("ray_address")
def test_an_algorithm_is_built_from_settings(league, tmp_path):
    small = {"width": 16, "blocks": 1, "simulations": 2, "outside": ["negamax-1"]}
    job = league_job(RunOptions(runs=tmp_path), league, small)
    assert job.config().model["custom_model_config"] == {"width": 16, "blocks": 1}
    from c4train.league.config import build_config

    run = RunSettings(name="toy", folder=tmp_path, iterations=1)
    algorithm = build_config(run, league_settings(league, small)).build_algo()
    line = json.loads(algorithm.train()["line"])
    algorithm.stop()
    assert (line["games"], line["published"]) == (1024, "toy-v1")


def test_the_steps_of_a_search_are_driven_by_hand():
    network, boards = CompiledNetwork(random_weights(0)), as_boards(live_positions(20))
    tuning, count = tree.Tuning(1.5, 0.2, 1.0, 0.7), len(boards)
    forest, tables = np.zeros((count, 31), tree.NODE), np.zeros((count, 64), np.int32)
    trees, paths = np.zeros(count, tree.TREE), np.zeros(count, tree.PATH)
    logits, values = network(boards)
    tree.plant(forest, trees, boards, softmax(logits), values, tuning)
    while len(leaves := tree.collect_leaves(forest, tables, trees, paths, 30, tuning)):
        tree.expand_leaves(forest, paths, *network(leaves), tuning)
    assert (forest[:, 0]["visits"] == search(network, boards, 30, tuning=tuning).visits).all()
    assert forest[:, 0]["visits"].any()
