"""Keeping results: storing a match, rating a newcomer, and passing on `best`."""

import functools
import itertools
import statistics
import zlib

import numpy as np

from c4league.agents.kinds import AgentSpec, MemberSpec, NegamaxSpec, RandomSpec
from c4league.arena.match import MatchPlan, play_match, usual_openings
from c4league.arena.placing import place
from c4league.arena.statistics import estimate_elo
from c4league.errors import AgentFailed, MemberUnloadable
from c4league.game.rules import Rules
from c4league.league.card import Member
from c4league.league.contents import warn_once
from c4league.league.matches import (
    Match,
    Pair,
    distinct_counts,
    matches_between,
    pair_counts,
    store_match,
)
from c4league.league.ratings import fit_groups, fit_ratings
from c4league.league.results import stored_results
from c4league.league.store import League
from c4league.league.titles import award_title, best_id, record_move, title_holder, top_rated

RATING_GAMES = 400
TITLE_GAMES = 600
TITLE_REACH = 100  # In Elo. A member that is further behind the holder has no chance.
# Many newcomers try for the title. At 95%, one equal in forty would take it by luck.
TITLE_CONFIDENCE = 0.998
FEWEST_TITLE_PAIRS = 50
PLAY_OFF_GAMES = 3000  # They give a lead to within about 10 Elo.
PLAY_OFF_ROUNDS, RIVALS_A_ROUND = 3, 3
LEVEL_TEMPERATURE = 0.5


def baselines(rules: Rules) -> list[AgentSpec]:
    """They lead from `random` to a first member, whose sweep of it would give no rating."""
    return [RandomSpec(rules), *(NegamaxSpec(rules, depth) for depth in (1, 2, 4))]


def keep_match(league: League, plan: MatchPlan, match: Match) -> str | None:
    """Store a match between two different named agents. Returns `best`, if it has moved."""
    before = best_id(league, plan.rules)
    store_and_challenge(league, plan, match)
    return record_move(league, plan.rules, before)


def store_and_challenge(league: League, plan: MatchPlan, match: Match) -> None:
    if plan.a.name == plan.b.name or not plan.storable:
        return
    store_match(league, match)
    a, b = plan.a.member, plan.b.member
    if a and b and (plan.a, plan.b) == (MemberSpec(a), MemberSpec(b)):
        _challenge(league, a)
        _challenge(league, b)


def already_played(league: League, plan: MatchPlan) -> list[Pair]:
    """The longest stored start of this match."""
    matches = matches_between(league, plan.rules, plan.a.side, plan.b.side) if plan.storable else []
    terms = (plan.seed, plan.openings, plan.clock)
    alike = (match.pairs for match in matches if (match.seed, match.openings, match.clock) == terms)
    return max(alike, key=len, default=[])


def rate_newcomer(league: League, member: Member) -> str | None:
    """A bounded number of games, most of them near its strength. Returns `best`, if it moved."""
    rules = member.rules
    others = [other for other in league.members(rules) if other != member]
    before, newcomer = best_id(league, rules, others), MemberSpec(member)
    holder = title_holder(league, rules) or _crown_first(league, member, others)

    # An exploiter is strong against one member, and so a poor measure of any other.
    rated = rated_among(league, rules, [MemberSpec(m) for m in others if not m.card.exploits])
    members = {spec.member: spec for spec in rated if spec.member}
    kin = {spec for other, spec in members.items() if other.card.run == member.card.run}
    parents = [rated[spec] for other, spec in members.items() if other.id == member.card.parent]
    guess = statistics.median(parents or rated.values())
    generator = np.random.default_rng(zlib.crc32(member.id.encode()))
    elo = place(rated, kin, guess, functools.partial(play_and_keep, league, newcomer), generator)

    in_reach = holder and elo > rated.get(MemberSpec(holder), elo) - TITLE_REACH
    if holder and in_reach and holder != member and not member.card.exploits:
        play_and_keep(league, newcomer, MemberSpec(holder), TITLE_GAMES)
    # The board's levels are rated agents whose games vary.
    if title_holder(league, rules) == member:
        play_and_keep(
            league, MemberSpec(member, temperature=LEVEL_TEMPERATURE), newcomer, RATING_GAMES
        )
    return record_move(league, rules, before)


