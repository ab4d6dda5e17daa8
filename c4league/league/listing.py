"""The league as `members` and `/v1/members` show it: cards with their ratings."""

from c4league.league.card import Member
from c4league.league.ratings import Rating, fit_ratings
from c4league.league.results import stored_results
from c4league.league.store import League
from c4league.league.titles import best_member
from c4league.schemas import MemberReply, MembersReply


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


def rating_fields(rating: Rating) -> dict[str, float]:
    return {
        "elo": round(rating.elo, 1),
        "elo_low": round(rating.elo - rating.margin, 1),
        "elo_high": round(rating.elo + rating.margin, 1),
    }


def _describe(
    league: League, members: list[Member], everyone: list[Member], best: str | None
) -> list[MemberReply]:
    ratings = fit_ratings(stored_results(league, everyone))
    retired = league.retired()
    if best is None and (active := [member for member in everyone if member.id not in retired]):
        best = best_member(league, active).id
    replies = []
    for member in members:
        fields = member.card.model_dump(mode="json")
        fields |= {"best": member.id == best, "retired": member.id in retired}
        if rating := ratings.get(f"{member.id}@0"):
            fields["rated_games"] = rating.games
            fields |= rating_fields(rating) if rating.group == 0 else {}
        replies.append(MemberReply(**fields))
    return replies
