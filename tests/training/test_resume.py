"""What a resumed run is set to do. `test_crashes.py` interrupts real ones."""

import contextlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from c4league.league.listing import describe_member
from c4league.league.titles import award_title
from c4train.folder import RunFolder
from c4train.launch import store_job
from c4train.league.job import league_job
from c4train.options import RunOptions
from c4train.publishing import finish_rating, published_before
from c4train.restored.job import restored_job
from c4train.shared_weights.job import shared_weights_job
from tests.support import publish_untrained


@pytest.fixture
def new(tmp_path):
    return RunOptions(name="mine", runs=tmp_path / "runs")


@pytest.fixture
def again(new):
    return replace(new, resume=True)


def leave_off(job, iteration=1, seconds=1):
    """The files of a run that got this far."""
    store_job(job)
    folder = RunFolder(job.run.folder)
    folder.add_metrics({"iteration": iteration, "seconds": seconds, "cpu_seconds": 2 * seconds})
    checkpoint = folder.path / "tune" / "trial" / f"checkpoint_{iteration:06}"
    checkpoint.mkdir(parents=True)
    folder.note_checkpoint(checkpoint, iteration)


def test_with_no_new_limit_a_run_goes_on_to_the_one_it_had(league, new, again):
    leave_off(league_job(replace(new, minutes=600, workers=3), league, {}), seconds=6000)
    job = league_job(again, league, {})
    assert (job.run.minutes, job.run.workers) == (500, 3)

    leave_off(job, iteration=2, seconds=12_000)
    assert league_job(again, league, {}).run.minutes == 400
    job = league_job(replace(again, cpu_minutes=50, workers=1), league, {})
    assert (job.run.minutes, job.run.cpu_minutes, job.run.workers) == (None, 50, 1)

    leave_off(job, iteration=3, seconds=13_500)
    finished = league_job(again, league, {}).run
    assert (finished.minutes, finished.cpu_minutes) == (10, None)


def test_a_restored_opponent_run_goes_on_past_its_default_length(league, new, again):
    opponent = publish_untrained(league).id
    leave_off(restored_job(replace(new, iterations=500), league, opponent), iteration=30)
    assert restored_job(again, league, None).run.iterations == 500


def test_the_same_command_resumes_after_best_has_changed_hands(league, new, again):
    first, flags = publish_untrained(league), {"from": "best", "opponents": ["best@5", "random"]}
    award_title(league, first, won_from=None)
    leave_off(began := league_job(new, league, flags))
    award_title(league, publish_untrained(league, "mine"), won_from=first)
    assert league_job(again, league, flags).settings == began.settings


def test_a_deleted_member_does_not_stop_a_resume(league, new, again, capsys):
    gone = publish_untrained(league)
    flags = {"from": gone.id, "opponents": [gone.id, "negamax-1"], "outside": [gone.id]}
    leave_off(began := league_job(new, league, flags))
    shutil.rmtree(gone.folder)
    for repeated in ({}, flags):
        job = league_job(again, league, repeated)
        assert [spec.name for spec in job.settings.opponents] == ["negamax-1"]
        assert (job.settings.start_from, job.flags) == (None, began.flags)
    assert "toy-v1@0 is gone" in capsys.readouterr().err


def test_a_resume_rates_its_unrated_member_and_leaves_out_an_earlier_runs(league, new, again):
    earlier = [publish_untrained(league, "mine", seed) for seed in (0, 1)]
    leave_off(league_job(new, league, {"from": earlier[0].id}))
    own, run = publish_untrained(league, "mine", seed=2), league_job(again, league, {}).run
    assert published_before(league, run) == [own]
    assert describe_member(league, own.id).elo is None
    finish_rating(league, run)
    assert describe_member(league, own.id).elo is not None


def test_damaged_settings_are_refused(cli, league, new):
    leave_off(job := league_job(new, league, {}))
    (job.run.folder / "run.json").write_text(json.dumps({"format": 1, "settings": {}}))
    assert "run.json is damaged" in cli("train", "league", "--name", "mine", "--resume").refusal


def test_only_the_latest_checkpoints_are_kept(league, new):
    job = league_job(new, league, {})
    for iteration in range(1, 5):
        leave_off(job, iteration)
    folder = RunFolder(job.run.folder)
    latest = folder.latest_checkpoint()[0]
    latest.with_name("checkpoint_000005").mkdir()  # A crash cut it short.
    folder.remove_leftovers(latest)
    assert not latest.with_name("checkpoint_000005").exists()
    folder.keep_checkpoints(1, latest)
    assert list(latest.parent.iterdir()) == [latest]


@contextlib.contextmanager
def resumed_from(algorithm, job):
    checkpoint = algorithm.save(str(job.run.folder / "saved")).checkpoint.path
    resumed = job.config(replace(job.run, resume=True, workers=0)).build_algo()
    resumed.restore(checkpoint)
    yield resumed
    resumed.stop()


def check_keras_keeps_its_moments(folder):
    job = shared_weights_job(RunOptions(runs=folder), {"framework": "tf2"})
    algorithm = job.config().training(train_batch_size=512, num_epochs=1).build_algo()
    name = next(iter(algorithm.train()["info"]["learner"]))
    with resumed_from(algorithm, job) as resumed:
        before, after = (
            [variable.numpy() for variable in each.get_policy(name)._optimizer.variables()]
            for each in (algorithm, resumed)
        )
    assert len(before) > 2
    np.testing.assert_equal(after, before)
    algorithm.stop()
