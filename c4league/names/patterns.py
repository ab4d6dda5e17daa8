"""Ids written as patterns, such as `mine-v*`."""

import fnmatch
import re
from collections.abc import Iterable
from pathlib import Path

from c4league.errors import UnknownAgent, quoted
from c4league.game.rules import USUAL, Rules
from c4league.league.card import Member
from c4league.league.entrants import Entrant
from c4league.league.store import League

# The characters of ids, with one of *, ? and [; then any search and temperature.
_PATTERN = re.compile(r"(?=[^@~]*[*?\[])([a-z0-9_*?\[\]!-]{1,200})([@~][^/]{,50})?")


def is_pattern(text: str) -> bool:
    return bool(_PATTERN.fullmatch(text.strip().lower())) and not Path(text).exists()


def ids_matching(pattern: str, ids: Iterable[str], kind: str = "member") -> list[str]:
    if not (found := fnmatch.filter(ids, pattern.strip().lower())):
        raise UnknownAgent(f"no {kind} matches {quoted(pattern)}")
    return found


def expanded(
    texts: Iterable[str], league: League, rules: Rules | None, *, with_gone: bool = False
) -> list[str]:
    """Each pattern gives its members, with its own @N and ~T. `with_gone` adds retired and pruned.

    Without @N and ~T, it gives entrants too.
    Of members for several sets of rules, it gives those for `rules`, or else for the usual ones.
    """
    names = []
    for text in texts:
        if not is_pattern(text):
            names.append(text)
            continue
        pattern, search = re.split("(?=[@~])|$", text.strip().lower(), maxsplit=1)
        members: list[Member | Entrant] = [*league.members(rules, with_retired=with_gone)]
        members += league.pruned(rules) if with_gone else []
        members += [] if search else league.entrants(rules, with_retired=with_gone)
        kind = f"member for {rules}" if rules else "member"
        kind += " that isn't retired" * bool(league.retired() and not with_gone)
        wanted = set(ids_matching(pattern, (member.id for member in members), kind))
        found = [member for member in members if member.id in wanted]
        usual = [member for member in found if member.rules == USUAL]
        names += [member.name + search for member in usual or found]
    return names
