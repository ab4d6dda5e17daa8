"""Who is `best` under each set of rules. Each change of hands is a small file that never changes.

A title names the holder that it was won from, and counts only if that member held `best` at the
time. So two runs that publish at once need no lock, and a title won with the bundled members left
out doesn't displace them.
"""

import contextlib
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from c4league.errors import MemberUnloadable, UnknownAgent
from c4league.game.rules import Rules
from c4league.league.card import Member
from c4league.league.contents import TITLES, bundled_paths, warn_once
from c4league.league.results import stored_results
from c4league.league.store import League
from c4league.runtime.files import read_json, write_atomically

_FILE_NAME = re.compile(r"[0-9]{8}T[0-9]{12}-(.+)\.json")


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
    text = title.model_dump_json() + "\n"
    write_atomically(league.folder / TITLES / name, text, through_link=False)


def title_holder(league: League, rules: Rules) -> Member | None:
    """When a holder is retired or removed, `best` goes back to the one before."""
    retired = league.retired()
    holder = None
    beatable: list[str] = []  # The holder, and later ones that have gone.
    for path in league.entries(TITLES):
        try:
            title: Title | None = Title.model_validate(read_json(path))
        except (OSError, ValueError):
            title = _recovered(league, path, beatable, holder)
        if title and (holder is None or title.won_from in beatable):
            member = _member_named(league, title.id)
            is_same = member and member.card.fingerprint == title.fingerprint
            if member and is_same and member.rules != rules:
                continue
            if member and is_same and title.id not in retired and not member.card.exploits:
                # A title won from an earlier release's best outlasts that release.
                holder, beatable = member, beatable if path in bundled_paths() else []
            beatable.append(title.id)
    return holder


def best_member(
    league: League, rules: Rules, among: list[Member] | None = None, pinned: str | None = None
) -> Member:
    """The pinned member if it has these rules; or the holder; or else the top-rated member."""
    if pinned and (member := league.member(pinned)).rules == rules:
        return member
    return title_holder(league, rules) or top_rated(league, rules, among)


def best_id(league: League, rules: Rules, among: list[Member] | None = None) -> str | None:
    with contextlib.suppress(UnknownAgent):
        return best_member(league, rules, among).id
    return None


def record_move(league: League, rules: Rules, before: str | None) -> str | None:
    """The new `best`, if it is not `before`. One that ratings alone chose gets the title."""
    if (now := best_id(league, rules)) is None or now == before:
        return None
    if title_holder(league, rules) is None:
        award_title(league, league.member(now), won_from=None)
    return now


def top_rated(league: League, rules: Rules, among: list[Member] | None = None) -> Member:
    """The member whose rating is surest to be high, or else the newest. Never an exploiter."""
    everyone = league.members(rules) if among is None else among
    members = [member for member in everyone if not member.card.exploits]
    if not members:
        has = "only exploiters" if everyone else "no members"
        boards = sorted({member.rules.name for member in league.members()} - {rules.name})
        others = f"; it has members for the rules {', '.join(boards)}" if boards else ""
        raise UnknownAgent(
            f"the league has {has} for {rules}, so there is no best one{others}", "agent"
        )
    from c4league.league.ratings import fit_ratings  # Slow to import, and a move needs none.

    ratings = fit_ratings(stored_results(league, rules))
    floors = {name: rating.low for name, rating in ratings.items() if rating.group == 0}
    return max(reversed(members), key=lambda member: floors.get(f"{member.name}@0", -float("inf")))


def _recovered(
    league: League, path: Path, beatable: list[str], holder: Member | None
) -> Title | None:
    """A damaged file's name still tells who won the title, though not from whom.

    It is taken to be from the last holder, unless the winner's stored games show no such win.
    """
    name = _FILE_NAME.fullmatch(path.name)
    if name is None:
        warn_once(f"the title file {path} can't be read, so it is left out")
        return None
    warn_once(f"the title file {path} can't be read, so its winner is taken from its name")
    member, won_from = _member_named(league, name[1]), beatable[-1] if beatable else None
    leads = _leads(league, member) if member else {}
    if leads and holder and holder.id == won_from and leads.get(f"{holder.name}@0", 0) <= 0:
        won_from = None
    fingerprint = member.card.fingerprint if member else ""
    return Title(id=name[1], fingerprint=fingerprint, won_from=won_from)


def _leads(league: League, member: Member) -> dict[str, int]:
    """Its wins less its losses, against each agent that it has met."""
    agent, leads = f"{member.name}@0", dict[str, int]()
    for (a, b), counts in stored_results(league, member.rules).items():
        if agent in (a, b):
            lead = sum((points - 2) * count for points, count in enumerate(counts))
            leads |= {b: lead} if agent == a else {a: -lead}
    return leads


def _member_named(league: League, member_id: str) -> Member | None:
    try:
        return league.member(member_id)
    except (UnknownAgent, MemberUnloadable):
        return None
