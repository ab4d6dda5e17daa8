"""Files of positions: bare, with a solver's scores, or as a match's games.

Each line that isn't a heading gives its positions or an error. Each form of line has a function
that makes an `_Entry` of it, and all entries are checked alike.
"""

import contextlib
import functools
import itertools
import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from c4league.accuracy.table_lines import Line, read_lines, read_text
from c4league.arena.openings import LONGEST as LONGEST_OPENING
from c4league.errors import BadRequest, LeagueError, OverLimit, quoted
from c4league.game.bitboard import Boards, Ints, unpacked
from c4league.game.history import find_history
from c4league.game.notation import read_position
from c4league.game.position import COLUMN_LETTERS, Position, as_boards
from c4league.game.rules import SIDES, USUAL, Rules, one_set, read_rules, rules_if_given
from c4league.game.schemas import OUTCOMES

BUNDLED_SET = Path(__file__).with_name("positions.tsv")
MOST_STARTS = 200_000  # Reading so many takes about 300 MB.
FULL_COLUMN = -100
UNLABELLED = -101  # In each column of a position that came without their scores.
EMPTY_BOARD_OUTCOMES = {USUAL: [-1, -1, 0, 1, 0, -1, -1]}

_SCORE = re.compile(r"([+-]?[0-9]{1,9})(?:[.,]0*)?|\(([0-9]{1,9})\)")
_NO_SCORE = ("", "-", "x", "na", "n/a", "nan", "none", "null", "-inf")
_SCORES_KEYS = ("move score", "move_score", "move_scores", "scores")
_RULES_KEY = re.compile(r'^[ \t]*\{.*?"rules" *: *"([^"\n]*)"', re.MULTILINE)
_RULES_LINE = re.compile(r"^[ \t\"]*# *rules: *([0-9x]+)", re.MULTILINE | re.IGNORECASE)
_IN_WORDS = dict(zip(SIDES, ("four", "five", "six", "seven", "eight", "nine"), strict=True))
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
    rules: Rules
    name: str
    boards: Boards
    scores: Ints  # [B, columns] for the player to move: above 0 wins, 0 draws, or a mark above.
    sources: Sequence[Source]

    def position(self, row: int) -> Position:
        """With moves that lead to it, whether or not the file had them."""
        ((mover, occupied),) = unpacked(self.rules, self.boards[row : row + 1])
        if (moves := self.sources[row].moves) is None:
            moves = "".join(str(action + 1) for action in find_history(self.rules, mover, occupied))
        return Position(self.rules, mover, occupied, moves)

    def positions(self) -> list[Position]:
        return [self.position(row) for row in range(len(self.boards))]


class _Entry(NamedTuple):
    position: Position
    scores: list[str]  # As they were written: one for each column, one or none.
    opening: int | None = None  # Set for a whole game, whose positions count from this ply.


class _Spelling(NamedTuple):
    """How a board's moves and columns are written."""

    digits: frozenset[str]
    column_names: tuple[list[str], ...]
    no_column_letter: re.Pattern[str]
    some_moves: re.Pattern[str]
    first_moves: re.Pattern[str]
    other_data: re.Pattern[str]
    game: re.Pattern[str]
    rounded: re.Pattern[str]


@functools.cache
def _spelling(rules: Rules) -> _Spelling:
    digits, letters = "123456789"[: rules.columns], COLUMN_LETTERS[: rules.columns]
    digit, letter, row = f"[{digits}]", f"[{letters}]", f"[1-{rules.rows}]"
    joined, squares = rf"(?<![0-9]){digit}{{3,}}+(?![0-9])", rf"\b{letter}{row}\W++{letter}{row}\b"
    return _Spelling(
        digits=frozenset(digits),
        column_names=(list(digits), ["0", *digits[:-1]], list(letters)),
        no_column_letter=re.compile(rf"[^\W\d_{letters}]"),
        some_moves=re.compile(rf"{joined}|{squares}|\b{digit}(?:\W++{digit}\b){{2}}"),
        first_moves=re.compile(
            f"{digit}[^0{'123456789'[rules.columns :]}]*|{letter}{{2,}}|{letter}{row}"
        ),
        other_data=re.compile(f"[-+(]?[0-9].*|{letter}+{row}?"),
        game=re.compile(f"[0-9].*|{letter}+"),
        rounded=re.compile(rf"[0-9][.,][0-9]+e\+?[0-9]+|{digit}{{15}}0+", re.IGNORECASE),
    )


