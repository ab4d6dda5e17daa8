"""The levels that people play against, and what their names mean in a league."""

import contextlib
import functools
import math
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cachetools import TTLCache

from c4league.agents.kinds import AgentSpec, LevelSpec, PerfectSpec
from c4league.agents.styles import NEVER, Style
from c4league.errors import BadRequest, LeagueError, UnknownAgent, quoted
from c4league.game.rules import USUAL, Rules
from c4league.league.card import Member
from c4league.league.contents import BUNDLED_FOLDER
from c4league.league.results import stored_results
from c4league.league.schemas import Level
from c4league.league.store import League
from c4league.league.titles import best_member
from c4league.runtime.files import read_json
from c4league.solver import book
from c4league.solver.proofs import QUICK_CELLS

RATINGS_FILE = Path(__file__).with_name("levels.json")
RATINGS_FORMAT = 1
MOST_SIMULATIONS = 2000  # Of a league's own level. More would keep a person waiting.
FEWEST_GAMES, FEWEST_UPSETS = 100, 10  # With fewer behind its rating, it may get the wrong rung.
IDLE_SECONDS = 600  # Another board's levels take up newer members once nobody has played this long.

# Stored games name these, so a released style never changes. Perfect's is the solver itself.
STYLES: dict[str, Style | None] = {
    "Beginner": Style("starter-v1", looseness=4, sight=1),
    "Novice": Style("starter-v1", looseness=4, sight=1.6),
    "Casual": Style("starter-v1", looseness=4, sight=2),
    "Club": Style("starter-v1", looseness=1.9, sight=3),
    "Strong": Style("starter-v1", looseness=1, sight=4),
    "Expert": Style("starter-v3", looseness=1.1, sight=6),
    "Master": Style("starter-v98", looseness=1.9, sight=6, exact_from=24),
    "Champion": Style("starter-v98", looseness=1.9, sight=6, exact_from=14),
    "Perfect": None,
}
_OWN_NAMES = [name for name, style in STYLES.items() if style]
_INSTINCTS = ("starter-v1", "starter-v3", "starter-v98")  # Early, middle and best.

Resolve = Callable[[str, League], AgentSpec]


class Rung(NamedTuple):
    level: Level
    spec: AgentSpec


class UnratedLevelSpec(LevelSpec):
    """Its member may change, so its games would rate no one agent."""

    storable = False


_instincts: TTLCache[tuple[League, Rules], list[Member]] = TTLCache(1024, IDLE_SECONDS)
_own: dict[League, dict[str, Rung]] = defaultdict(dict)
_own_lock = threading.Lock()


def ladder(league: League, rules: Rules, resolve: Resolve) -> list[Rung]:
    """Easiest first."""
    if rules != USUAL:
        return _styled_ladder(league, rules)
    if not league.bundled:
        return _own_ladder(league, resolve)
    return [_rung(name, fixed_level(name), **_ratings()[name]) for name in STYLES]


def level_named(text: str, league: League, rules: Rules, resolve: Resolve, field: str) -> AgentSpec:
    name = text.strip().capitalize()
    if name == "Perfect":
        if not has_perfect(rules):
            raise UnknownAgent(
                f"{rules} is too large for the level Perfect: a move might never be proven", field
            )
        return PerfectSpec(rules, temperature=1.0)
    if name in STYLES and league.bundled and rules == USUAL:
        return fixed_level(name)
    rungs = {rung.level.name: rung.spec for rung in ladder(league, rules, resolve)}
    if name not in rungs:
        known = ", ".join(rungs) or "none, since no member is rated"
        raise UnknownAgent(f"no level is named {quoted(text)}; this league has {known}", field)
    return rungs[name]


def has_perfect(rules: Rules) -> bool:
    """Whether every proof is quick: by the book, on a small board, or as threes come so soon."""
    return book.covers(rules) or rules.cells <= QUICK_CELLS or rules.in_a_row == 3


def require_quick(spec: AgentSpec) -> None:
    """For an opponent in training, where a proof that never ends would look like a hang."""
    if isinstance(spec, PerfectSpec) and not has_perfect(spec.rules):
        raise BadRequest(
            f"perfect can't be trained against on {spec.rules}, where a proof may never end; "
            "take a member or negamax-N"
        )


def fixed_level(name: str) -> AgentSpec:
    """Its member is the bundled one, even if the league has retired it or has another of its id."""
    if (style := STYLES[name]) is None:
        return PerfectSpec(USUAL, temperature=1.0)
    member = League(BUNDLED_FOLDER).member(style.member)
    return LevelSpec(name.lower(), style, member)


