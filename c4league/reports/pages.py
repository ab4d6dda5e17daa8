"""Runs, or a tournament, as one HTML file with its pictures inline and no script."""

from collections import defaultdict
from collections.abc import Sequence

import jinja2

from c4league.agents.kinds import AgentSpec, MemberSpec
from c4league.arena.cycles import cycle_in_words
from c4league.arena.schemas import TournamentReply
from c4league.arena.tournament import lead_in_words
from c4league.game.position import COLUMN_LETTERS, Position
from c4league.game.rules import read_rules
from c4league.league.listing import interval
from c4league.reports import tables
from c4league.reports.charts import Point, chart
from c4league.reports.schemas import ReportReply
from c4league.runtime.printable import printable

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.globals |= {
    "tables": tables,
    "interval": interval,
    "cycle_in_words": cycle_in_words,
    "lead_in_words": lead_in_words,
    "letters": COLUMN_LETTERS,
}


def runs_page(reply: ReportReply) -> str:
    axis = "number" if any(run.axis == "number" for run in reply.runs) else "cpu_minutes"
    elo, mistakes = _curves(reply, axis, "elo", 1), _curves(reply, axis, "mistake_rate", 100)
    return _TEMPLATES.get_template("runs.html").render(
        reply=reply,
        elo_chart=chart(elo, axis, "Elo"),
        mistakes_chart=chart(mistakes, axis, "Mistakes, in percent"),
        position=Position(read_rules(reply.runs[0].rules)).after,
    )


def tournament_page(reply: TournamentReply, agents: Sequence[AgentSpec]) -> str:
    """Its chart has a line for each run, and for each way that its members played."""
    standings, curves = {each.agent: each for each in reply.ratings}, defaultdict(list)
    for agent in agents:
        if isinstance(agent, MemberSpec):  # A level's strength isn't that of its member.
            card, standing = agent.member.card, standings[agent.name]
            ends = standing.elo_low, standing.elo_high, standing.elo_bound
            point = Point(card.cpu_seconds / 60, standing.elo, *ends)
            curves[printable(card.run) + agent.name.removeprefix(agent.member.name)].append(point)
    lowest = min(standing.elo_low for standing in reply.ratings)
    span = max(standing.elo_high for standing in reply.ratings) - lowest or 1
    return _TEMPLATES.get_template("tournament.html").render(
        reply=reply,
        percent=lambda elo: round(100 * (elo - lowest) / span, 2),
        elo_chart=chart(dict(sorted(curves.items())), "cpu_minutes", "Elo"),
    )


def _curves(reply: ReportReply, axis: str, field: str, scale: float) -> dict[str, list[Point]]:
    """One for each run, or for each of its trials."""
    curves = defaultdict(list)
    for run in reply.runs:
        for each in map(dict, (*run.members, *run.pruned)):
            if each[field] is not None:
                y, low, high = (scale * each[field + end] for end in ("", "_low", "_high"))
                label = printable(f"{run.name} {each['trial'] or ''}".strip())
                curves[label].append(Point(each[axis], y, low, high, each.get(f"{field}_bound")))
    return curves
