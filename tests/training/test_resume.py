"""What a resumed run is set to do. `test_crashes.py` interrupts real ones."""

import json
import shutil
import tomllib

import numpy as np
import pytest

from c4league.errors import BadRequest
from c4league.game.rules import Rules
from c4league.league.listing import describe_member
from c4league.league.store import League
from c4league.league.titles import award_title
from c4train.runs.folder import RunFolder
from c4train.runs.records import Totals
from tests.released.support import unpack
from tests.support import publish_untrained
from tests.training.support import critic_run, league_run, restored_run, resumed_from, shared_run


def leave_off(run, iteration=1, seconds=1, steps=0):
    """The files of a run that got this far."""
    run.begin()
    totals = Totals(iteration=iteration, seconds=seconds, cpu_seconds=2 * seconds, steps=steps)
    run.folder.add_metrics(totals.model_dump())
    checkpoint = run.folder.path / "tune" / "trial" / f"checkpoint_{iteration:06}"
    checkpoint.mkdir(parents=True)
    (checkpoint / "algorithm_state.pkl").write_bytes(b"the learner's state")
    run.folder.note_checkpoint(checkpoint, totals)
    return run


def publish_for(run, **changes):
    return publish_untrained(run.league, run.name, run_id=run.record.id, **changes)


def test_with_no_new_limit_a_run_goes_on_to_the_one_it_had(league):
    leave_off(league_run(league, minutes=600, workers=3), seconds=6000)
    run = league_run(league, resume=True)
    assert (run.flags()["minutes"], run.workers) == (500, 3)

    leave_off(run, iteration=2, seconds=12_000)
    assert league_run(league, resume=True).flags()["minutes"] == 400
    run = league_run(league, resume=True, cpu_minutes=50, workers=1)
    assert (run.record.limits, run.workers) == ({"cpu_minutes": 450}, 1)

    leave_off(run, iteration=3, seconds=13_500)
    assert league_run(league, resume=True).record.limits == {"minutes": 225 + 10}


def test_a_restored_opponent_run_goes_on_past_its_default_length(league):
    opponent = publish_untrained(league).id
    leave_off(restored_run(league, iterations=500, opponent=opponent), iteration=30)
    assert restored_run(league, resume=True).record.limits == {"iterations": 500}


def test_the_central_critic_keeps_its_own_limits(tmp_path):
    leave_off(critic_run(tmp_path, stop_timesteps=5000, stop_reward=7.5), steps=400)
    run = critic_run(tmp_path, resume=True)
    assert (run.record.limits, run.settings.stop_reward) == ({"stop_timesteps": 5000}, 7.5)
    run = leave_off(critic_run(tmp_path, resume=True, stop_iters=9, stop_reward=8), iteration=2)
    assert (run.record.limits, critic_run(tmp_path, resume=True).settings.stop_reward) == (
        {"iterations": 9},
        8,
    )


def test_a_released_central_critic_run_gets_its_limits_back(tmp_path):
    record = RunFolder(unpack(tmp_path) / "runs" / "critic").record()
    assert record.limits == {"iterations": 1, "stop_timesteps": 800}
    assert record.settings["stop_reward"] == 9


def test_the_same_command_resumes_after_best_has_changed_hands(league):
    first, flags = publish_untrained(league), {"from": "best", "opponents": ["best@5", "random"]}
    award_title(league, first, won_from=None)
    began = leave_off(league_run(league, **flags))
    award_title(league, publish_for(began), won_from=first)
    run = league_run(league, resume=True, **flags)
    assert (run.origin, run.opponents) == (first, began.opponents)


def test_a_deleted_member_does_not_stop_a_resume(league, capsys):
    gone = publish_untrained(league)
    flags = {"from": gone.id, "opponents": [gone.id, "negamax-1"], "outside": [f"{gone.id}@9"]}
    began = leave_off(league_run(league, **flags))
    stored = tomllib.loads((began.folder.path / "settings.toml").read_text())
    shutil.rmtree(gone.folder)
    for repeated in ({}, flags, {name: stored[name] for name in flags}):
        run = league_run(league, resume=True, **repeated)
        assert [spec.name for spec in run.opponents] == ["negamax-1"]
        assert (run.origin, run.record.settings) == (None, began.record.settings)
    assert "toy-v1@0 is gone" in capsys.readouterr().err


