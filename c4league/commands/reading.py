"""A position from the command line's words, or from stdin."""

import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from c4league.errors import BadPosition, BadRequest, quoted
from c4league.runtime.files import as_text

if TYPE_CHECKING:
    from c4league.game.position import Position
    from c4league.game.rules import Rules

_WORDS = Parameter(consume_multiple=1, negative=(), json_list=False)
Moves = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help="The game so far, as in 4453 or d1 d2, or a picture; - reads it from stdin.",
    ),
]
Actions = Annotated[
    list[str] | None,
    _WORDS,
    Parameter(help="The game as actions, counted from 0, in place of POSITION."),
]
Board = Annotated[
    list[str] | None,
    _WORDS,
    Parameter(help="The cells, the rows or a picture, top row first, in place of POSITION."),
]
MOST_BYTES_READ = 1 << 16


def typed_position(
    rules: "Rules | None",
    command: str,
    words: Sequence[str],
    actions: list[str] | None,
    board: list[str] | None,
) -> "Position":
    """With no `rules`, those that a link names, or else the usual ones."""
    from c4league.game.public import position_of

    if flag := next((word for word in words if re.match("--?[a-z]{2}", word)), None):
        raise BadRequest(
            f"{quoted(flag)} is not a flag of {command}; see c4league {command} --help"
        )
    return position_of(rules, text_of(words), text_of(actions), text_of(board))


def text_of(words: Sequence[str] | None) -> str | None:
    if list(words or ()) != ["-"]:
        return " ".join(words) if words else None
    text = as_text(sys.stdin.buffer.read(MOST_BYTES_READ)) if sys.stdin else ""
    if not text.strip():
        raise BadPosition(
            "nothing came on stdin, which may be the empty board or a program that failed. "
            "For the empty board, give no position"
        )
    return text
