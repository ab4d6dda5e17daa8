import pyspiel
import pytest

import c4league
from c4league.cli import main
from c4league.errors import RunFailed
from c4league.game.rules import USUAL
from c4league.league.store import League
from c4train.play.game import require_known_observation
from c4train.runs.folder import RunFolder
from tests.support import (
    COMMAND,
    SMALL,
    bundled_league,
    metrics,
    named,
    press_ctrl_c,
    read_until,
    started,
    wait_for,
)
from tests.training.support import league_run


def test_a_run_outlives_its_learner_publishes_on_ctrl_c_and_resumes(tmp_path, cli, ray_address):
    command = [*COMMAND, "train", "league", "--name", "mine", "--simulations", 8, *SMALL]
    with started(command, cwd=tmp_path) as process:

        def saved_after(iteration):
            assert process.poll() is None, process.stdout.read()
            return RunFolder(tmp_path / "runs" / "mine").latest_checkpoint()[1] > iteration

        read_until(process, "win rate")
        wait_for(lambda: saved_after(0))
        (learner,) = named(process, "ray::learner_mine")
        learner.kill()
        read_until(process, "The learner was lost")
        lost_at = len(metrics(tmp_path, "mine"))
        wait_for(lambda: saved_after(lost_at))
        output = press_ctrl_c(process)
    assert process.returncode == 0, output
    assert "Published mine-v1" in output
    assert "Against random, where it began, mine-v1 is stronger" in output
    assert "ray" not in output.lower()
    before = metrics(tmp_path, "mine")
    assert before[-1]["published"] == "mine-v1"

    train = ("train", "league", "--name", "mine", "--workers", 0, "--no-bundled")
    assert "add --resume" in cli(*train).refusal
    assert "began with --width 16" in cli(*train, "--resume", "--width", 32).refusal
    assert "is the total" in cli(*train, "--resume", "--iterations", 1).refusal
    limit = ("--iterations", len(before) + 1, "--address", ray_address)
    assert cli(*train, "--resume", *limit, "--json").json["members"] == ["mine-v2"]
    *kept, new = metrics(tmp_path, "mine")
    assert kept == before
    assert (new["iteration"], new["games"]) == (len(before) + 1, before[-1]["games"] + 1024)
    assert "mine-v1" in new["results"]
    assert new["losses"]["policy_loss"] < before[0]["losses"]["policy_loss"]
    assert League.open(tmp_path / "checkpoints").member("mine-v2").card.parent == "mine-v1"


def check_ppo_trains_in_tf2_against_a_torch_member(folder):
    opponent = bundled_league().member("starter-v1")
    flags = ("--learner", "ppo", "--framework", "tf2", "--opponents", opponent.folder, "random")
    snapshots = ("--win-rate-threshold", 0, "--min-games", 1, "--iterations", 2)
    places = ("--runs", folder / "runs", "--league", folder / "checkpoints")
    command = ("train", "league", "--name", "tf", *flags, *snapshots, *places, *SMALL)
    assert main([str(word) for word in command]) == 0
    lines = metrics(folder, "tf")
    assert [line["published"] for line in lines] == ["tf-v1", "tf-v2"]
    assert set(lines[1]["results"]) == {"random", "tf-v1", "starter-v1@0"}
    player = c4league.load_agent("tf-v2@10", folder / "checkpoints")
    assert player.spec.member.card.framework == "tf2"
    assert player.move("121212").status == "first_wins"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--name", "My Run"], "lower-case letters"),
        (["--name", "../up"], "lower-case letters"),
        (["--name", "best"], "reserved"),
        (["--minutes", 0], "--minutes"),
        (["--minutes", "nan"], "--minutes"),
        (["--iterations", 0], "--iterations"),
        (["--seed", "x"], "--seed must be a whole number, not 'x'"),
        (["--gpus", "half"], "--gpus must be a valid number, not 'half'"),
        (["--workers", -1], "--workers"),
        (["--win-rate-threshold", 95], "from 0 to 1"),
        (["--framework", "tf2"], "--learner ppo"),
        (["--learner", "dqn"], "dqn"),
        (["--opponents", "random", "nobody"], "nobody"),
        (["--width", 100], "multiple of 16"),
        (["--from", "random"], "baseline"),
        (["--exploit", "negamax-2"], "takes a member"),
        (["--exploit", "best", "--exploiters", 1], "one opponent"),
        (["--opponents", "http://127.0.0.1:1"], "not an address"),
        (["--matchmaking", "elo"], "elo"),
        (["--config", "missing.toml"], "can't read"),
        (["--name", "new", "--resume"], "no run to resume"),
    ],
)
def test_bad_flags_are_refused_and_leave_nothing(cli, tmp_path, flags, cause):
    assert cause in cli("train", "league", *flags).refusal
    assert list(tmp_path.iterdir()) == []


def test_an_agent_in_the_pool_is_no_outside_measure(league, capsys):
    run = league_run(league, opponents=["random", "NegaMax-2"])
    assert [spec.name for spec in run.outside] == ["negamax-6"]
    assert "negamax-2 is in the pool" in capsys.readouterr().err


def test_an_open_spiel_with_another_observation_is_refused(monkeypatch):
    require_known_observation(USUAL)
    other = pyspiel.load_game("connect_four", {"egocentric_obs_tensor": True})
    monkeypatch.setattr("c4train.play.game.load_game", lambda _: other)
    with pytest.raises(RunFailed, match="doesn't give the observation"):
        require_known_observation(USUAL)
