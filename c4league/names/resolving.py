"""What an agent's name means: `ID@N~T`, `best`, `perfect`, a baseline, or a bot from outside."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterable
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
from c4league.bots.submissions import ARCHIVES, MAIN
from c4league.errors import BadRequest, LeagueError, UnknownAgent, quoted
from c4league.game.rules import USUAL, Rules, one_set
from c4league.league.card import CARD_FILE, LEVEL_NAMES, MEMBER_PREFIX, RESERVED, Member
from c4league.league.entrants import CODE, ENTRANT_FILE
from c4league.league.schemas import LevelsReply
from c4league.league.store import League
from c4league.league.titles import best_member
from c4league.names.entrants import EntrantSpec
from c4league.names.levels import ladder, level_named
from c4league.runtime.files import absolute

BEST_SIMULATIONS = 1000
LONGEST_NAME = 1000
_BASELINE = re.compile(r"random|(negamax|mcts)(?:-([0-9]+))?")
_TIME = re.compile(r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+) ?(m?)s")
_ENDINGS = "|".join(map(re.escape, (".py", *ARCHIVES)))
_FUNCTION = r"(?:\s*::?\s*([^/:@~]*))?([@~][^/]*)?"
_FILE = re.compile(rf"(.+(?:{_ENDINGS})){_FUNCTION}", re.DOTALL | re.IGNORECASE)
_FOLDER = re.compile(rf"(.+?){_FUNCTION}", re.DOTALL)
_NAME = re.compile(r"(.*?)(?:@([^@~/]*))?(?:~([^@~/]*))?", re.DOTALL)


def implied_rules(
    texts: Iterable[str | None],
    league: League,
    rules: Rules | None = None,
    *,
    allow_folders: bool = False,
) -> Rules:
    """The one set that these agents play together under: as given, or as their members imply."""
    claims = {"the request": rules}
    for text in filter(None, texts):
        # `resolve` says what is wrong with a name, and no other kind of name needs looking up.
        with contextlib.suppress(LeagueError):
            base = re.sub(r"[@~][^/]*$", "", text[:LONGEST_NAME]).strip()
            if not RESERVED.fullmatch(name := base.lower()) and name not in LEVEL_NAMES:
                found = league.entrant(name) or _member_named(base, league, allow_folders, "")[0]
                claims[base] = found.rules
    return one_set(claims)


def resolve(
    text: str | None,
    league: League,
    rules: Rules | None = None,
    *,
    best: str | None = None,
    allow_folders: bool = False,
    field: str = "agent",
) -> AgentSpec:
    """With no `rules`, a member has its own, and any other agent the usual ones.

    `best` pins the member that the name "best" means, under that member's rules.
    `allow_folders` allows files and addresses too. No route may set it.
    """
    text, board = "best" if text is None else text.strip(), rules or USUAL
    if text.lower().startswith(("http://", "https://")):
        if not allow_folders:
            raise UnknownAgent("an agent at an address plays on the command line only", field)
        return AddressSpec(board, text)
    parts = _NAME.fullmatch(text) if 0 < len(text) <= LONGEST_NAME else None
    if parts is None:
        raise BadRequest(f'{quoted(text)} is not an agent; try "best" or "ID@100"', field)
    if (file := _FILE.fullmatch(text)) and not (allow_folders and _member_in_folder(file[1])):
        if not allow_folders:
            raise UnknownAgent("a bot in a file plays on the command line only", field)
        return _bot_at(board, text, file.groups(""), field)
    base, effort, temperature = (part and part.strip() for part in parts.groups())
    name = base.lower()
    if baseline := _BASELINE.fullmatch(name):
        if effort is not None or temperature is not None:
            raise BadRequest(f"{name} is a baseline; only members take @N and ~T", field)
        return _baseline(board, baseline[1] or name, baseline[2], field)

    if name in LEVEL_NAMES and effort is not None and name in league.ids():
        raise BadRequest(
            f"{name} takes no @; the member of that id is {MEMBER_PREFIX}{name}@{effort}", field
        )
    if name == "perfect":
        if effort is not None:
            raise BadRequest("perfect needs no search, so it takes ~T but no @", field)
        return PerfectSpec(board, _temperature(temperature, field))
    if name in LEVEL_NAMES or name.startswith(LEVEL_PREFIX):
        if effort is not None or temperature is not None:
            raise BadRequest("a level has a fixed strength, so it takes no @N or ~T", field)
        return level_named(name.removeprefix(LEVEL_PREFIX), league, board, resolve, field)

    if entrant := league.entrant(name):
        if effort is not None or temperature is not None:
            raise BadRequest(f"{name} is an entrant; only members take @N and ~T", field)
        one_set({entrant.id: entrant.rules, "the request": rules})
        return EntrantSpec.of(entrant)
    folder = _folder_of_a_bot(text) if allow_folders else None
    if folder and name not in ("best", *league.ids(), *league.aliases()):
        return _bot_at(board, text, folder, field)

    kind = _searching(effort, BEST_SIMULATIONS if name == "best" else 0, field)
    drawn_at = _temperature(temperature, field)
    if name == "best":
        return kind(best_member(league, board, pinned=best), temperature=drawn_at)
    member, in_league = _member_named(base, league, allow_folders, field)
    one_set({member.name: member.rules, "the request": rules})
    return kind(member, temperature=drawn_at, in_league=in_league)


def _member_named(
    text: str, league: League, allow_folders: bool, field: str
) -> tuple[Member, bool]:
    """By its id or its folder; and whether it is the league's."""
    try:
        return league.member(text.lower(), field), True
    except UnknownAgent:
        if not (outside := _member_in_folder(text) if allow_folders else None):
            raise
        return outside, outside in league.members(with_retired=True)


