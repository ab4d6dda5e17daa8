import itertools
import json

import numpy as np
import pytest

from c4train.central_critic.settings import CentralCriticSettings
from tests.support import run_command
from tests.training.support import critic_run

pytestmark = pytest.mark.usefixtures("ray_address")


def check_who_sees_the_partner(folder, framework):
    config = critic_run(folder, framework=framework).config()
    from c4train.central_critic.game import OWN_VIEW, PARTNER_ACTION, PARTNER_VIEW

    algorithm = config.build_algo()
    batches = algorithm.env_runner.sample().policy_batches
    for own, partner in itertools.permutations(batches):
        batch, policy = batches[own], algorithm.get_policy(own)
        assert np.array_equal(batch["eps_id"], batches[partner]["eps_id"])
        assert np.array_equal(
            batch["obs"][:, PARTNER_ACTION], np.eye(2)[batches[partner]["actions"]]
        )
        assert np.array_equal(batch["obs"][:, PARTNER_VIEW], batches[partner]["obs"][:, OWN_VIEW])

        changed = batch["obs"].copy()
        changed[:, OWN_VIEW.stop :] = 1 - changed[:, OWN_VIEW.stop :]
        real, other = (
            policy.compute_actions(obs, explore=False)[2] for obs in (batch["obs"], changed)
        )
        assert np.array_equal(real["action_dist_inputs"], other["action_dist_inputs"])
        assert not np.allclose(real["vf_preds"], other["vf_preds"])
        np.testing.assert_allclose(
            batch["value_targets"] - batch["advantages"], real["vf_preds"], atol=1e-5
        )
    algorithm.stop()


def test_the_critic_sees_the_partners_action_and_the_actor_does_not(tmp_path):
    check_who_sees_the_partner(tmp_path, "torch")


def test_it_reaches_the_reward_in_graph_mode_too(tmp_path):
    done = run_command(
        "train", "central-critic", "--framework", "tf", "--as-test", "--json", cwd=tmp_path
    )
    assert json.loads(done.stdout)["episode_reward_mean"] >= 7.99


def test_as_a_test_it_fails_short_of_the_reward_and_can_resume(cli, tmp_path):
    command = ("train", "central-critic", "--name", "two-step", "--as-test")
    short = cli(*command, "--stop-timesteps", 800)
    assert short.status == 1
    assert "short of 7.99" in short.err
    assert (
        "is a `train central-critic` run"
        in cli("train", "league", *command[2:4], "--resume").refusal
    )
    resumed = cli(*command, "--resume", "--json").json
    assert (resumed["episode_reward_mean"] >= 7.99, resumed["members"]) == (True, [])
    assert resumed["steps"] == 400 * resumed["iteration"]
    assert not (tmp_path / "checkpoints").exists()


def test_the_gpus_default_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("RLLIB_NUM_GPUS", "1")
    assert CentralCriticSettings().with_gpus_from_environment().gpus == 1
    assert CentralCriticSettings(gpus=0).with_gpus_from_environment().gpus == 0
