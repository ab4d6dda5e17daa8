"""What a member may hold, so that opening somebody else's runs none of their code.

RLlib unpickles arrays and spaces even from msgpack, and imports whatever a config names.
Each refusal here is a `ValueError`.
"""

import base64
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgpack
import msgpack_numpy
import numpy as np

from c4league.errors import quoted
from c4league.game.observation import size_of
from c4league.game.rules import Rules
from c4league.nets.sessions import tensors_in

DENSE_MODEL = "c4league.nets.dense_model.DenseModel"
GRAPH_MODEL = "c4league.nets.graph_model.GraphModel"
RESIDUAL_MODELS = (
    "c4league.nets.torch_model.ResidualModel",
    "c4league.nets.tf_model.ResidualModel",
)
MODELS = (*RESIDUAL_MODELS, DENSE_MODEL, GRAPH_MODEL)
STOCK_CALLBACKS = "ray.rllib.callbacks.callbacks.RLlibCallback"

_STATE_PARTS = {"weights", "global_timestep", "policy_spec", "checkpoint_version"}
_POLICY = re.compile(r"(PPO|SAC|DQN)(Torch|TF2?)Policy")
_EXPLORATIONS = ("StochasticSampling", "EpsilonGreedy", "SoftQ", "Random")
_DOTTED_PATH = re.compile(r"[^\W\d][\w-]*(\.[\w-]+)+")
_MOST_SPACE_BYTES = 10_000


def vetted_state(data: bytes, framework: str, rules: Rules) -> dict[str, Any]:
    """A policy's state from its msgpack file."""
    state = msgpack.unpackb(data, object_hook=_only_numbers, strict_map_key=False)
    for part in state.keys() - _STATE_PARTS:
        raise ValueError(f"its checkpoint holds {quoted(part)}, which no member has")
    spec = state["policy_spec"]
    if not _POLICY.fullmatch(spec["policy_class"]):
        raise ValueError(f"its policy, {quoted(spec['policy_class'])}, is not a stock one")
    if spec["config"]["framework"] != framework:
        raise ValueError(f"its checkpoint is not for {framework}, as its card says")
    _require_our_spaces(rules, spec["observation_space"], spec["action_space"])
    _require_no_code_named(spec["config"])
    if isinstance(state["weights"], dict):  # TensorFlow's are a list, and never a graph.
        for name, array in state["weights"].items():
            if name.rpartition(".")[2] == "graph":
                _require_whole_graph(array)
    return dict(state)


def require_only_arrays(archive: Path) -> None:
    with np.load(archive, allow_pickle=False) as arrays:
        for name in arrays:
            arrays[name]  # Reading it refuses a pickle.


def _only_numbers(part: dict[Any, Any]) -> Any:
    if b"nd" in part and (part.get(b"kind") or np.dtype(part[b"type"]).kind not in "biuf"):
        raise ValueError(
            "its checkpoint holds a pickle, or other objects than numbers, as an array"
        )
    return msgpack_numpy.decode(part)


def _require_our_spaces(rules: Rules, seen: dict[str, Any], actions: dict[str, Any]) -> None:
    box, choices = seen["space"], actions["space"]
    found = (*seen, *actions, box["space"], choices["space"], choices.get("n"))
    if found != ("space", "space", "box", "discrete", rules.columns):
        raise ValueError(f"its spaces are not Connect Four's on {rules}")
    for end in ("low", "high"):
        data = zlib.decompressobj().decompress(base64.b64decode(box[end]), _MOST_SPACE_BYTES)
        if np.lib.format.read_array(io.BytesIO(data), allow_pickle=False).size != size_of(rules):
            raise ValueError(f"its spaces are not Connect Four's on {rules}")


def _require_no_code_named(config: dict[str, Any]) -> None:
    """RLlib follows the first three kinds to code. The rest are checked for good measure."""
    for path, text in _texts(config):
        if "exploration_config" in path:
            allowed = text in _EXPLORATIONS
        elif path[-1] in ("custom_model", "custom_action_dist", "custom_preprocessor"):
            allowed = text in MODELS
        elif path[0] == "callbacks":
            allowed = text == STOCK_CALLBACKS
        else:
            allowed = text.startswith("ray.rllib.") or not _DOTTED_PATH.fullmatch(text)
        if not allowed:
            raise ValueError(
                f"its {quoted(path[-1])} names {quoted(text, 80)}, but a member may name only this "
                "project's models and RLlib's stock parts"
            )


def _texts(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], str]]:
    """Each string in a config, with the keys that lead to it."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from _texts(each, (*path, key))
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _texts(each, path)


def _require_whole_graph(array: np.ndarray) -> None:
    """onnxruntime would read any file that a tensor names."""
    if array.dtype != np.uint8 or array.ndim != 1:
        raise ValueError("its graph is not a string of bytes")
    if b"location" in (graph := array.tobytes()):  # The key of a file's name. onnx loads slowly.
        import onnx

        if any(each.data_location for each in tensors_in(onnx.load_from_string(graph))):
            raise ValueError("its ONNX graph keeps data in another file")
