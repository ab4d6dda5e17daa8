"""Files of positions: bare, with a solver's scores, or as a match's games.

Each line that isn't a heading gives its positions or an error. Each form of line has a function
that makes an `_Entry` of it, and all entries are checked alike.
"""

import contextlib
import itertools
import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from c4league.accuracy.table_lines import Line, read_lines
from c4league.arena.openings import LONGEST as LONGEST_OPENING
from c4league.errors import BadRequest, LeagueError, quoted
from c4league.game.bitboard import COLUMNS, Boards, Ints
from c4league.game.history import find_history
from c4league.game.notation import read_position
from c4league.game.position import Position, as_boards
from c4league.game.schemas import OUTCOMES

BUNDLED_SET = Path(__file__).with_name("positions.tsv")
FULL_COLUMN = -100
UNLABELLED = -101  # In each column of a position that came without their scores.
LARGEST_SCORE = 21  # A win's score counts the discs that the winner has left, and one.
EMPTY_BOARD_OUTCOMES = [-1, -1, 0, 1, 0, -1, -1]

_SCORE = re.compile(r"([+-]?[0-9]{1,9})(?:[.,]0*)?|\(([0-9]{1,9})\)")
_NO_SCORE = ("", "-", "x", "na", "n/a", "nan", "none", "null", "-inf")
_SCORES_KEYS = ("move score", "move_score", "move_scores", "scores")
_NO_COLUMN_LETTER = re.compile(r"[^\W\d_a-g]")
_SOME_MOVES = re.compile(
    r"(?<![0-9])[1-7]{3,}+(?![0-9])|\b[a-g][1-6]\W++[a-g][1-6]\b|\b[1-7](?:\W++[1-7]\b){2}"
)
_FIRST_MOVES = re.compile("[1-7][^089]*|[a-g]{2,}|[a-g][1-6]")
_COLUMN_DIGITS = frozenset("1234567")
_COLUMN_NAMES = (list("1234567"), list("0123456"), list("abcdefg"))
_USUAL_HEADINGS = ("moves", "move", "game", "games", "position", "positions", "board", "sequence")

logger = logging.getLogger(__name__)


class Source(NamedTuple):
    """Where a position was written."""

    path: Path
    line: int
    moves: str | None  # None where the file gave a board.
    score: int | None = None  # The position's own, as in Pascal Pons's files.

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}"

    def require_outcome(self, outcome: int) -> None:
        if self.score is not None and np.sign(self.score) != outcome:
            raise BadRequest(
                f"{self}: the score is {self.score}, but {self.moves} is a {OUTCOMES[outcome]} for "
                "the player to move. If that number is a move, write the game with no spaces"
            )


@dataclass(frozen=True)
class LabelledSet:
    name: str
    boards: Boards
    scores: Ints  # [B, 7] for the player to move: above 0 wins, 0 draws, or a mark from above.
    sources: Sequence[Source]

    def position(self, row: int) -> Position:
        """With moves that lead to it, whether or not the file had them."""
        mover, occupied = self.boards[row].tolist()
        if (moves := self.sources[row].moves) is None:
            moves = "".join(str(action + 1) for action in find_history(mover, occupied))
        return Position(mover, occupied, moves)

    def positions(self) -> list[Position]:
        return [self.position(row) for row in range(len(self.boards))]


class _Entry(NamedTuple):
    position: Position
    scores: list[str]  # As they were written: seven, one or none.
    opening: int | None = None  # Set for a whole game, whose positions count from this ply.


def read_labelled(path: Path) -> LabelledSet:
    """In the file's order, repeats included. Only a match's games leave theirs out."""
    lines = list(read_lines(path))
    headings = list(itertools.takewhile(_is_heading, lines))
    has_scores = any(map(_has_scores, lines[len(headings) :]))
    if _is_table_under_column_names(lines[len(headings) :]):
        headings.append(lines[len(headings)])
    repeated = {tuple(line.cells) for line in headings}  # As in files that were joined together.
    lines = [line for line in lines if tuple(line.cells) not in repeated]
    two_digits = _meaning_of_two_digits(lines, has_scores)
    positions, scores, sources = list[Position](), [], []
    in_games: set[tuple[int, int]] = set()
    for line in lines:
        try:
            entry = _table_entry(line, two_digits) if line.cells else _json_entry(line.text)
            new, labels = [entry.position], [UNLABELLED] * COLUMNS
            if entry.opening is None:
                labels = _checked_scores(entry)
            else:
                new = list(_new_positions(entry, in_games))
            score = _one_score(entry) if len(entry.scores) == 1 else None
        except LeagueError as error:
            hint = ". If it is a heading, put # before it" * (line is lines[0] and bool(line.cells))
            raise BadRequest(f"{path}, line {line.number}: {error.message}{hint}") from error
        positions += new
        scores += [labels] * len(new)
        sources += [Source(path, line.number, each.moves, score) for each in new]
    if not positions:
        raise BadRequest(
            f"{path} holds no positions; a line is the moves, and perhaps their scores"
        )
    _name_titles(path, headings)
    return LabelledSet(path.name, as_boards(positions), np.array(scores), sources)