def test_a_resume_rates_its_unrated_member_and_leaves_out_an_earlier_runs(league):
    earlier = [publish_untrained(league, "mine", seed) for seed in (0, 1)]
    own = publish_for(leave_off(league_run(league, **{"from": earlier[0].id})), seed=2)
    run = league_run(league, resume=True)
    assert run.members() == [own]
    assert describe_member(league, own.id).elo is None
    run.begin()
    assert describe_member(league, own.id).elo is not None


def test_two_runs_of_one_name_each_keep_to_their_own_members(league, tmp_path):
    runs = [league_run(league, runs=tmp_path / place) for place in "ab"]
    runs = [leave_off(run) for run in runs]
    members = [publish_for(run) for run in runs * 2]
    for place, own in (("a", members[0::2]), ("b", members[1::2])):
        assert league_run(league, runs=tmp_path / place, resume=True).members() == own


def test_a_released_run_tells_its_members_from_those_of_another_of_its_name(tmp_path):
    league = League.open(unpack(tmp_path) / "checkpoints", bundled=False)
    other = publish_untrained(league, "search", seed=3)
    unreported = publish_untrained(league, "search", seed=3, parent="search-v1")
    publish_untrained(league, "search", seed=3, parent=other.id)
    run = league_run(league, name="search", resume=True)
    assert [member.id for member in run.members()] == ["search-v1", unreported.id]


def test_damaged_settings_are_refused(league):
    run = leave_off(league_run(league))
    for text in ('{"format": 1, "settings": {}}', '{"format": 2, "jo', "[]", "[" * 100_000):
        (run.folder.path / "run.json").write_text(text)
        with pytest.raises(BadRequest, match=r"run\.json is damaged"):
            league_run(league, resume=True)


def test_a_damaged_checkpoint_is_named(league):
    run = leave_off(league_run(league))
    state = run.folder.latest_checkpoint()[0] / "algorithm_state.pkl"
    state.write_bytes(b"the learner's")
    with pytest.raises(BadRequest, match=f"{state} has been cut short"):
        league_run(league, resume=True)
    state.unlink()
    with pytest.raises(BadRequest, match=f"{state} is missing"):
        league_run(league, resume=True)


