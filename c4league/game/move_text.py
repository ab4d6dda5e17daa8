"""A written game as one token for each move: a digit, a letter or a square."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import parse_qs

from c4league.errors import BadPosition, quoted
from c4league.game.bitboard import CELLS
from c4league.game.printed import tidy, without_decimals

_LINK = re.compile(r"<?(https?://|www\.|\S*\?\w+=)")
_LINK_FIELDS = ("pos", "moves")  # The solver's links, and the board's own.
RESULT = re.compile(r"\s\(?(1[-–]0|0[-–]1|1[/⁄]2[-–]1[/⁄]2)\)?$|(?<!/)\s1[/⁄]2$")
# Dropping these would turn an index, a score or a gap into moves.
_UNCLEAR = re.compile(r"\.\.\.|[#+][0-9]|[][(){}]")
_ROW_NUMBER = re.compile(r"^[^\S\n]*+([0-9]++)[^\w\n]++\w", re.MULTILINE)
_MOVE_NUMBER = re.compile(r"(?<![\w.(])([0-9]{1,2})(?:\.|\)|:)")
_BARE_MOVE_NUMBER = re.compile(r"\b([0-9]{1,2})\b")
_PLAYER = r"\b(p(?:layer)? ?[12]|[^\W\d_]++)"
_NAMED_MOVE = re.compile(_PLAYER + r" ?: *+([a-g][1-6]|[1-7])\b")
_INITIALLED_SQUARE = re.compile(r"\b([a-z])[ -]?([a-g][1-6])\b")
_SEPARATOR = re.compile(r"[\s,;:|/>→_!?+#*·、]+|->|(?<=\w)[-‐–—]+(?=\w)|(?<=\s)[-‐–—]+(?=\s)")
_TOKEN = re.compile(r"[a-z][0-9]*|-[0-9]+|\S")


def move_tokens(text: str, field: str) -> list[str]:
    """A token that is no move is left in its place, for the caller to name."""
    text, listed = bare_game(text, field)
    text = without_players(text)
    items = _numbers(text, strict=listed or field == "actions")
    if not items and is_numbered(text):
        return _numbered(text)
    if not listed:  # A printed list is wrapped anywhere.
        _refuse_row_numbers(text)
    return items or _tokens(text)


def bare_game(text: str, field: str) -> tuple[str, bool]:
    """The text without its link, result and outer brackets, and whether it had such brackets."""
    text = tidy(text, field)
    if field == "moves" and _LINK.match(text):
        text = _in_link(text)
    text = without_decimals(RESULT.sub("", text))
    if not text.lstrip().startswith(("[", "(", "{")):
        return text, False
    marks = [mark.start() for mark in re.finditer(r"\S", text)]
    depth = 0
    while 2 * depth + 1 < len(marks):
        if text[marks[depth]] + text[marks[-1 - depth]] not in ("[]", "()", "{}"):
            break
        depth += 1
    return (text[marks[depth - 1] + 1 : marks[-depth]], True) if depth else (text, False)


def without_players(text: str) -> str:
    """Takes the names off "A: d1 B: d2" or "R d1 Y d2", if two players take turns throughout."""
    for pattern in (_NAMED_MOVE, _INITIALLED_SQUARE):
        found = pattern.findall(text)
        if not found:
            continue
        players, moves = zip(*found, strict=True)
        others = pattern.sub(" ", text)
        in_turn = len(set(players[:2])) == len(players[:2]) and players[2:] == players[:-2]
        if not in_turn or re.search(r"[^\W\d]", others):
            continue
        # With no colon a letter may be a column, as in "d d2", unless the squares stand alone.
        named = pattern is _NAMED_MOVE
        if (len(moves) > 1 and (named or _stacked(moves))) or (named and _stacked(moves)):
            return pattern.sub(r"\2", text)
    return text


def is_numbered(text: str) -> bool:
    return bool(_numbers_and_turns(text))


def _stacked(squares: Sequence[str]) -> bool:
    heights = Counter[str]()
    for square in squares:
        heights[square[0]] += 1
        if square[1:] != str(heights[square[0]]):
            return False
    return True


def _in_link(link: str) -> str:
    """Only the link's text is read. Nothing is fetched."""
    query = parse_qs(link.strip("<>").partition("?")[2].partition("#")[0], keep_blank_values=True)
    games = [game for name in _LINK_FIELDS for game in query.get(name, ())]
    if len(games) != 1:
        raise BadPosition("a link must hold one game, as in ?pos=4453 or ?moves=4453")
    return games[0]


