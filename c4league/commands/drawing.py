"""A board in the terminal, and the solver's verdicts under it."""

from collections.abc import Sequence

from rich.text import Text

from c4league.coach.lessons import PLAYERS
from c4league.commands.output import say, say_styled
from c4league.game.position import COLUMN_LETTERS, Position
from c4league.solver.schemas import SolveReply, Verdict

DISCS = [(".", "dim"), ("X", "bold red"), ("O", "bold yellow")]
_WORDS = {"win": ("wins", "green"), "draw": ("draws", "yellow"), "loss": ("loses", "red")}


def in_letters(reason: str) -> str:
    """A lesson's reason, with the players called as the terminal draws them."""
    for player, name in PLAYERS.items():
        reason = reason.replace(name, DISCS[player][0])
    return reason


def print_board(
    position: Position,
    width: int = 3,
    notes: Sequence[Sequence[Text]] = (),
    marked: Sequence[str] | None = None,
) -> None:
    """Brackets go round `marked`, or the winning line, or the last move. Notes go underneath."""
    rules, marked = position.rules, marked or position.winning_cells
    if position.moves and not marked:
        action = int(position.moves[-1]) - 1
        marked = [f"{COLUMN_LETTERS[action]}{position.height(action)}"]
    board = Text("\n")
    for from_top, row in enumerate(position.rows):
        board.append("|", "blue")
        for letter, owner in zip(COLUMN_LETTERS, row, strict=False):
            symbol, style = DISCS[owner]
            is_marked = f"{letter}{rules.rows - from_top}" in marked
            board.append((f"[{symbol}]" if is_marked else symbol).center(width), style)
        board.append("|\n", "blue")
    board.append(" " + "".join(str(n + 1).center(width) for n in range(rules.columns)), "bold")
    for row_of_notes in notes:
        board.append("\n ")
        for note in row_of_notes:
            board.append(note.plain.center(width), note.style)
    say_styled(board)


def print_verdicts(game: Position, reply: SolveReply, lengths: SolveReply) -> None:
    """`lengths` is the same position with the scores that are known."""

    def told(verdict: Verdict, length: Verdict) -> Text:
        words, colour = _WORDS[verdict.outcome] if verdict.outcome else ("full", "dim")
        return Text(f"{words} in {length.ends_in}" if length.ends_in else words, colour)

    columns = list(map(told, reply.columns or (), lengths.columns or ()))
    notes = [columns] if columns else []
    if reply.columns and reply.score is not None:
        notes.append([Text("" if c.score is None else f"score {c.score}") for c in reply.columns])
    width = max([3, *(len(note) + 1 | 1 for row in notes for note in row)])
    print_board(game, width, notes)
    score = "" if reply.score is None else f" (score {reply.score})"
    say_styled(Text.assemble(f"\n{DISCS[game.to_move][0]} to move ", told(reply, lengths), score))
    say(f"Best play: {lengths.line if lengths.line_is_exact else reply.line}")
