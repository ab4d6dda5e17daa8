"""Connect Four agents from a league of RLlib checkpoints."""

import importlib
from typing import TYPE_CHECKING

from c4league import errors
from c4league.runtime.kernel_cache import find_room_for_kernels

if TYPE_CHECKING:
    from c4league.library import (
        Game,
        MatchResult,
        Player,
        analyse,
        levels,
        load_agent,
        match,
        members,
        position,
        solve,
    )
else:

    def __getattr__(name: str) -> object:
        """The library loads when it is first used, which keeps `import c4league` quick."""
        if name in __all__:
            return getattr(importlib.import_module("c4league.library"), name)
        raise AttributeError(f"module 'c4league' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Game",
    "MatchResult",
    "Player",
    "analyse",
    "errors",
    "levels",
    "load_agent",
    "match",
    "members",
    "position",
    "solve",
]

find_room_for_kernels()
