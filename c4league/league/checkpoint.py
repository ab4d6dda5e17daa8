"""RLlib policy checkpoints: writing one that opens anywhere, and loading a member's.

`Policy` belongs to RLlib's old API stack, which is why Ray is pinned exactly.
"""

import contextlib
import io
import os
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from c4league.errors import MemberUnloadable
from c4league.game import observation
from c4league.game.bitboard import Floats
from c4league.game.rules import Rules
from c4league.league.card import Member, summary_of, unloadable
from c4league.league.stored import blamed_on, read_design
from c4league.league.vetting import GRAPH_MODEL, STOCK_CALLBACKS
from c4league.nets.compiled import CompiledNetwork, Network
from c4league.nets.designs import ResidualDesign
from c4league.runtime import frameworks
from c4league.runtime.files import as_text
from c4league.runtime.startup import collect_garbage_seldom

# What belongs to the machine or the job that trained a policy, not to the policy.
_JOB_SETTINGS: dict[str, Any] = {
    "env": None,
    "env_config": {},
    "num_gpus": 0,
    "num_gpus_per_env_runner": 0,
    "num_env_runners": 0,
    "seed": None,
    "_disable_initialize_loss_from_dummy_batch": False,
    "callbacks": STOCK_CALLBACKS,
    "sample_collector": "ray.rllib.evaluation.collectors.simple_list_collector.SimpleListCollector",
}
_lock = threading.RLock()  # Neither importing RLlib nor building a policy is safe in parallel.


def write_checkpoint(policy: Any, folder: Path, *, half: bool = True) -> None:
    """As msgpack, which outlives a Python upgrade. `half` stores the weights as float16."""
    import tree

    state = policy.get_state()
    config = _plain_part(dict(policy.config))
    if isinstance(model := policy.config["model"]["custom_model"], type):
        config["model"]["custom_model"] = f"{model.__module__}.{model.__name__}"
    portable = {
        "weights": tree.map_structure(_to_half, state["weights"]) if half else state["weights"],
        "global_timestep": int(state["global_timestep"]),
        "policy_spec": state["policy_spec"] | {"config": config | _JOB_SETTINGS},
    }
    with using_rllib():
        _leave_msgpack_unpatched()
        policy.export_checkpoint(str(folder), checkpoint_format="msgpack", policy_state=portable)


def load_policy(member: Member) -> Any:
    """The member's RLlib policy. A TF2 one needs a process in which RLlib has TensorFlow."""
    read_network(member)  # RLlib would run or build whatever the checkpoint holds or names.
    with using_rllib():
        frameworks.import_rllib(tensorflow=member.card.framework == "tf2")
        from ray.rllib.policy.policy import Policy

        _leave_msgpack_unpatched()
        try:
            return Policy.from_checkpoint(str(member.folder))
        except Exception as error:
            raise unloadable(member.id, f"RLlib can't open it ({summary_of(error)})") from error


def load_weights(member: Member) -> dict[str, Floats]:
    """A residual network's weights, named as `CompiledNetwork` takes them."""
    if member.card.framework == "tf2" and not frameworks.rllib_runs_tf2():
        return _weights_from_child(member)
    return _weights_of(member)


def load_network(member: Member) -> Network:
    """Through `Policy.from_checkpoint`, as the service loads it."""
    with blamed_on(member):
        if not member.card.network:
            model = load_policy(member).model
            network: Network = getattr(model, "action_model", model).compiled()  # SAC has several.
            return network
        return CompiledNetwork(member.rules, load_weights(member))


def read_network(member: Member) -> Network:
    """What `load_network` gives, straight from the file, which saves RLlib's import."""
    with blamed_on(member):
        return read_design(member).network()


def read_weights(member: Member) -> dict[str, Floats]:
    """What `load_weights` gives, straight from the file, without building a policy."""
    if not isinstance(design := read_design(member), ResidualDesign):
        raise unloadable(member.id, "it is not a residual network")
    return dict(design.weights)


def new_torch_policy(
    rules: Rules, model: str, model_config: dict[str, Any], weights: dict[str, Any]
) -> Any:
    """A policy around one of our models, to be written as a member. Call it in `using_rllib`."""
    frameworks.import_rllib()
    import gymnasium
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.algorithms.ppo.ppo_torch_policy import PPOTorchPolicy

    config = PPOConfig().api_stack(
        enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False
    )
    own = model_config | {"rules": rules.name}
    config.model |= {"custom_model": model, "custom_model_config": own}
    boxes = gymnasium.spaces.Box(0, 1, (observation.size_of(rules),))
    policy = PPOTorchPolicy(boxes, gymnasium.spaces.Discrete(rules.columns), config.to_dict())
    policy.set_weights(weights)
    return policy


def graph_policy(rules: Rules, graph: bytes) -> Any:
    """The policy of a member that is this ONNX graph, in the form that `GraphNetwork` takes."""
    weights = {"graph": np.frombuffer(graph, np.uint8).copy(), "unused": np.zeros(1, np.float32)}
    with using_rllib():
        return new_torch_policy(rules, GRAPH_MODEL, {"bytes": len(graph)}, weights)


@contextlib.contextmanager
def using_rllib() -> Iterator[None]:
    """One thread at a time, and without RLlib's warnings."""
    with _lock, warnings.catch_warnings(action="ignore"), frameworks.choice_kept_private():
        yield


def _leave_msgpack_unpatched() -> None:
    """Give `Policy` msgpack_numpy itself, which it would otherwise patch into msgpack.

    Ray uses msgpack too, on any thread. Under the patch, an array that is sent to another process
    arrives as a dictionary of bytes.
    """
    import msgpack_numpy
    from ray.rllib.policy import policy

    policy.try_import_msgpack = lambda error=False: msgpack_numpy


def _weights_of(member: Member) -> dict[str, Floats]:
    model = load_policy(member).model
    if not hasattr(model, "residual_weights"):
        raise unloadable(member.id, f"its model, {type(model).__name__}, is not one of ours")
    return dict(model.residual_weights())


def _weights_from_child(member: Member) -> dict[str, Floats]:
    """TensorFlow's memory goes when the child ends, and members can load in any order."""
    read_design(member)  # Saves starting a child that would only refuse it.
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__, str(member.folder)],
        stdin=subprocess.DEVNULL,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        check=False,
    )
    if child.returncode:
        lines = as_text(child.stderr).strip().splitlines()
        cause = lines[-1] if lines else f"its loader ended with status {child.returncode}"
        raise unloadable(member.id, cause.removeprefix(unloadable(member.id, "").message))
    return dict(np.load(io.BytesIO(child.stdout)))


def _plain_part(config: dict[str, Any]) -> dict[str, Any]:
    """Without classes and functions, which only a pickle could hold."""
    return {
        key: _plain_part(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if isinstance(value, dict) or _is_plain(value)
    }


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)


def _to_half(weights: np.ndarray) -> np.ndarray:
    return weights.astype(np.float16) if weights.dtype == np.float32 else weights


def _send_weights(folder: Path) -> None:
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    archive = io.BytesIO()
    try:
        np.savez(archive, allow_pickle=False, **_weights_of(Member.read(folder)))
    except MemberUnloadable as error:
        sys.exit(error.message)
    output.write(archive.getvalue())
    output.flush()


if __name__ == "__main__":
    collect_garbage_seldom()
    _send_weights(Path(sys.argv[1]))