def _rung(name: str, spec: AgentSpec, **rating: float) -> Rung:
    told = "Never makes a mistake."
    if isinstance(spec, LevelSpec):
        told = spec.style.description(spec.rules)
    return Rung(Level(name=name, agent=spec.name, description=told, **rating), spec)


def _styled_ladder(league: League, rules: Rules) -> list[Rung]:
    """The fixed levels' styles, around this board's members."""
    members, rungs = dict(zip(_INSTINCTS, _instincts_of(league, rules), strict=True)), []
    looseness = math.inf
    for name, style in STYLES.items():
        if style:
            member, start = members[style.member], style.exact_from
            if start != NEVER:  # A proof's cost follows the empty cells.
                start = max(0, rules.cells - (USUAL.cells - start))
            # The top styles are loose for a far stronger member, which this board may not have.
            looseness = min(looseness, style.looseness)
            own = replace(style, member=member.id, looseness=looseness, exact_from=start)
            rungs.append(_rung(name, UnratedLevelSpec(name.lower(), own, member)))
        elif has_perfect(rules):
            rungs.append(_rung(name, PerfectSpec(rules, temperature=1.0)))
    return rungs


def _instincts_of(league: League, rules: Rules) -> list[Member]:
    """An early member, a middle one and the best. They stay while they are in use."""
    with _own_lock:
        chosen = _instincts.get((league, rules))
    if not chosen or not _all_active(league, chosen):
        members = [member for member in league.members(rules) if not member.card.exploits]
        if not members:
            raise UnknownAgent(
                f"{rules} has no levels, since the league has no member for it; train one with "
                f"c4league train league --rules {rules}",
                "rules",
            )
        best = best_member(league, rules, members)
        order = [*(member for member in members if member != best), best]
        chosen = [order[0], order[(len(order) - 1) // 2], best]
    with _own_lock:
        _instincts[league, rules] = chosen
    return chosen


def _all_active(league: League, members: list[Member]) -> bool:
    retired = league.retired()
    with contextlib.suppress(LeagueError):
        return all(m.id not in retired and league.member(m.id) == m for m in members)
    return False


@functools.cache
def _ratings() -> dict[str, dict[str, float]]:
    stored = read_json(RATINGS_FILE)
    if stored["format"] != RATINGS_FORMAT:
        raise ValueError(f"{RATINGS_FILE} has format {stored['format']}, not {RATINGS_FORMAT}")
    ratings: dict[str, dict[str, float]] = stored["levels"]
    return ratings


def _own_ladder(league: League, resolve: Resolve) -> list[Rung]:
    """A name goes to an agent of about its usual strength, and stays with it in this process."""
    members = league.members(USUAL)
    with _own_lock:
        given = _own[league]
        for name in [name for name, rung in given.items() if rung.spec.member not in members]:
            del given[name]
        taken = {rung.spec for rung in given.values()}
        for rung in _candidates(league, resolve):
            if rung.spec.member in members and rung.spec not in taken:
                given.setdefault(rung.level.name, rung)
        return [given[name] for name in _OWN_NAMES if name in given]


def _candidates(league: League, resolve: Resolve) -> list[Rung]:
    """Each under the name nearest to its rating, the best fits first.

    They are members with a temperature, whose games differ; or, if none is rated, any members.
    """

    def misfit(name: str, elo: float) -> float:
        return abs(_ratings()[name]["elo"] - elo)

    from c4league.league.ratings import fit_ratings  # Slow to import, and a move needs none.

    rungs, retired = [], league.retired()
    for agent, rating in fit_ratings(stored_results(league, USUAL)).items():
        if "@" not in agent or rating.group or rating.games < FEWEST_GAMES:
            continue
        if rating.bound or rating.upsets < FEWEST_UPSETS:
            continue
        with contextlib.suppress(LeagueError):
            spec = resolve(agent, league)
            if spec.member and spec.member.id not in retired and spec.effort <= MOST_SIMULATIONS:
                level = Level(
                    name=min(_OWN_NAMES, key=functools.partial(misfit, elo=rating.elo)),
                    agent=spec.name,
                    elo=round(rating.elo, 1),
                    elo_low=round(rating.low, 1),
                    elo_high=round(rating.high, 1),
                    description=f"Played by {spec.member.id}, one of this league's members.",
                )
                rungs.append(Rung(level, spec))
    rungs = [rung for rung in rungs if rung.spec.temperature] or rungs
    return sorted(rungs, key=lambda rung: misfit(rung.level.name, rung.level.elo or 0))
