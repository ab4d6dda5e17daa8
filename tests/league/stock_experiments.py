"""Has stock RLlib write `stock_experiments.tar.xz`: `python -m tests.league.stock_experiments`.

It holds the Tune experiments `old` and `new`, one for each API stack. Each has two trials of
self-play, with RLlib's own callbacks. A trial takes four iterations, freezes a copy of `main` after
each, and saves a checkpoint after every second.
"""

import functools
import tarfile
import tempfile
from pathlib import Path

from c4league.runtime import cluster, frameworks

ARCHIVE = Path(__file__).with_suffix(".tar.xz")


def self_play(stack):
    from ray import tune
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
    from ray.rllib.examples._old_api_stack.policy.random_policy import RandomPolicy
    from ray.rllib.examples.multi_agent import utils
    from ray.rllib.examples.rl_modules.classes.random_rlm import RandomRLModule
    from ray.rllib.policy.policy import PolicySpec

    config = PPOConfig().environment("connect_four").env_runners(num_env_runners=0)
    config.training(train_batch_size=256, num_epochs=2, lr=0.01)
    config.debugging(seed=tune.grid_search([1, 2]))
    config.multi_agent(
        policies={"main", "random"},
        policy_mapping_fn=lambda agent, *_, **__: ["main", "random"][agent],
        policies_to_train=["main"],
    )
    if stack == "new":
        specs = {"main": RLModuleSpec(), "random": RLModuleSpec(module_class=RandomRLModule)}
        config.rl_module(
            model_config={"fcnet_hiddens": [4]},
            rl_module_spec=MultiRLModuleSpec(rl_module_specs=specs),
        )
    else:
        config.api_stack(
            enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False
        )
        config.training(model={"fcnet_hiddens": [4]})
        config.multi_agent(policies={"main": PolicySpec(), "random": PolicySpec(RandomPolicy)})
    freezing = utils.SelfPlayCallback if stack == "new" else utils.SelfPlayCallbackOldAPIStack
    return config.callbacks(functools.partial(freezing, win_rate_threshold=-1))


def without_our_path(folder):
    """Pickles name their functions' files, and Tune keeps some in hex. No length may change."""
    root = bytes(Path(__file__).parents[2])
    mask = b"/" + b"_" * (len(root) - 1)
    for file in filter(Path.is_file, folder.rglob("*")):
        data = file.read_bytes().replace(root, mask)
        file.write_bytes(data.replace(root.hex().encode(), mask.hex().encode()))
    return folder


def main():
    frameworks.import_rllib()
    import pyspiel
    from ray import tune
    from ray.rllib.env.wrappers.open_spiel import OpenSpielEnv

    with (
        cluster.connect(cpus=1),
        tempfile.TemporaryDirectory() as folder,
        tarfile.open(ARCHIVE, "w:xz") as archive,
    ):
        tune.register_env("connect_four", lambda _: OpenSpielEnv(pyspiel.load_game("connect_four")))
        for stack in ("old", "new"):
            run = tune.RunConfig(
                name=stack,
                storage_path=folder,
                stop={"training_iteration": 4},
                checkpoint_config=tune.CheckpointConfig(checkpoint_frequency=2),
                verbose=0,
            )
            tune.Tuner("PPO", param_space=self_play(stack), run_config=run).fit()
            archive.add(without_our_path(Path(folder, stack)), stack)


if __name__ == "__main__":
    main()
