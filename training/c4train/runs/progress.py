"""The live table of a run. Without a terminal, each row is printed once."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from rich.console import Console
from rich.live import Live
from rich.text import Text

Line: TypeAlias = dict[str, Any]
Columns: TypeAlias = Mapping[str, Callable[[Line], str]]
# From a line and the one before it, sentences that stay on the screen.
Remarks: TypeAlias = Callable[[Line, Line | None], Iterable[str]]

ROWS_SHOWN = 12
CELL_WIDTH = 9


def clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def shown(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


TIME_COLUMNS: Columns = {
    "iteration": lambda line: str(line["iteration"]),
    "time": lambda line: clock(line["seconds"]),
}
EPISODE_COLUMNS: Columns = {
    **TIME_COLUMNS,
    "steps": lambda line: f"{line['steps']:,}",
    "episodes": lambda line: f"{line['episodes']:,}",
    "reward": lambda line: shown(line["episode_reward_mean"], ".2f"),
}


@contextlib.contextmanager
def progress_table(
    columns: Columns, remarks: Remarks, console: Console
) -> Iterator[Callable[[Line], None]]:
    def row(cells: list[str]) -> str:
        widths = (max(CELL_WIDTH, len(heading)) for heading in columns)
        return " ".join(map(str.rjust, cells, widths)).rstrip()

    header = Text(row(list(columns)), style="bold")
    rows: deque[Text] = deque(maxlen=ROWS_SHOWN)
    before: Line | None = None

    def show(line: Line) -> None:
        nonlocal before
        rows.append(Text(row([cell(line) for cell in columns.values()])))
        if console.is_terminal:
            live.update(Text("\n").join([header, *rows]), refresh=True)
        else:
            console.print(rows[-1], soft_wrap=True)
        for remark in remarks(line, before):
            console.print(Text(remark), soft_wrap=True)
        before = line

    live = Live(header, console=console, auto_refresh=False, redirect_stdout=False)
    if not console.is_terminal:
        console.print(header, soft_wrap=True)
    with live if console.is_terminal else contextlib.nullcontext():
        yield show
