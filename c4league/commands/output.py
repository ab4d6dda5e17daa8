"""Tables and progress bars. Text is shown as it is, never read as markup or as controls.

rich is imported when it is used, so that every command may import this at its top.
"""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from c4league.runtime.printable import printable

if TYPE_CHECKING:
    from c4league.agents.kinds import AgentSpec

MOST_RICH_ROWS = 200  # rich takes a second for a thousand.
FIRST_LINE_SECONDS, LINE_SECONDS = 5, 30


def say(line: str) -> None:
    print(printable(line))


def say_styled(text: object, style: str | None = None) -> None:
    """Our own words, or rich's `Text`. Lines are not wrapped."""
    from rich.console import Console

    Console(markup=False, highlight=False, emoji=False, soft_wrap=True).print(text, style=style)


def say_new_best(member_id: str | None) -> None:
    if member_id:
        say(f"{member_id} is now best.")


def mention_slow_proofs(agents: Iterable["AgentSpec"]) -> None:
    from c4league.agents.kinds import PerfectSpec
    from c4league.names.levels import has_perfect

    for rules in {each.rules for each in agents if isinstance(each, PerfectSpec)}:
        if not has_perfect(rules):
            note = (
                f"On {rules}, perfect may take very long to prove an early move. Ctrl-C stops it."
            )
            print(note, file=sys.stderr)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    headings, *rows = ([printable(cell) for cell in row] for row in (headings, *rows))
    if len(rows) > MOST_RICH_ROWS:
        _print_plainly([headings, *rows])
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, heading in enumerate(headings):
        table.add_column(heading, justify="right" if number else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, width=None if sys.stdout.isatty() else 200).print(table)


def _print_plainly(rows: list[Sequence[str]]) -> None:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        print(name.ljust(first), *map(str.rjust, cells, others), sep="  ")


@contextlib.contextmanager
def progress_bar(
    unit: str, total: int | None, logged: bool = False
) -> Iterator[Callable[[int], None]]:
    """On stderr, in a terminal. Elsewhere, `logged` gives a line now and then.

    Yields a function that adds finished work, from any thread.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(unit, total=total)
        lock, due = threading.Lock(), time.monotonic() + FIRST_LINE_SECONDS

        def advance(done: int) -> None:
            nonlocal due
            with lock:
                bar.advance(task, done)
                if logged and not console.is_terminal and time.monotonic() > due:
                    due = time.monotonic() + LINE_SECONDS
                    print(f"{bar.tasks[0].completed:,.0f} of {total:,} {unit}", file=sys.stderr)

        yield advance