def read_labelled(
    path: Path, rules: Rules | None = None, *, as_starts: bool = False
) -> LabelledSet:
    """In the file's order, repeats included. Only a match's games leave theirs out.

    With no `rules`, they are those that the file names, or else the usual ones. `as_starts` is for
    openings: any finished game then gives its positions, and there is a limit to them.
    """
    text = read_text(path)
    headed = {
        f"{path}, under '# Rules: {name}',": read_rules(name)
        for name in set(_RULES_LINE.findall(text))
    }
    if headed:
        rules = one_set({"the request": rules} | dict(sorted(headed.items())))
    rules = rules or _rules_in(text)
    lines = list(read_lines(text, rules.columns))
    headings = list(itertools.takewhile(functools.partial(_is_heading, rules), lines))
    has_scores = any(_has_scores(rules, line) for line in lines[len(headings) :])
    if _is_table_under_column_names(rules, lines[len(headings) :]):
        headings.append(lines[len(headings)])
    repeated = {tuple(line.cells) for line in headings}  # As in files that were joined together.
    lines = [line for line in lines if tuple(line.cells) not in repeated]
    two_digits = _meaning_of_two_digits(rules, lines, has_scores)
    positions, scores, sources = list[Position](), [], []
    in_games: set[tuple[int, int]] = set()
    for line in lines:
        try:
            entry = (
                _table_entry(rules, line, two_digits)
                if line.cells
                else _json_entry(rules, line.text, 0 if as_starts else LONGEST_OPENING)
            )
            if as_starts and entry.position.status != "playing" and entry.position.moves:
                entry = entry._replace(opening=entry.opening or 0)
            new, labels = [entry.position], [UNLABELLED] * rules.columns
            if entry.opening is None:
                labels = _checked_scores(entry)
            else:
                new = list(_new_positions(entry, in_games))
            score = _one_score(entry) if len(entry.scores) == 1 else None
        except LeagueError as error:
            hint = ". If it is a heading, put # before it" * (line is lines[0] and bool(line.cells))
            raise BadRequest(f"{path}, line {line.number}: {error.message}{hint}") from error
        positions += new
        if as_starts and len(positions) > MOST_STARTS:
            raise OverLimit(
                f"{path} passes the limit of {MOST_STARTS:,} openings at line {line.number:,}"
            )
        scores += [labels] * len(new)
        sources += [Source(path, line.number, each.moves, score) for each in new]
    if not positions:
        raise BadRequest(
            f"{path} holds no positions; a line is the moves, and perhaps their scores"
        )
    _name_titles(rules, path, headings)
    return LabelledSet(rules, path.name, as_boards(positions), np.array(scores), sources)


def _rules_in(text: str) -> Rules:
    with contextlib.suppress(BadRequest):  # It is refused with its line's number.
        if found := _RULES_KEY.search(text):
            return read_rules(found[1])
    return USUAL


def _largest_score(rules: Rules) -> int:
    """A win's score counts the discs that the winner has left, and one."""
    return (rules.cells + 1) // 2


def _is_heading(rules: Rules, line: Line) -> bool:
    """Words or the columns' names. Anything like a game is read, so that a typo is refused."""
    if not line.cells or _names_columns(rules, line):
        return bool(line.cells)
    text = line.text.lower()
    with contextlib.suppress(LeagueError):
        read_position(rules, text)
        return False
    has_words = len(_spelling(rules).no_column_letter.findall(text)) > 1
    spelling, first = _spelling(rules), line.cells[0].lower()
    is_like_a_game = spelling.some_moves.search(text) or spelling.first_moves.fullmatch(first)
    scores = sum(map(_is_score, filter(None, line.cells)))
    return has_words and not is_like_a_game and scores < rules.columns


def _names_columns(rules: Rules, line: Line) -> bool:
    first, *others = _lower(line.cells)
    if [re.sub("^c(?=[0-9]$)", "", cell) for cell in others] in _spelling(rules).column_names:
        return first == "0" or not _spelling(rules).game.fullmatch(first)
    is_data = any(map(_spelling(rules).other_data.fullmatch, others))
    return first in _USUAL_HEADINGS and not is_data


def _is_table_under_column_names(rules: Rules, lines: list[Line]) -> bool:
    """Only above nothing but full rows of scores is "1 2 3 4 5 6 7" a heading, and no game."""
    if len(lines) < 2 or _lower(lines[0].cells) not in _spelling(rules).column_names:
        return False
    rows = (line for line in lines if line.cells != lines[0].cells)
    return _has_scores(rules, lines[1]) and all(
        len(r.cells) >= rules.columns and _has_scores(rules, r) for r in rows
    )


def _name_titles(rules: Rules, path: Path, headings: list[Line]) -> None:
    if titles := [line for line in headings if not _names_columns(rules, line)]:
        named = ", ".join(f"{line.number} ({quoted(line.text)})" for line in titles[:3])
        more = f" and {len(titles) - 3:,} more" if titles[3:] else ""
        logger.warning("%s: taken as a heading: line %s%s", path, named, more)


def _lower(cells: list[str]) -> list[str]:
    return [cell.lower() for cell in cells]


def _is_score(cell: str) -> bool:
    return cell.lower() in _NO_SCORE or _SCORE.fullmatch(cell) is not None


