"""Why a move was wrong, in words and in cells of the board."""

from collections.abc import Callable
from typing import NamedTuple

from c4league.agents.styles import all_but_one
from c4league.coach.judging import SHORT_LOSS, Choice, Prospect
from c4league.coach.schemas import Lesson, LessonKind
from c4league.game.bitboard import directions, threat_cells, winning_moves
from c4league.game.position import Position, squares
from c4league.game.rules import Rules

PLAYERS = {1: "Red", 2: "Yellow"}

# The quickest win against the longest defence, in digits, from a position whose end is known:
# with its outcome, and the most moves that the winner needs.
BestPlay = Callable[[Position, int, int], str]


class Threat(NamedTuple):
    """A line's discs, and the empty cell that would complete it. Each is a bit's number."""

    rules: Rules
    discs: tuple[int, ...]
    cell: int
    step: int

    @property
    def column(self) -> int:
        return self.cell // self.rules.stride + 1

    @property
    def so_far(self) -> str:
        return f"{all_but_one(self.rules)} {self.place}"

    @property
    def completed(self) -> str:
        return f"{self.rules.line_name} {self.place}"

    @property
    def place(self) -> str:
        stride = self.rules.stride
        places = {1: f"in column {self.column}", stride: f"in row {self.cell % stride + 1}"}
        return places.get(self.step, "on a diagonal")


class _Cause(NamedTuple):
    kind: LessonKind
    reason: str
    line: str
    threats: tuple[Threat, ...] = ()


def kind_in_words(kind: LessonKind, rules: Rules) -> str:
    """What the player does."""
    return {
        "missed_four": f"misses {rules.line_name} in a row",
        "missed_block": "misses a block",
        "played_under": "plays under a threat",
        "allowed_double_threat": "allows a double threat",
        "missed_double_threat": "misses a double threat",
        "missed_win": "misses a short win",
        "allowed_win": "allows a short win",
        "gave_up_win": "gives up a distant win",
        "gave_up_draw": "gives up a draw",
        "weaker_defence": "shortens a lost game",
    }[kind]


def lesson_for(choice: Choice, best_play: BestPlay) -> Lesson:
    """The best move must really be the better one."""
    cause, rules = _cause(choice, best_play), choice.position.rules
    return Lesson(
        kind=cause.kind,
        severity=choice.severity or "inaccuracy",
        reason=cause.reason,
        better_column=choice.best_action + 1,
        cells=squares(rules, {disc for each in cause.threats for disc in each.discs}),
        threats=squares(rules, {each.cell for each in cause.threats}),
        line=cause.line,
    )


def _cause(choice: Choice, best_play: BestPlay) -> _Cause:
    """Of a win missed and a win allowed, the shorter is the plainer."""
    best, played = choice.best, choice.played
    allowed = played.within(-1, SHORT_LOSS)
    if best.within(1, played.length if allowed else SHORT_LOSS):
        return _missed(choice, _line(choice.position, choice.best_action, best, best_play))
    line = str(choice.action + 1)
    if played.outcome == -1 and played.ends_in:
        line = _line(choice.position, choice.action, played, best_play)
    return _allowed(choice, line) if allowed else _deeper(choice, line)


def _missed(choice: Choice, line: str) -> _Cause:
    position, player = choice.position, PLAYERS[choice.position.to_move]
    instead = f"After column {choice.action + 1}, {_with_best_play(choice)}."
    threats = _last_threats(position, line)
    if choice.best.ends_in == 1:
        reason = f"{player} had {threats[0].so_far}, and column {line[0]} would have won."
        return _Cause("missed_four", f"{reason} {instead}", line, threats)
    if choice.best.ends_in == 2 and (both := _two_threats(position.play(choice.best_action))):
        reason = f"Column {line[0]} would have given {player} {_told(both)}."
        return _Cause("missed_double_threat", f"{reason} {instead}", line[0] + _finish(both), both)
    reason = f"{player} could have forced a win in {choice.best.ends_in} with column {line[0]}."
    return _Cause("missed_win", f"{reason} {instead}", line, threats)