def _is_heading(line: Line) -> bool:
    """Words or the columns' names. Anything like a game is read, so that a typo is refused."""
    if not line.cells or _names_columns(line):
        return bool(line.cells)
    text = line.text.lower()
    with contextlib.suppress(LeagueError):
        read_position(text)
        return False
    has_words = len(_NO_COLUMN_LETTER.findall(text)) > 1
    is_like_a_game = _SOME_MOVES.search(text) or _FIRST_MOVES.fullmatch(line.cells[0].lower())
    scores = sum(map(_is_score, filter(None, line.cells)))
    return has_words and not is_like_a_game and scores < COLUMNS


def _names_columns(line: Line) -> bool:
    first, *others = _lower(line.cells)
    if [re.sub("^c(?=[0-9]$)", "", cell) for cell in others] in _COLUMN_NAMES:
        return first == "0" or not re.fullmatch("[0-9].*|[a-g]+", first)
    is_data = any(re.fullmatch("[-+(]?[0-9].*|[a-g]+[1-6]?", cell) for cell in others)
    return first in _USUAL_HEADINGS and not is_data


def _is_table_under_column_names(lines: list[Line]) -> bool:
    """Only above nothing but seven scores a line is "1 2 3 4 5 6 7" a heading, and no game."""
    if len(lines) < 2 or _lower(lines[0].cells) not in _COLUMN_NAMES:
        return False
    rows = (line for line in lines if line.cells != lines[0].cells)
    return _has_scores(lines[1]) and all(len(r.cells) >= COLUMNS and _has_scores(r) for r in rows)


def _name_titles(path: Path, headings: list[Line]) -> None:
    if titles := [line for line in headings if not _names_columns(line)]:
        named = ", ".join(f"{line.number} ({quoted(line.text)})" for line in titles[:3])
        more = f" and {len(titles) - 3:,} more" if titles[3:] else ""
        logger.warning("%s: taken as a heading: line %s%s", path, named, more)


def _lower(cells: list[str]) -> list[str]:
    return [cell.lower() for cell in cells]


def _is_score(cell: str) -> bool:
    return cell.lower() in _NO_SCORE or _SCORE.fullmatch(cell) is not None


def _has_scores(line: Line) -> bool:
    """Parted moves are never seven scores: no first move leaves seven winning replies."""
    first, *others = line.cells or [""]
    if not others or re.fullmatch(r"[0-9]{1,2}[.):]|[\[({].*", first):
        return False
    if all(cell in _COLUMN_DIGITS or cell == "-" for cell in line.cells):
        return False
    if len(others) == COLUMNS and len(first) > 1:
        return sum(map(_is_score, others)) > COLUMNS // 2
    return all(map(_is_score, others))


def _meaning_of_two_digits(lines: list[Line], has_scores: bool) -> str | None:
    """Whether "1 2" is "moves" in this file, or a move and its "score". None if either may be."""
    parted = [_COLUMN_DIGITS.issuperset(line.cells or [""]) for line in lines]
    if all(parted):
        return "moves"
    has_parted = any(len(line.cells) > 2 for line in itertools.compress(lines, parted))
    return None if has_scores == has_parted else "score" if has_scores else "moves"


def _table_entry(line: Line, two_digits: str | None) -> _Entry:
    cells = line.cells
    if re.fullmatch(r"[0-9][.,][0-9]+e\+?[0-9]+|[1-7]{15}0+", cells[0], re.IGNORECASE):
        raise BadRequest(
            f"a spreadsheet has rounded the moves to {cells[0][:50]}; save that column as text"
        )
    in_doubt = len(cells) == 2 and _COLUMN_DIGITS.issuperset(cells) and two_digits != "moves"
    if in_doubt and two_digits is None:
        raise BadRequest(
            f"{quoted(line.text)} has two readings: the game {''.join(cells)}, or the game "
            f"{cells[0]} and a score of {cells[1]}. Join the moves, or write +{cells[1]}"
        )
    if not in_doubt and not _has_scores(line):
        return _Entry(read_position(line.text), [])
    if len(cells) == COLUMNS and cells[0].startswith("-"):
        cells = ["", *cells]  # The empty board has no moves, and its first column loses.
    if len(cells) not in (2, 1 + COLUMNS):
        raise BadRequest(
            f"expected the moves and seven scores, one or none, but found {len(cells)} fields"
        )
    return _Entry(read_position(re.sub(",0+$", "", cells[0])), cells[1:])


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


def _new_positions(game: _Entry, seen: set[tuple[int, int]]) -> Iterator[Position]:
    """Those in which a player had to choose, each only the first time that any game reaches it."""
    for position in game.position.so_far()[:-1]:
        if position.ply >= (game.opening or 0) and (position.mover, position.occupied) not in seen:
            seen.add((position.mover, position.occupied))
            yield position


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
    match = _SCORE.fullmatch(text.strip())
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
