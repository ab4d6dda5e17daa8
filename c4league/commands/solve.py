"""`solve`."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from c4league.commands.options import (
    DEFAULT_LEAGUE,
    Address,
    Json,
    LeagueOptions,
    RulesFlag,
    Switch,
)
from c4league.commands.output import progress_bar
from c4league.commands.reading import Actions, Board, Moves, typed_position
from c4league.errors import BadRequest
from c4league.runtime.printable import as_json

if TYPE_CHECKING:
    from c4league.solver.schemas import SolveReply, Verdict

MOST_WORKERS = 1024
QUIET_SECONDS = 2  # A proof that takes longer shows its progress.
SECONDS_FOR_LENGTHS = 2  # Without --scores, the board shows the lengths that this much time proves.


def solve(
    *position: Moves,
    actions: Actions = None,
    board: Board = None,
    rules: RulesFlag = None,
    file: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    no_columns: Switch = False,
    scores: Switch = False,
    no_line: Switch = False,
    no_book: Switch = False,
    workers: int | None = None,
    address: Address = None,
    json: Json = False,
    options: Annotated[LeagueOptions, Parameter(show=False)] = DEFAULT_LEAGUE,
) -> None:
    """Prove who wins a position, and what each column leads to. There is no time limit.

    Parameters
    ----------
    file
        Solve a position on each line of this file, and write what accuracy reads; - is stdin.
    no_columns
        Only the position's own verdict, which is quicker.
    scores
        Exact scores, which tell how soon the game ends. Early in a game they take far longer.
    no_line
        With --json, leave out the line of best play, which takes longer than the verdicts.
    no_book
        Prove the opening again, and don't look it up.
    workers
        With --file, how many positions to solve at once; one a core by default.
    """
    from c4league.commands.drawing import print_verdicts
    from c4league.game.rules import rules_if_given
    from c4league.solver.verdicts import solve_position

    given = rules_if_given(rules)
    wanted: dict[str, Any] = {"columns": not no_columns, "scores": scores, "book": not no_book}
    wanted["line"] = not no_line if json else file is None  # A file's plain output has no line.
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise BadRequest(f"--workers must be from 1 to {MOST_WORKERS}, not {workers}")
    if file is not None:
        if position or actions or board:
            raise BadRequest("give a position or --file, not both")
        from c4league.commands.solving import solve_file

        path = Path("/dev/stdin") if str(file) == "-" else file
        solve_file(path, given, workers, address, json, wanted)
        return
    game = typed_position(given, "solve", position, actions, board)
    game.require_playing()
    if address is None:
        with _shown_progress() as watch:
            reply = solve_position(game, seconds=None, watch=watch, **wanted)
    else:
        from c4league.commands.solving import solve_all

        with progress_bar("positions", 1):
            (reply,) = solve_all([game], 1, address, **wanted)
    if json:
        print(as_json(reply))
    elif scores:
        print_verdicts(game, reply, reply)
    else:
        wanted["scores"] = True
        lengths = solve_position(game, seconds=SECONDS_FOR_LENGTHS, **wanted)
        print_verdicts(game, reply, lengths)


@contextlib.contextmanager
def _shown_progress() -> Iterator[Callable[["SolveReply", int], None]]:
    """On stderr. A terminal's line is rewritten each second, and a log gets ever fewer."""
    in_terminal, started, due, unended = sys.stderr.isatty(), 0.0, QUIET_SECONDS, False

    def watch(reply: "SolveReply", nodes: int) -> None:
        nonlocal started, due, unended
        started = started or time.monotonic()
        if (seconds := int(time.monotonic() - started)) >= due:
            line = f"{seconds:,} s, {nodes / 1e6:,.0f}M nodes: {_proven_so_far(reply)}"
            due, unended = seconds + (1 if in_terminal else min(seconds, 60)), in_terminal
            print(
                f"\r{line}\x1b[K" if in_terminal else f"{line}\n",
                end="",
                file=sys.stderr,
                flush=True,
            )

    try:
        yield watch
    finally:
        if unended:  # It stays, since after Ctrl-C it is all that there is.
            print(file=sys.stderr)


def _proven_so_far(reply: "SolveReply") -> str:
    if reply.outcome is None:
        return "proving the outcome"

    def told(verdict: "Verdict") -> str:
        return f"{verdict.score:+}" if verdict.score else verdict.outcome or "?"

    columns = " ".join(told(each) if each.legal else "-" for each in reply.columns or ())
    return f"{told(reply)}; columns {columns}" if columns else told(reply)
