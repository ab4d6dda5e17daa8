import pickle
import sys
import types

import gymnasium
import numpy as np
import pyspiel
import pytest
import torch

import c4league
from c4league.game.bitboard import legal_mask
from c4league.game.observation import to_observations
from c4league.game.position import as_boards
from c4league.game.rules import USUAL, read_rules
from c4league.league.checkpoint import load_policy
from tests.league.stock_policies import (
    FILTERS,
    OBSERVATIONS,
    PLANES_LAST,
    POSITIONS,
    best_legal_moves,
    stock_config,
    stock_policy,
)
from tests.support import ROOT, live_positions, new_policy

SMALL = read_rules("5x4")
SMALL_POSITIONS = live_positions(50, plies=range(20), rules=SMALL)
SMALL_SEEN = to_observations(SMALL, as_boards(SMALL_POSITIONS))


@pytest.fixture
def bring_in(cli):
    def run(path, *flags):
        return cli("import", path, "--id", "guest", "--trust", "--no-bundled", "--json", *flags)

    return run


def saved(policy, folder, **config):
    policy.config.update(config)
    policy.export_checkpoint(str(folder))
    return folder


def moves_of(positions=POSITIONS):
    return [reply.action for reply in c4league.load_agent("guest").answer(positions)]


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        ("ppo", {}),
        (
            "ppo",
            {
                "model": {
                    "fcnet_hiddens": [50],
                    "fcnet_activation": "swish",
                    "vf_share_layers": True,
                }
            },
        ),
        ("sac", {}),
        ("dqn", {}),
        ("dqn", {"hiddens": [], "dueling": False}),
    ],
)
def test_a_torch_policy_from_a_gpu_keeps_its_legal_moves(bring_in, tmp_path, algorithm, settings):
    policy = stock_policy(algorithm, **settings)
    expected = best_legal_moves(policy)
    card = bring_in(saved(policy, tmp_path / "theirs", num_gpus=1)).json
    assert (card["algorithm"], card["elo"] is None) == (algorithm, False)
    assert moves_of() == expected

    player = c4league.load_agent("guest")
    assert (
        load_policy(player.spec.member).compute_actions(OBSERVATIONS, explore=False)[0].tolist()
        == expected
    )
    assert (player.move("44").value is None) == (algorithm != "ppo")
    assert c4league.load_agent("guest@50").move("445").column in (3, 6)


def old_planes(position):
    cells = np.array(position.rows[::-1]).ravel()
    return np.concatenate([cells == 3 - position.to_move, cells == position.to_move, cells == 0])


@pytest.mark.parametrize(
    ("layout", "shape", "observe"),
    [
        ("open-spiel-old", (126,), old_planes),
        ("kaggle", (42,), lambda position: np.ravel(position.rows)),
        ("kaggle", (6, 7), lambda position: position.rows),
        ("kaggle,start=bottom,order=columns", (42,), lambda p: np.ravel(p.rows[::-1], "F")),
    ],
)
def test_other_layouts_are_translated(bring_in, tmp_path, layout, shape, observe):
    policy = stock_policy("ppo", shape=shape)
    assert bring_in(saved(policy, tmp_path / "theirs"), "--layout", layout).status == 0
    assert moves_of() == best_legal_moves(policy, np.array([*map(observe, POSITIONS)], np.float32))


@pytest.mark.usefixtures("ray_address")
def test_a_trained_filter_is_carried_over_from_a_tune_trial(bring_in, tmp_path):
    config = stock_config("ppo")
    from ray.rllib.env.wrappers.open_spiel import OpenSpielEnv
    from ray.tune import register_env

    register_env("theirs", lambda _: OpenSpielEnv(pyspiel.load_game("connect_four")))
    config.environment("theirs").env_runners(num_env_runners=0, observation_filter="MeanStdFilter")
    config.training(train_batch_size=256, num_epochs=1).multi_agent(
        policies={"red", "yellow"},
        policy_mapping_fn=lambda agent, *_, **__: ["red", "yellow"][agent],
    )
    algorithm = config.build_algo()
    algorithm.save(str(tmp_path / "trial" / "checkpoint_000000"))
    algorithm.train()
    algorithm.save(str(tmp_path / "trial" / "checkpoint_000001"))
    policy = algorithm.get_policy("yellow")
    (connector,) = policy.agent_connectors["MeanStdObservationFilterAgentConnector"]
    expected = best_legal_moves(
        policy, np.array([connector.filter(o, update=False) for o in OBSERVATIONS])
    )
    algorithm.stop()

    assert "red, yellow; choose with --policy" in bring_in(tmp_path / "trial").refusal
    assert "it has: red, yellow" in bring_in(tmp_path / "trial", "--policy", "blue").refusal
    assert "filter" in bring_in(tmp_path / "trial" / "checkpoint_000000", "--policy", "red").refusal
    assert bring_in(tmp_path / "trial", "--policy", "yellow").status == 0
    assert moves_of() == expected != best_legal_moves(policy)


