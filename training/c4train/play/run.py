"""A run that publishes into a league, and knows which of the members there are its own."""

import contextlib
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from c4league.agents.kinds import AgentSpec
from c4league.arena.ladder import rate_newcomer
from c4league.errors import BadRequest
from c4league.game.rules import USUAL, Rules, one_set, read_rules, rules_if_given
from c4league.league.card import Member
from c4league.league.in_use import Use, using
from c4league.league.store import League
from c4league.names.levels import require_quick
from c4league.names.resolving import implied_rules
from c4train.play.game import require_known_observation
from c4train.play.pool import is_retired
from c4train.play.settings import BoardSettings
from c4train.runs.progress import Line
from c4train.runs.run import Run

S = TypeVar("S", bound=BoardSettings)


class PublishingRun(Run[S]):
    rules: Rules
    origin: Member | None = None  # The member whose weights it began with.

    def __init__(self, flags: S, league: League) -> None:
        self.league = league
        super().__init__(flags)
        require_known_observation(self.rules)
        for name in (self.name, f"{self.name}-x"):
            league.require_no_entrant(name)
        continues = self.origin is not None and self.origin.card.run == self.name
        if not self.resume and not continues and self.name in self.names_taken():
            raise BadRequest(
                f"the league has members of a run named {self.name}; choose another --name, "
                "or go on from the last of them with --resume or --from"
            )
        if self.record.unmarked_members is None:
            self.record.unmarked_members = self._unmarked_members()
        if (reported := self._reported()) and not self.members():
            raise BadRequest(
                f"the run published {next(iter(reported))}, which isn't in {league.folder}; "
                "resume with the --league that it began with"
            )
        if not (self.resume and (note := self.folder.note()) and note.totals):
            self._count_origin(reported)

    def settle_rules(self, settings: S, agents: Iterable[str | None]) -> S:
        """As they were given or are implied by these agents. A resumed run keeps its own."""
        rules = rules_if_given(settings.rules)
        if self.resume:
            began_with = read_rules(self.record.settings.get("rules", USUAL))
            self.rules = one_set({f"the run {self.name}": began_with, "--rules": rules})
        else:
            self.rules = implied_rules(agents, self.league, rules, allow_folders=True)
        return settings.changed(rules=self.rules.name)

    def card_fields(self) -> dict[str, Any]:
        """What its members' cards say of how this job trains."""
        raise NotImplementedError

    def names_taken(self) -> set[str]:
        """Bundled members keep their numbers from a new run even when they are left out."""
        everyone = replace(self.league, bundled=True).members(with_retired=True)
        return {member.card.run for member in everyone}

    def members(self, name: str | None = None) -> list[Member]:
        """Those that it has published under its name, or under this one. Oldest first."""
        return [
            member
            for member in self.league.members_of(name or self.name)
            if member.card.run_id == self.record.id
            or (member.card.run_id is None and member.id in (self.record.unmarked_members or ()))
        ]

    def latest_member(self) -> Member | None:
        """The next one's parent, even if it has been pruned."""
        pruned = [each for each in self.league.pruned() if each.card.run_id == self.record.id]
        own = (each for each in (*self.members(), *pruned) if each.card.run == self.name)
        return max(own, key=lambda member: member.card.published, default=None)

    def require_usable(self, spec: AgentSpec, flag: str) -> None:
        """An opponent that was retired since the run began doesn't stop it from resuming."""
        if spec.address:
            raise BadRequest(f"{flag} takes members, baselines and files, not an address")
        if is_retired(spec, self.league.retired()) and not self.resume:
            raise BadRequest(f"{flag}: {spec.member.id if spec.member else spec.name} is retired")
        require_quick(spec)
        spec.require_ready()

    def flags(self) -> dict[str, Any]:
        where = {"league": str(self.league.folder), "no_bundled": not self.league.bundled}
        return super().flags() | where

    def opponents_and_origin(self) -> list[Member | None]:
        """The members of other runs that it needs."""
        return [self.origin]

    @contextlib.contextmanager
    def claim(self) -> Iterator[None]:
        """Also keeps `prune` from its members."""
        others = [member.id for member in self.opponents_and_origin() if member]
        use = Use(by=f"the run {self.name}", runs=[self.name, f"{self.name}-x"], members=others)
        with super().claim(), using(self.league, use):
            yield

    def begin(self) -> None:
        """A crash can come between a member's publishing and the end of its rating games."""
        super().begin()
        for member in self.members()[-1:]:
            unrated = member.id not in {*self._reported(), *self.league.retired()}
            if unrated and (best := rate_newcomer(self.league, member)):
                print(f"{best} is now best.", file=sys.stderr)

    def remarks(self, line: Line, before: Line | None) -> Iterator[str]:
        if best := line.get("new_best"):
            yield f"{best} is now best."

    def _reported(self) -> dict[str, dict[str, Any]]:
        """Each line of its metrics that names a new member, by that member's id."""
        return {line["published"]: line for line in self.folder.lines() if line.get("published")}

    def _count_origin(self, reported: dict[str, dict[str, Any]]) -> None:
        games, seconds = 0, 0.0
        if own := [member for member in self.members() if member.id in reported]:
            card, line = own[0].card, reported[own[0].id]  # The origin itself may have gone.
            games = card.games - line.get("games", card.games)
            seconds = card.cpu_seconds - line["cpu_seconds"]
        elif self.origin is not None:
            games, seconds = self.origin.card.games, self.origin.card.cpu_seconds
        self.done.origin_games, self.done.origin_cpu_seconds = games, seconds

    def _unmarked_members(self) -> list[str]:
        """Format 1 left no mark on cards, but each member's parent is the run's one before."""
        first_of: dict[str, str] = {}
        for member in self.league.members(with_retired=True):
            card, later = member.card, member.id not in self.record.earlier_members
            named = card.run in (self.name, f"{self.name}-x") and card.seed == self.settings.seed
            if named and later and card.run_id is None:
                first_of[member.id] = first_of.get(card.parent or "", member.id)
        firsts = {first_of[name] for name in self._reported() if name in first_of}
        return [name for name, first in first_of.items() if first in firsts or not firsts]
