"""What all of a league's match files add up to. Only the counts stay in memory."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from pydantic import BaseModel, Field

from c4league.game.rules import USUAL, Rules
from c4league.league.card import Member
from c4league.league.matches import HalfPoints, Side, pair_counts, read_match, warn_unreadable
from c4league.league.store import MATCHES, League
from c4league.runtime.files import read_json

# For two names in alphabetical order, `pair_counts` of their distinct games, for the first name.
Results: TypeAlias = dict[tuple[str, str], Sequence[int]]
FILES_REMEMBERED = 100_000


class _PlainMatch(BaseModel):
    """A match file with plain tuples, which are read several times faster than `Pair`s."""

    format: Literal[1, 2, 3] = 1
    rules: Rules = USUAL
    a: Side
    b: Side
    pairs: list[tuple[str, str, HalfPoints, HalfPoints]] = Field(min_length=1)


def stored_results(league: League, rules: Rules, members: list[Member] | None = None) -> Results:
    """Under these rules: the baselines', and those of members that are there, retired or pruned.

    `members` saves reading their cards again.
    """
    members = league.members(rules, with_retired=True) if members is None else members
    counted = (*members, *league.pruned(rules))
    present = {(None, None), *((member.id, member.card.fingerprint) for member in counted)}
    files = defaultdict(list)
    for path, a, b in match_files(league, rules):
        if all((side.member_id, side.fingerprint) in present for side in (a, b)):
            files[a.rated_as, b.rated_as].append(path)
    return {
        names: _summary_of(paths[0])[2] if len(paths) == 1 else _counts_without_repeats(*paths)
        for names, paths in files.items()
    }


def match_files(league: League, rules: Rules) -> Iterator[tuple[Path, Side, Side]]:
    """Each with its sides, in alphabetical order."""
    for path in league.entries(MATCHES, "*.json"):
        try:
            a, b, _, played_under = _summary_of(path)
        except (OSError, ValueError):
            warn_unreadable(path)
            continue
        if played_under == rules:
            yield path, a, b


@functools.lru_cache(FILES_REMEMBERED)
def _summary_of(path: Path) -> tuple[Side, Side, list[int], Rules]:
    match = _PlainMatch.model_validate(read_json(path))
    points = [pair[2] + pair[3] for pair in match.pairs]
    counts = [points.count(total) for total in range(5)]
    in_order = match.a.name < match.b.name  # Unless a member's name has gained a prefix.
    sides = (match.a, match.b, counts) if in_order else (match.b, match.a, counts[::-1])
    return *sides, match.rules


@functools.lru_cache(FILES_REMEMBERED)
def _counts_without_repeats(*paths: Path) -> list[int]:
    readable = filter(None, map(read_match, paths))
    matches = (each if each.a.name < each.b.name else each.for_b() for each in readable)
    return pair_counts({pair for match in matches for pair in match.pairs})