def _has_scores(rules: Rules, line: Line) -> bool:
    """Parted moves are taken for no row of scores: that would make every reply a win."""
    first, *others = line.cells or [""]
    if not others or re.fullmatch(r"[0-9]{1,2}[.):]|[\[({].*", first):
        return False
    if all(cell in _spelling(rules).digits or cell == "-" for cell in line.cells):
        return False
    if len(others) == rules.columns and len(first) > 1:
        return sum(map(_is_score, others)) > rules.columns // 2
    return all(map(_is_score, others))


def _meaning_of_two_digits(rules: Rules, lines: list[Line], has_scores: bool) -> str | None:
    """Whether "1 2" is "moves" in this file, or a move and its "score". None if either may be."""
    parted = [_spelling(rules).digits.issuperset(line.cells or [""]) for line in lines]
    if all(parted):
        return "moves"
    has_parted = any(len(line.cells) > 2 for line in itertools.compress(lines, parted))
    return None if has_scores == has_parted else "score" if has_scores else "moves"


def _table_entry(rules: Rules, line: Line, two_digits: str | None) -> _Entry:
    cells = line.cells
    if _spelling(rules).rounded.fullmatch(cells[0]):
        raise BadRequest(
            f"a spreadsheet has rounded the moves to {cells[0][:50]}; save that column as text"
        )
    in_doubt = (
        len(cells) == 2 and _spelling(rules).digits.issuperset(cells) and two_digits != "moves"
    )
    if in_doubt and two_digits is None:
        raise BadRequest(
            f"{quoted(line.text)} has two readings: the game {''.join(cells)}, or the game "
            f"{cells[0]} and a score of {cells[1]}. Join the moves, or write +{cells[1]}"
        )
    if not in_doubt and not _has_scores(rules, line):
        return _Entry(read_position(rules, line.text), [])
    if len(cells) == rules.columns and cells[0].startswith(("-", "0")):
        cells = ["", *cells]  # The empty board has no moves, and no game begins like this.
    if len(cells) not in (2, 1 + rules.columns):
        raise BadRequest(
            f"expected the moves and {_IN_WORDS[rules.columns]} scores, one or none, "
            f"but found {len(cells)} fields"
        )
    return _Entry(read_position(rules, re.sub(",0+$", "", cells[0])), cells[1:])


def _json_entry(rules: Rules, line: str, usual_opening: int) -> _Entry:
    """As Kaggle's players share them: {"board": [...], "move score": [...]}."""
    try:
        record = {key.strip().lower(): value for key, value in json.loads(line).items()}
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is too large")
        raise BadRequest(f"expected one whole JSON object on the line ({cause})") from error
    is_game = {"first", "second"} <= set(record)
    own = rules_if_given(record.get("rules", USUAL if is_game else None))
    one_set({"this line": own, "the rest": rules})
    scores = next((record[key] for key in _SCORES_KEYS if key in record), None)
    if scores is not None and (not isinstance(scores, list) or len(scores) != rules.columns):
        raise BadRequest(f'expected a list of {_IN_WORDS[rules.columns]} scores under "move score"')
    form = next((key for key in ("board", "moves", "actions") if record.get(key) is not None), None)
    if form is None:
        raise BadRequest('expected the position under "board", "moves" or "actions"')
    position = read_position(rules, **{form: record[form]})
    if scores is None and form == "moves" and is_game:
        # A match's record. One that doesn't give its opening's length may have had the longest.
        if type(opening := record.get("opening", usual_opening)) is not int:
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
    rules = entry.position.rules
    entry.position.require_playing()
    if len(entry.scores) != rules.columns:
        return [UNLABELLED] * rules.columns
    legal = entry.position.legal_actions
    scores = [_read_score(rules, text, a + 1, a in legal) for a, text in enumerate(entry.scores)]
    outcomes = np.sign(scores).tolist()
    if not entry.position.ply and outcomes != EMPTY_BOARD_OUTCOMES.get(rules, outcomes[::-1]):
        raise BadRequest("the moves are missing: these aren't the empty board's scores")
    return scores


def _one_score(entry: _Entry) -> int:
    largest = _largest_score(entry.position.rules)
    if (score := _number(entry.scores[0])) is None or abs(score) > largest:
        raise BadRequest(
            f"{quoted(entry.scores[0])} is not a score from -{largest} to {largest}. "
            "If it is more moves, write the game with no spaces"
        )
    return score


def _number(text: str) -> int | None:
    match = _SCORE.fullmatch(text.strip())
    return match and (int(match[1]) if match[1] else -int(match[2]))


def _read_score(rules: Rules, text: str, column: int, has_room: bool) -> int:
    """Solvers mark a full column with no number, or with one that no game can score."""
    score, largest = _number(text), _largest_score(rules)
    if has_room and score is not None and abs(score) <= largest:
        return score
    if has_room:
        raise BadRequest(
            f"column {column} has room, so it needs a score from -{largest} to "
            f"{largest}, not {quoted(text)}"
        )
    if text.lower() in _NO_SCORE or (score is not None and abs(score) > largest):
        return FULL_COLUMN
    raise BadRequest(
        f"column {column} is full, so its score must be -, -99 or -1000, not {quoted(text)}"
    )