def _folder_of_a_bot(text: str) -> tuple[str, ...] | None:
    """With any function and search. Its own name may have a colon or an @."""
    parts = _FOLDER.fullmatch(text)
    for reading in ((text, "", ""), *([parts.groups("")] if parts else [])):
        with contextlib.suppress(OSError, ValueError, RuntimeError):  # Not even a path.
            folder = absolute(reading[0])
            if (folder / MAIN).is_file() and not (folder / CARD_FILE).exists():
                return reading
    return None


def _bot_at(rules: Rules, typed: str, parts: tuple[str, ...], field: str) -> FileSpec:
    name, function, search = parts
    if search:
        raise BadRequest(f"{name} is a bot in a file; only members take @N and ~T", field)
    with contextlib.suppress(OSError, ValueError, RuntimeError):  # Not even a path.
        if (path := absolute(name)).is_file() or (path / MAIN).is_file():
            for code in (path, *path.parents):
                if code.name == CODE and (code.parent / ENTRANT_FILE).exists():
                    raise BadRequest(
                        f"{name} is an entrant's code, which runs only in a sandbox; "
                        f"name it as {code.parent.name}",
                        field,
                    )
            return FileSpec(rules, path, function or None, typed)
    raise UnknownAgent(f"there is no file {quoted(name, 200)}", field)


def _member_in_folder(text: str) -> Member | None:
    try:
        folder = Path(text).expanduser().resolve()
        return Member.read(folder) if text and (folder / CARD_FILE).exists() else None
    except (OSError, ValueError, RuntimeError):  # Not even a path.
        return None


def _baseline(rules: Rules, kind: str, digits: str | None, field: str) -> AgentSpec:
    if kind == "random":
        return RandomSpec(rules)
    limit, unit, example = (limits.SIMULATIONS_A_MOVE, "simulations a move", 1000)
    if kind == "negamax":
        limit, unit, example = limits.DEPTH, "moves of depth", 4
    if digits is None or int(digits) == 0:
        raise BadRequest(f"{kind} needs 1 or more {unit}, as in {kind}-{example}", field)
    limits.require_within(int(digits), limit, unit, field)
    return (NegamaxSpec if kind == "negamax" else MctsSpec)(rules, int(digits))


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


def list_levels(league: League, rules: Rules) -> LevelsReply:
    """Easiest first."""
    return LevelsReply(levels=[rung.level for rung in ladder(league, rules, resolve)])
