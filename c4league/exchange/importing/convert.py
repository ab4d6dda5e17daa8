"""From an outside network to a member that picks the same legal moves."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from c4league.errors import BadRequest
from c4league.exchange.importing.filters import InputFilter, policy_filter
from c4league.exchange.importing.graphs import Fitted, fit, fit_each
from c4league.exchange.importing.layers import kind_of, towers_of
from c4league.exchange.importing.locate import MODULE_STATES, is_onnx
from c4league.exchange.importing.onnx_file import read_onnx
from c4league.exchange.importing.restore import (
    algorithm_of,
    read_state,
    require_our_game,
    restore_policy,
)
from c4league.exchange.importing.rl_module import fit_rl_module
from c4league.exchange.importing.tactics import likeliest_layout
from c4league.game.bitboard import legal_mask
from c4league.game.samples import sample_boards
from c4league.league.card import Member, Source, Training
from c4league.league.checkpoint import graph_policy, new_torch_policy, using_rllib, write_checkpoint
from c4league.league.store import League
from c4league.league.vetting import DENSE_MODEL
from c4league.nets.compiled import Network
from c4league.nets.graph import GraphNetwork
from c4league.nets.inputs import LAYOUTS, PUBLIC_LAYOUTS
from c4league.nets.model_arguments import own_config

DEFAULT_LAYOUT = "open-spiel"
TOLERANCE = 1e-3  # In a logit, relative to the largest.


@dataclass(frozen=True)
class Converted:
    """A policy that has been held to the original, and is ready to be published."""

    policy: Any
    algorithm: str
    source: Source
    other_layouts: Mapping[str, Network]  # As it would play in each.
    seed: int = 0

    def publish(self, league: League, member_id: str) -> Member:
        residual = hasattr(self.policy.model, "residual_weights")
        training = Training(
            run=member_id,
            algorithm=self.algorithm,
            framework=self.policy.config["framework"],
            network=own_config(self.policy.config["model"]) if residual else {},
            games=0,
            cpu_seconds=0,
            seed=self.seed,
            imported=self.source,
        )
        write = functools.partial(write_checkpoint, self.policy, half=False)
        return league.publish(training, write, member_id)


def convert(file: Path, layout: str | None) -> Converted:
    """From an ONNX file, or the state file of a policy or an RLModule. It writes nothing."""
    if is_onnx(file) and layout is None:
        fits = fit_each(read_onnx(file))
        networks: dict[str, Network] = {name: GraphNetwork(x.graph) for name, x in fits.items()}
        layout = likeliest_layout(networks)
        source = Source(framework="onnx", layout=layout)
        return Converted(graph_policy(fits[layout].graph), "onnx", source, networks)
    layout = layout or DEFAULT_LAYOUT
    if is_onnx(file):
        source = Source(framework="onnx", layout=layout)
        return _from_graph(fit(read_onnx(file), layout), "onnx", source)
    with using_rllib():
        if file.name in MODULE_STATES:
            source = Source(framework="torch", layout=layout)
            return _from_graph(fit_rl_module(file.parent, layout), "ppo", source)
        state = read_state(file)
        seed = state["policy_spec"]["config"].get("seed") or 0
        return replace(_from_policy(state, layout), seed=seed)


def _from_graph(fitted: Fitted, algorithm: str, source: Source) -> Converted:
    return Converted(graph_policy(fitted.graph), algorithm, source, fitted.other_layouts())


def _from_policy(state: dict[str, Any], layout: str) -> Converted:
    algorithm, size = algorithm_of(state), _checked_size(state["policy_spec"], layout)
    policy = restore_policy(state)
    source = Source(framework=policy.config["framework"], layout=layout)
    actor = getattr(policy.model, "action_model", policy.model)
    if type(actor).__module__.startswith("c4league.nets."):
        if layout != DEFAULT_LAYOUT:
            raise BadRequest("the policy is one of this project's own, and takes no --layout")
        return Converted(policy, algorithm, source, other_layouts={})
    inputs = policy_filter(state, size)
    if kind_of(actor) == "VisionNetwork":
        from c4league.exchange.importing.convolutional import fit_convolutional

        return _from_graph(fit_convolutional(policy, algorithm, layout, inputs), algorithm, source)
    policy = _dense_copy(policy, algorithm, layout, inputs)
    others = {
        name: replace(policy.model.design(), layout=name).network()
        for name, each in PUBLIC_LAYOUTS.items()
        if each.size == size and name != layout
    }
    return Converted(policy, algorithm, source, others)


def _checked_size(spec: dict[str, Any], layout: str) -> int:
    from ray.rllib.utils.serialization import space_from_dict

    try:
        seen = space_from_dict(spec["observation_space"])
        actions = space_from_dict(spec["action_space"])
    except Exception as error:
        raise BadRequest("the policy's spaces can't be read by this version of RLlib") from error
    require_our_game(seen, actions)
    size = math.prod(seen.shape)
    if LAYOUTS[layout].size != size:
        fitting = " or ".join(name for name, each in PUBLIC_LAYOUTS.items() if each.size == size)
        raise BadRequest(f"the policy observes {size} numbers, so it needs --layout {fitting}")
    return size


def _dense_copy(original: Any, algorithm: str, layout: str, inputs: InputFilter) -> Any:
    """A torch policy whatever the original's framework, which masks illegal moves."""
    towers = dict(zip(("policy", "value"), towers_of(original, algorithm), strict=True))
    shapes = {name: [[len(x.bias), x.activation] for x in tower] for name, tower in towers.items()}
    weights = {"input_mean": inputs.mean, "input_scale": inputs.scale}
    for name, tower in towers.items():
        for index, layer in enumerate(tower):
            weights[f"{name}.{2 * index}.weight"] = layer.weight
            weights[f"{name}.{2 * index}.bias"] = layer.bias
    config = shapes | {"layout": layout, "clip": inputs.clip}
    policy = new_torch_policy(DENSE_MODEL, config, weights)

    boards = sample_boards()
    seen = policy.model.encode(boards).reshape(-1, *original.observation_space.shape)
    expected = np.asarray(original.compute_actions(seen, explore=False)[2]["action_dist_inputs"])
    shift = np.ma.array(policy.model.compiled()(boards)[0] - expected, mask=~legal_mask(boards))
    spread = (shift.max(axis=1) - shift.min(axis=1)).max()
    if not spread <= TOLERANCE * (1 + np.abs(expected).max()):
        raise BadRequest("the policy computes something that its dense layers alone don't repeat")
    return policy
