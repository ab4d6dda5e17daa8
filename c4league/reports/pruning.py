"""Choosing which of a run's members to delete, and deleting them."""

from pydantic import BaseModel, Field

from c4league.errors import BadRequest
from c4league.league import aliases
from c4league.league.card import Member
from c4league.league.in_use import uses
from c4league.league.store import League, bundled_paths
from c4league.league.titles import award_title, best_id, title_holder
from c4league.reports.measures import Measures
from c4league.reports.runs import Ladder, StoredRun


class PruneReply(BaseModel):
    run: str
    kept: dict[str, str] = Field(description="Each member that stays, and why.")
    pruned: list[str]
    bytes: int
    deleted: bool = Field(description="False if they were only listed.")


def prune(league: League, run: StoredRun, keep: int, *, delete: bool) -> PruneReply:
    if keep < 1:
        raise BadRequest(f"--keep must be 1 or more, not {keep}: the strongest member stays")
    kept = _kept(league, run, keep)
    others = [member for member in run.present if member.id not in kept]
    size = sum(file.lstat().st_size for member in others for file in member.folder.iterdir())
    if delete:
        _delete(league, run, others)
    return PruneReply(
        run=run.name,
        kept={member.id: kept[member.id] for member in run.present if member.id in kept},
        pruned=[member.id for member in others],
        bytes=size,
        deleted=delete,
    )


def _kept(league: League, run: StoredRun, keep: int) -> dict[str, str]:
    """Those that must stay count toward `keep`. Each further one fills the widest gap."""
    ranked = Ladder(league, run.rules).ranked(run.active)
    if len(ranked) < len(run.active) > keep:
        raise BadRequest(
            f"some members of {run.name} have no rating, so the strongest isn't known; "
            f"`c4league report {run.name}` rates them"
        )
    kept = {member.id: "the strongest" for member in ranked[:1]} | _protected(league, run)
    places = {member.id: place for place, member in enumerate(run.members)}
    kept = {name: why for name, why in kept.items() if name in places and name not in run.pruned}
    for candidates in (run.active, run.present):
        while len(kept) < keep and (free := [m.id for m in candidates if m.id not in kept]):
            gaps = {f: min((abs(places[f] - places[k]) for k in kept), default=0) for f in free}
            kept[max(reversed(free), key=gaps.__getitem__)] = "a spread along the run"
    return kept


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
    for view in _views(league):
        reasons |= {best: "best"} if (best := best_id(view, run.rules)) else {}
    return reasons


def _delete(league: League, run: StoredRun, members: list[Member]) -> None:
    holders = {view: title_holder(view, run.rules) for view in _views(league)}
    measures = Measures(league, run.rules)
    for member in members:
        measures.mistakes(member, measure=member in run.active)  # For the run's curve.
        league.prune(member)
    for view, holder in holders.items():  # A title that came too late to count might count now.
        if holder and (now := title_holder(view, run.rules)) != holder:
            award_title(view, holder, won_from=now)


def _views(league: League) -> list[League]:
    """`best` may be another member where the bundled ones are left out."""
    return [League(league.folder, bundled) for bundled in {league.bundled, True}]
