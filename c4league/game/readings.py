"""What else uneven gaps between moves may mean: a score, several games, or each disc's cell."""

import re
from typing import NoReturn

from c4league.errors import BadPosition, quoted
from c4league.game.rules import SIDES, Rules

# On any board, so that a move off this one can be refused as that.
MOVE = re.compile(r"[a-i][0-9]*+|[0-9]")
_SCORE = r"(?:[-+#]?[0-9]{1,4}(?:\.0)?|-)"
_SCORED = re.compile(
    r"(?P<game>\w\w++|\w(?P<gap>[^\w\n]++)(?>(?:\w(?P=gap))+)\w)(?!(?P=gap)\w)(?:[ \t,;:|=(/]++|-)"
    rf"(?P<scores>{_SCORE}(?:(?:[ \t,;|]++{_SCORE}){{3,8}})?)\)?"
)
_PAIRS = re.compile(r"[0-9]([^\w\n]++)[0-9](?>(?:(?!\1\w)\W++[0-9]\1[0-9])+)")
_TURNS = re.compile(r"(?>(?:[0-9] [0-9][-,/]?[0-9]\W++)+)[0-9] [0-9](?:[-,/]?[0-9])?")
_TURNS_OR_THOUSANDS = re.compile(r"(?>(?:\w\w[,;|/])+)\w\w?|[0-9]{1,3}(?>(?:,[0-9]{3})+)")


def require_one_reading(rules: Rules, text: str) -> None:
    """Moves that are all joined, or all parted alike, always have one."""
    if len(set(MOVE.split(text)[1:-1])) > 1 and (
        other := _with_scores(rules, text)
        or _as_several_games(text)
        or _as_pairs(rules, text)
        or _as_turns(text)
    ):
        refuse_as_ambiguous(text, other)


def refuse_as_ambiguous(text: str, other: str) -> NoReturn:
    """The first reading takes every digit and letter for a move."""
    raise BadPosition(
        f"{quoted(text)} has two readings: {the_game(text)}, or {other}. "
        "Write one game's moves alone, all joined"
    )


def the_game(text: str) -> str:
    moves = MOVE.findall(text)[: SIDES[-1] ** 2 + 1]
    return "the game " + ("" if all(len(move) == 1 for move in moves) else " ").join(moves)


def _with_scores(rules: Rules, text: str) -> str | None:
    """A solver's line is the moves, and then one score or one for each column."""
    if not (scored := _SCORED.fullmatch(text)):
        return None
    game, scores = scored["game"], scored["scores"]
    if len(re.findall(_SCORE, scores)) not in (1, rules.columns):
        return None
    signed, highest = re.search("[-+#]", scores), (rules.cells + 1 - len(MOVE.findall(game))) // 2
    if not signed and max(map(int, re.findall("[0-9]+", scores))) > highest:
        return None  # Nobody wins sooner than with the next disc.
    if signed or re.search(f"(?![0-{rules.columns}])[0-9]", scores):
        raise BadPosition(f"{quoted(text)} ends in a solver's score; write {the_game(game)} alone")
    return f"{the_game(game)} and a solver's score of {scores}"


def _as_several_games(text: str) -> str | None:
    """One move, or one of each player, on a line or between two marks is a usual way to write."""
    for mark in "\n;|/,":
        parts = [part for part in text.split(mark) if part]
        long = sum(len(MOVE.findall(part)) > 2 for part in parts)
        joined = any(re.fullmatch("[0-9]{2,}|[a-i]{2,}", part) for part in parts)
        several = parts[1:] and (joined or long > (mark != "\n"))
        if several and not _TURNS_OR_THOUSANDS.fullmatch(text):
            games = " and ".join(map(quoted, parts[:3])) + " and more" * (len(parts) > 3)
            return f"a game on each line, {games}" if mark == "\n" else f"several games, {games}"
    return None


def _as_pairs(rules: Rules, text: str) -> str | None:
    """Beside each column may stand its disc's row, from either end, its number or its player."""
    if not (pairs := _PAIRS.fullmatch(text)):
        return None
    digits = "".join(MOVE.findall(text))
    for columns, others in ((digits[::2], digits[1::2]), (digits[1::2], digits[::2])):
        below = [columns[:n].count(column) for n, column in enumerate(columns)]
        counts = range(len(columns))
        kinds = (below, [rules.rows - 1 - n for n in below], counts, [n % 2 for n in counts])
        if any(list(others) == [str(n + base) for n in kind] for kind in kinds for base in (0, 1)):
            return f"the game {columns}, with each pair as one disc"
    return f"the game {digits[::2]}, with each pair as one disc" if pairs[1] == "," else None


def _as_turns(text: str) -> str | None:
    """In "1 4-4 2 5-3", the 1 and the 2 may count the turns."""
    digits = MOVE.findall(text)
    if not _TURNS.fullmatch(text) or not "123456789".startswith("".join(digits[::3])):
        return None
    del digits[::3]
    return f"the game {''.join(digits)}, numbered"
