"""Files of positions with a solver's score for each column, as people save them."""

import codecs
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from c4league.errors import BadRequest, LeagueError, quoted
from c4league.game.bitboard import COLUMNS, Boards, Ints
from c4league.game.notation import read_position
from c4league.game.position import Position, as_boards

BUNDLED_SET = Path(__file__).with_name("positions.tsv")
LARGEST_FILE_BYTES = 64 * 1024 * 1024
FULL_COLUMN = -100
LARGEST_SCORE = 21  # A win's score counts the discs that the winner has left, and one.
EMPTY_BOARD_OUTCOMES = [-1, -1, 0, 1, 0, -1, -1]

_SCORE = re.compile(r"([+-]?[0-9]{1,9})(?:[.,]0*)?|\(([0-9]{1,9})\)")
_DASHES = str.maketrans("\u2212\u2013\u2014", "---", "\ufeff\u200b\x1a")


@dataclass(frozen=True)
class LabelledSet:
    name: str
    boards: Boards
    scores: Ints  # [B, 7] for the player to move: above 0 wins, 0 draws, or FULL_COLUMN.


def read_labelled(path: Path) -> LabelledSet:
    rows: list[tuple[Position, list[int]]] = []
    header: list[str] | None = None
    for number, line in enumerate(re.split(r"\r*\n|\r", _read_text(path)), start=1):
        fields = _split(unicodedata.normalize("NFKC", line).translate(_DASHES))
        if not any(fields) or _is_comment(fields[0]) or fields == header:
            continue
        if not rows and _is_heading(fields):
            header = fields
            continue
        try:
            rows.append(_read_row(fields))
        except LeagueError as error:
            raise BadRequest(f"{path}, line {number}: {error.message}") from error
    if not rows:
        raise BadRequest(f"{path} holds no positions; a line is the moves, then seven scores")
    positions, scores = zip(*rows, strict=True)
    return LabelledSet(path.name, as_boards(positions), np.array(scores))


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE_BYTES + 1)
    except OSError as error:
        raise BadRequest(f"can't read {path}: {error.strerror}") from error
    if len(data) > LARGEST_FILE_BYTES:
        raise BadRequest(f"{path} is over the limit of {LARGEST_FILE_BYTES // 2**20} MB")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    if b"\0" in data:
        raise BadRequest(f"{path} is not a text file; save it as CSV or tab-separated text")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def _split(line: str) -> list[str]:
    """By the first separator that gives a whole row, so that empty cells keep their places."""
    for separator in "\t;|,":
        fields = [field.strip().strip("\"'").strip() for field in line.split(separator)]
        while len(fields) > 1 + COLUMNS and not (fields[0] and fields[-1]):
            fields.pop(-1 if not fields[-1] else 0)  # A spreadsheet's empty margins.
        if len(fields) == 1 + COLUMNS:
            return fields
    return [field for field in re.split(r"[\s;|,\"']+", line) if field]


def _is_comment(field: str) -> bool:
    """A spreadsheet's #VALUE! or #N/A in place of the moves is a lost position, not a comment."""
    return field.startswith("#") and not re.fullmatch(r"#[A-Z/0]+[!?]|#N/A", field)


def _is_heading(fields: list[str]) -> bool:
    """A title or the columns' names. A mistyped first position must not pass for one."""
    if fields[1:] in (list("1234567"), list("0123456")):
        return not fields[0][:1].isdigit()
    scores = sum(bool(_SCORE.fullmatch(field)) or field == "-" for field in fields[1:])
    return not fields[0].isdigit() and scores < (1 if fields[0][:1].isdigit() else 4)


def _read_row(fields: list[str]) -> tuple[Position, list[int]]:
    if len(fields) == COLUMNS and fields[0].startswith("-"):
        fields = ["", *fields]  # The empty board has no moves, and its first column loses.
    if len(fields) != 1 + COLUMNS:
        raise BadRequest(f"expected the moves and seven scores, but found {len(fields)} fields")
    if re.fullmatch(r"[0-9][.,][0-9]+e\+?[0-9]+|[1-7]{15}0+", fields[0], re.IGNORECASE):
        raise BadRequest(
            f"a spreadsheet has rounded the moves to {fields[0]}; save that column as text"
        )
    position = read_position(re.sub(r"[.,]0+$", "", fields[0]))
    position.require_playing()
    legal = position.legal_actions
    scores = [_read_score(text, a + 1, a in legal) for a, text in enumerate(fields[1:])]
    if not position.ply and np.sign(scores).tolist() != EMPTY_BOARD_OUTCOMES:
        raise BadRequest("the moves are missing: these aren't the empty board's scores")
    return position, scores


def _read_score(text: str, column: int, has_room: bool) -> int:
    if not has_room:
        if text not in ("-", ""):
            raise BadRequest(f"column {column} is full, so its score must be -, not {quoted(text)}")
        return FULL_COLUMN
    match = _SCORE.fullmatch(text)
    score = match and (int(match[1]) if match[1] else -int(match[2]))
    if score is None or abs(score) > LARGEST_SCORE:
        raise BadRequest(
            f"column {column} has room, so it needs a score from -{LARGEST_SCORE} to "
            f"{LARGEST_SCORE}, not {quoted(text)}"
        )
    return score
