"""RLlib's own policies, as somebody else would have saved them."""

import numpy as np

from c4league.cli import main
from c4league.game.bitboard import legal_mask
from c4league.game.observation import to_observations
from c4league.game.position import as_boards
from c4league.game.rules import USUAL
from c4league.runtime import frameworks
from tests.support import live_positions

TF2_NAMES = ("ppo", "sac", "dqn", "ppo-grid", "ppo-conv")
FILTERS = [[4, [3, 2], 1], [4, [2, 3], 2], [8, [3, 4], 1]]
POSITIONS = live_positions(150, plies=range(42))
OBSERVATIONS = to_observations(USUAL, as_boards(POSITIONS))
PLANES_LAST = OBSERVATIONS.reshape(-1, 3, 6, 7).transpose(0, 2, 3, 1)


def stock_config(algorithm, framework="torch"):
    frameworks.import_rllib(tensorflow=framework != "torch")
    from ray.rllib.algorithms import dqn, ppo, sac

    config = {"ppo": ppo.PPOConfig, "sac": sac.SACConfig, "dqn": dqn.DQNConfig}[algorithm]()
    return config.framework(framework, eager_tracing=False).api_stack(
        enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False
    )


def stock_policy(algorithm, framework="torch", shape=(126,), actions=7, **settings):
    import gymnasium

    config = stock_config(algorithm, framework).update_from_dict(settings)
    from ray.rllib.utils.tf_utils import get_tf_eager_cls_if_necessary

    policy_class = config.algo_class.get_default_policy_class(config)
    spaces = gymnasium.spaces.Box(-9, 9, shape), gymnasium.spaces.Discrete(actions)
    return get_tf_eager_cls_if_necessary(policy_class, config)(*spaces, config.to_dict())


def best_legal_moves(policy, observations=OBSERVATIONS, positions=POSITIONS):
    logits = policy.compute_actions(observations, explore=False)[2]["action_dist_inputs"]
    legal = legal_mask(positions[0].rules, as_boards(positions))
    return np.where(legal, logits, -np.inf).argmax(axis=1).tolist()


def import_tf2_policies(parent):
    """In a process that has TensorFlow. Beside each folder, its best moves are saved."""
    for name in TF2_NAMES:
        shape, layout = ((6, 7), "kaggle") if "grid" in name else ((126,), "open-spiel")
        seen = np.array([p.rows for p in POSITIONS], np.float32) if "grid" in name else OBSERVATIONS
        folder, settings = parent / name, {"lr": 1e-3}
        if "conv" in name:
            shape, seen, settings["model"] = (6, 7, 3), PLANES_LAST, {"conv_filters": FILTERS}
        saved = stock_policy(name.partition("-")[0], "tf2", shape, **settings)
        saved.export_checkpoint(str(folder))
        np.save(folder.with_suffix(".npy"), best_legal_moves(saved, seen))
        league = ["--league", str(folder.with_name("checkpoints")), "--no-bundled"]
        assert (
            main(["import", str(folder), "--id", name, "--trust", "--layout", layout, *league]) == 0
        )
