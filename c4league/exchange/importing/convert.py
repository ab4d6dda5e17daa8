"""From an outside network to a member that picks the same legal moves."""

import functools
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from c4league.errors import BadRequest, LeagueError
from c4league.exchange.importing.filters import InputFilter, policy_filter
from c4league.exchange.importing.graphs import Fitted, fit, fit_each
from c4league.exchange.importing.layers import kind_of, towers_of
from c4league.exchange.importing.locate import MODULE_STATES, is_onnx
from c4league.exchange.importing.onnx_file import read_onnx
from c4league.exchange.importing.probation import Newcomer
from c4league.exchange.importing.probes import Probe
from c4league.exchange.importing.restore import (
    algorithm_of,
    read_state,
    require_our_game,
    restore_policy,
    stated_rules,
)
from c4league.exchange.importing.rl_module import fit_rl_module
from c4league.exchange.importing.shapes import checked_feed
from c4league.exchange.importing.tactics import likeliest_layout
from c4league.exchange.schemas import LAYOUT_KEY, RULES_KEY
from c4league.game.bitboard import Floats, legal_mask
from c4league.game.rules import USUAL, Rules, one_set, rules_if_given
from c4league.game.samples import sample_boards
from c4league.league.card import Source, Training, summary_of
from c4league.league.checkpoint import graph_policy, new_torch_policy, using_rllib, write_checkpoint
from c4league.league.vetting import DENSE_MODEL
from c4league.nets.compiled import Network
from c4league.nets.dense import Layer
from c4league.nets.encodings import NAMED
from c4league.nets.graph import GraphNetwork
from c4league.nets.graph_wrapping import Feed, feed_for
from c4league.nets.model_arguments import own_config

DEFAULT_LAYOUT = "open-spiel"
TOLERANCE = 1e-3  # In a logit, relative to the largest.


def convert(given: Rules | None, file: Path, layout: str | None) -> Newcomer:
    """From an ONNX file, or the state file of a policy or an RLModule. It writes nothing."""
    if is_onnx(file):
        return _from_onnx(given, read_onnx(file), layout)
    try:
        with using_rllib():
            return _from_checkpoint(given, file, layout or DEFAULT_LAYOUT)
    except LeagueError:
        raise
    except Exception as error:  # A pickle may hold anything.
        raise BadRequest(f"the policy can't be converted ({summary_of(error)})") from error


def _from_checkpoint(given: Rules | None, file: Path, layout: str) -> Newcomer:
    if file.name in MODULE_STATES:
        return _from_graph(fit_rl_module(given or USUAL, file.parent, layout), "ppo", "torch")
    state = read_state(file)
    rules = one_set({"the policy": stated_rules(state), "--rules": given})
    seed = state["policy_spec"]["config"].get("seed") or 0
    return _from_policy(rules, state, layout).with_card(seed=seed)


def _newcomer(
    rules: Rules, policy: Any, algorithm: str, source: Source, probe: Probe | None
) -> Newcomer:
    residual = hasattr(policy.model, "residual_weights")
    own = own_config(policy.config["model"])
    training = Training(
        run="",
        rules=rules,
        algorithm=algorithm,
        framework=policy.config["framework"],
        network={name: own[name] for name in ("width", "blocks")} if residual else {},
        games=0,
        cpu_seconds=0,
        seed=0,
        imported=source,
    )
    return Newcomer(training, functools.partial(write_checkpoint, policy, half=False), probe)


def _from_onnx(given: Rules | None, model: onnx.ModelProto, layout: str | None) -> Newcomer:
    stated = {each.key: each.value for each in model.metadata_props}
    try:
        stated_as = rules_if_given(stated.get(RULES_KEY))
    except BadRequest as error:
        raise BadRequest(f"in the network's metadata {RULES_KEY}: {error.message}") from error
    rules = one_set({"the network": stated_as, "--rules": given})
    if layout := layout or next((x for x in NAMED if x == stated.get(LAYOUT_KEY)), None):
        return _from_graph(fit(rules, model, layout), "onnx", "onnx")
    fits = fit_each(rules, model)
    probes = [each.probe() for each in fits]
    networks = [probe.candidates() for probe in probes]
    found = likeliest_layout(rules, {name: x for each in networks for name, x in each.items()})
    place = next(place for place, each in enumerate(networks) if found in each)
    fitted, probe = fits[place], probes[place]
    if model.graph.output[2:]:  # Which is its value shows only in the right layout.
        probe = (fitted := fit(rules, model, found)).probe()
    found = probe.with_its_value(found)
    fitted = fitted if fitted.feed.layout == found else fit(rules, model, found)
    return replace(_from_graph(fitted, "onnx", "onnx"), by_trial=True)


