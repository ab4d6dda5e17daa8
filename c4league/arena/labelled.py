"""Files of positions, as people save them: bare, with a solver's scores, or as a match's games.

`_records` finds the lines that hold positions. Each form of line has a function that makes an
`_Entry` of it, and all entries are checked alike.
"""

import contextlib
import io
import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from c4league.arena.openings import LONGEST as LONGEST_OPENING
from c4league.errors import BadRequest, LeagueError, quoted
from c4league.files import as_text
from c4league.game.bitboard import CELLS, COLUMNS, Boards, Ints
from c4league.game.history import find_history
from c4league.game.notation import read_position
from c4league.game.position import Position, as_boards
from c4league.game.printed import in_plain_characters

BUNDLED_SET = Path(__file__).with_name("positions.tsv")
LARGEST_FILE_BYTES = 64 * 1024 * 1024
FULL_COLUMN = -100
UNLABELLED = -101  # In each column of a position that came without their scores.
LARGEST_SCORE = 21  # A win's score counts the discs that the winner has left, and one.
EMPTY_BOARD_OUTCOMES = [-1, -1, 0, 1, 0, -1, -1]

_SCORE = re.compile(r"([+-]?[0-9]{1,9})(?:[.,]0*)?|\(([0-9]{1,9})\)")
_NO_SCORE = ("", "-", "x", "na", "n/a", "nan", "none", "null", "-inf")
_DASHES = str.maketrans("\u2212\u2013\u2014", "---", "\ufeff\u200b\x1a")
_NOT_RAISED = re.compile("[^⁰¹²³⁴-⁹]+")  # The reader of positions warns of a raised digit.
_JSON_RECORD = re.compile(r"\s*\{\s*[\"']")
_ONE_MOVE = re.compile("[1-7]|[a-g][1-6]?", re.IGNORECASE)
_SCORES_KEYS = ("move score", "move_score", "move_scores", "scores")

logger = logging.getLogger(__name__)


class Claim(NamedTuple):
    """A line's one score, for the position itself, as in Pascal Pons's own files."""

    score: int
    place: str


@dataclass(frozen=True)
class LabelledSet:
    name: str
    boards: Boards
    scores: Ints  # [B, 7] for the player to move: above 0 wins, 0 draws, or a mark from above.
    moves: Sequence[str | None] = ()  # None where the file gave a board.
    claims: dict[int, Claim] = field(default_factory=dict)  # By row.

    def position(self, row: int) -> Position:
        """With moves that lead to it, whether or not the file had them."""
        mover, occupied = self.boards[row].tolist()
        if (moves := self.moves[row] if self.moves else None) is None:
            moves = "".join(str(action + 1) for action in find_history(mover, occupied))
        return Position(mover, occupied, moves)

    def positions(self) -> list[Position]:
        return [self.position(row) for row in range(len(self.boards))]


class _Entry(NamedTuple):
    position: Position
    scores: list[str]  # As they were written: seven, one or none.
    opening: int | None = None  # Set for a whole game, whose positions count from this ply.


def read_labelled(path: Path) -> LabelledSet:
    text = _read_text(path)
    # "4 4" is two moves in a file of such games, but elsewhere a move and its score.
    spaced = all(_is_spaced_game(content) for _, content in _records(text))
    positions, scores, claims, warned = list[Position](), [], {}, False
    in_games: set[tuple[int, int]] = set()
    for number, content in _records(text):
        try:
            is_json = isinstance(content, str)
            entry = _json_entry(str(content)) if is_json else _table_entry(list(content), spaced)
            if entry.opening is not None:
                positions += (new := list(_new_positions(entry, in_games)))
                scores += [[UNLABELLED] * COLUMNS] * len(new)
                continue
            scores.append(_checked_scores(entry))
            if len(entry.scores) == 1:
                claims[len(positions)] = Claim(_one_score(entry), f"{path}, line {number}")
        except LeagueError as error:
            raise BadRequest(f"{path}, line {number}: {error.message}") from error
        positions.append(entry.position)
        if entry.position.warnings and not warned:  # A file tends to repeat its habits.
            logger.warning("%s, line %d: %s", path, number, " ".join(entry.position.warnings))
            warned = True
    if not positions:
        raise BadRequest(
            f"{path} holds no positions; a line is the moves, and perhaps their scores"
        )
    moves = [position.moves for position in positions]
    return LabelledSet(path.name, as_boards(positions), np.array(scores), moves, claims)


