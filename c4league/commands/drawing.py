"""A board in the terminal."""

from collections.abc import Sequence

from rich.text import Text

from c4league.game.bitboard import COLUMNS, ROWS
from c4league.game.position import COLUMN_LETTERS, Position

DISCS = [(".", "dim"), ("X", "bold red"), ("O", "bold yellow")]


def drawn(
    position: Position,
    width: int = 3,
    notes: Sequence[Sequence[Text]] = (),
    marked: Sequence[str] | None = None,
) -> Text:
    """Brackets go round `marked`, or the winning line, or the last move. Notes go underneath."""
    marked = marked or position.winning_cells
    if position.moves and not marked:
        action = int(position.moves[-1]) - 1
        marked = [f"{COLUMN_LETTERS[action]}{position.height(action)}"]
    board = Text("\n")
    for from_top, row in enumerate(position.rows):
        board.append("|", "blue")
        for letter, owner in zip(COLUMN_LETTERS, row, strict=True):
            symbol, style = DISCS[owner]
            is_marked = f"{letter}{ROWS - from_top}" in marked
            board.append((f"[{symbol}]" if is_marked else symbol).center(width), style)
        board.append("|\n", "blue")
    board.append(" " + "".join(str(n + 1).center(width) for n in range(COLUMNS)), "bold")
    for row_of_notes in notes:
        board.append("\n ")
        for note in row_of_notes:
            board.append(note.plain.center(width), note.style)
    return board