def _allowed(choice: Choice, line: str) -> _Cause:
    position, other = choice.position, PLAYERS[3 - choice.position.to_move]
    theirs, better = position.mover ^ position.occupied, choice.best_action + 1
    instead = f"Column {better} {_promise(choice.best)}."
    if choice.played.ends_in == 1 and (
        open_cell := winning_moves(position.rules, theirs, position.occupied)
    ):
        threats = _threats_at(position.rules, theirs, open_cell)
        reason = f"{other} had {threats[0].so_far}, and this doesn't block it."
        instead = f"Column {better} blocks, and {_promise(choice.best)}."
        return _Cause("missed_block", f"{reason} {instead}", f"{line[0]}{better}", threats)
    threats = _last_threats(position, line)
    if choice.played.ends_in == 1:
        reason = f"This lets {other} play on top and win, with {threats[0].completed}."
        return _Cause("played_under", f"{reason} {instead}", line, threats)
    if choice.played.ends_in == 2 and (both := _two_threats(position.after(line[:2]))):
        reason = f"This lets {other} play column {line[1]} and make {_told(both)}."
        line = line[:2] + _finish(both)
        return _Cause("allowed_double_threat", f"{reason} {instead}", line, both)
    reason = (
        f"This lets {other} force a win in {choice.played.ends_in}, starting in column {line[1]}."
    )
    return _Cause("allowed_win", f"{reason} {instead}", line, threats)


def _deeper(choice: Choice, line: str) -> _Cause:
    kinds: dict[int | None, tuple[LessonKind, str]] = {
        1: ("gave_up_win", "This gives up the win"),
        0: ("gave_up_draw", "This gives up the draw"),
        -1: ("weaker_defence", "The game was lost already, but this shortens it"),
    }
    kind, fault = kinds[choice.best.outcome]
    instead = f"Column {choice.best_action + 1} {_promise(choice.best)}."
    return _Cause(kind, f"{fault}: {_with_best_play(choice)}. {instead}", line)


def _with_best_play(choice: Choice) -> str:
    (outcome, ends_in, distant), mover = choice.played, choice.position.to_move
    if outcome is None:
        return f"{PLAYERS[mover]} can't force a win in fewer than {distant - 1} more moves"
    if not outcome:
        return "best play is a draw"
    length = f" in {ends_in}" if ends_in else ""
    if outcome < 0:
        return f"{PLAYERS[3 - mover]} can force a win{length}"
    more = f"{ends_in - 1} more move{'s' * (ends_in > 2)}" if ends_in else "far longer"
    return f"{PLAYERS[mover]} still wins, but needs {more}"


def _promise(best: Prospect) -> str:
    if best.outcome is None:
        return f"is safe for at least {best.distant - 1} moves"
    if best.outcome > 0:
        return f"wins in {best.ends_in}" if best.ends_in else "keeps the win"
    if best.outcome == 0:
        return "keeps the draw"
    return f"holds out for {best.ends_in} moves" if best.ends_in else "holds out longer"


def _two_threats(position: Position) -> tuple[Threat, ...]:
    """The last mover's, if one block can't stop them: side by side, or one on the other."""
    rules, discs = position.rules, position.mover ^ position.occupied
    cells = winning_moves(rules, discs, position.occupied)
    if cells.bit_count() == 1:
        cells |= cells << 1 & threat_cells(rules, discs, position.occupied)
    return _threats_at(rules, discs, cells) if cells.bit_count() > 1 else ()


def _finish(threats: tuple[Threat, ...]) -> str:
    """One is blocked and another wins. The solver's own line may win with some other threat."""
    return f"{threats[0].column}{threats[-1].column}"


def _told(threats: tuple[Threat, ...]) -> str:
    *others, last = sorted({each.column for each in threats})
    if not others:
        return f"two threats at once, one on top of the other in column {last}"
    count = "two" if len(others) == 1 else "several"
    return f"{count} threats at once, in columns {', '.join(map(str, others))} and {last}"


def _line(position: Position, action: int, end: Prospect, best_play: BestPlay) -> str:
    return f"{action + 1}{best_play(position.play(action), -(end.outcome or 0), end.length)}"


def _last_threats(position: Position, line: str) -> tuple[Threat, ...]:
    """Those that the line's last move completes."""
    before, end = position.after(line[:-1]), position.after(line)
    return _threats_at(position.rules, before.mover, end.occupied ^ before.occupied)


def _threats_at(rules: Rules, discs: int, cells: int) -> tuple[Threat, ...]:
    """No line wraps round the board, because the spare row holds no disc."""
    return tuple(
        Threat(rules, others, threat, step)
        for threat in range(cells.bit_length())
        if cells >> threat & 1
        for step in directions(rules)
        for span in [(rules.in_a_row - 1) * step]
        for start in range(threat - span, threat + 1, step)
        for others in [tuple(bit for bit in range(start, start + span + 1, step) if bit != threat)]
        if start >= 0 and all(discs >> bit & 1 for bit in others)
    )
