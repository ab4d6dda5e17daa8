"""Reading a board, as numbers or as a picture, and checking that a game could reach it."""

import contextlib
import re
from typing import Any

from c4league.errors import BadPosition, quoted
from c4league.game.bitboard import has_line
from c4league.game.history import find_history
from c4league.game.move_text import move_tokens
from c4league.game.position import Position
from c4league.game.printed import longest_text, plain, tidy, without_decimals
from c4league.game.rules import SIDES, Rules

_CELLS_ARE = "a cell is 0 or a dot (empty), 1 or x (first player), or 2 or o (second player)"
_ORDER = "a board goes row by row, top row first, and not column by column"
_OWNERS = {"0": 0, "1": 1, "2": 2, "x": 1, "o": 2} | dict.fromkeys("._-·", 0)
# Some of these are no cell of ours, and are kept whole so that a refusal can name them.
_CELL = re.compile(r":[a-z_]++:|true|false|(?<![\w-])-1(?![\w-])|[^][(){}\s,;|│]")
_ROW_END = re.compile(r"[\r\n/]+|[])]\s*+,?\s*+[\[(]")
_FRAME = re.compile("[-_=+─-╿]+")
_DASHES = re.compile("[-_]+")
_BLANK_CELL = re.compile(r"(?<=[|│]) {1,4}(?=[|│])|(?<=[\[ ,])(' ?'|\" ?\")(?=[,\] ])")
_DRAWN_ROW = re.compile(r"(?im)^[^\S\n]*+([xo.] ?){4,9}[^\S\n]*+$")
_ONLY_IN_BOARDS = re.compile("[xo]|[-0._·]{4}")
_HEADINGS = {each[:width] for each in ("123456789", "012345678", "abcdefghi") for width in SIDES}
_ONLY_IN_GAMES = frozenset("3456789abcdefghi")
_SIZES = {columns * rows for columns in SIDES for rows in SIDES}
_MOST_PARTS = 6 * max(_SIZES)  # More than three planes, and the lists that hold their cells.


def read_board(rules: Rules, board: object) -> Position:
    discs = [0, 0, 0]
    cells = _cells(rules, _parts(rules, board))
    marks = {cell for cell in cells if isinstance(cell, str)}
    if marks & {"x", "o"} and marks & {"0", "1", "2"}:
        raise BadPosition("the board mixes numbers with x and o; draw an empty cell as a dot")
    for index, cell in enumerate(cells):
        from_top, action = divmod(index, rules.columns)
        owner = _OWNERS.get(cell) if isinstance(cell, str) else cell
        if type(owner) is not int or not 0 <= owner <= 2:
            raise BadPosition(
                f"row {from_top + 1} from the top, column {action + 1}, is {quoted(cell)}, "
                f"but {_CELLS_ARE}"
            )
        discs[owner] |= 1 << (rules.stride * action + rules.rows - 1 - from_top)
    return _checked(rules, first=discs[1], second=discs[2])


def is_picture(rules: Rules, value: object) -> bool:
    """Whether it can only be a board, of this size or another."""
    if isinstance(value, str) and not SIDES[0] <= len(value) <= longest_text(rules):
        return False
    with contextlib.suppress(BadPosition):
        parts = _parts(rules, plain(value))
        cells = _flat(parts)
        marks = [str(cell) for cell in cells if isinstance(cell, str) or cell in range(10)]
        if len(cells) >= min(_SIZES) and _ONLY_IN_GAMES.isdisjoint(marks):
            is_drawn = _size_of(parts) or _ONLY_IN_BOARDS.search("".join(marks))
            if is_drawn and _OWNERS.keys() >= set(marks):
                return True
            if len(cells) >= rules.cells and not _fits_two_columns(rules, value):
                return True
    return isinstance(value, str) and _DRAWN_ROW.search(value) is not None


def other_rules(rules: Rules, size: str | None = None) -> str:
    """The end of a refusal, for a position that would fit another board."""
    return f". The rules here are {rules}; another board needs its own" + (
        f", such as {size}" if size else ""
    )


def _fits_two_columns(rules: Rules, value: object) -> bool:
    """With its gaps, as in "1 -> 2 -> 1", such a game may have as many marks as a small board."""
    with contextlib.suppress(BadPosition):
        return (
            isinstance(value, str) and 0 < len(move_tokens(rules, value, "moves")) <= 2 * rules.rows
        )
    return False


def _parts(rules: Rules, board: object) -> list[Any]:
    """Its rows, each as a list, or else its cells."""
    if isinstance(board, str):
        rows = _drawn_rows(rules, board)
        return rows[0] if len(rows) == 1 else rows
    if not isinstance(board, list):
        raise BadPosition(_shape(rules))
    return [_part(rules, item) for item in board[:_MOST_PARTS]]


