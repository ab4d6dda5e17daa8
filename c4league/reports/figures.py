"""A run's figures, from what the league has stored."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from c4league.arena.cycles import find_cycles, sure_wins
from c4league.arena.schemas import Lead
from c4league.arena.tournament import pairings_of
from c4league.game.rules import Rules
from c4league.league.card import Member
from c4league.league.in_use import uses
from c4league.league.listing import problem_of, rating_fields
from c4league.league.results import Results
from c4league.league.store import League
from c4league.reports.findings import findings
from c4league.reports.measures import Measures
from c4league.reports.positions import why_none
from c4league.reports.runs import Ladder, StoredRun, agent_of, evenly, trial_of
from c4league.reports.schemas import Forgetting, RunMember, RunReply, Trend
from c4league.reports.tables import scores_of
from c4league.runtime.stopping import check_stop

WATCHED = 4  # Members whose play is described, besides the strongest.
MOST_FORGETTING = 20
TREND_FROM = 2 / 3


class Figures:
    """For any runs of one set of rules."""

    def __init__(self, league: League, rules: Rules, ladder: Ladder | None = None) -> None:
        self._league, self._rules = league, rules
        self._ladder, self._measures = ladder or Ladder(league, rules), Measures(league, rules)
        self._training = {run for use in uses(league) for run in use.runs}

    def of(self, run: StoredRun, *, may_play: bool = False) -> RunReply:
        """Without `may_play`, a member's play is described only if it has been before."""
        strongest = next(iter(self._ladder.ranked(run.active)), None)
        others = [member for member in self._ladder.ranked(run.members) if member != strongest]
        shown = strongest or run.members[-1]  # Its trial stands for the run.
        trial = [member for member in run.members if trial_of(member) == trial_of(shown)]
        playable = [member for member in run.active if trial_of(member) == trial_of(shown)]
        chosen = {strongest, *evenly(playable, WATCHED)}
        watched = [member for member in playable if member in chosen]
        points = {m.id: self._point(run, m, number) for number, m in enumerate(run.members, 1)}
        results, first, last = self._results_among(run.members), trial[0].card, trial[-1].card
        axis: Literal["cpu_minutes", "number"] = "cpu_minutes" if last.cpu_seconds else "number"
        counted = (self._measures.mistakes(member, measure=False) for member in run.members)
        basics: dict[str, Any] = {"learner": last.algorithm, "framework": last.framework}
        # A parent of the run's own name is an earlier member that isn't in this league.
        is_own = re.fullmatch(rf"{re.escape(run.name)}-v[0-9]+", first.parent or "")
        is_borrowed = first.parent or first.imported or "copy_of" in first.settings
        reply = RunReply(
            name=run.name,
            rules=run.rules.name,
            training=run.name in self._training,
            findings=[],
            strongest=strongest.id if strongest else None,
            rivals=self._rivals(strongest, others) if strongest and others else [],
            lead=self.lead(strongest, others[0]) if strongest and others else None,
            trend=self._trend({m: getattr(points[m.id], axis) for m in trial}),
            members=[points[member.id] for member in run.present],
            pruned=[point for point in points.values() if point.id in run.pruned],
            axis=axis,
            compared=[member.id for member in run.compared(strongest)],
            pairings=pairings_of(results),
            cycles=find_cycles(results),
            forgetting=_forgetting(results, points),
            play=[play for m in watched if (play := self._measures.play(m, measure=may_play))],
            positions=next((each.positions for each in counted if each), 0),
            no_mistakes_because=why_none(self._league, run.rules),
            began_from=None if is_own else first.parent,
            from_scratch=not is_borrowed,
            settings=basics | last.network | {"seed": last.seed} | last.settings,
        )
        return reply.model_copy(update={"findings": findings(reply)})

    def lead(self, member: Member, over: Member) -> Lead:
        (lead,) = self._ladder.leads_over(over, [member])
        return Lead(agent=member.id, over=over.id, **rating_fields(lead))

    def _point(self, run: StoredRun, member: Member, number: int) -> RunMember:
        check_stop()
        problem = None if member.id in run.pruned else problem_of(member)
        rating = self._ladder.rating(member)
        fields: dict[str, Any] = rating_fields(rating) if rating else {}
        can_play = not problem and member.id not in run.pruned
        if mistakes := self._measures.mistakes(member, measure=can_play):
            for name in ("rate", "rate_low", "rate_high"):
                fields[f"mistake_{name}"] = getattr(mistakes, name)
        return RunMember(
            id=member.id,
            number=number,
            trial=trial_of(member),
            cpu_minutes=member.card.cpu_seconds / 60,
            retired=member.id in run.retired,
            problem=problem,
            **fields,
        )

    def _results_among(self, members: Sequence[Member]) -> Results:
        """By their ids."""
        ids = {agent_of(member): member.id for member in members}
        among = self._ladder.results.items()
        return {(ids[a], ids[b]): counts for (a, b), counts in among if a in ids and b in ids}

    def _rivals(self, strongest: Member, others: Sequence[Member]) -> list[str]:
        """The retired and the pruned too: leaving them out is no evidence."""
        return [
            member.id
            for member, lead in zip(others, self._ladder.leads_over(strongest, others), strict=True)
            if lead.high >= 0 or lead.bound in ("lower", "neither")
        ]

    def _trend(self, places: dict[Member, float]) -> Trend | None:
        """The two are chosen by their places alone: the top-rated would owe some of it to luck."""
        rated = [member for member in places if self._ladder.rating(member)]
        if len(rated) < 2:
            return None
        *earlier, last = rated
        aim = places[earlier[0]] + TREND_FROM * (places[last] - places[earlier[0]])
        lead = self.lead(last, min(earlier, key=lambda member: abs(places[member] - aim)))
        if lead.elo_low > 0 and lead.elo_bound in (None, "lower"):
            return Trend(**dict(lead), verdict="improving")
        if lead.elo_high < 0 and lead.elo_bound in (None, "upper"):
            return Trend(**dict(lead), verdict="declining")
        return Trend(**dict(lead), verdict="unclear")


def _forgetting(results: Results, points: dict[str, RunMember]) -> list[Forgetting]:
    """The worst first. One trial can't forget what another learnt."""
    scores, losses = scores_of(pairings_of(results)), []
    for winner, loser in sure_wins(results):
        earlier, later = points[winner], points[loser]
        if earlier.number < later.number and earlier.trial == later.trial:
            score, games = scores[loser, winner]
            losses.append(Forgetting(later=loser, earlier=winner, games=games, score=score))
    return sorted(losses, key=lambda loss: loss.score)[:MOST_FORGETTING]
