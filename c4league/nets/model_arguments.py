"""RLlib calls a model in two ways: by position if it has the class, by name if it has a path."""

from collections.abc import Mapping
from typing import Any

from c4league.game.rules import USUAL, Rules, read_rules

_NAMES = ("obs_space", "action_space", "num_outputs", "model_config", "name")


def base_arguments(positional: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
    """The five that `ModelV2` takes, without the custom ones that may come with them."""
    return positional or tuple(named[name] for name in _NAMES)


def own_config(model_config: Any) -> dict[str, Any]:
    """RLlib gives a model class its whole config, but a dotted path only the custom part."""
    return dict(model_config.get("custom_model_config", model_config))


def rules_in(own: Mapping[str, Any]) -> Rules:
    """Each of our models has their name in its own config, or else is for the usual board."""
    return read_rules(own.get("rules", USUAL))
