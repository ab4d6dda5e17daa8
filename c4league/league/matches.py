"""Finished matches: one file each, which never changes."""

import hashlib
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

from pydantic import AfterValidator, BaseModel, Field, field_serializer

from c4league.game.rules import USUAL, Rules
from c4league.league.card import MEMBER_PREFIX, present_name
from c4league.league.contents import MATCHES, warn_once
from c4league.league.store import League
from c4league.runtime.files import read_json, write_atomically

HalfPoints: TypeAlias = Annotated[int, Field(ge=0, le=2)]
# Raise this with any change that makes `ID@N` play more strongly or more weakly.
SEARCH_VERSION = 2
LONGEST_MESSAGE = 400  # Of a stored forfeit.


class Fault(NamedTuple):
    """Why a bot forfeited a game."""

    cause: str
    message: str
    traceback: str = ""  # It isn't stored.


class Clock(NamedTuple):
    """A bot's seconds."""

    move_time: float
    spare_time: float


class Pair(NamedTuple):
    """One opening from both seats. Points are A's, in halves: 2 for a win, 1 for a draw."""

    moves_a_first: str
    moves_b_first: str
    points_first: HalfPoints
    points_second: HalfPoints
    faults: tuple[Fault | None, Fault | None] = (None, None)

    @property
    def points(self) -> int:
        return self.points_first + self.points_second

    def for_b(self) -> "Pair":
        points = 2 - self.points_second, 2 - self.points_first
        return Pair(self.moves_b_first, self.moves_a_first, *points, self.faults[::-1])


class Side(BaseModel, frozen=True):
    name: Annotated[str, AfterValidator(present_name)]
    fingerprint: str | None = None  # A member's or an entrant's; a baseline has none.
    search: int = Field(default=1, exclude_if=lambda version: version == 1)

    @property
    def rated_as(self) -> str:
        """Games of an earlier search still count, but for an agent of their own."""
        searches = self.fingerprint is not None and re.search("@(?!0(~|$))", self.name)
        outdated = searches and self.search != SEARCH_VERSION
        return f"{self.name} (search {self.search})" if outdated else self.name

    @property
    def member_id(self) -> str | None:
        return self.fingerprint and self.name.removeprefix(MEMBER_PREFIX).partition("@")[0]


class Match(BaseModel, frozen=True):
    # 2 adds a side's `search`; 3 the `rules`; and 4 `openings`, `clock` and a pair's faults.
    format: Literal[1, 2, 3, 4] = 1
    rules: Rules = Field(default=USUAL, exclude_if=lambda rules: rules == USUAL)
    a: Side
    b: Side
    seed: int
    openings: Literal["random", "none", "file"] = Field(
        default="random", exclude_if=lambda openings: openings == "random"
    )
    clock: Clock | None = Field(default=None, exclude_if=lambda clock: clock is None)
    pairs: list[Pair] = Field(min_length=1)
    from_file: tuple[str, ...] = Field(default=(), exclude=True)  # Each opening's moves.
    out_of_openings: bool = Field(default=False, exclude=True)

    @field_serializer("pairs")
    def _as_stored(self, pairs: list[Pair]) -> list[tuple[Any, ...]]:
        def brief(fault: Fault | None) -> tuple[str, str] | None:
            return None if fault is None else (fault.cause, fault.message[:LONGEST_MESSAGE])

        return [(*p[:4], [*map(brief, p.faults)]) if any(p.faults) else p[:4] for p in pairs]

    def for_b(self) -> "Match":
        pairs = [pair.for_b() for pair in self.pairs]
        return self.model_copy(update={"a": self.b, "b": self.a, "pairs": pairs})


def pair_counts(pairs: Iterable[Pair]) -> list[int]:
    """How many pairs scored 0, ½, 1, 1½ and 2 points."""
    points = [pair.points for pair in pairs]
    return [points.count(total) for total in range(5)]


