"""An experiment's table on the screen, its CSV file and its learning curves."""

import csv
import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from c4league.commands.output import print_table
from c4league.errors import NotSaved
from c4league.runtime.files import file_and_cause, write_atomically
from c4league.runtime.printable import printable
from c4train.experiment.findings import ExperimentReply
from c4train.experiment.measuring import Measurements, Point

CSV_COLUMNS = (
    "variant seed member last cpu_minutes games elo positions mistakes mistake_rate other_code"
)


def write_files(reply: ExperimentReply, measured: Measurements) -> None:
    try:
        _write_csv(reply, measured)
        _draw_curves(reply, measured)
    except OSError as error:
        raise NotSaved(f"can't write the report: {file_and_cause(error)}") from error


def print_report(reply: ExperimentReply) -> None:
    def cell(value: float | None, low: float | None, high: float | None, form: str) -> str:
        if value is None:
            return "-"
        return f"{value:{form}}" + ("" if low == high else f" ({low:{form}} to {high:{form}})")

    elo, mistakes = f"Elo @{reply.elo_simulations}", f"mistakes @{reply.simulations}"
    rows = (
        [
            *(v.label, str(v.runs), cell(v.cpu_minutes, None, None, ".2f")),
            cell(v.elo, v.elo_low, v.elo_high, "+z.0f"),
            cell(v.mistake_rate, v.mistake_rate_low, v.mistake_rate_high, ".2%"),
            cell(
                v.mistake_difference, v.mistake_difference_low, v.mistake_difference_high, "+z.2%"
            ),
        ]
        for v in reply.variants
    )
    print_table(["variant", "runs", "CPU min", elo, mistakes, "difference"], rows)
    first = reply.variants[0].name
    print(f"\nElo and the difference are from {first}. In brackets: 95% intervals over seeds.")
    if not reply.positions:
        print("To count mistakes on this board, give positions under [measure].")
    if any(v.label != v.name for v in reply.variants):
        print("Other code: those runs were trained, wholly or in part, before the code changed.")
    print(*reply.conclusions, sep="\n")
    print(printable(f"Wrote {reply.csv} and {reply.curves}"))


def _write_csv(reply: ExperimentReply, measured: Measurements) -> None:
    """A row for each member that was measured."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(CSV_COLUMNS.split())
    other_code = {(v.name, run.seed): run.other_code for v in reply.variants for run in v.seeds}
    for run, curve in measured.curves.items():
        for snapshot, elo, mistakes in curve:
            is_last = snapshot is curve[-1].snapshot
            rate = f"{mistakes / measured.positions:.6f}" if measured.positions else ""
            writer.writerow(
                [
                    *(run.variant.name, run.seed, snapshot.member.id, str(is_last).lower()),
                    *(round(snapshot.cpu_minutes, 3), snapshot.games, f"{elo:z.1f}"),
                    *(measured.positions, mistakes, rate),
                    str(other_code[run.variant.name, run.seed]).lower(),
                ]
            )
    write_atomically(Path(reply.csv), text.getvalue())


def _draw_curves(reply: ExperimentReply, measured: Measurements) -> None:
    panels: dict[str, Callable[[Point], float]] = {
        f"Elo @{reply.elo_simulations}, from the first variant's end": lambda point: point.elo,
    }
    if count := measured.positions:
        panels[f"Mistakes @{reply.simulations}, %"] = lambda point: 100 * point.mistakes / count
    styles = [
        {"color": f"C{number}", "linestyle": ("-", "--", ":", "-.")[number // 10 % 4]}
        for number in range(len(reply.variants))
    ]
    # A dollar sign in a name starts no formula, and a letter that the font lacks is no fault.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(figsize=(11, 4.5), layout="constrained")
        for axes, (label, value) in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
        ):
            for variant, style in zip(reply.variants, styles, strict=True):
                curves = [c for r, c in measured.curves.items() if r.variant.name == variant.name]
                lines = [np.array([(p.snapshot.cpu_minutes, value(p)) for p in c]) for c in curves]
                _draw_variant(axes, lines, style)
            axes.set(xlabel="CPU minutes", ylabel=label, xlim=(0, None))
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
            axes.locator_params("x", nbins=6)
        keys = [Line2D([], [], **style) for style in styles]  # type: ignore[arg-type]
        labels = [variant.label for variant in reply.variants]
        figure.legend(keys, labels, frameon=False, loc="outside right upper")
        figure.suptitle("Each run, and the mean over seeds", fontsize="medium")
        figure.savefig(reply.curves, dpi=120)


def _draw_variant(axes: Any, lines: list[np.ndarray], style: dict[str, str]) -> None:
    """Each line is [points, 2]. The mean covers the time in which every run has a value."""
    for line in lines:
        axes.plot(*line.T, marker=".", linewidth=0.7, alpha=0.4, **style)
    if lines:
        times = np.linspace(max(each[0, 0] for each in lines), min(e[-1, 0] for e in lines), 50)
        if times[0] < times[-1]:
            axes.plot(times, np.mean([np.interp(times, *e.T) for e in lines], 0), lw=2, **style)
