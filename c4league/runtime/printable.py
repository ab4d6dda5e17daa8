"""Making users' text safe to print: file names, cards, bots' replies and messages that quote them.

Everything that the commands print goes through one of these two functions.
"""

import json
import re
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import BaseModel

_SURROGATE = re.compile("[\ud800-\udfff]")  # How Python holds a name's undecodable bytes.


def printable(text: str) -> str:
    r"""Control characters and undecodable bytes are spelt out, as in \x1b, so none can act."""
    return text if text.isprintable() else "".join(map(_spelt, text))


def as_json(reply: "BaseModel") -> str:
    """One line of ASCII, which any JSON reader takes and any terminal shows."""
    text = json.dumps(reply.model_dump(), ensure_ascii=False)
    text = _SURROGATE.sub(lambda found: "\\" + _spelt(found[0]), text)
    return json.dumps(json.loads(text, parse_constant=lambda _: None), separators=(",", ":"))


def _spelt(character: str) -> str:
    if character.isprintable() or unicodedata.category(character) == "Zs":
        return character
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return character.encode("unicode_escape").decode()