class Evidence:
    """What pairs show, as `pair_counts`. Where they share a start, a repeat is no evidence.

    The score then stays, but there are only as many pairs as each seat has distinct games.
    """

    def __init__(self, may_repeat: bool, pairs: Iterable[Pair] = ()) -> None:
        self._may_repeat, self._counts, self._seats = may_repeat, [0] * 5, (set[str](), set[str]())
        for pair in pairs:
            self.add(pair)

    def add(self, pair: Pair) -> None:
        self._counts[pair.points] += 1
        self._seats[0].add(pair.moves_a_first)
        self._seats[1].add(pair.moves_b_first)

    @property
    def pairs(self) -> int:
        return min(map(len, self._seats)) if self._may_repeat else sum(self._counts)

    @property
    def counts(self) -> list[float]:
        return [count * self.pairs / max(1, sum(self._counts)) for count in self._counts]


def distinct_counts(matches: Iterable[Match]) -> list[int]:
    """What two agents' matches show between them, as `pair_counts` without the repeats."""
    varied, alike = set[Pair](), list[Pair]()
    for match, numbers in without_overlaps(matches):
        pairs = [Pair(*match.pairs[number][:4]) for number in numbers]
        varied.update(pairs) if match.openings == "random" else alike.extend(pairs)
    totals = map(round, itertools.accumulate(Evidence(True, alike).counts, initial=0))
    steps = zip(pair_counts(varied), itertools.pairwise(totals), strict=True)
    return [count + after - before for count, (before, after) in steps]


def without_overlaps(matches: Iterable[Match]) -> Iterator[tuple[Match, list[int]]]:
    """Two agents' matches, each with the numbers of its pairs that no longer match has."""
    seen: set[tuple[str, str, int, int]] = set()
    for match in sorted(matches, key=lambda match: (-len(match.pairs), match.seed)):
        if fresh := [number for number, pair in enumerate(match.pairs) if pair[:4] not in seen]:
            yield match, fresh
        seen.update(pair[:4] for pair in match.pairs)


def store_match(league: League, match: Match) -> Path:
    """The file is named by its content, so a repeat adds nothing.

    It has the oldest format that holds it, as in the files of earlier releases.
    """
    oldest = 1 if match.a.search == match.b.search == 1 else 2
    oldest = oldest if match.rules == USUAL else 3
    is_plain = match.openings == "random" and match.clock is None
    match = match.model_copy(update={"format": oldest if is_plain else 4})
    text = (match if match.a.name < match.b.name else match.for_b()).model_dump_json() + "\n"
    name = f"{_pairing_key(match.a, match.b)}-{_digest(text)}.json"
    path = league.folder / MATCHES / name
    write_atomically(path, text, through_link=False)
    return path


def matches_between(league: League, rules: Rules, a: Side, b: Side) -> list[Match]:
    """With `a` as A in each."""
    found = []
    for path in league.entries(MATCHES, f"{_pairing_key(a, b)}*.json"):
        match = read_match(path)
        if match and match.rules != rules:  # Baselines have the same names on every board.
            continue
        if match and {match.a, match.b} == {a, b}:
            found.append(match if match.a == a else match.for_b())
        elif match:  # Damaged, so that it can't be told whose points are whose.
            warn_unreadable(path)
    return found


def read_match(path: Path) -> Match | None:
    try:
        return Match.model_validate(read_json(path))
    except (OSError, ValueError):
        warn_unreadable(path)
        return None


def warn_unreadable(path: Path) -> None:
    warn_once(f"the match file {path.name} can't be read, so its games are left out")


def _pairing_key(a: Side, b: Side) -> str:
    def key(side: Side) -> str:
        search = f"/{side.search}" if side.search > 1 else ""
        return f"{side.name.removeprefix(MEMBER_PREFIX)}/{side.fingerprint}{search}"

    return _digest(" ".join(sorted(map(key, (a, b)))))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
