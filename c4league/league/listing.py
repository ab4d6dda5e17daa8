"""The league as `members` and `/v1/members` show it: cards with their ratings."""

import contextlib
import dataclasses
from collections import Counter
from typing import Any

from c4league.errors import LeagueError
from c4league.game.rules import USUAL, Rules, one_set
from c4league.league.card import Member, present_name
from c4league.league.ratings import Rating, fit_groups
from c4league.league.results import stored_results
from c4league.league.schemas import MemberReply, MembersReply, RulesEntry, RulesReply
from c4league.league.store import League
from c4league.league.titles import best_id, best_member


def list_rules(league: League) -> RulesReply:
    """Those that have a member, in the order of their first."""
    counts = Counter(member.rules for member in league.members())
    entries = [
        RulesEntry(name=rules.name, **dataclasses.asdict(rules), members=count)
        for rules, count in counts.items()
    ]
    return RulesReply(rules=entries)


def list_members(league: League, rules: Rules, best: str | None = None) -> MembersReply:
    """`best` first, then by rating, then the unrated from the newest."""
    everyone = league.members(rules, with_retired=True)
    replies = _describe(league, rules, everyone[::-1], everyone, best)
    replies = [reply for reply in replies if reply.best or not reply.retired]
    replies.sort(key=lambda reply: (not reply.best, reply.elo is None, -(reply.elo or 0)))
    return MembersReply(members=replies)


def describe_member(
    league: League, member_id: str, best: str | None = None, rules: Rules | None = None
) -> MemberReply:
    if member_id == "best":
        member = best_member(league, rules or USUAL, pinned=best)
    else:
        member = league.member(member_id, field="id")
    rules = one_set({member.id: member.rules, "the request": rules})
    return _describe(league, rules, [member], league.members(rules, with_retired=True), best)[0]


def problem_of(member: Member) -> str | None:
    """What a glance at its folder shows. Only `verify` finds a file that has been altered."""
    missing = (name for name in sorted(member.card.files) if not (member.folder / name).is_file())
    return next((f"{name} is missing" for name in missing), None)


def rating_fields(rating: Rating, name: str = "elo") -> dict[str, Any]:
    return {
        name: round(rating.elo, 1) + 0.0,  # Adding 0 turns -0.0 into 0.0.
        f"{name}_low": round(rating.low, 1) + 0.0,
        f"{name}_high": round(rating.high, 1) + 0.0,
        f"{name}_bound": rating.bound,
    }


def _describe(
    league: League, rules: Rules, members: list[Member], everyone: list[Member], best: str | None
) -> list[MemberReply]:
    retired, aliases = league.retired(), league.aliases()
    with contextlib.suppress(LeagueError):
        best = best and league.member(best).id  # It may be an alias.
    if best not in {each.id for each in everyone}:  # A pinned one may be for other rules.
        best = best_id(league, rules, [each for each in everyone if each.id not in retired])
    ratings: dict[str, Rating] = {}
    from_best: dict[str, Rating] = {}
    for group in fit_groups(stored_results(league, rules, everyone)):
        ratings |= group.ratings()
        if (zero := present_name(f"{best}@0")) in group.names:
            from_best = group.ratings(zero)
    replies = []
    for member in members:
        fields = member.card.model_dump(mode="json")
        fields |= {"name": member.name, "best": member.id == best, "retired": member.id in retired}
        fields["aliases"] = [name for name, meant in aliases.items() if meant.id == member.id]
        fields["problem"] = problem_of(member)
        if rating := ratings.get(f"{member.name}@0"):
            fields["rated_games"] = rating.games
            fields |= rating_fields(rating) if rating.group == 0 else {}
        if rating := from_best.get(f"{member.name}@0"):
            fields |= rating_fields(rating, "elo_from_best")
        replies.append(MemberReply(**fields))
    return replies


def interval(low: float, high: float, bound: str | None = None) -> str:
    """After sweeps, only the end that the games fix is shown."""
    return {
        None: f"{round(low)} to {round(high)}",
        "lower": f"at least {round(low)}",
        "upper": f"at most {round(high)}",
        "neither": "unknown",
    }[bound]
