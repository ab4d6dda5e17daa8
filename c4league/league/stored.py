"""A member's network straight from its verified file, without RLlib, torch or TensorFlow."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from c4league.errors import LeagueError
from c4league.game.bitboard import Floats
from c4league.game.rules import Rules
from c4league.league import vetting
from c4league.league.card import MODULE_WEIGHTS, STATE_FILE, Member, summary_of, unloadable
from c4league.nets.compiled import weight_shapes
from c4league.nets.designs import DenseDesign, Design, GraphDesign, ResidualDesign
from c4league.nets.model_arguments import rules_in

_ACTOR = "action_model."  # The one of SAC's networks that plays.


def read_design(member: Member) -> Design:
    """Refuses a member that wouldn't be safe to open, here or with RLlib."""
    member.verify()
    with blamed_on(member):
        if MODULE_WEIGHTS in member.card.files:
            vetting.require_only_arrays(member.folder / MODULE_WEIGHTS)
        data = (member.folder / STATE_FILE).read_bytes()
        state = vetting.vetted_state(data, member.card.framework, member.rules)
        config, weights = state["policy_spec"]["config"], state["weights"]
        model = config["model"]
        if isinstance(weights, dict) and any(name.startswith(_ACTOR) for name in weights):
            model = model | config["policy_model_config"]
            weights = {
                n.removeprefix(_ACTOR): w for n, w in weights.items() if n.startswith(_ACTOR)
            }
        kind, own = model.get("custom_model"), model["custom_model_config"]
        if (rules := rules_in(own)) != member.rules:
            raise ValueError(f"its model is for {rules}, but its card says {member.rules}")
        if kind in vetting.RESIDUAL_MODELS:
            return ResidualDesign(rules, _residual_weights(rules, weights, own))
        if kind == vetting.DENSE_MODEL:
            return DenseDesign.of(own, {name: w.astype(np.float32) for name, w in weights.items()})
        if kind == vetting.GRAPH_MODEL:
            return GraphDesign(rules, weights["graph"].tobytes())
        raise ValueError("its model is not one of this project's")


@contextlib.contextmanager
def blamed_on(member: Member) -> Iterator[None]:
    """What goes wrong inside means that the member's file isn't what it should be."""
    try:
        yield
    except LeagueError:
        raise
    except Exception as error:
        raise unloadable(member.id, summary_of(error).removeprefix("ValueError: ")) from error


def _residual_weights(rules: Rules, stored: Any, size: dict[str, int]) -> dict[str, Floats]:
    """TensorFlow's are a list, in the order of their names."""
    if size["blocks"] > len(stored):
        raise ValueError("it has fewer layers than its config says")
    names = weight_shapes(rules, size["width"], size["blocks"])
    arrays = stored if isinstance(stored, list) else [stored[f"network.{n}"] for n in names]
    return {name: array.astype(np.float32) for name, array in zip(names, arrays, strict=True)}
