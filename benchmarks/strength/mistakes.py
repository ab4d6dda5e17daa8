"""Mistakes of one run's members against their CPU time, as a table and a plot."""

from pathlib import Path

from cyclopts import run
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullFormatter

from c4league.accuracy.labelled import BUNDLED_SET, read_labelled
from c4league.accuracy.measuring import measure_accuracy
from c4league.agents.kinds import MemberSpec
from c4league.agents.player import load_player
from c4league.league.store import League

SIMULATIONS = (0, 100, 600)


def main(
    *files: Path, name: str = "starter", league: Path | None = None, plot: Path | None = None
) -> None:
    """FILES are labelled positions, as `c4league accuracy` takes them. NAME is the run's."""
    members = [member for member in League.open(league).members() if member.card.run == name]
    sets = [read_labelled(path, members[0].rules) for path in files or [BUNDLED_SET]]
    minutes = [member.card.cpu_seconds / 60 for member in members]
    percents = []
    for member, trained in zip(members, minutes, strict=True):
        players = [load_player(MemberSpec(member, effort=n)) for n in SIMULATIONS]
        percents.append([100 * measure_accuracy(player, sets).rate for player in players])
        cells = " | ".join(f"{percent:.2f}%" for percent in percents[-1])
        print(f"| `{member.id}` | {trained:.1f} | {cells} |", flush=True)

    if plot:
        figure = Figure(figsize=(6.4, 3.4), dpi=120, layout="constrained")
        axes = figure.subplots()
        labels = [f"{n} simulations" if n else "no search" for n in SIMULATIONS]
        axes.loglog(minutes, percents, marker="o", markersize=4, label=labels)
        positions = sum(len(each.boards) for each in sets)
        axes.set(xlabel="CPU minutes of self-play", ylabel=f"mistakes in {positions:,} positions")
        axes.set_yticks([0.1, 0.2, 0.5, 1, 2, 5, 10, 20])
        for axis, form in ((axes.xaxis, "%g"), (axes.yaxis, "%g%%")):
            axis.set(major_formatter=FormatStrFormatter(form), minor_formatter=NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.legend(frameon=False)
        figure.savefig(plot, metadata={"Software": None})


if __name__ == "__main__":
    run(main)