@pytest.mark.parametrize("algorithm", ["ppo", "sac", "dqn"])
def test_a_convolutional_policy_keeps_its_legal_moves(bring_in, tmp_path, algorithm):
    keys = ("policy_model_config", "q_model_config") if algorithm == "sac" else ("model",)
    models = {key: {"conv_filters": FILTERS} for key in keys}
    policy = stock_policy(algorithm, shape=(6, 7, 3), **models)
    assert bring_in(saved(policy, tmp_path / "theirs")).json["algorithm"] == algorithm
    assert moves_of() == best_legal_moves(policy, PLANES_LAST)
    assert (c4league.load_agent("guest").move("44").value is None) == (algorithm != "ppo")


def stock_module(shape=(126,), actions=7, **model):
    stock_config("ppo")
    from ray.rllib.algorithms.ppo.torch.default_ppo_torch_rl_module import DefaultPPOTorchRLModule
    from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

    return DefaultPPOTorchRLModule(
        observation_space=gymnasium.spaces.Box(0, 1, shape),
        action_space=gymnasium.spaces.Discrete(actions),
        model_config=DefaultModelConfig(**model),
    )


def assert_plays_as(module, seen, positions=POSITIONS):
    batch = {"obs": torch.tensor(seen, dtype=torch.float32)}
    logits = module.forward_inference(batch)["action_dist_inputs"].numpy(force=True)
    replies = c4league.load_agent("guest").answer(positions)
    legal = legal_mask(positions[0].rules, as_boards(positions))
    expected = np.where(legal, logits, -np.inf).argmax(axis=1)
    assert [reply.action for reply in replies] == expected.tolist()
    values = module.compute_values(batch).clamp(-1, 1).tolist()
    assert [reply.value for reply in replies] == pytest.approx(values, abs=1e-3)


def test_a_convolutional_rl_module_keeps_its_moves_and_values(bring_in, tmp_path):
    module = stock_module((6, 7, 3), conv_filters=[[4, 3, 1], [4, 2, 2]])
    module.save_to_path(tmp_path / "theirs")
    assert bring_in(tmp_path / "theirs").status == 0
    assert_plays_as(module, PLANES_LAST)


@pytest.mark.usefixtures("ray_address")
def test_what_ppo_saves_by_default_comes_in_with_its_filter(bring_in, tmp_path):
    stock_config("ppo")
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.connectors.env_to_module import MeanStdFilter

    class Glimpses(gymnasium.Env):
        observation_space = gymnasium.spaces.Box(-9, 9, (126,))
        action_space = gymnasium.spaces.Discrete(7)

        def __init__(self, _config=None):
            pass

        def reset(self, *, seed=None, options=None):
            return OBSERVATIONS[self.np_random.integers(len(OBSERVATIONS))], {}

        def step(self, action):
            return self.reset()[0], float(action == 3), action == 0, False, {}

    config = PPOConfig().environment(Glimpses).training(train_batch_size=256, num_epochs=1)
    config.env_runners(num_env_runners=0, env_to_module_connector=lambda *_, **__: MeanStdFilter())
    algorithm = config.build_algo()
    algorithm.train()
    trial = tmp_path / "trial"
    algorithm.save_to_path(trial / "checkpoint_000000")
    module = algorithm.learner_group._learner.module["default_policy"]
    (connector,) = algorithm.env_runner._env_to_module[MeanStdFilter]
    seen = np.array([connector._filters[None](each, update=False) for each in OBSERVATIONS])
    algorithm.stop()

    assert "it has: default_policy" in bring_in(trial, "--policy", "red").refusal
    pipeline = next(trial.rglob("env_to_module_connector"))
    (pipeline / "FrameStacking").mkdir()
    assert "behind the connector FrameStacking" in bring_in(trial).refusal
    (pipeline / "FrameStacking").rmdir()
    assert bring_in(trial).json["algorithm"] == "ppo"
    assert_plays_as(module, seen)


