"""What a run's figures say, in sentences."""

from collections.abc import Iterator, Sequence

from c4league.arena.cycles import cycle_in_words
from c4league.arena.tournament import lead_size
from c4league.reports.schemas import RunMember, RunReply
from c4league.reports.tables import elo_cells

MOST_NAMED = 3


def findings(run: RunReply) -> list[str]:
    parts = (_strongest, _trend, _mistakes, _cycles, _forgetting, _origin)
    return [sentence for part in parts for sentence in part(run)]


def _strongest(run: RunReply) -> Iterator[str]:
    if not (member := next((each for each in run.members if each.id == run.strongest), None)):
        yield "None of its members that can play has a rating yet."
        return
    elo, ends = elo_cells(member)
    rated = f"{ends} Elo" if member.elo_bound else f"{elo} Elo (95%: {ends})"
    rated = "" if member.elo_bound == "neither" else f", at {rated} from random"
    if run.lead is None:
        yield f"{member.id} is its only rated member{rated}."
    elif run.lead.elo < 0:
        yield (
            f"Of the members that remain, {member.id} is rated highest{rated}. {run.lead.over} is "
            "rated higher, but is retired or can't play."
        )
    elif run.rivals:
        yield (
            f"{member.id} is rated highest{rated}. That it is the strongest is not clear: the "
            f"games don't part it from {_some(run.rivals)}."
        )
    else:
        yield (
            f"{member.id} is clearly the strongest{rated}. It leads {run.lead.over} by "
            f"{lead_size(run.lead)}."
        )


def _trend(run: RunReply) -> Iterator[str]:
    if trend := run.trend:
        verdict = {
            "improving": "It was still improving",
            "declining": "It was getting weaker",
            "unclear": "The games don't show that it was still improving",
        }[trend.verdict]
        size = "an unknown amount" if trend.elo_bound == "neither" else lead_size(trend)
        trial = next(each.trial for each in (*run.members, *run.pruned) if each.id == trend.agent)
        verdict += f" in the trial {trial}" if trial else ""
        yield f"{verdict}: from {trend.over} to {trend.agent}, it changed by {size}."


def _mistakes(run: RunReply) -> Iterator[str]:
    everyone = sorted((*run.members, *run.pruned), key=lambda member: member.number)
    trials = dict[str | None, list[RunMember]]()
    for member in (each for each in everyone if each.mistake_rate is not None):
        trials.setdefault(member.trial, []).append(member)
    if run.no_mistakes_because:
        yield f"Mistakes are left out, because {run.no_mistakes_because}."
    for trial, (first, *others) in list(trials.items())[:MOST_NAMED]:
        later = f", and {others[-1].id} in {others[-1].mistake_rate:.1%}" if others else ""
        yield (
            f"{f'In {trial}, ' if trial else ''}{first.id} makes a mistake in "
            f"{first.mistake_rate:.1%} of {run.positions:,} solved positions{later}."
        )


def _cycles(run: RunReply) -> Iterator[str]:
    for cycle in run.cycles[:MOST_NAMED]:
        yield f"A cycle: {cycle_in_words(cycle)}."
    if run.pairings and not (run.cycles or run.forgetting):
        yield "The games show no cycle, and no member that loses to an earlier one."


def _forgetting(run: RunReply) -> Iterator[str]:
    for loss in run.forgetting[:MOST_NAMED]:
        yield (
            f"Forgetting: {loss.later} scores only {loss.score:.0%} against the earlier "
            f"{loss.earlier}, in {loss.games:,} games."
        )


def _origin(run: RunReply) -> Iterator[str]:
    if run.began_from:
        yield f"It began from {run.began_from}."
    elif run.from_scratch:
        yield "It began from random weights."


def _some(names: Sequence[str]) -> str:
    *others, last = names[: MOST_NAMED + 1]
    last = f"{len(names) - MOST_NAMED} more" if names[MOST_NAMED + 1 :] else last
    return f"{', '.join(others)} or {last}" if others else last
