"""Runs that a release stored. Each had done one iteration, in another folder."""

import json

import pytest

from c4league.cli import main
from c4league.league.store import League
from c4league.runtime import frameworks
from c4train.runs.folder import RunFolder
from tests.released.support import each_release, unpack
from tests.support import metrics
from tests.training.support import (
    assert_names_no_record,
    critic_run,
    league_run,
    restored_run,
    shared_run,
)

pytestmark = pytest.mark.usefixtures("ray_address")


def by_the_command(league, name, resume, iterations):
    places = ("--runs", league.folder.parent / "runs", "--league", league.folder, "--no-bundled")
    command = ("train", "league", "--name", name, "--resume", "--iterations", iterations, *places)
    assert main([str(word) for word in command]) == 0


def here(run_of, shorter=lambda config: config):
    """Without Tune, whose new process would spend most of a test on its imports."""

    def start(league, **flags):
        run = run_of(league, **flags)
        run.begin()
        trainer = run.trainer(shorter(run.config()))
        checkpoint = run.folder.path / "tune" / "new" / "checkpoint_000000"
        trainer.restore(run.folder.latest_checkpoint()[0])
        run.folder.add_metrics(trainer.step().line)
        trainer.algorithm.save(str(checkpoint))
        run.folder.note_checkpoint(checkpoint, trainer.totals)
        trainer.algorithm.stop()

    return start


def beside_a_league(run_of):
    return here(lambda league, **flags: run_of(league.folder.parent / "runs", **flags))


def resume(folder, release, name, start):
    """Returns the lines from before and after. `start` makes the run from its league and flags."""
    (before,) = metrics(unpack(folder, release), name)
    league = League.open(folder / "checkpoints", bundled=False)
    start(league, name=name, resume=True, iterations=2)
    kept, after = metrics(folder, name)
    assert (kept, after["iteration"], set(after) >= set(before)) == (before, 2, True)
    for total in {"seconds", "cpu_seconds", "steps", "games", "episodes"} & set(before):
        assert after[total] > before[total]
    assert after["steps"] > 1.5 * before["steps"]
    assert_names_no_record(RunFolder(folder / "runs" / name).latest_checkpoint()[0])
    return before, after


def check_a_league_run_resumes(folder, release, name, start=None):
    before, after = resume(folder, release, name, start or here(league_run))
    old, new = (League.open(folder / "checkpoints").member(f"{name}-v{n}").card for n in (1, 2))
    assert (new.parent, new.games - old.games) == (old.id, after["games"] - before["games"])
    return after


@each_release
def test_a_search_run_resumes_with_its_pool_and_its_buffer(tmp_path, release):
    import torch

    after = check_a_league_run_resumes(tmp_path, release, "search", by_the_command)
    assert (after["games"], after["league_size"]) == (2048, 5)
    checkpoint, _ = RunFolder(tmp_path / "runs" / "search").latest_checkpoint()
    assert torch.load(checkpoint / "learner.pt")["added"] == after["steps"]


@each_release
def test_a_search_run_keeps_its_batch_with_many_workers(tmp_path, release):
    """With a larger one, it would take no step until it had played its games several times over."""
    league = League.open(unpack(tmp_path, release) / "checkpoints", bundled=False)
    assert league_run(league, name="search", resume=True, workers=8).batch_size == 1024


@pytest.mark.parametrize("name", ["own", "torch", "exploiter"])
def test_a_run_of_ones_own_network_of_ppo_or_of_an_exploiter_resumes(tmp_path, name):
    check_a_league_run_resumes(tmp_path, "d78bbaa", name)


@each_release
def test_a_restored_opponent_run_resumes(tmp_path, release):
    start = here(restored_run, lambda c: c.reporting(min_sample_timesteps_per_iteration=1200))
    _, after = resume(tmp_path, release, "sac", start)
    card = League.open(tmp_path / "checkpoints").member("sac-v2").card
    assert (card.parent, card.games) == ("sac-v1", after["episodes"])
    assert list(after["results"]) == ["torch-v1"]


@each_release
def test_a_central_critic_run_resumes_toward_its_reward(tmp_path, release):
    resume(tmp_path, release, "critic", beside_a_league(critic_run))
    stored = json.loads((tmp_path / "runs" / "critic" / "run.json").read_text())
    assert stored["settings"]["stop_reward"] == 9

    frameworks.import_rllib()
    from ray.rllib.algorithms.algorithm import Algorithm

    checkpoint, _ = RunFolder(tmp_path / "runs" / "critic").latest_checkpoint()
    algorithm = Algorithm.from_checkpoint(str(checkpoint))  # The one that it has just written.
    assert (algorithm.iteration, algorithm.train()["timesteps_total"]) == (2, 1200)
    algorithm.stop()


@each_release
def test_a_shared_weights_run_resumes(tmp_path, release):
    resume(tmp_path, release, "shared", beside_a_league(shared_run))
