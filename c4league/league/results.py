"""What all of a league's match files add up to. Only the counts stay in memory."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from pydantic import BaseModel, Field, ValidationError

from c4league.game.rules import USUAL, Rules
from c4league.league.card import Member
from c4league.league.contents import MATCHES
from c4league.league.matches import (
    Clock,
    HalfPoints,
    Match,
    Side,
    distinct_counts,
    read_match,
    warn_unreadable,
    without_overlaps,
)
from c4league.league.store import League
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


class _Summary(NamedTuple):
    a: Side  # The first in alphabetical order.
    b: Side
    counts: list[int]
    rules: Rules
    clock: Clock | None = None


def stored_results(
    league: League, rules: Rules, members: list[Member] | None = None, clock: Clock | None = None
) -> Results:
    """Under these rules: the baselines', the entrants', and those of members, even if pruned.

    `members` saves reading their cards again. `clock` leaves out bots' games under any other.
    """
    return {
        names: _summary_of(paths[0]).counts if len(paths) == 1 else _counts_without_repeats(*paths)
        for names, paths in _files_that_count(league, rules, members, clock).items()
    }


def entrants_records(
    league: League, rules: Rules, members: list[Member] | None = None
) -> dict[str, Counter[str]]:
    """By id, their wins, draws, losses and forfeits. Unlike a rating, a record counts repeats."""
    records = {entrant_id: Counter[str]() for entrant_id in league.entrant_ids()}
    for names, paths in _files_that_count(league, rules, members).items() if records else ():
        for side, name in enumerate(names):
            if name in records:
                records[name].update(_records_in(*paths)[side])
    return records


def match_files(league: League, rules: Rules) -> Iterator[tuple[Path, Side, Side]]:
    """Each with its sides, in alphabetical order."""
    for path in league.entries(MATCHES, "*.json"):
        try:
            summary = _summary_of(path)
        except (OSError, ValueError):
            warn_unreadable(path)
            continue
        if summary.rules == rules:
            yield path, summary.a, summary.b


def _files_that_count(
    league: League, rules: Rules, members: list[Member] | None, clock: Clock | None = None
) -> dict[tuple[str, str], list[Path]]:
    members = league.members(rules, with_retired=True) if members is None else members
    cards = [member.card for member in (*members, *league.pruned(rules))]
    present = {(None, None), *((card.id, card.fingerprint) for card in cards)}
    present |= {(e.id, e.card.fingerprint) for e in league.entrants(rules, with_retired=True)}
    files = defaultdict(list)
    for path, a, b in match_files(league, rules):
        is_wanted = clock is None or _summary_of(path).clock in (None, clock)
        if is_wanted and all((side.member_id, side.fingerprint) in present for side in (a, b)):
            files[a.rated_as, b.rated_as].append(path)
    return files


@functools.lru_cache(FILES_REMEMBERED)
def _summary_of(path: Path) -> _Summary:
    stored = read_json(path)
    try:
        match = _PlainMatch.model_validate(stored)
    except ValidationError:
        full = _in_order(Match.model_validate(stored))
        return _Summary(full.a, full.b, distinct_counts([full]), full.rules, full.clock)
    points = [pair[2] + pair[3] for pair in match.pairs]
    counts = [points.count(total) for total in range(5)]
    if match.a.name < match.b.name:
        return _Summary(match.a, match.b, counts, match.rules)
    return _Summary(match.b, match.a, counts[::-1], match.rules)


@functools.lru_cache(FILES_REMEMBERED)
def _counts_without_repeats(*paths: Path) -> list[int]:
    return distinct_counts(map(_in_order, filter(None, map(read_match, paths))))


@functools.lru_cache(FILES_REMEMBERED)
def _records_in(*paths: Path) -> tuple[Counter[str], Counter[str]]:
    records = Counter[str](), Counter[str]()
    for match, numbers in without_overlaps(map(_in_order, filter(None, map(read_match, paths)))):
        for pair in (match.pairs[number] for number in numbers):
            for points, fault in zip(pair[2:4], pair.faults, strict=True):
                for record, own in zip(records, (points, 2 - points), strict=True):
                    record[("losses", "draws", "wins")[own]] += 1
                    record["forfeits"] += bool(fault and not own)
    return records


def _in_order(match: Match) -> Match:
    """As it was stored, unless a member's name has gained a prefix since."""
    return match if match.a.name < match.b.name else match.for_b()
