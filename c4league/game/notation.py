"""Reading a position from `moves`, `actions` or `board`. Nothing is guessed."""

import contextlib
import re
from collections.abc import Callable
from typing import Any

from c4league.errors import BadPosition, BadRequest, quoted
from c4league.game.bitboard import replay
from c4league.game.board_notation import is_picture, other_rules, read_board
from c4league.game.move_text import move_tokens
from c4league.game.position import COLUMN_LETTERS, Position
from c4league.game.printed import LONGEST_TEXT, plain, tidy
from c4league.game.rules import SIDES, Rules

_CLEAN_MOVES = re.compile(f"[1-9]{{0,{SIDES[-1] ** 2}}}")
_SQUARE = re.compile("([a-i])([0-9]*)")


def read_position(
    rules: Rules, moves: object = None, actions: object = None, board: object = None
) -> Position:
    """At most one of the three; none means the empty board."""
    if actions is None and board is None and (position := clean_position(rules, moves)):
        return position
    forms: dict[str, tuple[object, Callable[[Rules, Any], Position]]] = {
        "moves": (moves, _read_moves),
        "actions": (actions, _read_actions),
        "board": (board, read_board),
    }
    given = [field for field, (value, _) in forms.items() if value is not None]
    if len(given) > 1:
        sent = " and ".join(given)
        raise BadRequest(f"give only one of moves, actions and board, not {sent}", given[1])
    if not given:
        return Position(rules)
    (field,) = given
    value, read = forms[field]
    try:
        return read(rules, plain(value))
    except BadPosition as error:
        error.field = field
        raise


def read_unnamed(
    rules: Rules, position: object, actions: object = None, board: object = None
) -> Position:
    """For the command line and Python, whose first argument is moves or else plainly a board."""
    if actions is None and board is None and is_picture(rules, position):
        return read_position(rules, board=position)
    return read_position(rules, position, actions, board)


def clean_position(rules: Rules, moves: object) -> Position | None:
    """The quick way for the usual form: a legal game in bare digits."""
    if type(moves) is str and _CLEAN_MOVES.fullmatch(moves):
        mover, occupied = replay(moves.encode(), rules)
        if occupied >= 0:
            return Position(rules, mover, occupied, moves)
    return None


def _read_moves(rules: Rules, moves: object) -> Position:
    if type(moves) is int and 0 <= moves < 10**LONGEST_TEXT:
        moves = str(moves)
    if is_picture(rules, moves):
        error = BadPosition("moves holds a board, which belongs in board")
        error.belongs_in = "board"
        raise error
    columns = f"1 to {rules.columns}"
    items = _items(rules, moves, "moves", f'moves must be columns {columns}, as in "4453"')
    position = Position(rules)
    for number, item in enumerate(items, start=1):
        square = _SQUARE.fullmatch(item) if isinstance(item, str) else None
        if type(item) is int and item == 0:
            advice = _as_actions(rules, items)
            raise BadPosition(f"move {number} is 0, but columns are {columns}{advice}")
        action = (
            COLUMN_LETTERS.index(square[1]) if square else item - 1 if type(item) is int else -1
        )
        if not 0 <= action < rules.columns:
            raise BadPosition(
                f"move {number} is {quoted(item)}, but columns are {columns}, or a to "
                f"{COLUMN_LETTERS[rules.columns - 1]}{_if_wider(rules, action)}"
            )
        if type(item) is not type(items[0]):
            raise BadPosition(f"move {number} is {item}: the game mixes letters with numbers")
        row = position.height(action) + 1
        if square and square[2] == str(row) and row > rules.rows:
            raise BadPosition(
                f"move {number} drops into column {action + 1}, which is full{other_rules(rules)}"
            )
        position = position.play(action)
        if square and square[2] not in ("", str(row)):
            raise BadPosition(
                f"move {number} is {item[:8]}, but a disc there comes to rest on {square[1]}{row}"
            )
    if isinstance(moves, str) and len(moves) >= rules.cells and _is_board(rules, moves):
        raise BadPosition(
            f"{quoted(moves)} has two readings: the game {position.moves}, or a board. "
            "Write the game's moves all joined, or the board with a row on each line"
        )
    return position


def _is_board(rules: Rules, text: str) -> bool:
    """On a narrow board, the dots or dashes between a game's moves may be its empty cells."""
    with contextlib.suppress(BadPosition):
        return bool(read_board(rules, text))
    return False


def _if_wider(rules: Rules, action: object) -> str:
    return other_rules(rules) if type(action) is int and 0 <= action < SIDES[-1] else ""


def _as_actions(rules: Rules, items: list[Any]) -> str:
    """Advice that holds on the page and in a terminal as well as in a request."""
    if not all(type(item) is int and 0 <= item < rules.columns for item in items):
        return ""
    columns = "".join(str(item + 1) for item in items)
    return f". If these are actions, counted from 0, the game is {columns}"


def _read_actions(rules: Rules, actions: object) -> Position:
    span = f"0 to {rules.columns - 1}"
    items = _items(
        rules, actions, "actions", f"actions must be a list of {span}, as in [3, 3, 4, 2]"
    )
    for number, item in enumerate(items, start=1):
        if type(item) is not int or not 0 <= item < rules.columns:
            raise BadPosition(
                f"move {number} is {quoted(item)}, but actions are {span}{_if_wider(rules, item)}"
            )
    return Position.from_actions(rules, items)


def _items(rules: Rules, game: object, field: str, otherwise: str) -> list[Any]:
    """One for each move, with digits as numbers. One more than a game can have is enough."""
    if isinstance(game, str):
        game = move_tokens(rules, game, field)
    if not isinstance(game, list):
        raise BadPosition(otherwise)
    game = game[: rules.cells + 1]
    items = (tidy(rules, i, field) if isinstance(i, str) else plain(i) for i in game)
    return [int(i) if isinstance(i, str) and re.fullmatch("-?[0-9]+", i) else i for i in items]
