"""An RLModule, which is what RLlib's current API stack saves, as a member's graph."""

import logging
import math
from pathlib import Path
from typing import Any

from c4league.errors import BadRequest
from c4league.exchange.importing.filters import InputFilter, mean_std_filter, no_filter
from c4league.exchange.importing.graphs import Fitted
from c4league.exchange.importing.locate import ARGUMENTS_FILE, MODULE_STATES
from c4league.exchange.importing.restore import (
    is_missing,
    read_saved,
    require_numbers,
    require_our_game,
)
from c4league.game.rules import Rules
from c4league.league.card import summary_of
from c4league.runtime import frameworks

_PIPELINES = ("env_runner/env_to_module_connector", "env_to_module_connector")
# These change no number in an observation.
_PLAIN_CONNECTORS = {
    "AddObservationsFromEpisodesToBatch",
    "AddStatesFromEpisodesToBatch",
    "AddTimeDimToBatchAndZeroPad",
    "AgentToModuleMapping",
    "BatchIndividualItems",
    "FlattenObservations",
    "NumpyToTensor",
}


def fit_rl_module(rules: Rules, folder: Path, layout: str) -> Fitted:
    frameworks.import_rllib()
    from c4league.exchange.importing.traced import Filtered, fit_module

    module = _restored(folder)
    require_our_game(rules, module.observation_space, module.action_space)
    if module.is_stateful():
        raise BadRequest("the RLModule is recurrent; a member sees one position at a time")

    def forward(seen: Any) -> list[Any]:
        logits = module.forward_inference({"obs": seen})["action_dist_inputs"]
        return [logits, module.compute_values({"obs": seen})] if hasattr(module, "vf") else [logits]

    shape = module.observation_space.shape
    filtered = Filtered(module, forward, _filter(folder, math.prod(shape)))
    return fit_module(rules, filtered, shape, layout)


def _restored(folder: Path) -> Any:
    """As `RLModule.from_checkpoint` does, but without the training script or a GPU."""
    from ray.rllib.algorithms.ppo.default_ppo_rl_module import DefaultPPORLModule

    # Each module's constructor warns of a form of call that RLlib itself makes.
    logging.getLogger("ray._common.deprecation").setLevel(logging.ERROR)
    saved = read_saved(folder / ARGUMENTS_FILE)
    kind = saved.get("class") if isinstance(saved, dict) else None
    if not isinstance(kind, type) or is_missing(kind) or not issubclass(kind, DefaultPPORLModule):
        raise BadRequest(
            f"the RLModule is a {getattr(kind, '__name__', 'damaged one')}; only stock PPO's can "
            "be imported, so export it as ONNX and import that"
        )
    state = read_saved(next(folder / name for name in MODULE_STATES if (folder / name).is_file()))
    require_numbers(state)
    try:
        positional, named = saved["ctor_args_and_kwargs"]
        module = kind(*positional, **named)
        module.set_state(state)
        absent = set(module.get_state()) - set(state)
    except Exception as error:
        raise BadRequest(f"RLlib can't restore the RLModule ({summary_of(error)})") from error
    if absent:  # RLlib would leave them random.
        raise BadRequest(f"the RLModule's checkpoint has no weights for {min(absent)}")
    return module


def _filter(folder: Path, size: int) -> InputFilter:
    """From the algorithm checkpoint around the module, if there is one."""
    places = (above / name for above in folder.parents[:4] for name in _PIPELINES)
    pipeline = next((place for place in places if place.is_dir()), None)
    if pipeline is None:
        return no_filter(size)
    names = {each.name for each in pipeline.iterdir() if each.is_dir()} - _PLAIN_CONNECTORS
    if unknown := sorted(names - {"MeanStdFilter"}):
        raise BadRequest(
            f"the RLModule was trained behind the connector {unknown[0]}, which can't be carried "
            "over; export both as one ONNX file and import that"
        )
    if not names:
        return no_filter(size)
    by_agent = read_saved(
        next((pipeline / "MeanStdFilter").glob("state.*"), pipeline / "state.pkl")
    )
    saved = by_agent.get(folder.name) if len(by_agent) > 1 else next(iter(by_agent.values()), None)
    if saved is None:
        raise BadRequest(
            "the RLModule was trained behind a MeanStdFilter for each agent, and the checkpoint "
            f"doesn't say which is {folder.name}'s"
        )
    fields = ("running_stats", "de_mean_to_zero", "de_std_to_one", "clip_by_value")
    return mean_std_filter(*(saved[field] for field in fields))
