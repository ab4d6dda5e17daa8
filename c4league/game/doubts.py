"""Warnings about a written game that is read in one way, but may be meant in another.

They never change the reading. When the text is refused, they help to name the cause.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from c4league.game.bitboard import CELLS, COLUMNS, ROWS
from c4league.game.move_text import RESULT, bare_game, is_numbered, without_players
from c4league.game.printed import tidy

_SCORE = re.compile(r"[-+−#]?[0-9]{1,4}(\.0)?|-")
_BEFORE_SCORE = re.compile(r"[\s,;:|=()/]+|(?<=\w)-(?=\w)")
_SPACED_THEN_SCORE = re.compile(r"\w([ ,;/|-]) ?(?:\w\1 ?)++\w([ \t,;:|]) *+-?[0-9]{1,2}")
_PAIR = re.compile(r"(?<![0-9])([0-9])([,:/x -]) ?([0-9])(?![0-9])")
# A solver's line for a game of one move looks like two moves, so only its true scores count.
_ONE_MOVE_SCORED = ("1 2", "2 1", "3 0", "4 -1", "5 0", "6 1", "7 2")


def doubts_about(written: str, field: str) -> tuple[str, ...]:
    """One sentence for each doubt. Ordinary text has none."""
    found = [_raised_digit(written), _result(tidy(written, field), field)]
    text, listed = bare_game(written, field)
    if not listed and not is_numbered(text):
        found += [_score(text), _several_games(text), _cells(text), _move_numbers(text)]
    found.append(_initials(text))
    return tuple(filter(None, found))


def _raised_digit(written: str) -> str | None:
    for mark in dict.fromkeys(re.findall(r"[^\x00-\x7f]", written)):
        form = unicodedata.decomposition(mark).partition(" ")[0]
        # A game wholly in circled digits, or a square such as d₁, is just a way of writing.
        stands_out = form in ("<sub>", "<circle>") and re.search("[0-9]", written)
        if mark.isdigit() and (form == "<super>" or stands_out):
            return f"The {mark} is read as a plain digit; leave it out if it marks a footnote."
    return None


def _result(text: str, field: str) -> str | None:
    """It may be moves if it is made of columns, and earlier moves are joined in the same way."""
    result = RESULT.search(text)
    if not result or (field == "moves" and "0" in result[0]):
        return None
    ending = result[0].strip()
    joiner = "[/⁄]" if "2" in ending else "[-–]"
    if not re.search(f"[0-9] ?{joiner} ?[0-9]", text[: result.start()]):
        return None
    return f"The final {ending} is left out as the game's result; if it is moves, use spaces."


def _score(text: str) -> str | None:
    """A solver's line is the moves, and then one score or one for each column."""
    game, *rest = [word for word in _BEFORE_SCORE.split(text) if word] or [""]
    scored = len(rest) in (1, COLUMNS) and all(map(_SCORE.fullmatch, rest))
    if scored and len(rest) == 1:  # Nobody wins sooner than with the next disc.
        scored = abs(float(rest[0].lstrip("-+−#") or CELLS)) <= (CELLS + 1 - len(game)) // 2
    if len(game) == 1:
        scored = " ".join([game, *rest]) in _ONE_MOVE_SCORED and not re.search(r"[^-\w \t]", text)
        scored = scored and "-" not in text[:2]
    if spaced := _SPACED_THEN_SCORE.fullmatch(text):
        scored, rest = spaced[1] != spaced[2] or " -" in text[-4:], rest[-1:]
    if not scored or not game.isalnum():
        return None
    ending = " ".join(rest)
    return f"The final {ending} counts as play; leave it out if it is a solver's score."


def _several_games(text: str) -> str | None:
    """A line with one move, or with one move of each player, is a usual way to write one game."""
    lines = [line for line in without_players(text).splitlines() if line.strip()]
    moves = (re.findall(r"[a-g][0-9]?|[0-9]", line) for line in set(lines))
    if len(lines) > 1 and (
        any(len(each) > 2 for each in moves) or re.search(r"(?m)^([0-9]{2}|[a-g]{2})\r?$", text)
    ):
        return f"The {len(lines)} lines are read as one game; send each alone if they are several."
    if re.fullmatch(r"[0-9]{4,}+(?: ?[,;|/] ?[0-9]{3,}+)+", text):
        return "The groups of digits are read as one game; send each alone if they are several."
    return None


def _cells(text: str) -> str | None:
    """Such as "4,1 5,1", where each pair may be one disc's column and row."""
    pairs = _PAIR.findall(text)
    joiners = {joiner for _, joiner, _ in pairs}
    between = _PAIR.sub("", text)
    if len(joiners) != 1 or re.search(r"\w", between) or len(pairs) < 2 + (joiners == {" "}):
        return None
    if joiners & set(between) if joiners != {" "} else not between.strip(" "):
        return None  # The same mark parts all the digits, so they aren't in pairs.
    firsts, seconds = ([int(pair[side]) for pair in pairs] for side in (0, 2))
    if joiners == {","} or _describes(firsts, seconds) or _describes(seconds, firsts):
        return "Each pair of digits is read as two moves; if a pair is one disc, send its column."
    return None


def _describes(columns: Sequence[int], others: Sequence[int]) -> bool:
    """Whether `others` are the discs' rows, counted from either end, or their players."""
    heights, below = Counter[int](), []
    for column in columns:
        below.append(heights[column])
        heights[column] += 1
    rows = (below, [ROWS - 1 - count for count in below], [n % 2 for n in range(len(columns))])
    return any(list(others) == [base + row for row in each] for each in rows for base in (0, 1))


def _move_numbers(text: str) -> str | None:
    """With fewer than four numbers, "1 1 2 2 3 3" is more likely to be a game."""
    words = text.split()
    for stride in (2, 3):
        numbers = words[::stride]
        counting = numbers == [str(number) for number in range(1, len(numbers) + 1)]
        if counting and len(numbers) >= 4 and len(words) % stride != 1 and words[1].isdigit():
            return "Every digit is read as a move; if some number the moves, put a dot after those."
    return None


def _initials(text: str) -> str | None:
    text = without_players(text)
    among_squares = re.search("[a-g][1-6]", text) and re.search(r"\b[a-g]\b", text)
    if among_squares or re.match(r"[a-g]: ?[a-g][\s,;]+[a-g]:", text):
        return "Each lone letter is read as a column; leave it out if it is a player's initial."
    return None
