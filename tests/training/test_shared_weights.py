import json
from pathlib import Path

import numpy as np
import pytest

from tests.training.support import shared_run

pytestmark = pytest.mark.usefixtures("ray_address")


def weights(*layers):
    arrays = (
        [p.detach() for p in layer.parameters()]
        if hasattr(layer, "parameters")
        else layer.get_weights()
        for layer in layers
    )
    return np.concatenate([np.ravel(array) for each in arrays for array in each])


def check_only_the_first_layer_is_shared(folder, framework):
    config = shared_run(folder, framework=framework).config()
    from ray.rllib.policy.policy import Policy

    config.multi_agent(policies_to_train=["policy_0"]).training(train_batch_size=512, num_epochs=2)
    algorithm = config.build_algo()
    trained, idle = (algorithm.get_policy(f"policy_{number}").model for number in (0, 1))
    assert (type(trained).__name__, type(idle).__name__) == ("ShallowModel", "DeepModel")
    algorithm.get_policy("policy_1").export_checkpoint(str(folder / "saved"))
    shared, own, private = (
        weights(idle.shared),
        weights(trained.actor),
        weights(idle.actor, idle.critic),
    )
    assert len(shared) == 4 * 64 + 64

    algorithm.train()
    learnt = weights(trained.shared)
    assert not np.array_equal(learnt, shared)
    assert not np.array_equal(weights(trained.actor), own)
    assert np.array_equal(weights(idle.shared), learnt)
    assert np.array_equal(weights(idle.actor, idle.critic), private)

    assert np.array_equal(
        weights(Policy.from_checkpoint(str(folder / "saved")).model.shared), shared
    )
    assert np.array_equal(weights(trained.shared, idle.shared), np.tile(learnt, 2))
    algorithm.stop()


def test_only_the_first_layer_is_shared(tmp_path):
    check_only_the_first_layer_is_shared(tmp_path, "torch")


def test_the_layer_stays_shared_in_the_copy_that_each_gpu_gets(tmp_path):
    """With one real GPU RLlib copies the model as it does for the second of its fake ones."""
    config = shared_run(tmp_path).config().resources(num_gpus=2, _fake_gpus=True)
    algorithm = config.training(train_batch_size=512, num_epochs=1).build_algo()
    algorithm.train()
    towers = [t for n in (0, 1) for t in algorithm.get_policy(f"policy_{n}").model_gpu_towers]
    assert [len({id(getattr(t, part)) for t in towers}) for part in ("shared", "actor")] == [1, 4]
    algorithm.stop()


def test_the_reward_triples_and_the_checkpoint_restores_with_one_layer(cli, tmp_path):
    last = cli(
        "train", "shared-weights", "--name", "poles", "--num-iters", 4, "--simple", "--json"
    ).json
    first = json.loads((tmp_path / "runs/poles/metrics.jsonl").read_text().splitlines()[0])
    assert last["episode_reward_mean"] > 3 * first["episode_reward_mean"]
    assert Path(last["checkpoint"]).is_relative_to(tmp_path / "runs/poles")

    from ray.rllib.algorithms.algorithm import Algorithm

    restored = Algorithm.from_checkpoint(last["checkpoint"])
    assert (
        restored.get_policy("policy_0").model.shared is restored.get_policy("policy_1").model.shared
    )
    assert restored.config.simple_optimizer
    restored.stop()


def test_it_runs_with_200_agents_and_100_policies(tmp_path):
    config = shared_run(tmp_path, num_agents=200, num_policies=100).config()
    algorithm = config.training(num_epochs=1).build_algo()
    assert len(algorithm.train()["info"]["learner"]) > 50
    policies = [algorithm.get_policy(f"policy_{number}") for number in range(100)]
    assert len({id(policy.model.shared) for policy in policies}) == 1
    assert {policy.config["gamma"] for policy in policies} == {0.95, 0.99}
    algorithm.stop()
