"""The different policies that a Tune experiment saved, in the order of their training."""

import contextlib
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from c4league.errors import BadRequest, quoted
from c4league.exchange.importing.locate import (
    MODULE_STATES,
    checkpoints_in,
    no_checkpoint_in,
    states_in,
)
from c4league.exchange.importing.restore import read_saved, read_state, unreadable
from c4league.exchange.schemas import Skipped
from c4league.runtime import frameworks
from c4league.runtime.files import read_json

_NO_WEIGHTS = ""
_SHOWN_SETTINGS = ("lr", "gamma", "train_batch_size", "num_epochs", "entropy_coeff")
# RLlib's self-play freezes an env runner's module, which has no critic. Its copy gets a random one.
_CRITIC = ("vf.", "encoder.critic_encoder.")


@dataclass(frozen=True)
class Saved:
    """One policy of one checkpoint."""

    file: Path
    place: str  # Its folder, from the experiment's.
    weights: str  # Their digest.
    settings: dict[str, Any]  # For its card.
    seed: int | None
    learning: bool  # Or else frozen, at some time before its checkpoint.
    iteration: int


def saved_in(folder: Path, policy: str | None) -> tuple[list[Saved], list[Skipped]]:
    """Each set of weights once, where it first appears; and what can't be read.

    Trials are interleaved, so that a later member has had at least as many iterations.
    """
    found, skipped, names = [], [], set[str]()
    for checkpoint in checkpoints_in(folder):
        names.update(states := states_in(checkpoint))
        if not states:
            skipped.append(Skipped(path=_within(folder, checkpoint), cause="it holds no policy"))
        iteration, config = _iteration(checkpoint), _config(checkpoint.parent)
        for name, file in states.items():
            if policy not in (None, name):
                continue
            place = _within(folder, file.parent)
            try:
                weights = _digest(file)
            except BadRequest as error:
                skipped.append(Skipped(path=place, cause=error.message))
                continue
            settings = {"trial": checkpoint.parent.name, "checkpoint": checkpoint.name}
            settings |= {"policy": name} | _shown(config)
            seed = config["seed"] if isinstance(config.get("seed"), int) else None
            learning = _is_learning(name, config)
            found.append(Saved(file, place, weights, settings, seed, learning, iteration))
    if not names:
        raise no_checkpoint_in(folder)
    if policy is not None and policy not in names:
        has = ", ".join(sorted(names, key=_naturally))
        raise BadRequest(f"{folder} has no policy {quoted(policy)}; it has: {has}")
    first: dict[str, Saved] = {}
    for each in sorted(found, key=lambda x: (x.iteration, not x.learning, _by_name(x))):
        first.setdefault(each.weights, each)  # The learner itself, rather than its frozen copy.
    if scripted := first.pop(_NO_WEIGHTS, None):  # Such as the random first opponent.
        skipped.append(Skipped(path=scripted.place, cause="it has no weights"))
    return sorted(first.values(), key=lambda x: (x.iteration, x.learning, _by_name(x))), skipped


def _by_name(saved: Saved) -> list[list[str | int]]:
    return [_naturally(saved.settings[key]) for key in ("checkpoint", "policy", "trial")]


def _naturally(name: str) -> list[str | int]:
    """main_v9 comes before main_v10."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split("([0-9]+)", name))]


def _within(folder: Path, inner: Path) -> str:
    return str(inner.relative_to(folder)) if inner != folder else folder.name


def _digest(file: Path) -> str:
    import tree

    if file.name in MODULE_STATES:
        frameworks.import_rllib()
        state = read_saved(file)
        with unreadable(file):
            weights = {name: x for name, x in state.items() if not name.startswith(_CRITIC)}
    else:
        weights = read_state(file).get("weights", {})
    with unreadable(file):
        arrays = [np.asarray(each, np.float32).tobytes() for each in tree.flatten(weights)]
    return hashlib.sha256(b"".join(arrays)).hexdigest() if arrays else _NO_WEIGHTS


def _iteration(checkpoint: Path) -> int:
    """Or else its number, where it doesn't say."""
    for file in sorted(checkpoint.glob("algorithm_state.*"))[:1]:
        with contextlib.suppress(BadRequest, LookupError, TypeError, ValueError):
            return int(read_saved(file, without=("ray", "tensorflow"))["training_iteration"])
    return int([0, *re.findall("[0-9]+", checkpoint.name)][-1])


def _config(trial: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return dict(read_json(trial / "params.json"))
    return {}


def _shown(config: dict[str, Any]) -> dict[str, Any]:
    """Under names that aren't our own flags', since a run from a member inherits those."""
    numbers = (key for key in _SHOWN_SETTINGS if isinstance(config.get(key), int | float))
    return {f"rllib_{key}": config[key] for key in numbers}


def _is_learning(name: str, config: dict[str, Any]) -> bool:
    trained = config.get("policies_to_train")
    return name in trained if isinstance(trained, list) else not name[-1:].isdigit()
