"""The games that a league has stored, each once, as `--records` writes them."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, TypeAlias

from pydantic import BaseModel, Field

from c4league.arena.match import records
from c4league.arena.schemas import GameRecord
from c4league.game.rules import Rules
from c4league.league.card import MEMBER_PREFIX
from c4league.league.matches import Match, Pair, Side, read_match, without_overlaps
from c4league.league.results import match_files
from c4league.league.store import League
from c4league.names.resolving import resolve

Picks: TypeAlias = Callable[[Side], bool]
Result: TypeAlias = Literal["loss", "draw", "win", "forfeit"]
_BY_HALF_POINTS = ("loss", "draw", "win")


class RecordsReply(BaseModel):
    total: int = Field(description="On all pages.")
    games: list[GameRecord]


def anyone(_: Side) -> bool:
    return True


def picking(texts: list[str], league: League, rules: Rules, best: str | None = None) -> Picks:
    """A bare id picks that member with any search; `ID@100` picks that agent alone."""
    ids, names = set(), set()
    gone = {member.id for member in league.pruned(rules)}
    for text in texts:
        name = text.strip().lower().removeprefix(MEMBER_PREFIX)
        if (base := re.split("[@~]", name)[0]) in gone:
            name = re.sub("^([^@]*)~", r"\1@0~", name)
        else:
            side = resolve(text, league, rules, best=best).side
            name, base = side.name, side.member_id or ""
        ids |= {base} if base and not re.search("[@~]", text) else set()
        names.add(name)
    return lambda side: side.name in names or side.member_id in ids


def stored_records(league: League, rules: Rules, picks: Picks) -> Iterator[GameRecord]:
    for match, numbers in _stored(league, rules, picks, anyone):
        games = list(records(match))
        yield from (games[2 * number + seat] for number in numbers for seat in (0, 1))


def page_of_records(
    league: League,
    rules: Rules,
    picks: tuple[Picks, Picks],
    result: Result | None,
    page: range,
) -> RecordsReply:
    """An agent's games against an opponent. Only those on the page have their openings found."""
    total, games = 0, list[GameRecord]()
    for match, numbers in _stored(league, rules, *picks):
        wanted = [
            2 * number + seat
            for number in numbers
            for seat in (0, 1)
            if result is None or result in _results(match.pairs[number], seat)
        ]
        if shown := wanted[max(0, page.start - total) : max(0, page.stop - total)]:
            early = list(itertools.islice(records(match), shown[-1] + 1))
            games += [early[index] for index in shown]
        total += len(wanted)
    return RecordsReply(total=total, games=games)


def _results(pair: Pair, seat: int) -> list[str]:
    points = (pair.points_first, pair.points_second)[seat]
    return [_BY_HALF_POINTS[points], *["forfeit"] * bool(pair.faults[seat] and not points)]


def _stored(
    league: League, rules: Rules, agent: Picks, opponent: Picks
) -> Iterator[tuple[Match, list[int]]]:
    """With the agent as A, and the numbers of its pairs that no earlier match had."""
    pairings: dict[tuple[Side, Side], list[Path]] = defaultdict(list)
    for path, a, b in match_files(league, rules):
        if agent(a) and opponent(b):
            pairings[a, b].append(path)
        elif agent(b) and opponent(a):
            pairings[b, a].append(path)
    for (a, _), paths in pairings.items():
        readable = filter(None, map(read_match, paths))
        yield from without_overlaps(each if each.a == a else each.for_b() for each in readable)
