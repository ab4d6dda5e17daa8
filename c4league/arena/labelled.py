"""Files of positions with a solver's score for each column, as people save them.

`_records` finds the lines that hold positions. Each form of line has a function that makes an
`_Entry` of it, and all entries are checked alike.
"""

import io
import json
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from c4league.errors import BadRequest, LeagueError, quoted
from c4league.files import as_text
from c4league.game.bitboard import COLUMNS, Boards, Ints
from c4league.game.notation import read_position
from c4league.game.position import Position, as_boards
from c4league.game.printed import in_plain_characters

BUNDLED_SET = Path(__file__).with_name("positions.tsv")
LARGEST_FILE_BYTES = 64 * 1024 * 1024
FULL_COLUMN = -100
LARGEST_SCORE = 21  # A win's score counts the discs that the winner has left, and one.
EMPTY_BOARD_OUTCOMES = [-1, -1, 0, 1, 0, -1, -1]

_SCORE = re.compile(r"([+-]?[0-9]{1,9})(?:[.,]0*)?|\(([0-9]{1,9})\)")
_NO_SCORE = ("", "-", "x", "na", "n/a", "nan", "none", "null", "-inf")
_DASHES = str.maketrans("\u2212\u2013\u2014", "---", "\ufeff\u200b\x1a")
_NOT_RAISED = re.compile("[^⁰¹²³⁴-⁹]+")  # The reader of positions warns of a raised digit.
_JSON_RECORD = re.compile(r"\s*\{\s*[\"']")
_SCORES_KEYS = ("move score", "move_score", "move_scores", "scores")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelledSet:
    name: str
    boards: Boards
    scores: Ints  # [B, 7] for the player to move: above 0 wins, 0 draws, or FULL_COLUMN.


class _Entry(NamedTuple):
    position: Position
    scores: list[str]  # As they were written.


def read_labelled(path: Path) -> LabelledSet:
    positions, scores, warned = [], [], False
    for number, content in _records(_read_text(path)):
        try:
            entry = _json_entry(content) if isinstance(content, str) else _table_entry(content)
            scores.append(_checked_scores(entry))
        except LeagueError as error:
            raise BadRequest(f"{path}, line {number}: {error.message}") from error
        positions.append(entry.position)
        if entry.position.warnings and not warned:  # A file tends to repeat its habits.
            logger.warning("%s, line %d: %s", path, number, " ".join(entry.position.warnings))
            warned = True
    if not positions:
        raise BadRequest(f"{path} holds no positions; a line is the moves, then seven scores")
    return LabelledSet(path.name, as_boards(positions), np.array(scores))


def _read_text(path: Path) -> str:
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
    return text


def _records(text: str) -> Iterator[tuple[int, str | list[str]]]:
    """Each line that holds a position, and its number: JSON as it is, or a table's fields."""
    header: list[str] | None = None
    begun = False
    # Windows' programs sometimes double the carriage return before a line feed.
    parts = (part.rstrip("\r\n").split("\r") for part in io.StringIO(text, newline="\n"))
    for number, written in enumerate((line for part in parts for line in part), start=1):
        if not written or written.isspace():
            continue
        line = _NOT_RAISED.sub(lambda run: in_plain_characters(run[0]), written).translate(_DASHES)
        content: str | list[str] = line
        if not _JSON_RECORD.match(line):
            content = fields = _split(line)
            if not any(fields) or _is_comment(fields[0]) or fields == header:
                continue
            if not begun and _is_heading(fields):
                header = fields
                continue
        begun = True
        yield number, content


def _split(line: str) -> list[str]:
    """By the first separator that gives a whole row, so that empty cells keep their places."""
    for separator in "\t;|,":
        fields = [field.strip().strip("\"'").strip() for field in line.split(separator)]
        start, end = 0, len(fields)
        while end - start > 1 + COLUMNS and not (fields[start] and fields[end - 1]):
            # A spreadsheet's empty margins.
            start, end = (start + 1, end) if fields[end - 1] else (start, end - 1)
        if end - start == 1 + COLUMNS:
            return fields[start:end]
    return [field for field in re.split(r"[\s;|,\"']+", line) if field]


def _is_comment(field: str) -> bool:
    """A spreadsheet's #VALUE! or #N/A in place of the moves is a lost position, not a comment."""
    if field.startswith("```"):  # Copied from Markdown.
        return True
    return field.startswith("#") and not re.fullmatch(r"#[A-Z/0]+[!?]|#N/A", field)


def _is_heading(fields: list[str]) -> bool:
    """A title or the columns' names. A mistyped first position must not pass for one."""
    if fields[1:] in (list("1234567"), list("0123456")):
        return not fields[0][:1].isdigit()
    scores = sum(bool(_SCORE.fullmatch(field)) or field == "-" for field in fields[1:])
    return not fields[0].isdigit() and scores < (1 if fields[0][:1].isdigit() else 4)


def _table_entry(fields: list[str]) -> _Entry:
    if len(fields) == COLUMNS and fields[0].startswith("-"):
        fields = ["", *fields]  # The empty board has no moves, and its first column loses.
    if len(fields) != 1 + COLUMNS:
        raise BadRequest(f"expected the moves and seven scores, but found {len(fields)} fields")
    if re.fullmatch(r"[0-9][.,][0-9]+e\+?[0-9]+|[1-7]{15}0+", fields[0], re.IGNORECASE):
        raise BadRequest(
            f"a spreadsheet has rounded the moves to {fields[0][:50]}; save that column as text"
        )
    return _Entry(read_position(re.sub(r"[.,]0+$", "", fields[0])), fields[1:])


def _json_entry(line: str) -> _Entry:
    """As Kaggle's players share them: {"board": [...], "move score": [...]}."""
    try:
        record = {key.strip().lower(): value for key, value in json.loads(line).items()}
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is too large")
        raise BadRequest(f"expected one whole JSON object on the line ({cause})") from error
    scores = next((record[key] for key in _SCORES_KEYS if key in record), None)
    if not isinstance(scores, list) or len(scores) != COLUMNS:
        raise BadRequest('expected a list of seven scores under "move score"')
    form = next((key for key in ("board", "moves", "actions") if record.get(key) is not None), None)
    if form is None:
        raise BadRequest('expected the position under "board", "moves" or "actions"')
    written = ["[...]" if isinstance(score, list | dict) else str(score) for score in scores]
    return _Entry(read_position(**{form: record[form]}), written)


def _checked_scores(entry: _Entry) -> list[int]:
    entry.position.require_playing()
    legal = entry.position.legal_actions
    scores = [_read_score(text, a + 1, a in legal) for a, text in enumerate(entry.scores)]
    if not entry.position.ply and np.sign(scores).tolist() != EMPTY_BOARD_OUTCOMES:
        raise BadRequest("the moves are missing: these aren't the empty board's scores")
    return scores


def _read_score(text: str, column: int, has_room: bool) -> int:
    """Solvers mark a full column with no number, or with one that no game can score."""
    match = _SCORE.fullmatch(in_plain_characters(text).strip())
    score = match and (int(match[1]) if match[1] else -int(match[2]))
    if has_room and score is not None and abs(score) <= LARGEST_SCORE:
        return score
    if has_room:
        raise BadRequest(
            f"column {column} has room, so it needs a score from -{LARGEST_SCORE} to "
            f"{LARGEST_SCORE}, not {quoted(text)}"
        )
    if text.lower() in _NO_SCORE or (score is not None and abs(score) > LARGEST_SCORE):
        return FULL_COLUMN
    raise BadRequest(
        f"column {column} is full, so its score must be -, -99 or -1000, not {quoted(text)}"
    )
