"""A tournament as one HTML file, with its charts inline and no script."""

import io
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from c4league.agents.kinds import AgentSpec, MemberSpec
from c4league.arena.schemas import Standing, TournamentReply
from c4league.arena.tournament import lead_in_words
from c4league.league.listing import interval
from c4league.runtime.printable import printable

_TEMPLATE = Path(__file__).with_name("report.html")
# Text stays text, which the SVG writer escapes, and a dollar sign in a name starts no formula.
_STYLE = {"svg.fonttype": "none", "text.parse_math": False, "svg.hashsalt": "c4league"}


def render_report(reply: TournamentReply, agents: Sequence[AgentSpec]) -> str:
    scores = {(pairing.a, pairing.b): (pairing.score, pairing.games) for pairing in reply.pairings}
    scores |= {(b, a): (1 - score, games) for (a, b), (score, games) in scores.items()}
    lowest = min(standing.elo_low for standing in reply.ratings)
    span = max(standing.elo_high for standing in reply.ratings) - lowest or 1
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(_TEMPLATE.read_text("utf-8")).render(
        reply=reply,
        scores=scores,
        interval=interval,
        lead=reply.lead and lead_in_words(reply.lead),
        percent=lambda elo: round(100 * (elo - lowest) / span, 2),
        progress_chart=_progress_chart(reply.ratings, agents),
    )


def _progress_chart(ratings: Sequence[Standing], agents: Sequence[AgentSpec]) -> Markup | None:
    """One line for each run, and for each way that its members played."""
    standing_of = {standing.agent: standing for standing in ratings}
    lines = defaultdict(list)
    for agent in agents:
        if isinstance(agent, MemberSpec):  # A level's strength isn't that of its member.
            card = agent.member.card
            label = printable(card.run) + agent.name.removeprefix(agent.member.name)
            lines[label].append((card.cpu_seconds / 60, standing_of[agent.name]))
    if not lines:
        return None

    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(8.5, 4), layout="constrained")
        axes = figure.subplots()
        for label, points in sorted(lines.items()):
            minutes, standings = zip(*sorted(points, key=lambda point: point[0]), strict=True)
            margins = [
                [s.elo - s.elo_low for s in standings],
                [s.elo_high - s.elo for s in standings],
            ]
            elos = [standing.elo for standing in standings]
            axes.errorbar(minutes, elos, margins, label=label, marker="o", markersize=4, capsize=2)
        axes.set(xlabel="CPU minutes of training", ylabel="Elo")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.legend(frameon=False, loc="lower right")
        svg = io.StringIO()
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return Markup(svg.getvalue()[svg.getvalue().index("<svg") :])