def _from_graph(fitted: Fitted, algorithm: str, framework: Any) -> Newcomer:
    rules, source = fitted.feed.rules, Source(framework=framework, layout=fitted.feed.layout)
    return _newcomer(rules, graph_policy(rules, fitted.graph), algorithm, source, fitted.probe())


def _from_policy(rules: Rules, state: dict[str, Any], layout: str) -> Newcomer:
    algorithm, feed = algorithm_of(state), _checked_feed(rules, state["policy_spec"], layout)
    policy = restore_policy(state)
    source = Source(framework=policy.config["framework"], layout=feed.layout)
    actor = getattr(policy.model, "action_model", policy.model)
    if type(actor).__module__.startswith("c4league.nets."):
        if feed.layout != DEFAULT_LAYOUT:
            raise BadRequest("the policy is one of this project's own, and takes no --layout")
        return _newcomer(rules, policy, algorithm, source, probe=None)

    from c4league.exchange.importing.convolutional import fit_convolutional
    from c4league.exchange.importing.traced import Filtered, dense_forward, fit_module, probe_of

    inputs = policy_filter(state, feed.places.size)
    if kind_of(actor) == "VisionNetwork":
        fitted = fit_convolutional(rules, policy, algorithm, layout, inputs)
        return _from_graph(fitted, algorithm, source.framework)
    towers = towers_of(policy, algorithm)
    module = Filtered(None, dense_forward(*towers), inputs)
    if feed.layout in NAMED and (feed.places.ravel() == np.arange(feed.places.size)).all():
        copy = _dense_copy(rules, policy, towers, feed.layout, inputs)
        return _newcomer(rules, copy, algorithm, source, probe_of(rules, module, feed.places.shape))
    fitted = fit_module(rules, module, feed.places.shape, layout)  # Our dense model can't see so.
    seen = module.filtered_array(feed.inputs(sample_boards(rules)))
    _require_same_moves(rules, policy, seen, GraphNetwork(rules, fitted.graph))
    return _from_graph(fitted, algorithm, source.framework)


def _checked_feed(rules: Rules, spec: dict[str, Any], layout: str) -> Feed:
    from ray.rllib.utils.serialization import space_from_dict

    try:
        seen = space_from_dict(spec["observation_space"])
        actions = space_from_dict(spec["action_space"])
    except Exception as error:
        raise BadRequest("the policy's spaces can't be read by this version of RLlib") from error
    require_our_game(rules, seen, actions)
    flat = feed_for(rules, layout, (None, math.prod(seen.shape)))
    shape = (None, *seen.shape)
    return (
        feed_for(rules, layout, shape) or flat or checked_feed(rules, shape, rules.columns, layout)
    )


def _dense_copy(
    rules: Rules, original: Any, layers: tuple[list[Layer], ...], layout: str, inputs: InputFilter
) -> Any:
    """A torch policy whatever the original's framework, which masks illegal moves."""
    towers = dict(zip(("policy", "value"), layers, strict=True))
    shapes = {name: [[len(x.bias), x.activation] for x in tower] for name, tower in towers.items()}
    weights = {"input_mean": inputs.mean, "input_scale": inputs.scale}
    for name, tower in towers.items():
        for index, layer in enumerate(tower):
            weights[f"{name}.{2 * index}.weight"] = layer.weight
            weights[f"{name}.{2 * index}.bias"] = layer.bias
    config = shapes | {"layout": layout, "clip": inputs.clip}
    policy = new_torch_policy(rules, DENSE_MODEL, config, weights)

    seen = policy.model.encode(sample_boards(rules))
    _require_same_moves(rules, original, seen, policy.model.compiled())
    return policy


def _require_same_moves(rules: Rules, original: Any, seen: Floats, copy: Network) -> None:
    """`seen` is the sample boards, as the original's first layer takes them."""
    boards, seen = sample_boards(rules), seen.reshape(-1, *original.observation_space.shape)
    expected = np.asarray(original.compute_actions(seen, explore=False)[2]["action_dist_inputs"])
    found = copy(boards)[0]
    shift = np.ma.array(found - expected, mask=~legal_mask(rules, boards))
    spread = (shift.max(axis=1) - shift.min(axis=1)).max()
    if not spread <= TOLERANCE * (1 + np.abs(expected).max()):
        raise BadRequest("the policy computes something that its dense layers alone don't repeat")
