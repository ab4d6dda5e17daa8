"""An agent as a Python program may give it: a name, a path, a loaded player or a function."""

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from c4league import limits
from c4league.agents.kinds import AgentSpec
from c4league.agents.player import Player
from c4league.bots.functions import FunctionSpec
from c4league.errors import BadRequest, quoted
from c4league.game.rules import USUAL, Rules, one_set
from c4league.league.store import League
from c4league.names.resolving import implied_rules, resolve

AgentLike: TypeAlias = str | os.PathLike[str] | Player | Callable[..., Any]
Spec = TypeVar("Spec", bound=AgentSpec)


def rules_of(
    agents: Sequence[AgentLike], league: League, rules: Rules | None, *, names_only: bool = False
) -> Rules:
    """The one set that they play together under: as given, or as a player or a member implies."""
    players = {each.name: each.rules for each in agents if isinstance(each, Player)}
    if players:
        rules = one_set({"the request": rules, **players})
    texts = [str(each) for each in agents if isinstance(each, str | os.PathLike | int)]
    return implied_rules(texts, league, rules, allow_folders=not names_only)


def spec_of(
    agent: AgentLike,
    league: League,
    rules: Rules | None,
    move_time: float | None = None,
    spare_time: float | None = None,
    *,
    names_only: bool = False,
) -> AgentSpec:
    spec: AgentSpec
    if isinstance(agent, Player):
        spec = agent.spec
        one_set({spec.name: spec.rules, "the request": rules})
    elif callable(agent):
        spec = FunctionSpec(rules or USUAL, agent)
    elif isinstance(agent, str | os.PathLike | int):  # A member's id may be all digits.
        spec = resolve(str(agent), league, rules, allow_folders=not names_only)
    else:
        raise BadRequest(f'an agent is a name such as "best@0", or a function; not {quoted(agent)}')
    if move_time is not None:
        limits.require_move_time(move_time, "move_time")
    if spare_time is not None:
        limits.require_spare_time(spare_time, "spare_time")
    return on_clock(spec, move_time, spare_time)


def on_clock(spec: Spec, move_time: float | None, spare_time: float | None) -> Spec:
    spec = spec if move_time is None else spec.with_move_time(move_time)
    return spec if spare_time is None else spec.with_spare_time(spare_time)