def test_a_policy_for_another_board_needs_its_rules(bring_in, tmp_path):
    policy = stock_policy("ppo", shape=(60,), actions=5)
    folder = saved(policy, tmp_path / "theirs")
    assert "for the rules 7x6; its shapes would fit --rules 5x4 or 5x6." in bring_in(folder).refusal
    assert "needs --layout pettingzoo" in bring_in(folder, "--rules", "5x6").refusal
    assert bring_in(folder, "--rules", "5x4").json["rules"] == "5x4"
    assert moves_of(SMALL_POSITIONS) == best_legal_moves(policy, SMALL_SEEN, SMALL_POSITIONS)


def test_so_does_an_rl_module(bring_in, tmp_path):
    module = stock_module((4, 5, 3), actions=5, conv_filters=[[4, 3, 1]])
    module.save_to_path(tmp_path / "theirs")
    assert "would fit --rules 5x4." in bring_in(tmp_path / "theirs").refusal
    assert bring_in(tmp_path / "theirs", "--rules", "5x4").status == 0
    assert_plays_as(module, SMALL_SEEN.reshape(-1, 3, 4, 5).transpose(0, 2, 3, 1), SMALL_POSITIONS)


def test_a_policy_of_our_own_brings_its_rules(bring_in, tmp_path):
    folder = saved(new_policy(3, SMALL), tmp_path / "ours")
    assert f"is for 5x4, but --rules is for {USUAL}" in bring_in(folder, "--rules", USUAL).refusal
    assert bring_in(folder).json["rules"] == "5x4"


def test_the_training_script_is_not_needed(bring_in, tmp_path, monkeypatch):
    script = types.ModuleType("their_script")
    script.Callbacks = type("Callbacks", (), {"__module__": "their_script"})
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "their_script", script)
        policy = stock_policy("ppo")
        folder = saved(policy, tmp_path / "theirs", callbacks=script.Callbacks)
    assert bring_in(folder).status == 0
    assert moves_of() == best_legal_moves(policy)


def test_a_checkpoint_that_python_3_10_pickled_comes_in(bring_in):
    """Its config holds a lambda and a class of callbacks, as that Python compiled them."""
    folder = ROOT / "tests" / "league" / "from_python_3_10"
    with pytest.raises(TypeError):
        pickle.loads((folder / "policy_state.pkl").read_bytes())
    assert bring_in(folder).status == 0
    policy = stock_policy("ppo", model={"fcnet_hiddens": [8]})
    policy.set_weights(dict(np.load(folder / "weights.npz")))
    assert moves_of() == best_legal_moves(policy)


def test_a_policy_of_our_own_comes_in_as_it_is(bring_in, cli, tmp_path):
    policy = new_policy(3)
    assert bring_in(saved(policy, tmp_path / "ours")).json["network"] == {"width": 16, "blocks": 1}
    assert moves_of() == best_legal_moves(policy)
    assert "is taken" in bring_in(tmp_path / "ours").refusal
    assert "reserved" in cli("import", "ours", "--id", "mcts-5", "--trust").refusal


def test_nothing_is_unpickled_without_trust(cli, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    (tmp_path / "policy_state.pkl").write_bytes(pickle.dumps(Trap()))
    assert "runs any code" in cli("import", tmp_path, "--id", "guest").refusal
    assert not (tmp_path / "sprung").exists()


def write(path, data=b""):
    path.parent.mkdir(parents=True)
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda to: saved(stock_policy("ppo", shape=(4,), actions=2), to), "another game"),
        (lambda to: saved(stock_policy("ppo", shape=(42,)), to), "--layout kaggle"),
        (lambda to: saved(stock_policy("ppo"), to, framework="tf"), "graph-mode"),
        (
            lambda to: saved(stock_policy("ppo"), to, model={"custom_model": "theirs"}),
            "model theirs",
        ),
        (lambda to: saved(stock_policy("ppo"), to, observation_filter="MeanStdFilter"), "filter"),
        (lambda to: saved(stock_policy("ppo", model={"use_lstm": True}), to), "fully connected"),
        (lambda to: stock_module(use_lstm=True).save_to_path(to), "recurrent"),
        (lambda to: stock_module((4,)).save_to_path(to), "another game"),
        (lambda to: saved(stock_policy("dqn", noisy=True), to), "noisy"),
        (lambda to: write(to / "learner_group" / "state.pkl"), "holds no RLlib policy or RLModule"),
        (lambda to: write(to / "policy_state.pkl", b"\x80\x05torn"), "unreadable pickle"),
        (lambda to: to.mkdir(), "holds no RLlib policy"),
        (lambda to: None, "doesn't exist"),
    ],
)
def test_what_cannot_be_taken_is_named_and_changes_nothing(bring_in, tmp_path, make, cause):
    make(tmp_path / "theirs")
    assert cause in bring_in(tmp_path / "theirs").refusal
    assert not (tmp_path / "checkpoints").exists()
