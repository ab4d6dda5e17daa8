"""The proofs behind a game's review. `lessons` turns them into lessons."""

import contextlib
import functools
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from c4league.coach.judging import (
    DISTANT,
    SHORT_LOSS,
    Choice,
    KeyMoves,
    Prospect,
    key_moves,
    worst_defence,
)
from c4league.coach.lessons import lesson_for
from c4league.coach.schemas import Lesson
from c4league.game.position import Position
from c4league.runtime.stopping import OutOfTime, check_stop, within
from c4league.solver import Solver, book
from c4league.solver.proofs import GLANCE, HORIZON, Question

SECONDS = 5.0  # For the proofs of a game on a board that has no book.
FOR_OUTCOMES = 0.8  # Of the time. The rest is for the columns that weren't played.
LONGEST_DEFENCE = -1  # The score of losing to the winner's last disc.
DEEP_NODES = 50_000_000  # The most to spend on finding a fault that no horizon shows: some seconds.


class Review:
    """Of one game. Call its methods in their order here."""

    def __init__(self, solver: Solver, game: Position, seconds: float | None) -> None:
        """With the book every proof soon ends, so there the default is no limit."""
        self._solver, self._game = solver, game
        self._seconds = seconds or (math.inf if book.covers(game.rules) else SECONDS)
        self._started = time.monotonic()
        played = zip(game.so_far(), game.moves or "", strict=False)
        self._asked = [(Question(solver, position), int(column) - 1) for position, column in played]
        self._choices: list[Choice] = []  # From the last move back.

    def prove(self) -> bool:
        """Whether it proved every move. It works back, since each proof shortens the next."""
        with self._until(FOR_OUTCOMES):
            for question, action in reversed(self._asked):
                self._choices.append(_prove(question, action))
        with self._until(1):
            for index, choice in enumerate(self._choices):
                self._choices[index] = _with_columns(self._solver, choice)
        return len(self._choices) == len(self._asked)

    def choices(self, preferred: Sequence[int]) -> list[Choice]:
        """All of them, in order. `preferred` has an estimator's move at each ply, or is empty."""
        for ply in reversed(range(len(self._asked) - len(self._choices))):
            after = self._choices[-1].best.outcome if self._choices else None
            self._choices.append(_glance(*self._asked[ply], after, preferred[ply : ply + 1]))
        return self._choices[::-1]

    def lessons(self, choices: Sequence[Choice]) -> tuple[dict[int, Lesson], KeyMoves]:
        """By ply, for these choices; and the moves that the end came from."""
        faults = [choice for choice in choices if choice.severity]
        if self._game.status in ("first_wins", "second_wins"):
            own = [choice for choice in choices if choice.position.to_move == self._game.to_move]
            if not any(choice.severity for choice in own):
                with self._until(1):
                    faults += filter(None, [worst_defence(own) or _deep_fault(self._solver, own)])
        play = functools.partial(best_play, self._solver)
        lessons = {choice.position.ply: lesson_for(choice, play) for choice in faults}
        return lessons, key_moves(faults, choices, self._game)

    @contextlib.contextmanager
    def _until(self, share: float) -> Iterator[None]:
        """The block ends early once this share of the time has gone."""
        left = self._started + share * self._seconds - time.monotonic()
        with contextlib.suppress(OutOfTime), within(left):
            yield
        check_stop()  # The caller's own time may be what ran out.


def prospect(
    question: Question, outcome: int, action: int | None = None, horizon: int | None = None
) -> Prospect:
    """Of a position, or of an action in it, whose outcome is known."""
    horizon = horizon or question.horizon(HORIZON)
    low, high = question.range_within(horizon, outcome)
    score = question.clamped(low, high) if action is None else question.column(action, low, high)
    if not outcome or (horizon < question.cells_left and abs(score) == min(abs(low), abs(high))):
        return Prospect(outcome, None)
    return Prospect(outcome, _turns(question.position, outcome) + 1 - abs(score))