def _new_positions(game: _Entry, seen: set[tuple[int, int]]) -> Iterator[Position]:
    """Those in which a player had to choose, each only the first time that any game reaches it."""
    position = Position()
    for column in game.position.moves or "":
        if position.ply >= (game.opening or 0) and (position.mover, position.occupied) not in seen:
            seen.add((position.mover, position.occupied))
            yield position
        position = position.play(int(column) - 1)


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
    if _is_game_in_letters(fields) or (len(fields) == 2 and _is_game_in_letters(fields[:1])):
        return False
    scores = sum(bool(_SCORE.fullmatch(field)) or field == "-" for field in fields[1:])
    return not fields[0].isdigit() and scores < (1 if fields[0][:1].isdigit() else 4)


def _is_spaced_game(content: str | list[str]) -> bool:
    return isinstance(content, list) and all(map(_ONE_MOVE.fullmatch, content))


def _is_game_in_letters(fields: list[str]) -> bool:
    """Such as "ddec" or "1. d1 d2". A row of all seven letters is the columns' names."""
    text = " ".join(fields[: 3 * CELLS]).lower()
    if not re.search("[a-g]", text) or text == "a b c d e f g" or text[0] == "-":
        return False
    with contextlib.suppress(LeagueError):
        return read_position(text).ply > 0
    return False


def _table_entry(fields: list[str], spaced: bool) -> _Entry:
    scored = len(fields) in (2, 1 + COLUMNS) and _SCORE.fullmatch(fields[-1])
    if spaced or (not scored and (_is_spaced_game(fields) or _is_game_in_letters(fields))):
        return _Entry(read_position(" ".join(fields)), [])
    if len(fields) == COLUMNS and fields[0].startswith("-"):
        fields = ["", *fields]  # The empty board has no moves, and its first column loses.
    if len(fields) not in (1, 2, 1 + COLUMNS):
        raise BadRequest(
            f"expected the moves and seven scores, one or none, but found {len(fields)} fields"
        )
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
    if scores is not None and (not isinstance(scores, list) or len(scores) != COLUMNS):
        raise BadRequest('expected a list of seven scores under "move score"')
    form = next((key for key in ("board", "moves", "actions") if record.get(key) is not None), None)
    if form is None:
        raise BadRequest('expected the position under "board", "moves" or "actions"')
    position = read_position(**{form: record[form]})
    if scores is None and form == "moves" and {"first", "second"} <= set(record):
        # A match's record. One that doesn't give its opening's length may have had the longest.
        if type(opening := record.get("opening", LONGEST_OPENING)) is not int:
            raise BadRequest(f'"opening" must be a number of moves, not {quoted(opening)}')
        return _Entry(position, [], opening)
    written = ["[...]" if isinstance(each, list | dict) else str(each) for each in scores or ()]
    return _Entry(position, written)


def _checked_scores(entry: _Entry) -> list[int]:
    entry.position.require_playing()
    if len(entry.scores) != COLUMNS:
        return [UNLABELLED] * COLUMNS
    legal = entry.position.legal_actions
    scores = [_read_score(text, a + 1, a in legal) for a, text in enumerate(entry.scores)]
    if not entry.position.ply and np.sign(scores).tolist() != EMPTY_BOARD_OUTCOMES:
        raise BadRequest("the moves are missing: these aren't the empty board's scores")
    return scores


def _one_score(entry: _Entry) -> int:
    if (score := _number(entry.scores[0])) is None or abs(score) > LARGEST_SCORE:
        raise BadRequest(
            f"{quoted(entry.scores[0])} is not a score from -{LARGEST_SCORE} to {LARGEST_SCORE}. "
            "If it is more moves, write the game with no spaces"
        )
    return score


def _number(text: str) -> int | None:
    match = _SCORE.fullmatch(in_plain_characters(text).strip())
    return match and (int(match[1]) if match[1] else -int(match[2]))


def _read_score(text: str, column: int, has_room: bool) -> int:
    """Solvers mark a full column with no number, or with one that no game can score."""
    score = _number(text)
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
