"""The league as `members` and `/v1/members` show it: cards with their ratings."""

from typing import Any

from c4league.league.card import Member, present_name
from c4league.league.ratings import Rating, fit_groups
from c4league.league.results import stored_results
from c4league.league.schemas import MemberReply, MembersReply
from c4league.league.store import League
from c4league.league.titles import best_id, best_member


def list_members(league: League, best: str | None = None) -> MembersReply:
    """`best` first, then by rating, then the unrated from the newest."""
    everyone = league.members(with_retired=True)
    replies = [r for r in _describe(league, everyone[::-1], everyone, best) if not r.retired]
    replies.sort(key=lambda reply: (not reply.best, reply.elo is None, -(reply.elo or 0)))
    return MembersReply(members=replies)


def describe_member(league: League, member_id: str, best: str | None = None) -> MemberReply:
    if member_id == "best":
        member_id = best or best_member(league).id
    member = league.member(member_id, field="id")
    return _describe(league, [member], league.members(with_retired=True), best)[0]


def rating_fields(rating: Rating, name: str = "elo") -> dict[str, Any]:
    return {
        name: round(rating.elo, 1) + 0.0,  # Adding 0 turns -0.0 into 0.0.
        f"{name}_low": round(rating.low, 1) + 0.0,
        f"{name}_high": round(rating.high, 1) + 0.0,
        f"{name}_bound": rating.bound,
    }


def _describe(
    league: League, members: list[Member], everyone: list[Member], best: str | None
) -> list[MemberReply]:
    retired = league.retired()
    best = best or best_id(league, [each for each in everyone if each.id not in retired])
    ratings: dict[str, Rating] = {}
    from_best: dict[str, Rating] = {}
    for group in fit_groups(stored_results(league, everyone)):
        ratings |= group.ratings()
        if (zero := present_name(f"{best}@0")) in group.names:
            from_best = group.ratings(zero)
    replies = []
    for member in members:
        fields = member.card.model_dump(mode="json")
        fields |= {"name": member.name, "best": member.id == best, "retired": member.id in retired}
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