def _numbers_and_turns(text: str) -> list[str]:
    """Each move number, and then the text after it. Empty if the game isn't numbered."""
    before, *parts = _MOVE_NUMBER.split(text.rstrip(". "))
    if parts and not before.strip():
        return [] if re.fullmatch(r"[0-9]([.:][0-9])*\.?", text) else parts
    # Among letters, a number needs no dot to be told from a move.
    if re.match(r"1\W++([a-g][1-6]|[a-g]{1,2}\b\W++([a-g]\b\W++)?2\W++[a-g])", text):
        return _BARE_MOVE_NUMBER.split(text)[1:]
    return []


def _numbered(text: str) -> list[str]:
    """Such as "1. d1 d2 2. e1 c1"."""
    parts = _numbers_and_turns(text)
    numbers, turns = parts[::2], [_tokens(turn) for turn in parts[1::2]]
    if numbers[0] != "1":
        raise BadPosition(f"a numbered game begins at 1, not at {numbers[0]}")
    size = len(turns[0]) if len(turns) > 1 else 2  # A number may stand for one move or for two.
    for expected, (number, turn) in enumerate(zip(numbers, turns, strict=True), start=1):
        if int(number) != expected:
            raise BadPosition(f"the game's numbers go from {expected - 1} to {number}")
        fewest = 1 if expected == len(turns) else size
        if not 1 <= fewest <= len(turn) <= size <= 2:
            raise BadPosition(
                f"number {number} has {len(turn)} moves, but each must have two, or each one"
            )
    return [token for turn in turns for token in turn]


def _numbers(text: str, strict: bool) -> list[str]:
    """In "4, 12, 3" or "[44, 53]" the 12 and the 44 are numbers, not two moves each."""
    items = re.split(r"[\s,;]+", text.strip(" \r\n\t,;"))
    number = r"[0-9]+(\.[0-9]+)?" if strict else "[0-9]+"
    if len(items) < 2 or not all(re.fullmatch(number, item) for item in set(items)):
        return []
    grouped = len({len(item) for item in items[:-1]}) == 1 and len(items[-1]) <= len(items[0])
    grouped = grouped or re.fullmatch("[0-9]{1,3}(,[0-9]{3})+", text) is not None
    return items if strict or (re.search("[,;]", text) and not grouped) else []


def _refuse_row_numbers(text: str) -> None:
    firsts = _ROW_NUMBER.findall(text)
    counts = (range(start, start + len(firsts)) for start in (0, 1))
    if len(firsts) > max(1, text.strip().count("\n")) and any(
        firsts == list(map(str, count)) for count in counts
    ):
        raise BadPosition("each line begins with its own number, or is that a move? Leave it out")


def _tokens(text: str) -> list[str]:
    if unclear := _UNCLEAR.search(text):
        found = quoted(text[unclear.start() :], 16)
        raise BadPosition(f"{found} isn't plain moves; give one flat list of all of them")
    tokens: list[str] = []
    for word in _SEPARATOR.sub(" ", text).split():
        if len(tokens) > CELLS:  # One more than a game can have is enough to refuse it.
            break
        word = word.rstrip(".")
        if re.fullmatch(r"-?[0-9]+\.[0-9]+", word):  # "4.5" could be a number.
            tokens.append(word)
            continue
        word = word.replace(".", " ")
        tokens += [word] if re.search("[h-z]{2}", word) else _TOKEN.findall(word)
    return tokens
