"""Reading a board, as numbers or as a picture, and checking that a game could reach it."""

import contextlib
import re
from typing import Any

from c4league.errors import BadPosition, quoted
from c4league.game.bitboard import CELLS, COLUMNS, ROWS, STRIDE, cells_in_fours
from c4league.game.history import find_history
from c4league.game.other_boards import CELLS_ARE, other_layout
from c4league.game.position import Position
from c4league.game.printed import LONGEST_TEXT, plain, tidy, without_decimals

_SHAPE = "board must be 42 numbers or 6 rows of 7"
_BY_COLUMN = "board seems to go column by column; send 6 rows of 7, top row first"
_OWNERS = {"0": 0, "1": 1, "2": 2, "x": 1, "o": 2} | dict.fromkeys("._-·", 0)
_ROW_END = re.compile(r"[\r\n/]+|[])]\s*+,?\s*+[\[(]")
_BETWEEN_CELLS = re.compile(r"[][(){}\s,;|│]")
_FRAME = re.compile("[-_=+─-╿]+")
_DASHES = re.compile("[-_]{7}|[-_]{42}")
_BLANK_CELL = re.compile(r"(?<=[|│]) {1,4}(?=[|│])|(?<=[\[ ,])(' ?'|\" ?\")(?=[,\] ])")
_DRAWN_ROW = re.compile(r"(?im)^[^\S\n]*+([xo.] ?){7}[^\S\n]*+$")
_HEADINGS = ("1234567", "0123456", "abcdefg")


def read_board(board: object) -> Position:
    try:
        cells = _cells_of_text(board) if isinstance(board, str) else _cells_of_list(board)
    except BadPosition as error:
        raise BadPosition(other_layout(board) or error.message) from None
    try:
        return _position_of(cells)
    except BadPosition as error:
        cause = other_layout(board) or (_BY_COLUMN if _reads_by_column(cells) else error.message)
        raise BadPosition(cause) from None


def _reads_by_column(cells: list[object]) -> bool:
    """Whether cells that make no position row by row would make one column by column."""
    rows = [cells[row::ROWS] for row in range(ROWS)]
    upside_down = [cells[start : start + COLUMNS] for start in range(0, CELLS, COLUMNS)][::-1]
    as_rows, *as_columns = (_is_position(each) for each in (upside_down, rows, rows[::-1]))
    return any(as_columns) and not as_rows


def _is_position(rows: list[list[object]]) -> bool:
    with contextlib.suppress(BadPosition):
        return _position_of([cell for row in rows for cell in row]).ply > 2  # Fewer fit by chance.
    return False


def _position_of(cells: list[object]) -> Position:
    marks = {cell for cell in cells if isinstance(cell, str)}
    if marks & {"x", "o"} and marks & {"0", "1", "2"}:
        raise BadPosition("board mixes numbers with x and o; draw an empty cell as a dot")
    discs = [0, 0, 0]
    for index, cell in enumerate(cells):
        from_top, action = divmod(index, COLUMNS)
        owner = _OWNERS.get(cell) if isinstance(cell, str) else cell
        if type(owner) is not int or not 0 <= owner <= 2:
            raise BadPosition(
                f"row {from_top + 1} from the top, column {action + 1}, is {quoted(cell)}, "
                f"but {CELLS_ARE}"
            )
        discs[owner] |= 1 << (STRIDE * action + ROWS - 1 - from_top)
    return _checked(first=discs[1], second=discs[2])


def is_picture(value: object) -> bool:
    """Whether it can only be a board: no game is 42 marks of these, or holds a row of them."""
    if isinstance(value, str) and not COLUMNS <= len(value) <= LONGEST_TEXT:
        return False
    with contextlib.suppress(BadPosition):
        cells = _cells_of_text(value) if isinstance(value, str) else _cells_of_list(plain(value))
        if all(isinstance(cell, str | int) and str(cell) in _OWNERS for cell in cells):
            return True
    return isinstance(value, str) and _DRAWN_ROW.search(value) is not None


def _cells_of_text(text: str) -> list[object]:
    text = without_decimals(
        tidy(_BLANK_CELL.sub(".", text) if len(text) <= LONGEST_TEXT else text, "board")
    )
    if "[" in text:
        text = " ".join(text.split())  # A printed list is wrapped anywhere; brackets end its rows.
    rows = [row for line in _ROW_END.split(text) if (row := _BETWEEN_CELLS.sub("", line))]
    rows = [row for row in rows if row not in _HEADINGS]
    # Dashes may also be empty cells, so a line of seven is a frame only where it is one too many.
    rows = [row for row in rows if not _FRAME.fullmatch(row) or _DASHES.fullmatch(row)]
    for edge in (-1, 0):
        if len(rows) > ROWS and _DASHES.fullmatch(rows[edge]):
            del rows[edge]
    if len(rows) > ROWS:
        rows = [row for row in rows if not _DASHES.fullmatch(row)]
    if len(rows) == ROWS and all(row[0] == str(ROWS - n) for n, row in enumerate(rows)):
        rows = [row[1:] for row in rows]  # Numbered from 6 down to 1.
    if len(rows) == 1:
        return _cells_of_list(list(rows[0]))
    return _cells_of_list([list(row) for row in rows])


def _cells_of_list(board: object) -> list[object]:
    if not isinstance(board, list):
        raise BadPosition(_SHAPE)
    items = [_item(item) for item in board[: CELLS + 1]]
    if not any(isinstance(item, list) for item in items):
        if len(board) != CELLS:
            raise BadPosition(f"{_SHAPE}, but it has {len(board)} cells")
        return items
    if len(board) == COLUMNS and all(isinstance(row, list) and len(row) <= ROWS for row in items):
        raise BadPosition(_BY_COLUMN)
    if len(board) != ROWS:
        raise BadPosition(f"{_SHAPE}, but it has {len(board)} rows")
    for number, row in enumerate(items, start=1):
        if not isinstance(row, list) or len(row) != COLUMNS:
            found = f"has {len(row)} cells" if isinstance(row, list) else f"is {quoted(row)}"
            raise BadPosition(f"{_SHAPE}, but row {number} from the top {found}")
    return [_item(cell) for row in items for cell in row]


def _item(item: object) -> Any:
    """A cell, or a row as a list of cells."""
    if type(item) is int:
        return item
    if not isinstance(item, str):
        return plain(item)
    if item in _OWNERS:
        return item
    marks = _BETWEEN_CELLS.sub("", without_decimals(tidy(item, "board")))
    return list(marks) if len(marks) > 1 else marks or "."


def _checked(first: int, second: int) -> Position:
    occupied = first | second
    for action in range(COLUMNS):
        stack = occupied >> (STRIDE * action) & (1 << ROWS) - 1
        if stack & (stack + 1):
            raise BadPosition(
                f"column {action + 1} has a disc above an empty cell; rows go top row first"
            )
    lead = first.bit_count() - second.bit_count()
    if lead not in (0, 1):
        raise BadPosition(
            f"the first player has {first.bit_count()} discs and the second "
            f"{second.bit_count()}, but the first must have as many or one more"
        )
    mover = second if lead else first
    if cells_in_fours(first) and cells_in_fours(second):
        raise BadPosition("both players have four in a row")
    if cells_in_fours(mover):
        raise BadPosition(f"a disc was played after player {1 + lead} had four in a row")
    if len(find_history(mover, occupied)) != occupied.bit_count():
        raise BadPosition("no legal order of moves gives this board")
    return Position(mover, occupied, moves=None)
