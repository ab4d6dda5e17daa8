"""Reading a board, as numbers or as a picture, and checking that a game could reach it."""

import contextlib
import re
from typing import Any

from c4league.errors import BadPosition, quoted
from c4league.game.bitboard import CELLS, COLUMNS, ROWS, STRIDE, cells_in_fours
from c4league.game.history import find_history
from c4league.game.position import Position
from c4league.game.printed import LONGEST_TEXT, plain, tidy, without_decimals

_SHAPE = "a board is 42 cells or 6 rows of 7"
_CELLS_ARE = "a cell is 0 or a dot (empty), 1 or x (first player), or 2 or o (second player)"
_ORDER = "a board goes row by row, top row first, and not column by column"
_OWNERS = {"0": 0, "1": 1, "2": 2, "x": 1, "o": 2} | dict.fromkeys("._-·", 0)
# Some of these are no cell of ours, and are kept whole so that a refusal can name them.
_CELL = re.compile(r":[a-z_]++:|true|false|(?<![\w-])-1(?![\w-])|[^][(){}\s,;|│]")
_ROW_END = re.compile(r"[\r\n/]+|[])]\s*+,?\s*+[\[(]")
_FRAME = re.compile("[-_=+─-╿]+")
_DASHES = re.compile("[-_]{7}|[-_]{42}")
_BLANK_CELL = re.compile(r"(?<=[|│]) {1,4}(?=[|│])|(?<=[\[ ,])(' ?'|\" ?\")(?=[,\] ])")
_DRAWN_ROW = re.compile(r"(?im)^[^\S\n]*+([xo.] ?){7}[^\S\n]*+$")
_HEADINGS = ("1234567", "0123456", "abcdefg")
_ONLY_IN_GAMES = frozenset("34567abcdefg")
_MOST_PARTS = 6 * CELLS  # More than three planes, and the lists that hold their cells.


def read_board(board: object) -> Position:
    discs = [0, 0, 0]
    cells = _cells(_parts(board))
    marks = {cell for cell in cells if isinstance(cell, str)}
    if marks & {"x", "o"} and marks & {"0", "1", "2"}:
        raise BadPosition("the board mixes numbers with x and o; draw an empty cell as a dot")
    for index, cell in enumerate(cells):
        from_top, action = divmod(index, COLUMNS)
        owner = _OWNERS.get(cell) if isinstance(cell, str) else cell
        if type(owner) is not int or not 0 <= owner <= 2:
            raise BadPosition(
                f"row {from_top + 1} from the top, column {action + 1}, is {quoted(cell)}, "
                f"but {_CELLS_ARE}"
            )
        discs[owner] |= 1 << (STRIDE * action + ROWS - 1 - from_top)
    return _checked(first=discs[1], second=discs[2])


def is_picture(value: object) -> bool:
    """Whether it can only be a board: no game has 42 marks and only two columns, or a drawn row."""
    if isinstance(value, str) and not COLUMNS <= len(value) <= LONGEST_TEXT:
        return False
    with contextlib.suppress(BadPosition):
        cells = _flat(_parts(plain(value)))
        marks = {str(cell) for cell in cells if isinstance(cell, str) or cell in range(10)}
        if len(cells) >= CELLS and not marks & _ONLY_IN_GAMES:
            return True
    return isinstance(value, str) and _DRAWN_ROW.search(value) is not None


def _parts(board: object) -> list[Any]:
    """Its rows, each as a list, or else its cells."""
    if isinstance(board, str):
        rows = _drawn_rows(board)
        return rows[0] if len(rows) == 1 else rows
    if not isinstance(board, list):
        raise BadPosition(_SHAPE)
    return [_part(item) for item in board[:_MOST_PARTS]]


def _part(item: object) -> Any:
    if type(item) is int:
        return item
    if not isinstance(item, str):
        return plain(item)
    if item in _OWNERS:
        return item
    marks = _CELL.findall(without_decimals(tidy(item, "board")))
    return marks if len(marks) > 1 else "".join(marks) or "."


