"""Taking off what programs and editors put around the numbers of a position."""

import re
import unicodedata
from collections import deque
from typing import Any

from c4league.errors import BadPosition
from c4league.game.rules import Rules

LONGEST_TEXT = 2000
_INVISIBLE = re.compile("[\ufeff\u200b-\u200f\u202a-\u202e\u2060\u00ad\ufe0e\ufe0f\u20e3]")
# Unicode's normalisation is quadratic in a run of accents, so it is given short pieces.
_NOT_ASCII = re.compile(r"[^\x00-\x7f]{1,32}")
_SCALAR = re.compile(
    r"(?:np|numpy)\.(?:u?int[0-9]+|float[0-9]+|str_)\(([^()]*)\)|tensor\(([0-9.]+)\)"
)
_TYPE_NAMES = re.compile(
    r"(?:(?:np|numpy|torch)\.)?(?:array|tensor|deque)(?=\()|^\s*b(?=['\"].*['\"]\s*$)"
    r"|,\s*dtype=[^\s,)]+|,\s*shape=\([0-9, ]*\)"
)
_QUOTES = re.compile("[\"'`‘’“”«»]")
_BRACKETS = re.compile(r"[][(){}]")
_DASHES = str.maketrans("‐–—−⁄", "----/")
_FLOAT = re.compile(r"(?<![\w.])(-?[0-9]++)\.0*(?:e\+0+)?(?![\w.])")


def plain(value: object) -> Any:
    """numpy's and torch's arrays and numbers as Python's own, and 4.0 as 4."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return list(value) if isinstance(value, tuple | range | deque) else value


def longest_text(rules: Rules) -> int:
    return max(LONGEST_TEXT, 40 * rules.cells)  # numpy's `savetxt` takes 25 for a cell.


def tidy(rules: Rules, text: str, field: str) -> str:
    """In lower case, in plain characters, and without quotes or wrappers such as `array(...)`."""
    longest = longest_text(rules)
    if len(text) <= longest:  # One character can stand for 18, so it is measured again.
        text = in_plain_characters(text).lower()
    if len(text) > longest:
        raise BadPosition(
            f"{field} is {len(text):,} characters long; a game has {rules.cells} at most"
        )
    text = re.sub(r"\\[rnt]", "\n", text)  # As `repr` prints a line's end.
    return _QUOTES.sub("", _TYPE_NAMES.sub("", _SCALAR.sub(r"\1\2", text))).strip()


def in_plain_characters(text: str) -> str:
    """Wide, circled and keycap digits and letters, and special spaces and dashes, as usual ones."""
    text = _NOT_ASCII.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return _INVISIBLE.sub("", text).translate(_DASHES)


def without_decimals(text: str) -> str:
    """A list of floats, such as numpy's `[4. 4. 5.]`, as one of whole numbers."""
    all_floats = not re.search(r"[^\s,;]", _FLOAT.sub("", _BRACKETS.sub(" ", text)))
    return _FLOAT.sub(r"\1", text) if all_floats else text
