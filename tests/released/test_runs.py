"""Runs that a release stored. Each had done one iteration, in another folder."""

import json

import pytest

from c4league import frameworks
from c4league.cli import main
from c4league.league.store import League
from c4train.runs.folder import RunFolder
from tests.released.support import unpack
from tests.support import metrics

pytestmark = pytest.mark.usefixtures("ray_address")


def resume(folder, job, name):
    """Returns the lines from before and after."""
    places = ("--runs", folder / "runs", "--league", folder / "checkpoints", "--no-bundled")
    (before,) = metrics(unpack(folder), name)
    command = ("train", job, "--name", name, "--resume", "--iterations", 2, *places)
    assert main([str(word) for word in command]) == 0
    kept, after = metrics(folder, name)
    assert (kept, after["iteration"], set(after) >= set(before)) == (before, 2, True)
    for total in {"seconds", "cpu_seconds", "steps", "games", "episodes"} & set(before):
        assert after[total] > before[total]
    assert after["steps"] > 1.5 * before["steps"]
    return before, after


def check_a_league_run_resumes(folder, name):
    _, after = resume(folder, "league", name)
    card = League.open(folder / "checkpoints").member(f"{name}-v2").card
    assert (card.parent, card.games) == (f"{name}-v1", after["games"])
    return after


def test_a_search_run_resumes_with_its_pool_and_its_buffer(tmp_path):
    import torch

    after = check_a_league_run_resumes(tmp_path, "search")
    assert (after["games"], after["league_size"]) == (2048, 5)
    checkpoint, _ = RunFolder(tmp_path / "runs" / "search").latest_checkpoint()
    assert torch.load(checkpoint / "learner.pt")["added"] == after["steps"]


def test_a_restored_opponent_run_resumes(tmp_path):
    _, after = resume(tmp_path, "restored-opponent", "sac")
    card = League.open(tmp_path / "checkpoints").member("sac-v2").card
    assert (card.parent, card.games) == ("sac-v1", after["episodes"])
    assert list(after["results"]) == ["torch-v1"]


def test_a_central_critic_run_resumes_toward_its_reward(tmp_path):
    resume(tmp_path, "central-critic", "critic")
    stored = json.loads((tmp_path / "runs" / "critic" / "run.json").read_text())
    assert stored["settings"]["stop_reward"] == 9


def test_a_shared_weights_run_resumes(tmp_path):
    resume(tmp_path, "shared-weights", "shared")


@pytest.mark.parametrize("name", ["critic", "shared", "search"])
def test_rllib_itself_restores_a_checkpoint(tmp_path, name):
    frameworks.import_rllib()
    from ray.rllib.algorithms.algorithm import Algorithm

    checkpoint, _ = RunFolder(unpack(tmp_path) / "runs" / name).latest_checkpoint()
    algorithm = Algorithm.from_checkpoint(str(checkpoint))
    assert algorithm.iteration == 1
    if name == "critic":
        assert algorithm.train()["timesteps_total"] == 800
    algorithm.stop()
