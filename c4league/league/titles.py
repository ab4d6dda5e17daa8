"""Who is `best`. Each change of hands is a small file that never changes.

A title names the holder that it was won from, and counts only if that member held `best` at the
time. So two runs that publish at once need no lock, and a title won with the bundled members left
out doesn't displace them.
"""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, ValidationError

from c4league.errors import MemberUnloadable, UnknownAgent
from c4league.files import write_atomically
from c4league.league.card import Member
from c4league.league.ratings import fit_ratings
from c4league.league.results import stored_results
from c4league.league.store import TITLES, League, warn_once


class Title(BaseModel, frozen=True):
    format: Literal[1] = 1
    id: str
    fingerprint: str
    won_from: str | None


def award_title(league: League, member: Member, won_from: Member | None) -> None:
    title = Title(
        id=member.id,
        fingerprint=member.card.fingerprint,
        won_from=won_from.id if won_from else None,
    )
    name = f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{member.id}.json"
    write_atomically(league.folder / TITLES / name, title.model_dump_json() + "\n")


def title_holder(league: League) -> Member | None:
    """When a holder is retired or removed, `best` goes back to the one before."""
    retired = league.retired()
    holder = None
    beatable: set[str | None] = set()  # The holder, and later ones that have gone.
    for path in league.entries(TITLES):
        try:
            title = Title.model_validate_json(path.read_bytes())
        except (OSError, ValidationError):
            warn_once(f"the title file {path.name} can't be read, so it is left out")
            continue
        if holder is None or title.won_from in beatable:
            member = None if title.id in retired else _member_of(league, title)
            if member is not None:
                holder, beatable = member, set()
            beatable.add(title.id)
    return holder


def best_member(league: League, among: list[Member] | None = None) -> Member:
    """The holder; with none, the top-rated member."""
    return title_holder(league) or top_rated(league, among)


def top_rated(league: League, among: list[Member] | None = None) -> Member:
    """The member whose rating is surest to be high, or else the newest."""
    members = league.members() if among is None else among
    if not members:
        raise UnknownAgent("the league has no members, so there is no best one", "agent")
    ratings = fit_ratings(stored_results(league))
    floors = {name: r.elo - r.margin for name, r in ratings.items() if r.group == 0}
    return max(reversed(members), key=lambda member: floors.get(f"{member.id}@0", -float("inf")))


def _member_of(league: League, title: Title) -> Member | None:
    try:
        member = league.member(title.id)
    except (UnknownAgent, MemberUnloadable):
        return None
    return member if member.card.fingerprint == title.fingerprint else None