def best_play(solver: Solver, position: Position, outcome: int, most_moves: int) -> str:
    """The quickest win against the longest defence, if the winner needs no more moves than this."""
    question, line = Question(solver, position), ""
    while question.position.status == "playing":
        action = next(question.good_moves(outcome, 2 * most_moves))
        question, line, outcome = question.after(action), f"{line}{action + 1}", -outcome
    return line


def lesson_from_scores(
    solver: Solver, position: Position, action: int, scores: Sequence[int]
) -> Lesson:
    """For a mistake in a position whose columns' exact scores are known, which saves its proofs."""

    def prospect_of(score: int) -> Prospect:
        outcome = (score > 0) - (score < 0)
        ends_in = _turns(position, outcome) + 1 - abs(score)
        return Prospect(outcome, ends_in if outcome and ends_in < DISTANT else None)

    best = max(position.legal_actions, key=scores.__getitem__)
    choice = Choice(position, action, prospect_of(scores[action]), best, prospect_of(scores[best]))
    return lesson_for(choice, functools.partial(best_play, solver))


def _prove(question: Question, action: int) -> Choice:
    outcome = question.outcome()
    kept = question.column(action, -1, outcome)
    best, played = prospect(question, outcome), prospect(question, kept, action)
    return Choice(question.position, action, played, question.best_move(), best)


def _with_columns(solver: Solver, choice: Choice) -> Choice:
    outcomes = Question(solver, choice.position).column_outcomes()
    keeping = [each + 1 for each, outcome in outcomes.items() if outcome == choice.best.outcome]
    return replace(choice, keeping_columns=keeping)


def _glance(question: Question, action: int, after: int | None, preferred: Sequence[int]) -> Choice:
    """What a short look proves. `after` is the next position's outcome, if that is known."""
    if question.cells_left <= GLANCE + 2:  # Any score is as near.
        return _prove(question, action)
    best, played = _near_end(question), _near_end(question, action)
    if played.outcome is None and after is not None:
        played = played._replace(outcome=-after)
    if best.outcome is not None:
        best_action = next(question.good_moves(best.outcome, GLANCE))
    elif played.outcome == 1:
        best, best_action = played, action
    else:
        centre = (question.position.rules.columns - 1) / 2
        others = sorted(question.position.legal_actions, key=lambda each: abs(each - centre))
        actions = [*preferred, *others]
        best_action = next(each for each in actions if not _near_end(question, each).outcome)
    return Choice(question.position, action, played, best_action, best)


def _near_end(question: Question, action: int | None = None) -> Prospect:
    """A win or a loss within a glance, or else an unknown outcome."""
    for outcome in (1, -1):
        if (found := prospect(question, outcome, action, GLANCE)).ends_in:
            return found
    return Prospect(None, None, distant=SHORT_LOSS + 1)


def _deep_fault(solver: Solver, defence: Sequence[Choice]) -> Choice | None:
    """An early move that shortened a defence which was otherwise faultless.

    At best, a loser lasts until the winner's last disc. If the score fell below that, some move
    may have taken it there, and one narrow question for each position finds which.
    """
    lost = [choice for choice in defence if choice.best.outcome == -1]
    ends = [c.played.ends_in - 1 - _turns(c.position, -1) for c in lost if c.played.ends_in]
    fallen = min([LONGEST_DEFENCE - 1, *ends])
    last_node = solver.nodes + DEEP_NODES

    def holds(position: Position, action: int) -> bool | None:
        """Whether the score stays above `fallen`; None if that isn't proven."""
        after, nodes = position.play(action), max(0, last_node - solver.nodes)
        score = solver.within(nodes, after.mover, after.occupied, -fallen - 1, -fallen, check_stop)
        return None if score is None else score < -fallen

    for choice in reversed(lost):
        position = choice.position
        if not choice.best.ends_in and holds(position, choice.action) is False:
            for action in dict.fromkeys([choice.best_action, *position.legal_actions]):
                if holds(position, action):
                    return replace(choice, best_action=action)
    return None


def _turns(position: Position, outcome: int) -> int:
    """Those that the winner would have until the board is full."""
    return (position.rules.cells - position.ply + (outcome > 0)) // 2
