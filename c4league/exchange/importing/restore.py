"""Restoring somebody else's policy here, without their training script or their GPU."""

import contextlib
import io
import math
import pickle
import types
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ray.cloudpickle import cloudpickle

from c4league.errors import BadRequest
from c4league.exchange.importing.shapes import input_sizes, other_boards
from c4league.game.rules import Rules
from c4league.league.card import summary_of
from c4league.league.vetting import MODELS
from c4league.nets.model_arguments import rules_in
from c4league.runtime import frameworks

ALGORITHMS = ("ppo", "sac", "dqn")
_MODEL_KEYS = ("model", "policy_model_config", "q_model_config")


class _Missing:
    """Stands in for a callback or a mapping function from a script that isn't here."""

    def __init__(self, *_: object, **__: object) -> None:
        pass


def _code(*fields: Any) -> Any:
    """Each Python has its own form of compiled code, and can't build another's."""
    try:
        return types.CodeType(*fields)
    except (TypeError, ValueError):
        return None


def _function(code: Any, *parts: Any) -> Any:
    """What a policy computes is in its weights, so it can do without a function from its script."""
    return cloudpickle._make_function(code, *parts) if code else _Missing()


def _fill_function(function: Any, state: Any) -> None:
    if not isinstance(function, _Missing):
        cloudpickle._function_setstate(function, state)


def _builtin_type(name: str) -> Any:
    stand_ins = {"CodeType": _code, "FunctionType": _function, "LambdaType": _function}
    return stand_ins.get(name) or cloudpickle._builtin_type(name)


_FOR_ANY_PYTHON = {
    "_builtin_type": _builtin_type,
    "_make_function": _function,
    "_function_setstate": _fill_function,
}


class _Unpickler(pickle.Unpickler):
    without: Collection[str] = ()

    def find_class(self, module: str, name: str) -> Any:
        if "cloudpickle" in module and name in _FOR_ANY_PYTHON:
            return _FOR_ANY_PYTHON[name]
        if (module, name) == ("torch.storage", "_load_from_bytes"):
            import torch

            return lambda data: torch.load(io.BytesIO(data), "cpu", weights_only=False)
        if module.partition(".")[0] not in self.without:
            with contextlib.suppress(ImportError, AttributeError):
                return super().find_class(module, name)
        return type(name, (_Missing,), {"__module__": module})


def is_missing(kind: type) -> bool:
    return issubclass(kind, _Missing)


def read_saved(path: Path, without: Collection[str] = ()) -> Any:
    """A pickle, which may run any code, or a msgpack file. `without` are packages to stub."""
    import msgpack_numpy

    with unreadable(path), path.open("rb") as file:
        if path.suffix == ".pkl":
            unpickler = _Unpickler(file)
            unpickler.without = without
            return unpickler.load()
        return msgpack_numpy.load(file, strict_map_key=False)


def read_state(path: Path) -> dict[str, Any]:
    frameworks.import_rllib(tensorflow=True)  # The framework is known only after reading.
    state = read_saved(path)
    with unreadable(path):
        state["policy_spec"]["config"] = dict(state["policy_spec"]["config"])
    return dict(state)


@contextlib.contextmanager
def unreadable(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        kind = "pickle" if path.suffix == ".pkl" else "msgpack file"
        raise BadRequest(f"{path} is an unreadable {kind} ({summary_of(error)})") from error


def require_our_game(rules: Rules, seen: Any, actions: Any) -> None:
    """Of an observation space and an action space."""
    if seen.shape is None or hasattr(seen, "original_space"):
        raise BadRequest("the policy's observation space is composite; only a Box can be imported")
    size, columns = math.prod(seen.shape), 0 if actions.shape else int(getattr(actions, "n", 0))
    if columns != rules.columns or size % rules.cells:
        raise BadRequest(
            f"the policy is for another game: its spaces are an observation of shape {seen.shape} "
            f"and {actions} actions, where Connect Four has {input_sizes(rules)} and "
            f"Discrete({rules.columns}){other_boards(rules, (None, *seen.shape), columns)}"
        )


def stated_rules(state: dict[str, Any]) -> Rules | None:
    """Only our own models state theirs. Any other custom model is refused."""
    configs = (state["policy_spec"]["config"].get(key) or {} for key in _MODEL_KEYS)
    custom = [each for each in configs if each.get("custom_model") is not None]
    for each in custom:
        _require_known_model(each["custom_model"])
    return rules_in(custom[0].get("custom_model_config") or {}) if custom else None


def algorithm_of(state: dict[str, Any]) -> str:
    policy_class = state["policy_spec"]["policy_class"]
    name = policy_class if isinstance(policy_class, str) else policy_class.__name__
    for algorithm in ALGORITHMS:
        if name.startswith(algorithm.upper()):
            return algorithm
    raise BadRequest(f"the policy is a {name}; only stock PPO, SAC and DQN can be imported")


def restore_policy(state: dict[str, Any]) -> Any:
    """Of a state that `stated_rules` has passed."""
    from ray.rllib.policy.policy import Policy

    config = state["policy_spec"]["config"]
    if config["framework"] not in ("torch", "tf2"):
        raise BadRequest(
            'the policy is graph-mode TensorFlow (framework "tf"), which can\'t share a process '
            'with the others; train or export it with framework "tf2"'
        )
    require_numbers(state["weights"])
    config |= {
        "num_gpus": 0,
        "num_gpus_per_env_runner": 0,
        "callbacks": None,
        "eager_tracing": False,
    }
    config["lr"] = config.get("lr") or 0.0  # SAC leaves it out, and Keras needs one.
    kept = {key: state[key] for key in ("policy_spec", "weights", "global_timestep")}
    try:
        return Policy.from_state(kept)
    except Exception as error:
        raise BadRequest(f"RLlib can't restore the policy ({summary_of(error)})") from error


def require_numbers(weights: Any) -> None:
    import tree

    if any(np.isnan(each).any() for each in tree.flatten(weights)):
        raise BadRequest("its weights hold NaN, as they do once training has diverged")


def _require_known_model(model: object) -> None:
    if not isinstance(model, str):
        model = f"{model.__module__}.{getattr(model, '__name__', '')}"
    if model not in MODELS:
        raise BadRequest(
            f"the policy needs the custom model {model}, which is missing from what a member may "
            "use; export it as ONNX and import that"
        )
