"""`solve`."""

import contextlib
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from c4league.commands.options import DEFAULT_LEAGUE, Address, Json, LeagueOptions, Switch
from c4league.commands.reading import Actions, Board, Moves, live_position
from c4league.errors import BadRequest
from c4league.runtime.printable import as_json

if TYPE_CHECKING:
    from c4league.game.position import Position
    from c4league.solver.schemas import SolveReply, Verdict

MOST_WORKERS = 1024
SECONDS_FOR_LENGTHS = 2  # Without --scores, the board shows the lengths that this much time proves.
_NUMBERS = {"win": 1, "draw": 0, "loss": -1}
_WORDS = {"win": ("wins", "green"), "draw": ("draws", "yellow"), "loss": ("loses", "red")}


def solve(
    *position: Moves,
    actions: Actions = None,
    board: Board = None,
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
    from c4league.solver.verdicts import solve_position

    wanted = {"columns": not no_columns, "scores": scores, "book": not no_book}
    wanted["line"] = not no_line if json else file is None  # A file's plain output has no line.
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise BadRequest(f"--workers must be from 1 to {MOST_WORKERS}, not {workers}")
    if file is not None:
        if position or actions or board:
            raise BadRequest("give a position or --file, not both")
        _solve_file(
            Path("/dev/stdin") if str(file) == "-" else file, workers, address, json, wanted
        )
        return
    game = live_position("solve", position, actions, board)
    if address is None:
        reply = solve_position(game, seconds=None, **wanted)
    else:
        from c4league.commands.solving import solve_all

        (reply,) = solve_all([game], 1, address, **wanted)
    if json:
        print(as_json(reply))
    elif scores:
        _print_verdicts(game, reply, reply)
    else:
        lengths = solve_position(game, seconds=SECONDS_FOR_LENGTHS, **wanted | {"scores": True})
        _print_verdicts(game, reply, lengths)


def _solve_file(
    path: Path, workers: int | None, address: str | None, json: bool, wanted: dict[str, bool]
) -> None:
    """Whatever stops it, the results so far are written."""
    from c4league.accuracy.labelled import read_labelled
    from c4league.commands.output import progress_bar
    from c4league.commands.solving import solve_all
    from c4league.solver.schemas import SolvedFile

    labelled, replies = read_labelled(path), []
    positions = labelled.positions()
    signed = all(position.ply == 1 for position in positions)  # Or "1 2" would read as two moves.
    if not json and not wanted["scores"]:
        print("# Outcomes for the player to move: 1 wins, 0 draws, -1 loses.")
    on_sigterm = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with (
            progress_bar("positions", len(positions)) as advance,
            contextlib.closing(solve_all(positions, workers, address, **wanted)) as solved,
        ):
            for source, reply in zip(labelled.sources, solved, strict=True):
                if (source.score or 0) > 0:  # It may have been meant as more moves.
                    source.require_outcome(_NUMBERS[reply.outcome or "draw"])
                if json:
                    replies.append(reply)
                else:
                    print(_as_line(reply, signed), flush=True)
                advance(1)
    finally:
        signal.signal(signal.SIGTERM, on_sigterm)
        if replies:
            print(as_json(SolvedFile(results=replies, unsolved=len(positions) - len(replies))))


def _as_line(reply: "SolveReply", signed: bool) -> str:
    def number(verdict: "Verdict") -> str:
        if verdict.outcome is None:
            return "-"
        return str(_NUMBERS[verdict.outcome] if verdict.score is None else verdict.score)

    if reply.columns:
        return "\t".join([reply.moves or "", *map(number, reply.columns)])
    if not reply.moves:  # Alone on its line, its number would be a move.
        return f'{{"moves": "", "score": {number(reply)}}}'
    return f"{reply.moves}\t{'+' * (signed and reply.outcome == 'win')}{number(reply)}"


def _print_verdicts(game: "Position", reply: "SolveReply", lengths: "SolveReply") -> None:
    from rich.console import Console
    from rich.text import Text

    from c4league.commands.drawing import DISCS, drawn

    def told(verdict: "Verdict", length: "Verdict") -> Text:
        words, colour = _WORDS[verdict.outcome] if verdict.outcome else ("full", "dim")
        return Text(f"{words} in {length.ends_in}" if length.ends_in else words, colour)

    columns = list(map(told, reply.columns or (), lengths.columns or ()))
    notes = [columns] if columns else []
    if columns and reply.score is not None:
        notes.append(
            [Text("" if c.score is None else f"score {c.score}") for c in reply.columns or ()]
        )
    console = Console(highlight=False, soft_wrap=True, file=sys.stdout)
    width = max([3, *(len(note) + 1 | 1 for row in notes for note in row)])
    console.print(drawn(game, width, notes))
    score = "" if reply.score is None else f" (score {reply.score})"
    console.print(
        Text.assemble(f"\n{DISCS[game.to_move][0]} to move ", told(reply, lengths), score)
    )
    console.print(f"Best play: {lengths.line if lengths.line_is_exact else reply.line}")