def _part(rules: Rules, item: object) -> Any:
    if type(item) is int:
        return item
    if not isinstance(item, str):
        return plain(item)
    if item in _OWNERS:
        return item
    marks = _CELL.findall(without_decimals(tidy(rules, item, "board")))
    return marks if len(marks) > 1 else "".join(marks) or "."


def _drawn_rows(rules: Rules, text: str) -> list[list[str]]:
    """Without the picture's frame and headings."""
    if len(text) <= longest_text(rules):
        text = _BLANK_CELL.sub(".", text)
    text = without_decimals(tidy(rules, text, "board"))
    if "[" in text:
        text = " ".join(text.split())  # A printed list is wrapped anywhere; brackets end its rows.
    rows = [row for line in _ROW_END.split(text) if (row := _CELL.findall(line))]
    rows = [row for row in rows if "".join(row) not in _HEADINGS]
    # Dashes may also be empty cells, so a row's worth is a frame only where it is one too many.
    drawn = [row for row in rows if not _is(_FRAME, row)]
    widths = {rules.columns, rules.cells, *(len(row) for row in drawn if row[0] in _OWNERS)}
    rows = [
        row for row in rows if not _is(_FRAME, row) or (_is(_DASHES, row) and len(row) in widths)
    ]
    for edge in (-1, 0):
        if len(rows) > rules.rows and _is(_DASHES, rows[edge]):
            del rows[edge]
    if len(rows) > rules.rows:
        rows = drawn
    if len(rows) in SIDES and [row[0] for row in rows] == list("987654321"[-len(rows) :]):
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


def _size_of(parts: list[Any]) -> str | None:
    """The name of the rules that these rows fit."""
    widths = {len(part) if isinstance(part, list) else 1 for part in parts}
    fits = len(parts) in SIDES and len(widths) == 1 and max(widths) in SIDES
    return Rules(max(widths), len(parts)).name if fits else None


def _cells(rules: Rules, parts: list[Any]) -> list[object]:
    rows = [part for part in parts if isinstance(part, list)]
    if not rows and len(parts) == rules.cells:
        return parts
    if len(parts) == len(rows) == rules.rows and all(len(row) == rules.columns for row in rows):
        cells = [_part(rules, cell) for row in rows for cell in row]
        if not isinstance(cells[0], list):
            return cells
    size = _size_of(parts)
    fits = (size and len(_flat(parts)) == sum(map(len, rows))) or (
        not rows and len(parts) in _SIZES
    )
    advice = other_rules(rules, size) if fits else ""
    raise BadPosition(f"{_shape(rules)}, but {_wrong_shape(rules, parts)}{advice}")


def _shape(rules: Rules) -> str:
    return f"a board is {rules.cells} cells or {rules.rows} rows of {rules.columns}"


def _wrong_shape(rules: Rules, parts: list[Any]) -> str:
    cells, widths = _flat(parts), [len(part) if isinstance(part, list) else 1 for part in parts]
    if len(cells) in (2 * rules.cells, 3 * rules.cells):
        planes = len(cells) // rules.cells
        return f"this is {planes} planes, as a network sees it. In one, {_CELLS_ARE}"
    if not any(isinstance(part, list) for part in parts):
        return f"this has {_count(len(parts), 'cell')}"
    if len(parts) != rules.rows:
        if len(parts) == rules.columns and max(widths) <= rules.rows:
            return "this one seems to go column by column"
        return f"this has {_count(len(parts), 'row')}"
    for number, width in enumerate(widths, start=1):
        if width != rules.columns:
            return f"row {number} from the top has {width}"
    return "its cells are lists"


def _count(number: int, thing: str) -> str:
    return f"{'too many' if number >= _MOST_PARTS else number} {thing}{'s' * (number != 1)}"


def _checked(rules: Rules, first: int, second: int) -> Position:
    occupied, line = first | second, f"{rules.line_name} in a row"
    if floating := occupied & ~(occupied << 1 | rules.bottom_row):
        action = ((floating & -floating).bit_length() - 1) // rules.stride
        raise BadPosition(f"column {action + 1} has a disc above an empty cell; {_ORDER}")
    lead = first.bit_count() - second.bit_count()
    if lead not in (0, 1):
        raise BadPosition(
            f"the first player must have as many discs as the second or one more, but has "
            f"{first.bit_count()} against {second.bit_count()}"
        )
    mover = second if lead else first
    if has_line(rules, mover):
        if has_line(rules, mover ^ occupied):
            raise BadPosition(f"both players have {line}")
        raise BadPosition(f"a disc was played after player {1 + lead} had {line}")
    if len(find_history(rules, mover, occupied)) != occupied.bit_count():
        raise BadPosition("no legal order of moves gives this board")
    return Position(rules, mover, occupied, moves=None)
