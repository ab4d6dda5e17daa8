"""RLlib's algorithms: building one, reading its results, and restoring its checkpoint."""

import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ray.tune.trainable import trainable

from c4league.exchange.importing.restore import read_saved
from c4train.runs.pace import Clocks, clock_of
from c4train.runs.run import Run

_LOSSES = ("policy_loss", "vf_loss", "actor_loss", "critic_loss")
T = TypeVar("T")


def base_config(config: Any, run: Run[Any]) -> Any:
    """The settings that every job shares. `Policy` exists only on RLlib's old API stack.

    A checkpoint pickles its config, so a job puts none of our records in it.
    """
    return (
        config.api_stack(
            enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False
        )
        .framework(run.framework)
        .environment(disable_env_checking=True)
        .env_runners(num_env_runners=run.workers, sample_timeout_s=None)
        # Or PPO would count an iteration in which its workers were lost, and nothing was played.
        .reporting(min_sample_timesteps_per_iteration=1)
        .fault_tolerance(env_runner_health_probe_timeout_s=3)  # A stop waits for it.
        .resources(num_gpus=run.settings.gpus, num_cpus_for_main_process=run.learner_cores)
        .debugging(seed=run.settings.seed, log_level="ERROR", log_sys_usage=False)
    )


def build(config: Any) -> Any:
    """It would leave an empty folder for its logs in ~/ray_results."""
    with tempfile.TemporaryDirectory() as logs:
        trainable.DEFAULT_STORAGE_PATH = logs
        return config.build_algo()


def restore(algorithm: Any, folder: Path) -> None:
    """Takes the weights, the optimiser's state and any buffer, but not the stored config.

    In checkpoints of earlier releases that config holds our classes, by paths that have gone.
    """

    def read(path: Path) -> dict[str, Any]:
        state = read_saved(path, without=("c4league", "c4train"))
        return {name: part for name, part in state.items() if name != "policy_spec"}

    if algorithm.config.framework_str == "tf2":
        # Adam makes its moments at its first step, and RLlib restores only those that exist.
        algorithm.env_runner.foreach_policy_to_train(
            lambda policy, _: policy._optimizer.build(policy.model.trainable_variables())
        )
    state = read(folder / "algorithm_state.pkl")
    names, filters = (state["worker"][part] for part in ("policy_ids", "filters"))
    policies = {name: read(folder / "policies" / name / "policy_state.pkl") for name in names}
    algorithm.__setstate__(state | {"worker": {"filters": filters, "policy_states": policies}})


def read_clocks(algorithm: Any) -> Clocks:
    clocks = algorithm.env_runner_group.foreach_env_runner(clock_of)
    return {process: seconds for clock in clocks for process, seconds in clock.items()}


def finite(value: float | None) -> float | None:
    """RLlib reports NaN until an episode has ended, and JSON has no NaN."""
    return float(value) if value is not None and math.isfinite(value) else None


def losses_of(result: dict[str, Any]) -> dict[str, float | None]:
    """Named by policy too, where a job trains several."""
    learners = result["info"]["learner"]
    return {
        f"{policy}/{name}" if len(learners) > 1 else name: finite(stats["learner_stats"][name])
        for policy, stats in learners.items()
        for name in _LOSSES
        if name in stats.get("learner_stats", {})
    }


def on_playing_runners(algorithm: Any, function: Callable[[Any], T]) -> list[T]:
    """Call a function on each runner that plays: the remote ones, or else the local one."""
    group = algorithm.env_runner_group
    return list(group.foreach_env_runner(function, local_env_runner=not group.num_remote_workers()))
