"""Playing the games that a report needs and the league hasn't stored."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from c4league.agents.kinds import AgentSpec, MemberSpec
from c4league.arena.ladder import baselines, play_and_keep
from c4league.league.store import League
from c4league.reports.runs import Ladder, StoredRun

GAMES = 200
NEIGHBOURS = 2  # Of the compared members, those that an unrated one plays.


def play_missing(
    league: League, runs: Sequence[StoredRun], advance: Callable[[int], None] = lambda _: None
) -> tuple[Ladder, int]:
    """Returns the ratings and the number of new games. It goes on while the strongest changes."""
    tried: set[tuple[str, ...]] = set()
    first = ladder = Ladder(league, runs[0].rules)
    while True:
        pairings = {
            (a.name, b.name): (a, b)
            for a, b in (sorted(each, key=lambda spec: spec.name) for each in _wanted(ladder, runs))
        }
        missing = [n for n in pairings if n not in tried and _games(ladder, n) < GAMES]
        if not missing:
            return ladder, sum(_games(ladder, names) - _games(first, names) for names in tried)
        for names in missing:
            play_and_keep(league, *pairings[names], GAMES)
            advance(1)
        tried.update(missing)
        ladder = Ladder(league, runs[0].rules)


def _games(ladder: Ladder, names: tuple[str, ...]) -> int:
    return 2 * sum(ladder.results.get((names[0], names[1]), ()))


def _wanted(ladder: Ladder, runs: Sequence[StoredRun]) -> Iterator[Sequence[AgentSpec]]:
    leaders: list[AgentSpec] = []
    for run in runs:
        top = ladder.ranked(run.active)[:2]
        compared = run.compared(top[0] if top else None)
        yield from itertools.combinations(map(MemberSpec, compared), 2)
        yield from itertools.combinations(map(MemberSpec, top), 2)
        yield from _first_games(ladder, run)
        leaders += map(MemberSpec, top[:1])
    yield from itertools.combinations(leaders, 2)


def _first_games(ladder: Ladder, run: StoredRun) -> Iterator[Sequence[AgentSpec]]:
    """For members that came without any, as by copying their folders."""
    places = {member: place for place, member in enumerate(run.active)}
    compared = run.compared(None)
    for member in (each for each in run.active if not ladder.rating(each)):
        if member in compared:
            yield from itertools.combinations([MemberSpec(member), *baselines(run.rules)], 2)
            continue
        near = sorted(compared, key=lambda other: abs(places[other] - places[member]))
        yield from ((MemberSpec(member), MemberSpec(other)) for other in near[:NEIGHBOURS])
