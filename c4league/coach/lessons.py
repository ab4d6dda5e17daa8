"""Why a move was wrong, in words and in cells of the board."""

from collections.abc import Callable
from typing import NamedTuple

from c4league.coach.judging import SHORT_LOSS, Choice, Prospect
from c4league.coach.schemas import Lesson, LessonKind
from c4league.game.bitboard import DIRECTIONS, STRIDE, threat_cells, winning_moves
from c4league.game.position import Position, squares

PLAYERS = {1: "Red", 2: "Yellow"}

# The quickest win against the longest defence, in digits, from a position whose end is known.
BestPlay = Callable[[Position], str]


class Four(NamedTuple):
    """Three discs in a line, and the empty cell that would complete it. Each is a bit's number."""

    discs: tuple[int, ...]
    threat: int
    step: int

    @property
    def column(self) -> int:
        return self.threat // STRIDE + 1

    @property
    def place(self) -> str:
        places = {1: f"in column {self.column}", STRIDE: f"in row {self.threat % STRIDE + 1}"}
        return places.get(self.step, "on a diagonal")


class _Cause(NamedTuple):
    kind: LessonKind
    reason: str
    line: str
    fours: tuple[Four, ...] = ()


def lesson_for(choice: Choice, best_play: BestPlay) -> Lesson:
    """The best move must really be the better one."""
    cause = _cause(choice, best_play)
    return Lesson(
        kind=cause.kind,
        severity=choice.severity or "inaccuracy",
        reason=cause.reason,
        better_column=choice.best_action + 1,
        cells=squares({disc for four in cause.fours for disc in four.discs}),
        threats=squares({four.threat for four in cause.fours}),
        line=cause.line,
    )


def _cause(choice: Choice, best_play: BestPlay) -> _Cause:
    """Of a win missed and a win allowed, the shorter is the plainer."""
    best, played = choice.best, choice.played
    allowed = played.within(-1, SHORT_LOSS)
    if best.within(1, played.length if allowed else SHORT_LOSS):
        return _missed(choice, _line(choice.position, choice.best_action, best_play))
    line = str(choice.action + 1)
    if played.outcome < 0 and played.ends_in:
        line = _line(choice.position, choice.action, best_play)
    return _allowed(choice, line) if allowed else _deeper(choice, line)


def _missed(choice: Choice, line: str) -> _Cause:
    position, player = choice.position, PLAYERS[choice.position.to_move]
    instead = f"After column {choice.action + 1}, {_with_best_play(choice)}."
    fours = _last_fours(position, line)
    if choice.best.ends_in == 1:
        reason = f"{player} had three {fours[0].place}, and column {line[0]} would have won."
        return _Cause("missed_four", f"{reason} {instead}", line, fours)
    if choice.best.ends_in == 2 and (both := _two_threats(position.play(choice.best_action))):
        reason = f"Column {line[0]} would have given {player} {_told(both)}."
        return _Cause("missed_double_threat", f"{reason} {instead}", line[0] + _finish(both), both)
    reason = f"{player} could have forced a win in {choice.best.ends_in} with column {line[0]}."
    return _Cause("missed_win", f"{reason} {instead}", line, fours)


def _allowed(choice: Choice, line: str) -> _Cause:
    position, other = choice.position, PLAYERS[3 - choice.position.to_move]
    theirs, better = position.mover ^ position.occupied, choice.best_action + 1
    instead = f"Column {better} {_promise(choice.best)}."
    if choice.played.ends_in == 1 and (open_cell := winning_moves(theirs, position.occupied)):
        fours = _fours_at(theirs, open_cell)
        reason = f"{other} had three {fours[0].place}, and this doesn't block it."
        instead = f"Column {better} blocks, and {_promise(choice.best)}."
        return _Cause("missed_block", f"{reason} {instead}", f"{line[0]}{better}", fours)
    fours = _last_fours(position, line)
    if choice.played.ends_in == 1:
        reason = f"This lets {other} play on top and win, with four {fours[0].place}."
        return _Cause("played_under", f"{reason} {instead}", line, fours)
    if choice.played.ends_in == 2 and (both := _two_threats(position.after(line[:2]))):
        reason = f"This lets {other} play column {line[1]} and make {_told(both)}."
        line = line[:2] + _finish(both)
        return _Cause("allowed_double_threat", f"{reason} {instead}", line, both)
    reason = (
        f"This lets {other} force a win in {choice.played.ends_in}, starting in column {line[1]}."
    )
    return _Cause("allowed_win", f"{reason} {instead}", line, fours)


def _deeper(choice: Choice, line: str) -> _Cause:
    kinds: dict[int, tuple[LessonKind, str]] = {
        1: ("gave_up_win", "This gives up the win"),
        0: ("gave_up_draw", "This gives up the draw"),
        -1: ("weaker_defence", "The game was lost already, but this shortens it"),
    }
    kind, fault = kinds[choice.best.outcome]
    instead = f"Column {choice.best_action + 1} {_promise(choice.best)}."
    return _Cause(kind, f"{fault}: {_with_best_play(choice)}. {instead}", line)


def _with_best_play(choice: Choice) -> str:
    outcome, ends_in = choice.played
    if not outcome:
        return "best play is a draw"
    mover = choice.position.to_move
    length = f" in {ends_in}" if ends_in else ""
    if outcome < 0:
        return f"{PLAYERS[3 - mover]} can force a win{length}"
    more = f"{ends_in - 1} more move{'s' * (ends_in > 2)}" if ends_in else "far longer"
    return f"{PLAYERS[mover]} still wins, but needs {more}"


def _promise(best: Prospect) -> str:
    if best.outcome > 0:
        return f"wins in {best.ends_in}" if best.ends_in else "keeps the win"
    if best.outcome == 0:
        return "keeps the draw"
    return f"holds out for {best.ends_in} moves" if best.ends_in else "holds out longer"


def _two_threats(position: Position) -> tuple[Four, ...]:
    """The last mover's, if one block can't stop them: side by side, or one on the other."""
    discs = position.mover ^ position.occupied
    cells = winning_moves(discs, position.occupied)
    if cells.bit_count() == 1:
        cells |= cells << 1 & threat_cells(discs, position.occupied)
    return _fours_at(discs, cells) if cells.bit_count() > 1 else ()


def _finish(threats: tuple[Four, ...]) -> str:
    """One is blocked and another wins. The solver's own line may win with some other four."""
    return f"{threats[0].column}{threats[-1].column}"


def _told(threats: tuple[Four, ...]) -> str:
    *others, last = sorted({four.column for four in threats})
    if not others:
        return f"two threats at once, one on top of the other in column {last}"
    count = "two" if len(others) == 1 else "several"
    return f"{count} threats at once, in columns {', '.join(map(str, others))} and {last}"


def _line(position: Position, action: int, best_play: BestPlay) -> str:
    return f"{action + 1}{best_play(position.play(action))}"


def _last_fours(position: Position, line: str) -> tuple[Four, ...]:
    """Those that the line's last move completes."""
    before, end = position.after(line[:-1]), position.after(line)
    return _fours_at(before.mover, end.occupied ^ before.occupied)


def _fours_at(discs: int, cells: int) -> tuple[Four, ...]:
    """No line wraps round the board, because the spare row holds no disc."""
    return tuple(
        Four(others, threat, step)
        for threat in range(cells.bit_length())
        if cells >> threat & 1
        for step in DIRECTIONS
        for start in range(threat - 3 * step, threat + 1, step)
        for others in [tuple(bit for bit in range(start, start + 4 * step, step) if bit != threat)]
        if start >= 0 and all(discs >> bit & 1 for bit in others)
    )
