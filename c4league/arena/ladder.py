"""Keeping results: storing a match, rating a newcomer, and passing on `best`."""

import zlib
from pathlib import Path

from c4league.agents.kinds import AgentSpec, MemberSpec, RandomSpec
from c4league.arena.match import MatchPlan, play_match
from c4league.arena.statistics import estimate_elo
from c4league.errors import AgentFailed, MemberUnloadable
from c4league.league.card import Member
from c4league.league.matches import Match, Pair, matches_between, pair_counts, store_match
from c4league.league.store import League, warn_once
from c4league.league.titles import award_title, best_id, record_move, title_holder, top_rated

RATING_GAMES = 200
TITLE_GAMES = 600
# Many newcomers try for the title. At 95%, one equal in forty would take it by luck.
TITLE_CONFIDENCE = 0.998
FEWEST_TITLE_PAIRS = 50
LEVEL_TEMPERATURE = 0.5


def keep_match(league: League, plan: MatchPlan, match: Match) -> str | None:
    """Store a match between two different named agents. Returns `best`, if it has moved."""
    before = best_id(league)
    store_and_challenge(league, plan, match)
    return record_move(league, before)


def store_and_challenge(league: League, plan: MatchPlan, match: Match) -> None:
    if plan.a.name == plan.b.name or not (plan.a.storable and plan.b.storable):
        return
    store_match(league, match)
    if all(spec.member and spec == MemberSpec(spec.member) for spec in (plan.a, plan.b)):
        for challenger in (plan.a, plan.b):
            _challenge(league, challenger)


def already_played(league: League, plan: MatchPlan) -> list[Pair]:
    """The longest stored start of this match."""
    if not (plan.a.storable and plan.b.storable):
        return []
    matches = matches_between(league, plan.a.side, plan.b.side)
    return max((match.pairs for match in matches if match.seed == plan.seed), key=len, default=[])


def rate_newcomer(league: League, member: Member) -> str | None:
    """A bounded number of games: against `random`, its parent, and the holder of `best`."""
    holder = title_holder(league)
    others = [other for other in league.members() if other != member]
    before = best_id(league, others)
    if holder is None:
        holder = _crown_first(league, member, others)

    opponents: dict[AgentSpec, int] = {RandomSpec(): RATING_GAMES}
    opponents |= {MemberSpec(m): RATING_GAMES for m in others if m.id == member.card.parent}
    if holder and holder != member and not member.card.exploits:
        opponents[MemberSpec(holder)] = TITLE_GAMES
    for opponent, games in opponents.items():
        _play_for_rating(league, MemberSpec(member), opponent, games)
    if title_holder(league) == member:  # The board's levels are rated agents whose games vary.
        varied = MemberSpec(member, temperature=LEVEL_TEMPERATURE)
        _play_for_rating(league, varied, MemberSpec(member), RATING_GAMES)
    return record_move(league, before)


def retire_member(league: League, member_id: str) -> Path:
    """If it held `best`, the top-rated member gets a match against the earlier holder."""
    before = title_holder(league)
    note = league.retire(member_id)
    holder = title_holder(league)
    if holder and holder != before and (contender := top_rated(league)) != holder:
        _play_for_rating(league, MemberSpec(contender), MemberSpec(holder), TITLE_GAMES)
    return note


def settle_title(league: League, members: list[Member]) -> None:
    """After a tournament, let anyone who has clearly beaten the holder take over, in turn."""
    for _ in members:  # A cycle of clear wins would otherwise never end.
        if not any(_challenge(league, MemberSpec(member)) for member in members):
            return


def _play_for_rating(league: League, a: AgentSpec, b: AgentSpec, games: int) -> None:
    # Openings of its own, so that the holder's luck with one set isn't repeated for all.
    plan = MatchPlan(a, b, games, zlib.crc32(a.name.encode()))
    try:
        store_and_challenge(league, plan, play_match(plan))
    except (MemberUnloadable, AgentFailed) as error:
        warn_once(f"{a.name} is rated without {b.name}: {error.message}")


def _crown_first(league: League, newcomer: Member, others: list[Member]) -> Member | None:
    """With only exploiters, the title stays vacant."""
    for candidates in (others, [newcomer]):
        if any(not member.card.exploits for member in candidates):
            holder = top_rated(league, candidates)
            award_title(league, holder, won_from=None)
            return holder
    return None


def _challenge(league: League, challenger: AgentSpec) -> bool:
    holder = title_holder(league)
    if holder is None or challenger.member is None or challenger.member.id in league.retired():
        return False
    if challenger.member.card.exploits:  # Beating one member is all that it was trained for.
        return False
    matches = matches_between(league, challenger.side, MemberSpec(holder).side)
    pairs = {pair for match in matches for pair in match.pairs}
    if len(pairs) < FEWEST_TITLE_PAIRS:
        return False
    won = estimate_elo(pair_counts(pairs), TITLE_CONFIDENCE).low > 0
    if won:
        award_title(league, challenger.member, won_from=holder)
    return won
