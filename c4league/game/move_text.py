"""The grammar of a written game. All of the text must match it, and in only one way.

    text  = link | (game | "[" game "]") result?
    game  = moves | (number moves)+
    moves = player? move (gap player? move)*
    move  = digit | letter | square

Marks such as ! and ?, and what `printed` takes off, may stand anywhere.
"""

import re
from urllib.parse import parse_qs

from c4league.errors import BadPosition, quoted
from c4league.game.position import COLUMN_LETTERS
from c4league.game.printed import tidy, without_decimals
from c4league.game.readings import MOVE, refuse_as_ambiguous, require_one_reading, the_game
from c4league.game.rules import Rules, one_set, read_rules

_GAP = r"(?>(?:[\s,;:|/>→_*·、]|(?<=\w)-++|[-+#]++(?![0-9])|\.(?!\.\.))*)"
_MOVES = re.compile(rf"{_GAP}(?>(?:(?:{MOVE.pattern}){_GAP})+)")
_LINK = re.compile(r"<?(https?://|www\.|\S*\?\w+=)")
_LINK_FIELDS = ("pos", "moves")  # The solver's links, and the board's own.
_LIST = re.compile(r"[\[({][\[({\s]*+([^][(){}]*+)[])}][])}\s]*+")
_WHOLE_NUMBERS = re.compile(r"[0-9]++(?>(?:[\s,;]++[0-9]++)+)")
_TENS = re.compile("[0-9]{2}")
_LAST_MARKS = re.compile(r"(?<=\w)[\s,;|*#]*+\.?$")
_RESULT = re.compile(r"\s\(?(1-0|0-1|1/2-1/2|1/2)\)?$")
_NUMBER = re.compile(r"(?<![\w.(])([0-9]{1,2})[.):]")
_DOTTED = re.compile(r"[0-9](([.:] ?)[0-9](?>(\2[0-9])+)|[.:][0-9])\.?")  # Moves, and no numbers.
_NUMBERED_OR_FLOATS = re.compile(r"1\.\s[0-9]\.(\s2\.\s[0-9]\.(?>(\s[0-9]++\.\s[0-9]\.)*))?")
_BARE_NUMBER = re.compile(r"\b([0-9]{1,2})\b")
_BARE_START = re.compile(r"1\W++([a-i][1-9]|[a-i]{1,2}\b\W++([a-i]\b\W++)?2\W++[a-i])")
_NAME = r"\b(p(?:layer)? ?[12]|[^\W\d_]++) ?: *+(?=\w[0-9]?\b)"
_PLAYER = re.compile(rf"{_NAME}|\b([a-z])[ -]?(?=[a-i][1-9]\b)")
_ALL_MOVES = re.compile(r"(?>(?:[a-i]\b\W*+)+)|[a-i][ -]?[a-i][1-9]")  # Or initials and moves.
_FOOTNOTE = re.compile("[⁰¹²³⁴-⁹]|(?<=[0-9]) ?[₀-₉①-⑨]")
_DECIMAL = re.compile(r"(?<![\w.])[0-9]++\.[0-9]++(?!\.\w)")


def move_tokens(rules: Rules, written: str, field: str) -> list[str]:
    """One for each move. Whether they make a legal game is for the caller to say."""
    text = tidy(rules, written, field)
    if _FOOTNOTE.search(written):
        refuse_as_ambiguous(text, f"{the_game(_FOOTNOTE.sub('', written.lower()))} and a footnote")
    if field == "moves" and _LINK.match(text):
        one_set({"the link": rules_in_link(text), "the request": rules})
        text = _in_link(text)
    text = _without_result(_evenly_spaced(re.sub("[!?]", "", text)), field)
    if listed := _LIST.fullmatch(text):  # A printed list is wrapped anywhere.
        text = _evenly_spaced(" ".join(listed[1].split()))
    if _NUMBERED_OR_FLOATS.fullmatch(text):
        refuse_as_ambiguous(text, f"{the_game(' '.join(text.split()[1::2]))}, numbered")
    text = _without_players(rules, _LAST_MARKS.sub("", without_decimals(text)))
    if listed:
        _refuse_decimals(text)
    if (listed or field == "actions") and _WHOLE_NUMBERS.fullmatch(text) and _TENS.search(text):
        return re.findall("[0-9]+", text)  # In "[44, 53]" the 44 is a number, and not two moves.
    if _NUMBER.match(text) and not _DOTTED.fullmatch(text):
        return _numbered(rules, _NUMBER.split(text)[1:])
    if _BARE_START.match(text):  # Among letters, a number needs no dot to be told from a move.
        return _numbered(rules, _BARE_NUMBER.split(text)[1:])
    if not _stray_letter(rules, text):
        require_one_reading(rules, text)
    return _moves(rules, text)


