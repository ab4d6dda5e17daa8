"""A file of positions as lines of cells, however a person or a spreadsheet saved it."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from c4league.errors import BadRequest
from c4league.game.printed import in_plain_characters
from c4league.runtime.files import as_text

LARGEST_FILE_BYTES = 64 * 1024 * 1024
LONGEST_ROW = 100_000  # The csv module refuses a cell not much longer.

_JSON_RECORD = re.compile(r"\s*\{\s*[\"']")
_NOT_RAISED = re.compile("[^⁰¹²³⁴-⁹]+")  # The reader of moves must see a footnote, to refuse it.
# A spreadsheet's #VALUE! or #N/A in place of the moves is a lost position, and no comment.
_COMMENT = re.compile(r"```|#(?![A-Z/0]+[!?]$|N/A$)")


class Line(NamedTuple):
    number: int
    text: str
    cells: list[str]  # Empty for a JSON object.


def read_lines(whole: str, columns: int) -> Iterator[Line]:
    """All but blank lines and comments."""
    # Windows' programs sometimes double the carriage return before a line feed.
    parts = (part.rstrip("\r\n").split("\r") for part in io.StringIO(whole, newline="\n"))
    for number, text in enumerate((line for part in parts for line in part), start=1):
        if not text.isascii():
            text = _NOT_RAISED.sub(lambda run: in_plain_characters(run[0]), text)
        if _JSON_RECORD.match(text):
            yield Line(number, text, [])
        elif any(cells := _cells(text, columns)) and not _COMMENT.match(cells[0]):
            yield Line(number, text.strip(" \t,;|"), cells)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE_BYTES + 1)
    except OSError as error:
        raise BadRequest(f"can't read {path}: {error.strerror}") from error
    if len(data) > LARGEST_FILE_BYTES:
        raise BadRequest(f"{path} is over the limit of {LARGEST_FILE_BYTES // 2**20} MB")
    if "\0" in (text := as_text(data)):
        raise BadRequest(f"{path} is not a text file; save it as CSV or tab-separated text")
    if re.match(r'\s*+(\[\s*+\{\s*+"|\{[ \t\r]*+\n)', text):
        raise BadRequest(f"{path} is one JSON document; write one object on each line instead")
    return text.replace("\x1a", "")


def _cells(text: str, columns: int) -> list[str]:
    """By the first separator that gives a whole row, so that empty cells keep their places."""
    for separator in "\t;|,":
        if separator not in text or len(text) > LONGEST_ROW:
            continue
        (row,) = csv.reader([text], delimiter=separator, skipinitialspace=True)
        cells = [cell.strip().strip("\"'").strip() for cell in row]
        start, end = 0, len(cells)
        while end - start > 1 + columns and not (cells[start] and cells[end - 1]):
            # A spreadsheet's empty margins.
            start, end = (start + 1, end) if cells[end - 1] else (start, end - 1)
        if end - start == 1 + columns and any(cells[start + 2 : end]):
            return cells[start:end]
        if len(filled := list(filter(None, cells))) == 2 and not re.search(r"[\s;|]", filled[1]):
            return filled
    return re.findall(r"[^\s;|,\"']+", text)
