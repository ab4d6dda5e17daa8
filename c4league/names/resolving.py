"""What an agent's name means: `ID@N~T`, `best`, `perfect`, a baseline, or a bot from outside."""

import contextlib
import functools
import re
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path

from c4league import limits
from c4league.agents.base import checked_temperature
from c4league.agents.kinds import (
    LEVEL_PREFIX,
    AgentSpec,
    MctsSpec,
    MemberSpec,
    NegamaxSpec,
    PerfectSpec,
    RandomSpec,
    TimedSpec,
)
from c4league.bots.addresses import AddressSpec
from c4league.bots.files import FileSpec
from c4league.errors import BadRequest, UnknownAgent, quoted
from c4league.league.card import CARD_FILE, LEVEL_NAMES, MEMBER_PREFIX, Member
from c4league.league.schemas import LevelsReply
from c4league.league.store import League
from c4league.league.titles import best_member
from c4league.names.levels import ladder, level_named
from c4league.runtime.files import absolute

BEST_SIMULATIONS = 1000
LONGEST_NAME = 1000
_BASELINE = re.compile(r"random|(negamax|mcts)(?:-([0-9]+))?")
_TIME = re.compile(r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+) ?(m?)s")
_FILE = re.compile(r"(.+\.py)(?:\s*::?\s*([^/:@~]*))?([@~][^/]*)?", re.DOTALL | re.IGNORECASE)
_NAME = re.compile(r"(.*?)(?:@([^@~/]*))?(?:~([^@~/]*))?", re.DOTALL)


def resolve(
    text: str | None,
    league: League,
    *,
    best: str | None = None,
    allow_folders: bool = False,
    field: str = "agent",
) -> AgentSpec:
    """`best` pins the member that the name "best" means.

    `allow_folders` allows files and addresses too. No route may set it.
    """
    text = "best" if text is None else text.strip()
    if text.lower().startswith(("http://", "https://")):
        if not allow_folders:
            raise UnknownAgent("an agent at an address plays on the command line only", field)
        return AddressSpec(text)
    parts = _NAME.fullmatch(text) if 0 < len(text) <= LONGEST_NAME else None
    if parts is None:
        raise BadRequest(f'{quoted(text)} is not an agent; try "best" or "ID@100"', field)
    if (file := _FILE.fullmatch(text)) and not (allow_folders and _member_in_folder(file[1])):
        if not allow_folders:
            raise UnknownAgent("a bot in a file plays on the command line only", field)
        return _bot_in_file(file, field)
    base, effort, temperature = (part and part.strip() for part in parts.groups())
    name = base.lower()
    if baseline := _BASELINE.fullmatch(name):
        if effort is not None or temperature is not None:
            raise BadRequest(f"{name} is a baseline; only members take @N and ~T", field)
        return _baseline(baseline[1] or name, baseline[2], field)

    if name in LEVEL_NAMES and effort is not None and name in league.ids():
        raise BadRequest(
            f"{name} takes no @; the member of that id is {MEMBER_PREFIX}{name}@{effort}", field
        )
    if name == "perfect":
        if effort is not None:
            raise BadRequest("perfect needs no search, so it takes ~T but no @", field)
        return PerfectSpec(_temperature(temperature, field))
    if name in LEVEL_NAMES or name.startswith(LEVEL_PREFIX):
        if effort is not None or temperature is not None:
            raise BadRequest("a level has a fixed strength, so it takes no @N or ~T", field)
        return level_named(name.removeprefix(LEVEL_PREFIX), league, resolve, field)

    kind = _searching(effort, BEST_SIMULATIONS if name == "best" else 0, field)
    drawn_at = _temperature(temperature, field)
    try:
        if name == "best":
            member = league.member(best) if best else best_member(league)
        else:
            member = league.member(name, field)
    except UnknownAgent:
        outside = _member_in_folder(base) if allow_folders else None
        if outside is None:
            raise
        known = outside in league.members(with_retired=True)
        return kind(outside, temperature=drawn_at, in_league=known)
    return kind(member, temperature=drawn_at)


def _bot_in_file(parts: re.Match[str], field: str) -> FileSpec:
    name, function, search = parts.groups()
    if search:
        raise BadRequest(f"{name} is a bot in a file; only members take @N and ~T", field)
    with contextlib.suppress(OSError, ValueError, RuntimeError):  # Not even a path.
        if (path := absolute(name)).is_file():
            return FileSpec(path, function or None, parts[0])
    raise UnknownAgent(f"there is no file {quoted(name, 200)}", field)


def _member_in_folder(text: str) -> Member | None:
    try:
        folder = Path(text).expanduser().resolve()
        return Member.read(folder) if text and (folder / CARD_FILE).exists() else None
    except (OSError, ValueError, RuntimeError):  # Not even a path.
        return None


def _baseline(kind: str, digits: str | None, field: str) -> AgentSpec:
    if kind == "random":
        return RandomSpec()
    limit, unit, example = (limits.SIMULATIONS_A_MOVE, "simulations a move", 1000)
    if kind == "negamax":
        limit, unit, example = limits.DEPTH, "moves of depth", 4
    if digits is None or int(digits) == 0:
        raise BadRequest(f"{kind} needs 1 or more {unit}, as in {kind}-{example}", field)
    limits.require_within(int(digits), limit, unit, field)
    return NegamaxSpec(int(digits)) if kind == "negamax" else MctsSpec(int(digits))


def _searching(text: str | None, default: int, field: str) -> Callable[..., MemberSpec]:
    """From what follows the @: a number of simulations, or a time."""
    if text is None or re.fullmatch("[0-9]+", text):
        simulations = default if text is None else int(text)
        limits.require_within(simulations, limits.SIMULATIONS_A_MOVE, "simulations a move", field)
        return functools.partial(MemberSpec, effort=simulations)
    if not (time := _TIME.fullmatch(text.lower())):
        raise BadRequest(
            f"after @ comes a whole number of simulations, or a time such as 200ms or 2s, "
            f"not {quoted(text)}",
            field,
        )
    if not (milliseconds := round(Decimal(time[1]) * (1 if time[2] else 1000))):
        raise BadRequest(f"a search needs 1ms or more, not {quoted(text)}", field)
    limits.require_within(milliseconds, limits.MILLISECONDS_A_MOVE, "milliseconds a move", field)
    return functools.partial(TimedSpec, milliseconds=milliseconds)


def _temperature(text: str | None, field: str) -> float:
    try:
        return 0.0 if text is None else checked_temperature(float(text), field)
    except ValueError:
        raise BadRequest(f"after ~ comes a temperature, not {quoted(text)}", field) from None


def list_levels(league: League) -> LevelsReply:
    """Easiest first."""
    return LevelsReply(levels=[rung.level for rung in ladder(league, resolve)])