def test_any_file_of_a_released_checkpoint_that_is_cut_short_is_named(tmp_path):
    league = League.open(unpack(tmp_path) / "checkpoints", bundled=False)
    files = list((tmp_path / "runs" / "search").glob("tune/*/checkpoint_*/**/*.*"))
    assert {path.suffix for path in files} == {".pkl", ".json", ".npy", ".pt"}
    for path in files:
        whole = path.read_bytes()
        path.write_bytes(whole[: len(whole) // 2])
        with pytest.raises(BadRequest, match=f"{path} has been cut short"):
            league_run(league, name="search", resume=True)
        path.write_bytes(whole)


def test_metrics_that_are_cut_short_keep_their_whole_lines_and_the_totals(league, caplog):
    run = leave_off(leave_off(league_run(league)), iteration=2, seconds=90)
    run.folder.metrics.write_text(run.folder.metrics.read_text()[:-20])
    assert league_run(league, resume=True).done.seconds == 90
    run.folder.keep_metrics(2)
    run.folder.add_metrics({"iteration": 3})
    lines = run.folder.metrics.read_text().splitlines()
    assert [json.loads(line)["iteration"] for line in lines] == [1, 3]
    assert f"{run.folder.metrics} is damaged: 1 of its lines" in caplog.text


def test_only_the_latest_checkpoints_are_kept(league):
    run = league_run(league)
    for iteration in range(1, 5):
        leave_off(run, iteration)
    latest = run.folder.latest_checkpoint()[0]
    latest.with_name("checkpoint_000005").mkdir()  # A crash cut it short.
    run.folder.remove_leftovers(latest)
    assert not latest.with_name("checkpoint_000005").exists()
    run.folder.keep_checkpoints(1, latest)
    assert list(latest.parent.iterdir()) == [latest]


def check_keras_keeps_its_moments(folder):
    run = shared_run(folder, framework="tf2")
    trainer = run.trainer(run.config().training(train_batch_size=512, num_epochs=1))
    algorithm = trainer.algorithm
    name = next(iter(algorithm.train()["info"]["learner"]))
    with resumed_from(trainer) as resumed:
        before, after = (
            [variable.numpy() for variable in each.get_policy(name)._optimizer.variables()]
            for each in (algorithm, resumed.algorithm)
        )
    assert len(before) > 2
    np.testing.assert_equal(after, before)
    algorithm.stop()


def test_a_run_takes_its_parents_settings_and_a_rate_that_fits_its_length(league):
    settings = {"simulations": 64, "batch_size": 256, "learning_rate": 0.5, "unknown": 1}
    card = {"algorithm": "search", "cpu_seconds": 6000, "settings": settings}
    start = {"from": publish_untrained(league, **card).id}
    short, long = (league_run(league, cpu_minutes=n, **start) for n in (1, 1000))
    assert (short.settings.simulations, short.batch_size) == (64, 256)
    assert (short.learning_rate, long.learning_rate) == (1.5e-4, 3e-3)
    own = league_run(league, simulations=24, learning_rate=0.01, **start)
    assert (own.settings.simulations, own.learning_rate) == (24, 0.01)
    assert league_run(league, learner="ppo", **start).batch_size == 512


@pytest.mark.parametrize(
    "limits",
    [{"minutes": 1}, {"minutes": 1, "cpu_minutes": 600}, {"iterations": 50, "cpu_minutes": 600}],
)
def test_the_nearest_limit_decides_the_rate(league, limits):
    parent = publish_untrained(league, algorithm="search", cpu_seconds=6000)
    assert league_run(league, workers=0, **limits, **{"from": parent.id}).learning_rate == 1.5e-4


def test_a_line_of_members_keeps_to_the_rate_that_it_began_with(league):
    run = league_run(league, learning_rate=1e-4)
    for _ in range(2):
        card = {"algorithm": "search", "cpu_seconds": 600, "settings": run.card_settings()}
        parent = publish_untrained(league, **card)
        run = league_run(league, cpu_minutes=10, **{"from": parent.id})
        assert run.learning_rate == 5e-5
    assert league_run(league, exploit=parent.id).learning_rate == pytest.approx(4e-5)


def test_a_run_says_what_it_chose_and_what_it_ignores(league, capsys):
    parent = publish_untrained(league, algorithm="ppo", cpu_seconds=6000)
    run = league_run(league, cpu_minutes=1, gamma=0.5, entropy=0.01, **{"from": parent.id})
    assert capsys.readouterr().err == "--gamma has no effect with --learner search.\n"
    line = {"stalled": False, "exploitability": None, "seconds": 1, "playing_seconds": 1}
    learner, rate = run.remarks(line, None)
    assert "trained with --learner ppo, and this run goes on with search" in learner
    assert "The learning rate is 0.00015" in rate
    assert not list(run.remarks(line, line))


def test_a_run_keeps_its_rules(league):
    leave_off(league_run(league, rules="columns=8,rows=7"))
    for flags in ({}, {"rules": "8X7x4"}):
        run = league_run(league, resume=True, **flags)
        assert (run.rules.name, run.settings.longest_opening) == ("8x7", 18)
    with pytest.raises(BadRequest, match="mine is for 8x7, but --rules is for 7x6"):
        league_run(league, resume=True, rules="7x6")


def test_the_restored_opponent_on_another_board_is_its_best(league):
    best = publish_untrained(league, rules=Rules(5, 4))
    assert restored_run(league, rules="5x4").opponent == best
    assert restored_run(league, opponent=best.id).rules == best.rules
