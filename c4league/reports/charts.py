"""Curves with their intervals, as inline SVG."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

AXES = {"cpu_minutes": "CPU minutes of training", "number": "Member, in order of training"}
# Text stays text, which the SVG writer escapes, and a dollar sign in a name starts no formula.
_STYLE = {"svg.fonttype": "none", "text.parse_math": False}


class Point(NamedTuple):
    x: float
    y: float
    low: float
    high: float
    bound: str | None = None  # After sweeps, the only end that is known.


def chart(curves: Mapping[str, Sequence[Point]], axis: str, quantity: str) -> Markup | None:
    """None if there is nothing to draw."""
    if not curves:
        return None
    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": quantity}):  # type: ignore[arg-type]
        figure = Figure(figsize=(8.5, 3.8), layout="constrained")
        axes = figure.subplots()
        for number, (label, points) in enumerate(curves.items()):
            colour, known = f"C{number}", sorted(each[:4] for each in points if not each.bound)
            x, y, low, high = zip(*known, strict=True) if known else [()] * 4
            axes.vlines(x, low, high, color=colour, alpha=0.35)
            axes.plot(x, y, label=label, color=colour, marker="o", markersize=3.5)
            for each in points:
                if each.bound == "lower":
                    axes.plot(each.x, each.low, color=colour, marker="^")
                elif each.bound == "upper":
                    axes.plot(each.x, each.high, color=colour, marker="v")
        axes.set(xlabel=AXES[axis], ylabel=quantity)
        axes.xaxis.set_major_locator(MaxNLocator(integer=axis == "number"))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        figure.legend(frameon=False, loc="outside upper left", ncols=3)
        svg = io.StringIO()
        unstamped = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(svg, format="svg", metadata=unstamped)
    return Markup(svg.getvalue()[svg.getvalue().index("<svg") :])
