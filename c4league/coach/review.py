"""The proofs behind a game's review. `lessons` turns them into lessons."""

from collections.abc import Sequence
from dataclasses import replace

from c4league.coach.judging import Choice, KeyMoves, Prospect, key_moves, worst_defence
from c4league.coach.lessons import lesson_for
from c4league.coach.schemas import AnalysedMove, Lesson
from c4league.game.bitboard import CELLS
from c4league.game.position import Position
from c4league.game.schemas import OUTCOMES
from c4league.runtime.stopping import check_stop
from c4league.solver import Solver
from c4league.solver.lending import borrowed_solver
from c4league.solver.proofs import EXACT_FROM_PLY, HORIZON, Question

LONGEST_DEFENCE = -1  # The score of losing to the winner's last disc.
DEEP_NODES = 50_000_000  # The most to spend on finding a fault that no horizon shows: some seconds.


def review(game: Position, opening: int) -> tuple[list[AnalysedMove], KeyMoves]:
    """Its moves, and those that its end came from."""
    with borrowed_solver() as solver:
        # From the last move back, since each proof then shortens the next.
        played = list(zip(game.so_far(), game.moves or "", strict=False))
        proven = [_prove(Question(solver, p), int(column) - 1) for p, column in played[::-1]][::-1]
        choices = proven[opening:]
        faults = [choice for choice in choices if choice.severity]
        if game.status in ("first_wins", "second_wins"):
            own = [choice for choice in choices if choice.position.to_move == game.to_move]
            if not any(choice.severity for choice in own):
                faults += filter(None, [worst_defence(own) or _deep_fault(solver, own)])
        lessons = {
            choice.position.ply: lesson_for(choice, lambda start: best_play(solver, start))
            for choice in faults
        }

    moves = [_analysed(choice, lessons.get(ply)) for ply, choice in enumerate(proven)]
    return moves, key_moves(faults, game)


def _analysed(choice: Choice, lesson: Lesson | None) -> AnalysedMove:
    """Every mistake has a lesson, unless it was in the opening."""
    return AnalysedMove(
        column=choice.action + 1,
        value=choice.best.outcome,
        best_column=lesson.better_column if lesson else choice.best_action + 1,
        mistake=lesson is not None and lesson.severity == "mistake",
        value_after=choice.played.outcome,
        outcome_before=OUTCOMES[choice.best.outcome],
        outcome_after=OUTCOMES[choice.played.outcome],
        keeping_columns=choice.keeping_columns,
        ends_in_before=choice.best.ends_in,
        ends_in_after=choice.played.ends_in,
        lesson=lesson,
    )


def prospect(question: Question, outcome: int, action: int | None = None) -> Prospect:
    """Of a position, or of an action in it, whose outcome is known."""
    horizon = question.horizon(HORIZON)
    low, high = question.range_within(horizon, outcome)
    score = question.clamped(low, high) if action is None else question.column(action, low, high)
    if not outcome or (horizon < CELLS and abs(score) == min(abs(low), abs(high))):
        return Prospect(outcome, None)
    return Prospect(outcome, _last_disc(score) - (question.position.ply + (score < 0)) // 2)


def best_play(solver: Solver, position: Position, horizon: int = HORIZON + 2) -> str:
    """The quickest win against the longest defence, if the end is within the horizon."""
    question, line = Question(solver, position), ""
    while question.position.status == "playing":
        action = next(question.good_moves(question.outcome(), question.horizon(horizon)))
        question, line = question.after(action), f"{line}{action + 1}"
    return line


def _prove(question: Question, action: int) -> Choice:
    outcomes = question.column_outcomes()
    outcome = max(outcomes.values())
    best, played = prospect(question, outcome), prospect(question, outcomes[action], action)
    keeping = [each + 1 for each, result in outcomes.items() if result == outcome]
    return Choice(question.position, action, played, question.best_move(), best, keeping)


def _deep_fault(solver: Solver, defence: Sequence[Choice]) -> Choice | None:
    """An early move that shortened a defence which was otherwise faultless.

    The second player can last until the first one's last disc. If the score fell below that, some
    move took it there, and one narrow question for each position finds which.
    """
    ends = [c.played.ends_in + (c.position.ply + 1) // 2 for c in defence if c.played.ends_in]
    fallen = min([LONGEST_DEFENCE - 1, *(-_last_disc(discs) for discs in ends)])
    last_node = solver.nodes + DEEP_NODES

    def holds(position: Position, action: int) -> bool | None:
        """Whether the score stays above `fallen`; None if that isn't proven."""
        after, nodes = position.play(action), max(0, last_node - solver.nodes)
        score = solver.within(nodes, after.mover, after.occupied, -fallen - 1, -fallen, check_stop)
        return None if score is None else score < -fallen

    for choice in reversed(defence):
        position = choice.position
        if position.ply < EXACT_FROM_PLY and holds(position, choice.action) is False:
            for action in dict.fromkeys([choice.best_action, *position.legal_actions]):
                if holds(position, action):
                    return replace(choice, best_action=action)
    return None


def _last_disc(score: int) -> int:
    """The winner's discs at the end. The same sum turns those back into a score."""
    return CELLS // 2 + 1 - abs(score)
