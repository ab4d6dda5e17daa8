"""An agent as a Python program may give it: a name, a path, a loaded player or a function."""

import os
from collections.abc import Callable
from typing import Any, TypeAlias

from c4league import limits
from c4league.agents.kinds import AgentSpec
from c4league.agents.player import Player
from c4league.bots.functions import FunctionSpec
from c4league.errors import BadRequest, quoted
from c4league.league.store import League
from c4league.names.resolving import resolve

AgentLike: TypeAlias = str | os.PathLike[str] | Player | Callable[..., Any]


def spec_of(
    agent: AgentLike, league: League, move_time: float | None = None, *, names_only: bool = False
) -> AgentSpec:
    spec: AgentSpec
    if isinstance(agent, Player):
        spec = agent.spec
    elif callable(agent):
        spec = FunctionSpec(agent)
    elif isinstance(agent, str | os.PathLike | int):  # A member's id may be all digits.
        spec = resolve(str(agent), league, allow_folders=not names_only)
    else:
        raise BadRequest(f'an agent is a name such as "best@0", or a function; not {quoted(agent)}')
    if move_time is None:
        return spec
    limits.require_move_time(move_time, "move_time")
    return spec.with_move_time(move_time)
