"""Choosing which of a run's members to delete, and deleting them."""

import math

from pydantic import BaseModel, Field

from c4league.errors import BadRequest, MemberUnloadable
from c4league.league import aliases
from c4league.league.card import Member
from c4league.league.contents import bundled_paths
from c4league.league.in_use import alone, uses
from c4league.league.listing import problem_of
from c4league.league.store import League
from c4league.league.titles import award_title, best_id, title_holder
from c4league.reports.measures import Measures
from c4league.reports.runs import Ladder, StoredRun, run_named, stored_runs, trial_of


class PruneReply(BaseModel):
    run: str
    kept: dict[str, str] = Field(description="Each member that stays, and why.")
    pruned: list[str]
    bytes: int
    deleted: bool = Field(description="False if they were only listed.")


def prune(league: League, name: str, keep: int, *, delete: bool) -> PruneReply:
    if keep < 1:
        raise BadRequest(f"--keep must be 1 or more, not {keep}: the strongest member stays")
    run = run_named(stored_runs(league), name)
    ranked = Ladder(league, run.rules).ranked(run.active)
    if len(ranked) < len(run.active) > keep:
        raise BadRequest(
            f"some members of {run.name} have no rating, so the strongest isn't known; "
            f"`c4league report {run.name}` rates them"
        )
    measures, kept = Measures(league, run.rules), _kept(league, run, ranked, keep)
    others = [member for member in run.present if member.id not in kept]
    size = _bytes_of(others)
    if delete:
        for member in others:  # For the run's curve.
            measures.mistakes(member, measure=not problem_of(member))
        with alone(league):  # Measuring took a while.
            kept |= _protected(league, run)
            size = _bytes_of(others := [member for member in others if member.id not in kept])
            _delete(league, run, others)
    return PruneReply(
        run=run.name,
        kept={member.id: kept[member.id] for member in run.present if member.id in kept},
        pruned=[member.id for member in others],
        bytes=size,
        deleted=delete,
    )


def _kept(league: League, run: StoredRun, ranked: list[Member], keep: int) -> dict[str, str]:
    """Those that must stay count toward `keep`. Then come the ends, and the widest gaps."""
    strongest = "the strongest" + " that isn't retired" * any(
        member.id in run.retired for member in set(run.present) - set(run.active)
    )
    whys = {member.id: strongest for member in ranked[:1]} | _protected(league, run)
    kept = {member: whys[member.id] for member in run.present if member.id in whys}
    places = {member: place for place, member in enumerate(run.members)}

    def gap(member: Member) -> float:
        if member in (*run.active[:1], *run.active[-1:]):
            return math.inf
        alike = (other for other in kept if trial_of(other) == trial_of(member))
        return min((abs(places[member] - places[other]) for other in alike), default=len(places))

    for candidates in (run.active, run.present):
        while len(kept) < keep and (free := [each for each in candidates if each not in kept]):
            kept[max(reversed(free), key=gap)] = "a spread along the run"
    for member in (each for each in run.active if each in kept):
        try:
            member.verify()
        except MemberUnloadable as error:
            raise BadRequest(f"{error.message}; restore or retire it before pruning") from error
    if not run.active:
        raise BadRequest(f"no member of {run.name} has all its files, so none is pruned")
    return {member.id: why for member, why in kept.items()}


def _bytes_of(members: list[Member]) -> int:
    return sum(file.lstat().st_size for member in members for file in member.folder.glob("*"))


def _protected(league: League, run: StoredRun) -> dict[str, str]:
    reasons = {member.id: "bundled" for member in run.present if member.folder in bundled_paths()}
    for use in uses(league):
        own = [member.id for member in run.present] if run.name in use.runs else []
        reasons |= dict.fromkeys([*own, *use.members], f"in use by {use.by}")
    for name, files in aliases.alias_files(league.folder).items():
        if (moves := aliases.trail(files)) and moves[-1] is None:
            league.member(name)  # Which member it means isn't known, and the error says so.
        whys = (f"the alias {name}", f"where the alias {name} would go back to")
        for move, why in reversed(list(zip(reversed(moves), whys, strict=False))):
            reasons |= {move.id: why} if move and move.id else {}
    holders = filter(None, (title_holder(view, run.rules) for view in _views(league)))
    bests = filter(None, [best_id(league, run.rules), *(holder.id for holder in holders)])
    return reasons | dict.fromkeys(bests, "best")


def _delete(league: League, run: StoredRun, members: list[Member]) -> None:
    holders = {view: title_holder(view, run.rules) for view in _views(league)}
    for member in members:
        league.prune(member)
    for view, holder in holders.items():  # A title that came too late to count might count now.
        if holder and (now := title_holder(view, run.rules)) != holder:
            award_title(view, holder, won_from=now)


def _views(league: League) -> list[League]:
    """`best` may be another member where the bundled ones are left out."""
    return [League(league.folder, bundled) for bundled in (True, False)]
