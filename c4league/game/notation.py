"""Reading a position from `moves`, `actions` or `board`. Nothing is guessed."""

import re
from collections.abc import Callable
from typing import Any

from c4league.errors import BadPosition, BadRequest, quoted
from c4league.game.bitboard import CELLS, COLUMNS, ROWS, replay
from c4league.game.board_notation import is_picture, read_board
from c4league.game.move_text import move_tokens
from c4league.game.position import COLUMN_LETTERS, Position
from c4league.game.printed import LONGEST_TEXT, plain, tidy

_CLEAN_MOVES = re.compile(f"[1-7]{{0,{CELLS}}}")
_SQUARE = re.compile("([a-g])([0-9]*)")


def read_position(moves: object = None, actions: object = None, board: object = None) -> Position:
    """At most one of the three; none means the empty board."""
    if actions is None and board is None and (position := clean_position(moves)):
        return position
    forms: dict[str, tuple[object, Callable[[Any], Position]]] = {
        "moves": (moves, _read_moves),
        "actions": (actions, _read_actions),
        "board": (board, read_board),
    }
    given = [field for field, (value, _) in forms.items() if value is not None]
    if len(given) > 1:
        sent = " and ".join(given)
        raise BadRequest(f"give only one of moves, actions and board, not {sent}", given[1])
    if not given:
        return Position()
    (field,) = given
    value, read = forms[field]
    try:
        return read(plain(value))
    except BadPosition as error:
        error.field = field
        raise


def read_unnamed(position: object, actions: object = None, board: object = None) -> Position:
    """For the command line and Python, whose first argument is moves or else plainly a board."""
    if actions is None and board is None and is_picture(position):
        return read_position(board=position)
    return read_position(position, actions, board)


def clean_position(moves: object) -> Position | None:
    """The quick way for the usual form: a legal game in bare digits."""
    if type(moves) is str and _CLEAN_MOVES.fullmatch(moves):
        mover, occupied = replay(moves.encode())
        if occupied >= 0:
            return Position(mover, occupied, moves)
    return None


def _read_moves(moves: object) -> Position:
    if type(moves) is int and 0 <= moves < 10**LONGEST_TEXT:
        moves = str(moves)
    if is_picture(moves):
        error = BadPosition("moves holds a board, which belongs in board")
        error.belongs_in = "board"
        raise error
    items = _items(moves, "moves", 'moves must be columns 1 to 7, as in "4453"')
    position = Position()
    for number, item in enumerate(items, start=1):
        square = _SQUARE.fullmatch(item) if isinstance(item, str) else None
        if type(item) is int and item == 0:
            raise BadPosition(f"move {number} is 0, but columns are 1 to 7{_as_actions(items)}")
        if square is None and not (type(item) is int and 1 <= item <= COLUMNS):
            raise BadPosition(f"move {number} is {quoted(item)}, but columns are 1 to 7, or a to g")
        if type(item) is not type(items[0]):
            raise BadPosition(f"move {number} is {item}: the game mixes letters with numbers")
        action = COLUMN_LETTERS.index(square[1]) if square else item - 1
        row = position.height(action) + 1
        if square and square[2] not in ("", str(row)) and row <= ROWS:
            position.play(action)  # A move after the end is the better message.
            raise BadPosition(
                f"move {number} is {item[:8]}, but a disc there comes to rest on {square[1]}{row}"
            )
        position = position.play(action)
    return position


def _as_actions(items: list[Any]) -> str:
    """Advice that holds on the page and in a terminal as well as in a request."""
    if not all(type(item) is int and 0 <= item < COLUMNS for item in items):
        return ""
    columns = "".join(str(item + 1) for item in items)
    return f". If these are actions, counted from 0, the game is {columns}"


def _read_actions(actions: object) -> Position:
    items = _items(actions, "actions", "actions must be a list of 0 to 6, as in [3, 3, 4, 2]")
    for number, item in enumerate(items, start=1):
        if type(item) is not int or not 0 <= item < COLUMNS:
            raise BadPosition(f"move {number} is {quoted(item)}, but actions are 0 to 6")
    return Position.from_actions(items)


def _items(game: object, field: str, otherwise: str) -> list[Any]:
    """One for each move, with digits as numbers. One more than a game can have is enough."""
    if isinstance(game, str):
        game = move_tokens(game, field)
    if not isinstance(game, list):
        raise BadPosition(otherwise)
    items = (tidy(i, field) if isinstance(i, str) else plain(i) for i in game[: CELLS + 1])
    return [int(i) if isinstance(i, str) and re.fullmatch("-?[0-9]+", i) else i for i in items]