def play_off(league: League, rules: Rules, members: list[Member]) -> str | None:
    """Long matches between the top-rated of these members and those that may be stronger.

    A run's last members are too close for their rating games to put them in order. Returns `best`,
    if it moved.
    """
    before, met = best_id(league, rules), set[frozenset[AgentSpec]]()
    for _ in range(PLAY_OFF_ROUNDS):
        pairings = [
            pair for pair in _open_questions(league, rules, members) if set(pair) not in met
        ]
        if not pairings:
            break
        for leader, rival in pairings[:RIVALS_A_ROUND]:
            met.add(frozenset((leader, rival)))
            play_and_keep(league, leader, rival, PLAY_OFF_GAMES)
    return record_move(league, rules, before)


def retire_members(league: League, ids: list[str]) -> None:
    """Where one held `best`, the top-rated member gets a match against the earlier holder."""
    boards = {member.rules for member in league.members() if member.id in ids}
    holders = {rules: title_holder(league, rules) for rules in boards}
    for member_id in ids:
        league.retire(member_id)
    for rules, before in holders.items():
        holder = title_holder(league, rules)
        if holder and holder != before and (contender := top_rated(league, rules)) != holder:
            play_and_keep(league, MemberSpec(contender), MemberSpec(holder), TITLE_GAMES)


def settle_title(league: League, members: list[Member]) -> None:
    """After a tournament, let anyone who has clearly beaten the holder take over, in turn."""
    for _ in members:  # A cycle of clear wins would otherwise never end.
        if not any(_challenge(league, member) for member in members):
            return


def _open_questions(
    league: League, rules: Rules, members: list[Member]
) -> list[tuple[AgentSpec, AgentSpec]]:
    """Their leader, with the holder of `best` if it leads that, and with each that is close."""
    specs = {spec.name: spec for spec in map(MemberSpec, members)}
    groups = fit_groups(stored_results(league, rules))
    if not (group := next((each for each in groups if specs.keys() & each.names), None)):
        return []
    ratings = group.ratings()
    leader, *rest = sorted(specs.keys() & ratings, key=lambda name: (-ratings[name].elo, name))
    behind = group.ratings(zero=leader)
    rivals = [specs[name] for name in rest if behind[name].high > 0]
    holder = MemberSpec(title_holder(league, rules) or specs[leader].member)
    if holder.name in behind and behind[holder.name].elo < 0:
        rivals = [holder, *(rival for rival in rivals if rival != holder)]
    return [(specs[leader], rival) for rival in rivals]


def rated_among(league: League, rules: Rules, members: list[MemberSpec]) -> dict[AgentSpec, float]:
    """The baselines, and those of these members that games link to them."""
    results = stored_results(league, rules)
    pairings = itertools.combinations(sorted(baselines(rules), key=lambda spec: spec.name), 2)
    if unplayed := [(a, b) for a, b in pairings if (a.name, b.name) not in results]:
        for a, b in unplayed:
            play_and_keep(league, a, b, RATING_GAMES)
        results = stored_results(league, rules)
    ratings = {name: each.elo for name, each in fit_ratings(results).items() if each.group == 0}
    specs = (*baselines(rules), *members)
    return {spec: ratings[spec.name] for spec in specs if spec.name in ratings}


def play_and_keep(
    league: League, a: AgentSpec, b: AgentSpec, games: int, seconds: float | None = None
) -> list[int] | None:
    """Returns the `pair_counts`, or None if one of them can't play."""
    # Openings of its own, so that luck with one set isn't repeated in every match.
    seed = zlib.crc32(f"{a.name} {b.name}".encode())
    plan = MatchPlan(a, b, games, seed, openings=usual_openings(a, b))
    try:
        match = play_match(plan, played=already_played(league, plan), seconds=seconds)
    except (MemberUnloadable, AgentFailed) as error:
        warn_once(f"{a.name} is rated without {b.name}: {error.message}")
        return None
    store_and_challenge(league, plan, match)
    return pair_counts(match.pairs)


def _crown_first(league: League, newcomer: Member, others: list[Member]) -> Member | None:
    """With only exploiters, the title stays vacant."""
    for candidates in (others, [newcomer]):
        if any(not member.card.exploits for member in candidates):
            holder = top_rated(league, newcomer.rules, candidates)
            award_title(league, holder, won_from=None)
            return holder
    return None


def _challenge(league: League, challenger: Member) -> bool:
    """An exploiter can't win the title: beating one member is all that it was trained for."""
    rules = challenger.rules
    holder = title_holder(league, rules)
    if holder is None or challenger.card.exploits or challenger.id in league.retired():
        return False
    matches = matches_between(league, rules, MemberSpec(challenger).side, MemberSpec(holder).side)
    counts = distinct_counts(matches)
    won = sum(counts) >= FEWEST_TITLE_PAIRS and estimate_elo(counts, TITLE_CONFIDENCE).low > 0
    if won:
        award_title(league, challenger, won_from=holder)
    return won
