"""Reading a position from `moves`, `actions` or `board`. Nothing is guessed."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np

from c4league.errors import BadPosition, BadRequest, quoted
from c4league.game.bitboard import CELLS, COLUMNS, ROWS, STRIDE, cells_in_fours
from c4league.game.history import find_history
from c4league.game.position import Position

LONGEST_TEXT = 2000
_SEPARATORS = re.compile(r"[\s,;\[\]()\"'\ufeff\u200b]")


def read_position(moves: object = None, actions: object = None, board: object = None) -> Position:
    """At most one of the three; none means the empty board."""
    forms: dict[str, tuple[object, Callable[[Any], Position]]] = {
        "moves": (moves, _read_moves),
        "actions": (actions, _read_actions),
        "board": (board, _read_board),
    }
    given = [field for field, (value, _) in forms.items() if value is not None]
    if len(given) > 1:
        sent = " and ".join(given)
        raise BadRequest(f"send only one of moves, actions and board, not {sent}", given[1])
    if not given:
        return Position()
    value, read = forms[given[0]]
    try:
        return read(_plain(value))
    except BadPosition as error:
        error.field = given[0]
        raise


def _plain(value: object) -> Any:
    """numpy's arrays and numbers as Python's own, and 4.0 as 4."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return list(value) if isinstance(value, tuple) else value


def _number_in(item: object, allowed: range) -> int | None:
    number = _plain(item)
    return number if type(number) is int and number in allowed else None


def _read_moves(moves: object) -> Position:
    if type(moves) is int and 0 <= moves < 10**LONGEST_TEXT:
        moves = str(moves)
    if isinstance(moves, str):
        if len(moves) > LONGEST_TEXT:
            raise BadPosition(f"moves is {len(moves):,} characters long; a game has 42 at most")
        moves = list(_SEPARATORS.sub("", unicodedata.normalize("NFKC", moves)))
    if not isinstance(moves, list):
        raise BadPosition('moves must be columns 1 to 7, as in "4453"')

    columns = []
    for number, item in enumerate(moves[: CELLS + 1], start=1):
        column = int(item) if isinstance(item, str) and re.fullmatch("[0-9]", item) else item
        if _number_in(column, range(1)) is not None:
            raise BadPosition(
                f"move {number} is 0, but moves counts columns from 1 to 7; "
                "to count from 0, send actions"
            )
        if _number_in(column, range(1, COLUMNS + 1)) is None:
            raise BadPosition(f"move {number} is {quoted(column)}, but columns are 1 to 7")
        columns.append(int(column))
    return Position.from_actions(column - 1 for column in columns)


def _read_actions(actions: object) -> Position:
    if not isinstance(actions, list):
        raise BadPosition("actions must be a list of numbers from 0 to 6, as in [3, 3, 4, 2]")
    for number, item in enumerate(actions[: CELLS + 1], start=1):
        if _number_in(item, range(COLUMNS)) is None:
            raise BadPosition(f"move {number} is {quoted(item)}, but actions are 0 to 6")
    return Position.from_actions(int(action) for action in actions)


def _read_board(board: object) -> Position:
    cells = _board_cells(board)
    discs = [0, 0, 0]
    for index, item in enumerate(cells):
        from_top, action = divmod(index, COLUMNS)
        owner = _number_in(item, range(3))
        if owner is None:
            raise BadPosition(
                f"row {from_top + 1} from the top, column {action + 1}, is {quoted(item)}, "
                "but a cell is 0 (empty), 1 (first player) or 2 (second player)"
            )
        discs[owner] |= 1 << (STRIDE * action + ROWS - 1 - from_top)
    return _checked_board(first=discs[1], second=discs[2])


def _board_cells(board: object) -> list[object]:
    shape = "board must be 42 numbers or 6 rows of 7"
    if not isinstance(board, list):
        raise BadPosition(shape)
    rows = [_plain(row) for row in board[: CELLS + 1]]
    if not any(isinstance(row, list) for row in rows):
        if len(board) != CELLS:
            raise BadPosition(f"{shape}, but it has {len(board)} cells")
        return rows
    if len(board) != ROWS:
        raise BadPosition(f"{shape}, but it has {len(board)} rows")
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, list) or len(row) != COLUMNS:
            raise BadPosition(f"{shape}, but row {number} from the top is {quoted(row)}")
    return [cell for row in rows for cell in row]


def _checked_board(first: int, second: int) -> Position:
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
