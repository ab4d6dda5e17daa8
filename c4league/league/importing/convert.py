"""From an outside policy to a member that picks the same legal moves."""

import functools
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from c4league.errors import BadRequest
from c4league.game import bitboard, observation
from c4league.game.bitboard import COLUMNS, Boards, Floats
from c4league.league.card import Member, Source, Training
from c4league.league.checkpoint import using_rllib, write_checkpoint
from c4league.league.importing.layers import towers_of
from c4league.league.importing.restore import algorithm_of, read_state, restore_policy
from c4league.league.store import League
from c4league.nets.inputs import LAYOUTS
from c4league.nets.model_arguments import own_config

DEFAULT_LAYOUT = "open-spiel"
TOLERANCE = 1e-3  # In a logit, relative to the largest.


class InputFilter(NamedTuple):
    mean: Floats
    scale: Floats
    clip: float = 0  # None at 0.


def import_member(league: League, state_file: Path, member_id: str, layout: str | None) -> Member:
    """Nothing is written until the converted network has been held to the original."""
    with using_rllib():
        state = read_state(state_file)
        algorithm = algorithm_of(state)
        layout = _checked_layout(state["policy_spec"], layout)
        policy = restore_policy(state)
        source = Source(framework=policy.config["framework"], layout=layout)
        actor = getattr(policy.model, "action_model", policy.model)
        if not type(actor).__module__.startswith("c4league.nets."):
            policy = _converted(policy, algorithm, layout, _filter_of(state, LAYOUTS[layout].size))
        elif layout != DEFAULT_LAYOUT:
            raise BadRequest("the policy is one of this project's own, and takes no --layout")
    residual = hasattr(policy.model, "residual_weights")
    training = Training(
        run=member_id,
        algorithm=algorithm,
        framework=policy.config["framework"],
        network=own_config(policy.config["model"]) if residual else {},
        games=0,
        cpu_seconds=0,
        seed=state["policy_spec"]["config"].get("seed") or 0,
        imported=source,
    )
    write = functools.partial(write_checkpoint, policy, half=False)
    return league.publish(training, write, member_id)


def _checked_layout(spec: dict[str, Any], layout: str | None) -> str:
    from ray.rllib.utils.serialization import space_from_dict

    try:
        seen, actions = (
            space_from_dict(spec[f"{kind}_space"]) for kind in ("observation", "action")
        )
    except Exception as error:
        raise BadRequest("the policy's spaces can't be read by this version of RLlib") from error
    size = math.prod(seen.shape or ())
    sizes = {name: each.size for name, each in LAYOUTS.items() if name != "tactical"}
    if getattr(actions, "n", None) != COLUMNS or actions.shape or size not in sizes.values():
        raise BadRequest(
            f"the policy is for another game: its spaces are an observation of shape {seen.shape} "
            f"and {actions} actions, where Connect Four has 126 or 42 numbers and Discrete(7)"
        )
    if hasattr(seen, "original_space"):
        raise BadRequest("the policy's observation space is composite; only a Box can be imported")
    if sizes[layout or DEFAULT_LAYOUT] != size:
        fitting = " or ".join(name for name in sizes if sizes[name] == size)
        raise BadRequest(f"the policy observes {size} numbers, so it needs --layout {fitting}")
    return layout or DEFAULT_LAYOUT


def _filter_of(state: dict[str, Any], size: int) -> InputFilter:
    """A policy trained behind a filter answers differently without it."""
    from ray.rllib.utils.filter import RunningStat
    from ray.rllib.utils.numpy import SMALL_NUMBER

    name = state["policy_spec"]["config"].get("observation_filter") or "NoFilter"
    if name == "NoFilter":
        return InputFilter(np.zeros(size, np.float32), np.ones(size, np.float32))
    for connector, saved in state.get("connector_configs", {}).get("agent", (None, []))[1]:
        if connector.endswith("MeanStdObservationFilterAgentConnector"):
            seen = RunningStat.from_state(saved["running_stats"][0])
            if seen.n > 1 and saved["demean"] and saved["destd"]:
                scale = 1 / (seen.std + SMALL_NUMBER)
                mean, scale = (np.ravel(each).astype(np.float32) for each in (seen.mean, scale))
                return InputFilter(mean, scale, float(saved["clip"] or 0))
    raise BadRequest(
        f"the policy was trained behind the observation filter {getattr(name, '__name__', name)}, "
        "which can't be carried over: the checkpoint holds no means and deviations for it"
    )


def _converted(original: Any, algorithm: str, layout: str, inputs: InputFilter) -> Any:
    """A torch policy whatever the original's framework, which masks illegal moves."""
    import gymnasium
    import torch
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.algorithms.ppo.ppo_torch_policy import PPOTorchPolicy

    towers = dict(zip(("policy", "value"), towers_of(original, algorithm), strict=True))
    shapes = {name: [[len(x.bias), x.activation] for x in tower] for name, tower in towers.items()}
    config = PPOConfig().api_stack(
        enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False
    )
    config.model["custom_model"] = "c4league.nets.dense_model.DenseModel"
    config.model["custom_model_config"] = shapes | {"layout": layout, "clip": inputs.clip}
    boxes = gymnasium.spaces.Box(0, 1, (observation.SIZE,))
    policy = PPOTorchPolicy(boxes, gymnasium.spaces.Discrete(COLUMNS), config.to_dict())

    weights = {"input_mean": inputs.mean, "input_scale": inputs.scale}
    for name, tower in towers.items():
        for index, layer in enumerate(tower):
            weights |= {
                f"{name}.{2 * index}.weight": layer.weight,
                f"{name}.{2 * index}.bias": layer.bias,
            }
    policy.model.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    boards = _sample_boards()
    seen = policy.model.encoder()(boards).reshape(-1, *original.observation_space.shape)
    expected = np.asarray(original.compute_actions(seen, explore=False)[2]["action_dist_inputs"])
    shift = np.ma.array(
        policy.model.compiled()(boards)[0] - expected, mask=~bitboard.legal_mask(boards)
    )
    if not (shift.max(axis=1) - shift.min(axis=1)).max() <= TOLERANCE * (
        1 + np.abs(expected).max()
    ):
        raise BadRequest("the policy computes something that its dense layers alone don't repeat")
    return policy


def _sample_boards() -> Boards:
    generator, games = np.random.default_rng(0), np.zeros((16, 2), np.int64)
    seen = []
    while len(games):
        seen.append(games)
        games = bitboard.after(
            games, (generator.random((len(games), COLUMNS)) * bitboard.legal_mask(games)).argmax(1)
        )
        games = games[bitboard.statuses(games) == bitboard.PLAYING]
    return np.concatenate(seen)
