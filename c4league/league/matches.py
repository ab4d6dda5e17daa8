"""Finished matches: one file each, which never changes."""

import functools
import hashlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import BaseModel, Field, ValidationError

from c4league.files import write_atomically
from c4league.league.store import MATCHES, League, warn_once


class Pair(NamedTuple):
    """One opening from both seats. Points are A's, in halves: 2 for a win, 1 for a draw."""

    moves_a_first: str
    moves_b_first: str
    points_first: Annotated[int, Field(ge=0, le=2)]
    points_second: Annotated[int, Field(ge=0, le=2)]

    @property
    def points(self) -> int:
        return self.points_first + self.points_second

    def for_b(self) -> "Pair":
        return Pair(
            self.moves_b_first, self.moves_a_first, 2 - self.points_second, 2 - self.points_first
        )


class Side(BaseModel, frozen=True):
    name: str
    fingerprint: str | None = None  # A member's; a baseline has none.

    @property
    def member_id(self) -> str | None:
        return None if self.fingerprint is None else self.name.partition("@")[0]


class Match(BaseModel, frozen=True):
    format: Literal[1] = 1
    a: Side
    b: Side
    seed: int
    pairs: list[Pair] = Field(min_length=1)

    def for_b(self) -> "Match":
        pairs = [pair.for_b() for pair in self.pairs]
        return self.model_copy(update={"a": self.b, "b": self.a, "pairs": pairs})


# For two names in alphabetical order, their distinct pairs of games, with the first name as A.
Results: TypeAlias = dict[tuple[str, str], set[Pair]]


def store_match(league: League, match: Match) -> Path:
    """The file is named by its content, so a repeat adds nothing."""
    text = (match if match.a.name < match.b.name else match.for_b()).model_dump_json() + "\n"
    name = f"{_pairing_key(match.a, match.b)}-{_digest(text)}.json"
    path = league.folder / MATCHES / name
    write_atomically(path, text)
    return path


def matches_between(league: League, a: Side, b: Side) -> list[Match]:
    """With `a` as A in each."""
    key = _pairing_key(a, b)
    matches = _read_matches(path for path in league.entries(MATCHES) if path.name.startswith(key))
    return [match if match.a == a else match.for_b() for match in matches]


def stored_results(league: League) -> Results:
    """All results of the baselines and of the members that are there now, retired ones too."""
    present = {(m.id, m.card.fingerprint) for m in league.members(with_retired=True)}
    present_or_baseline = {*present, (None, None)}
    results: Results = defaultdict(set)
    for match in _read_matches(league.entries(MATCHES)):
        if all((s.member_id, s.fingerprint) in present_or_baseline for s in (match.a, match.b)):
            results[match.a.name, match.b.name].update(match.pairs)
    return dict(results)


def _read_matches(paths: Iterable[Path]) -> list[Match]:
    matches = []
    for path in paths:
        try:
            if path.suffix == ".json":
                matches.append(_read_match(path))
        except (OSError, ValidationError):
            warn_once(f"the match file {path.name} can't be read, so its games are left out")
    return matches


@functools.lru_cache(maxsize=4096)
def _read_match(path: Path) -> Match:
    return Match.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))


def _pairing_key(a: Side, b: Side) -> str:
    return _digest(" ".join(sorted(f"{side.name}/{side.fingerprint}" for side in (a, b))))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
