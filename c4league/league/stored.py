"""A member's network straight from its verified file, without RLlib, torch or TensorFlow."""

import contextlib
from collections.abc import Iterator
from typing import Any

import msgpack
import msgpack_numpy
import numpy as np

from c4league.game.bitboard import Floats
from c4league.league.card import Member, summary_of, unloadable
from c4league.nets.compiled import weight_shapes
from c4league.nets.designs import DenseDesign, Design, GraphDesign, ResidualDesign

STATE_FILE = "policy_state.msgpck"
DENSE_MODEL = "c4league.nets.dense_model.DenseModel"
GRAPH_MODEL = "c4league.nets.graph_model.GraphModel"
_RESIDUAL_MODELS = (
    "c4league.nets.torch_model.ResidualModel",
    "c4league.nets.tf_model.ResidualModel",
)
_ACTOR = "action_model."  # The one of SAC's networks that plays.


def read_design(member: Member) -> Design | None:
    """None if its model is none of this release's, so that only RLlib can say what it is."""
    member.verify()
    if STATE_FILE not in member.card.files or "policy_state.pkl" in member.card.files:
        return None
    with blamed_on(member):
        data = (member.folder / STATE_FILE).read_bytes()
        state = msgpack.unpackb(data, object_hook=msgpack_numpy.decode, strict_map_key=False)
        config, weights = state["policy_spec"]["config"], state["weights"]
        model = config["model"]
        if isinstance(weights, dict) and any(name.startswith(_ACTOR) for name in weights):
            model = model | config["policy_model_config"]
            weights = {
                n.removeprefix(_ACTOR): w for n, w in weights.items() if n.startswith(_ACTOR)
            }
        kind, own = model["custom_model"], model["custom_model_config"]
        if kind in _RESIDUAL_MODELS:
            return ResidualDesign(_residual_weights(weights, own))
        if kind == DENSE_MODEL:
            return DenseDesign.of(own, {name: w.astype(np.float32) for name, w in weights.items()})
        return GraphDesign(weights["graph"].tobytes()) if kind == GRAPH_MODEL else None


@contextlib.contextmanager
def blamed_on(member: Member) -> Iterator[None]:
    """What goes wrong inside means that the member's file isn't what it should be."""
    try:
        yield
    except (OSError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise unloadable(member.id, summary_of(error)) from error


def _residual_weights(stored: Any, size: dict[str, int]) -> dict[str, Floats]:
    """TensorFlow's are a list, in the order of their names."""
    names = weight_shapes(**size)
    arrays = stored if isinstance(stored, list) else [stored[f"network.{n}"] for n in names]
    return {name: array.astype(np.float32) for name, array in zip(names, arrays, strict=True)}
