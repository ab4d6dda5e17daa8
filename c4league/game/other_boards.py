"""Recognising boards in layouts that aren't read, so that a refusal names the real cause."""

import re
import unicodedata

from c4league.errors import BadPosition, quoted
from c4league.game.bitboard import CELLS, COLUMNS
from c4league.game.printed import LONGEST_TEXT, plain, tidy

CELLS_ARE = "a cell is 0 or a dot (empty), 1 or x (first player), or 2 or o (second player)"
_NUMBER = re.compile(r"(?<![\w.])-?[0-9]++(?:\.[0-9]*+)?|true|false")
_EMOJI_NAME = re.compile(r":[a-z_]++:")
_MOST_PARTS = 5 * CELLS  # Three planes, and the lists that hold their cells.


def other_layout(board: object) -> str | None:
    """Why a board in planes, in 1 and -1, or in emoji is refused. None for anything else."""
    text = board if isinstance(board, str) else _as_text(board)
    try:
        text = tidy(text, "board").replace("−", "-")
    except BadPosition:  # It is too long to be any board.
        return None
    words = _NUMBER.findall(text.replace("true", "1").replace("false", "0"))
    numbers = [float(word) for word in words]
    if len(numbers) in (2 * CELLS, 3 * CELLS) and set(numbers) <= {0, 1}:
        return (
            f"board is {len(numbers) // CELLS} planes of 0 and 1, as a network sees it; "
            f"send one plane of 6 rows of 7, in which {CELLS_ARE}"
        )
    if len(numbers) == CELLS and min(numbers) == -1:
        return f"board holds -1, which could be either player or an empty cell; {CELLS_ARE}"
    symbols = _EMOJI_NAME.findall(text) or [mark for mark in text if _is_drawn_disc(mark)]
    if len(symbols) >= CELLS - COLUMNS:
        drawn = ", ".join(quoted(symbol) for symbol in list(dict.fromkeys(symbols))[:3])
        return f"board is drawn in {drawn}, which don't say who moved first; {CELLS_ARE}"
    return None


def _is_drawn_disc(mark: str) -> bool:
    return unicodedata.category(mark) == "So" and not "─" <= mark <= "╿"  # Those draw frames.


def _as_text(board: object) -> str:
    """The cells of nested lists, in order. Empty if there are more than any board has."""
    cells: list[str] = []
    waiting = [board]
    for _ in range(_MOST_PARTS):
        if not waiting:
            return " ".join(cells)
        part = plain(waiting.pop())
        if isinstance(part, list):
            waiting += part[:_MOST_PARTS][::-1]
        elif isinstance(part, str) or (isinstance(part, int) and abs(part) < 10):
            cells.append(str(part)[: LONGEST_TEXT + 1])
    return ""
