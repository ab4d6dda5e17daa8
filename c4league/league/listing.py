"""The league as `members` and `/v1/members` show it: cards with their ratings."""

import contextlib
import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import Any

from c4league.errors import LeagueError
from c4league.game.rules import USUAL, Rules, one_set
from c4league.league.card import CARD_FILE, Member, present_name
from c4league.league.entrants import CODE, Entrant, latest_of
from c4league.league.ratings import Rating, fit_groups
from c4league.league.results import entrants_records, stored_results
from c4league.league.schemas import EntrantReply, MemberReply, MembersReply, RulesEntry, RulesReply
from c4league.league.store import League
from c4league.league.titles import best_id, best_member


def list_rules(league: League) -> RulesReply:
    """Those that have a member or an entrant, in the order of their first."""
    counts = Counter(member.rules for member in league.members())
    counts.update(entrant.rules for entrant in league.entrants())
    entries = [
        RulesEntry(name=rules.name, **dataclasses.asdict(rules), members=count)
        for rules, count in counts.items()
    ]
    return RulesReply(rules=entries)


def list_members(
    league: League, rules: Rules, best: str | None = None, latest: bool = False
) -> MembersReply:
    """`best` first, then by rating, then the unrated. `latest` drops entrants' older versions."""
    everyone, entrants = league.members(rules, with_retired=True), league.entrants(rules)
    served = dict.fromkeys(member for _, member in league.held if member.rules == rules)
    everyone += [member for member in served if not (member.folder / CARD_FILE).exists()]
    listed: list[Member | Entrant] = [*everyone[::-1]]
    listed += latest_of(entrants) if latest else entrants
    replies = _describe(league, rules, listed, everyone, best)
    replies = [reply for reply in replies if reply.best or not reply.retired]
    replies.sort(key=lambda reply: (not reply.best, reply.elo is None, -(reply.elo or 0)))
    return MembersReply(members=replies)


def describe_member(
    league: League, member_id: str, best: str | None = None, rules: Rules | None = None
) -> MemberReply:
    member: Member | Entrant
    if member_id == "best":
        member = best_member(league, rules or USUAL, pinned=best)
    else:
        member = league.entrant(member_id) or league.member(member_id, field="id")
    rules = one_set({member.id: member.rules, "the request": rules})
    return describe_members(league, rules, [member], best)[0]


def describe_members(
    league: League, rules: Rules, members: Sequence[Member | Entrant], best: str | None = None
) -> list[MemberReply]:
    return _describe(league, rules, members, league.members(rules, with_retired=True), best)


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
    league: League,
    rules: Rules,
    members: Sequence[Member | Entrant],
    everyone: list[Member],
    best: str | None,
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
    records, latest = entrants_records(league, rules, everyone), latest_of(league.entrants(rules))
    replies = []
    for member in members:
        if isinstance(member, Entrant):
            agent = member.id
            fields = _entrants_fields(member, member in latest, records.get(agent, Counter()))
        else:
            agent = f"{member.name}@0"
            fields = member.card.model_dump(mode="json") | {"problem": problem_of(member)}
        fields |= {"name": member.name, "best": member.id == best, "retired": member.id in retired}
        fields["aliases"] = [name for name, meant in aliases.items() if meant.id == member.id]
        if rating := ratings.get(agent):
            fields["rated_games"] = rating.games
            fields |= rating_fields(rating) if rating.group == 0 else {}
        if rating := from_best.get(agent):
            fields |= rating_fields(rating, "elo_from_best")
        replies.append(MemberReply(**fields))
    return replies


def _entrants_fields(entrant: Entrant, latest: bool, record: Counter[str]) -> dict[str, Any]:
    """It had no training here, so those fields are empty."""
    card = entrant.card
    return card.model_dump(mode="json", include={"rules", "published", "format"}) | {
        "id": card.id,
        "run": card.name,
        "entrant": EntrantReply(
            name=card.name,
            version=card.version,
            latest=latest,
            empty_board=entrant.needs_empty_board,
            warnings=list(card.warnings),
            **record,
        ),
        "problem": None if (entrant.code / "main.py").is_file() else "main.py is missing",
        "files": {CODE: card.digest},
        **{"algorithm": "entrant", "framework": "python", "observation": "kaggle"},
        **{"network": {}, "versions": {}, "games": 0, "cpu_seconds": 0, "seed": 0},
        **dict.fromkeys(("parent", "imported", "exploits")),
    }


def interval(low: float, high: float, bound: str | None = None) -> str:
    """After sweeps, only the end that the games fix is shown."""
    return {
        None: f"{round(low)} to {round(high)}",
        "lower": f"at least {round(low)}",
        "upper": f"at most {round(high)}",
        "neither": "unknown",
    }[bound]