def rules_in_link(text: str) -> Rules | None:
    """None unless it is a link that names some."""
    named = _query(text).get("rules", ()) if _LINK.match(text) else ()
    sets = {f"the link's rules={each}": each for each in map(read_rules, named)}
    return one_set(sets) if sets else None


def _moves(rules: Rules, text: str) -> list[str]:
    matched = _MOVES.match(text)
    if (end := matched.end() if matched else 0) < len(text):
        if letter := _stray_letter(rules, text[:end]):
            end = letter.start()  # It is more likely part of a word than a move on a wider board.
        raise BadPosition(
            f"move {len(MOVE.findall(text[:end])) + 1} is {quoted(text[end:], 16)}, but a game "
            "is one flat list of all its moves, as in 4453 or d1 d2 e1 c1"
        )
    _refuse_decimals(text)
    moves = MOVE.findall(text)
    if (squares := [move for move in moves if move[1:]]) and any(map(str.isalpha, moves)):
        refuse_as_ambiguous(text, f"{the_game(' '.join(squares))} and players' initials")
    return moves


def _stray_letter(rules: Rules, text: str) -> re.Match[str] | None:
    """The first that names a column of wider boards only."""
    return re.search(f"(?![{COLUMN_LETTERS[: rules.columns]}])[a-i]", text)


def _refuse_decimals(text: str) -> None:
    if decimal := _DECIMAL.search(text):
        refuse_as_ambiguous(text, f"{decimal[0]} as a number")


def _numbered(rules: Rules, parts: list[str]) -> list[str]:
    """From each number and the text after it. A number may stand for one move or for two."""
    numbers, turns = parts[::2], [_moves(rules, turn.strip()) for turn in parts[1::2]]
    size = 1 if turns and len(turns[0]) == 1 else 2
    for expected, (number, turn) in enumerate(zip(numbers, turns, strict=True), start=1):
        if int(number) != expected:
            raise BadPosition(f"a numbered game has {number} where {expected} should come")
        if not (1 if expected == len(turns) else size) <= len(turn) <= size:
            raise BadPosition(f"each number must have two moves, or each one, unlike {number}")
    return [move for turn in turns for move in turn]


def _evenly_spaced(text: str) -> str:
    """A space beside another separator, or a blank line, makes no other kind of gap."""
    lines = (re.sub(r"[^\S\t]+", " ", line).strip() for line in text.splitlines())
    return re.sub(" ?([,;|/\t]) ?", r"\1", "\n".join(filter(None, lines)))


def _query(link: str) -> dict[str, list[str]]:
    """Only the link's text is read. Nothing is fetched."""
    return parse_qs(link.strip("<>").partition("?")[2].partition("#")[0], keep_blank_values=True)


def _in_link(link: str) -> str:
    query = _query(link)
    games = [game for name in _LINK_FIELDS for game in query.get(name, ())]
    if len(games) != 1:
        raise BadPosition("a link must hold one game, as in ?pos=4453 or ?moves=4453")
    return games[0]


def _without_result(text: str, field: str) -> str:
    """It could be two more moves if earlier ones are joined by the same mark."""
    if not (result := _RESULT.search(text)):
        return text
    game, ending = text[: result.start()], result[1]
    if (field == "actions" or "0" not in ending) and re.search(f"[0-9] ?{ending[1]} ?[0-9]", game):
        refuse_as_ambiguous(text, f"{the_game(game)} and the result {ending}")
    return game


def _without_players(rules: Rules, text: str) -> str:
    """Takes the names off "A: d1 B: d2" or "R d1 Y d2", if two players take turns throughout."""
    names = [name or initial for name, initial in _PLAYER.findall(text)]
    bare = _PLAYER.sub("", text)
    moves = re.findall("[a-i]", bare) or MOVE.findall(_NUMBER.sub("", bare))
    if len(names) != len(moves) or names[:1] == names[1:2] or names[2:] != names[:-2]:
        return text
    if _stray_letter(rules, text) or not _ALL_MOVES.fullmatch(text):
        return bare
    if len(set(MOVE.split(text)[1:-1])) > 1:
        refuse_as_ambiguous(text, f"{the_game(bare)} and players' initials")
    return text
