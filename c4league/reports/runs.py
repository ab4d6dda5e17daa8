"""A run as its league knows it: its members in order, and how the stored games place them."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from c4league.agents.kinds import MemberSpec
from c4league.errors import NotFound, nearest, quoted
from c4league.game.rules import Rules
from c4league.league.card import Member
from c4league.league.listing import problem_of
from c4league.league.ratings import Group, Rating, fit_groups
from c4league.league.results import stored_results
from c4league.league.store import League

MOST_COMPARED = 16  # They all meet, which takes a few seconds however long the run.


@dataclass(frozen=True)
class StoredRun:
    name: str
    members: list[Member]  # In order of training, with the retired and the pruned.
    pruned: frozenset[str]
    retired: frozenset[str]

    @property
    def rules(self) -> Rules:
        return self.members[-1].rules

    @functools.cached_property
    def present(self) -> list[Member]:
        return [member for member in self.members if member.id not in self.pruned]

    @functools.cached_property
    def active(self) -> list[Member]:
        """Those that can play, without the retired unless there is no other."""
        whole = [member for member in self.present if not problem_of(member)]
        return [member for member in whole if member.id not in self.retired] or whole

    def compared(self, strongest: Member | None) -> list[Member]:
        """A spread that ratings don't change, so that playing its games can't call for others."""
        if len(self.active) <= MOST_COMPARED:
            return self.active
        trials = list(dict.fromkeys(map(trial_of, self.active)))[: MOST_COMPARED // 2]
        chosen, active = {strongest}, set(self.active)
        for trial in trials:
            line = [member for member in self.members if trial_of(member) == trial]
            places = [place for place, member in enumerate(line) if member in active]
            chosen.update(line[place] for place in _spread(places, MOST_COMPARED // len(trials)))
        return [member for member in self.active if member in chosen]


def stored_runs(league: League) -> dict[str, StoredRun]:
    """Those that still have a member, the oldest first."""
    pruned, runs = league.pruned(), dict[str, list[Member]]()
    everyone = (*league.members(with_retired=True), *pruned)
    for member in sorted(everyone, key=lambda member: (member.card.published, member.id)):
        runs.setdefault(member.card.run, []).append(member)
    gone, retired = frozenset(member.id for member in pruned), frozenset(league.retired())
    found = (
        StoredRun(name, [m for m in members if m.rules == members[-1].rules], gone, retired)
        for name, members in runs.items()
    )
    return {run.name: run for run in found if run.present}


def run_named(runs: dict[str, StoredRun], text: str) -> StoredRun:
    """By its name, or by its folder under runs/."""
    if run := runs.get(text) or runs.get(Path(text.strip()).name.lower()):
        return run
    known = f"the nearest: {', '.join(nearest(text, runs))}" if runs else "it has no members"
    raise NotFound(f"the league has no run named {quoted(text)}; {known}", "name")


def evenly(members: Sequence[Member], count: int) -> list[Member]:
    """Up to so many, with the first and the last."""
    places = {round(n * (len(members) - 1) / (count - 1)) for n in range(count)}
    return [member for place, member in enumerate(members) if place in places]


def _spread(places: list[int], most: int) -> list[int]:
    """With the last. Its step only doubles, so a run that grows keeps most of its pairings."""
    step = 1
    while len(firsts := {place // step: place for place in reversed(places)}) >= most:
        step *= 2
    return [*firsts.values(), places[-1]]


def trial_of(member: Member) -> str | None:
    """An imported experiment has several, and each is a line of training by itself."""
    return str(trial) if (trial := member.card.settings.get("trial")) else None


def agent_of(member: Member) -> str:
    return MemberSpec(member).name


class Ladder:
    """The league's one fit, for the agents that games link to `random`."""

    def __init__(self, league: League, rules: Rules) -> None:
        self.results = stored_results(league, rules)
        self._group: Group | None = next(
            (group for group in fit_groups(self.results) if group.is_anchored), None
        )
        self._ratings = self._group.ratings() if self._group else {}

    def rating(self, member: Member) -> Rating | None:
        return self._ratings.get(agent_of(member))

    def ranked(self, members: Sequence[Member]) -> list[Member]:
        """The rated ones, the strongest first."""
        elos = {member: rating.elo for member in members if (rating := self.rating(member))}
        return sorted(elos, key=elos.__getitem__)[::-1]

    def leads_over(self, zero: Member, members: Sequence[Member]) -> list[Rating]:
        """All must be rated."""
        assert self._group
        names = list(map(agent_of, members))
        leads = self._group.ratings(agent_of(zero), among=names)
        return [leads[name] for name in names]