def _drawn_rows(text: str) -> list[list[str]]:
    """Without the picture's frame and headings."""
    text = without_decimals(
        tidy(_BLANK_CELL.sub(".", text) if len(text) <= LONGEST_TEXT else text, "board")
    )
    if "[" in text:
        text = " ".join(text.split())  # A printed list is wrapped anywhere; brackets end its rows.
    rows = [row for line in _ROW_END.split(text) if (row := _CELL.findall(line))]
    rows = [row for row in rows if "".join(row) not in _HEADINGS]
    # Dashes may also be empty cells, so a line of seven is a frame only where it is one too many.
    rows = [row for row in rows if _is(_DASHES, row) or not _is(_FRAME, row)]
    for edge in (-1, 0):
        if len(rows) > ROWS and _is(_DASHES, rows[edge]):
            del rows[edge]
    if len(rows) > ROWS:
        rows = [row for row in rows if not _is(_DASHES, row)]
    if [row[0] for row in rows] == list("654321"):
        return [row[1:] for row in rows]
    return rows


def _is(pattern: re.Pattern[str], row: list[str]) -> bool:
    return pattern.fullmatch("".join(row)) is not None


def _flat(parts: list[Any]) -> list[Any]:
    """The cells of nested lists, as far as any board could reach."""
    cells, waiting = [], parts[:_MOST_PARTS][::-1]
    for _ in range(_MOST_PARTS):
        if not waiting:
            break
        if isinstance(part := plain(waiting.pop()), list):
            waiting += part[:_MOST_PARTS][::-1]
        else:
            cells.append(part)
    return cells


def _cells(parts: list[Any]) -> list[object]:
    rows = [part for part in parts if isinstance(part, list)]
    if not rows and len(parts) == CELLS:
        return parts
    if len(parts) == len(rows) == ROWS and all(len(row) == COLUMNS for row in rows):
        cells = [_part(cell) for row in rows for cell in row]
        if not isinstance(cells[0], list):
            return cells
    raise BadPosition(f"{_SHAPE}, but {_wrong_shape(parts)}")


def _wrong_shape(parts: list[Any]) -> str:
    cells, widths = _flat(parts), [len(part) if isinstance(part, list) else 1 for part in parts]
    if len(cells) in (2 * CELLS, 3 * CELLS):
        return f"this is {len(cells) // CELLS} planes, as a network sees it. In one, {_CELLS_ARE}"
    if not any(isinstance(part, list) for part in parts):
        return f"this has {_count(len(parts), 'cell')}"
    if len(parts) == COLUMNS and max(widths) <= ROWS:
        return "this one seems to go column by column"
    if len(parts) != ROWS:
        return f"this has {_count(len(parts), 'row')}"
    for number, width in enumerate(widths, start=1):
        if width != COLUMNS:
            return f"row {number} from the top has {width}"
    return "its cells are lists"


def _count(number: int, thing: str) -> str:
    return f"{'too many' if number >= _MOST_PARTS else number} {thing}{'s' * (number != 1)}"


def _checked(first: int, second: int) -> Position:
    occupied = first | second
    for action in range(COLUMNS):
        stack = occupied >> (STRIDE * action) & (1 << ROWS) - 1
        if stack & (stack + 1):
            raise BadPosition(f"column {action + 1} has a disc above an empty cell; {_ORDER}")
    lead = first.bit_count() - second.bit_count()
    if lead not in (0, 1):
        raise BadPosition(
            f"the first player must have as many discs as the second or one more, but has "
            f"{first.bit_count()} against {second.bit_count()}"
        )
    mover = second if lead else first
    if cells_in_fours(first) and cells_in_fours(second):
        raise BadPosition("both players have four in a row")
    if cells_in_fours(mover):
        raise BadPosition(f"a disc was played after player {1 + lead} had four in a row")
    if len(find_history(mover, occupied)) != occupied.bit_count():
        raise BadPosition("no legal order of moves gives this board")
    return Position(mover, occupied, moves=None)
