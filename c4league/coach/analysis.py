"""A game, move by move, in one agent's judgement. With `perfect`, that is proof where it can be."""

import math

from c4league.agents.kinds import PerfectSpec
from c4league.agents.player import Player
from c4league.agents.replies import known
from c4league.coach.estimates import Estimator, Opinion, opinions
from c4league.coach.judging import Choice, KeyMoves
from c4league.coach.review import Review
from c4league.coach.schemas import AnalysedMove, AnalysisReply, Lesson
from c4league.errors import BadRequest
from c4league.game.position import Position
from c4league.game.rules import one_set
from c4league.game.schemas import OUTCOMES
from c4league.solver.lending import borrowed_solver


def moves_of(game: Position) -> str:
    if game.moves is None:
        raise BadRequest(
            "a board doesn't give the order of the moves, which a review needs", "board"
        )
    return game.moves


def analyse(
    player: Player,
    game: Position,
    seed: int | None = None,
    *,
    opening: int = 0,
    estimator: Estimator = lambda: None,
    seconds: float | None = None,
) -> AnalysisReply:
    """The first `opening` moves were nobody's choice, so none of them is a fault.

    `perfect` proves what it can in `seconds`, and leaves the rest to the estimator, which is
    usually `estimates.best_of(league, rules)`. See `Review` for the default time.
    """
    length = len(moves_of(game))
    rules = one_set({player.name: player.rules, "the game": game.rules})
    if not 0 <= opening <= length:
        raise BadRequest(f"opening must be from 0 to the game's {length} moves", "opening")
    if seconds is not None and not seconds > 0:
        raise BadRequest(f"seconds must be above 0, not {seconds}", "seconds")
    key_moves, estimates, helper = KeyMoves(), 0, None
    if isinstance(player.spec, PerfectSpec):
        with borrowed_solver(rules) as solver:
            review = Review(solver, game, seconds)
            helper = None if review.prove() else estimator()
            guesses = opinions(helper, game, seed) if helper else []
            choices = review.choices([guess.best_action for guess in guesses])
            lessons, key_moves = review.lessons(choices[opening:])
        moves = [
            _reviewed(choice, lessons.get(ply), guesses[ply] if guesses else None)
            for ply, choice in enumerate(choices)
        ]
        estimates = sum(move.estimate for move in moves)
    else:
        actions = (int(column) - 1 for column in moves_of(game))
        moves = list(map(_judged, actions, opinions(player, game, seed)))
    for move in moves[:opening]:
        move.mistake = False
    return AnalysisReply(
        agent=player.name,
        rules=rules.name,
        moves=moves,
        status=game.status,
        opening=opening,
        estimates=estimates,
        estimated_by=helper.name if helper and estimates else None,
        **key_moves._asdict(),
    )


def _judged(action: int, opinion: Opinion) -> AnalysedMove:
    return AnalysedMove(
        column=action + 1,
        value=known(opinion.before),
        best_column=opinion.best_action + 1,
        mistake=opinion.faults(action),
        value_after=known(opinion.after),
    )


def _reviewed(choice: Choice, lesson: Lesson | None, guess: Opinion | None) -> AnalysedMove:
    """A proven outcome takes the place of a guess. Each proven mistake has a lesson."""
    best, played = choice.best.outcome, choice.played.outcome
    before, after, _ = guess or (math.nan, math.nan, 0)
    opinion = Opinion(
        before if best is None else best,
        after if played is None else played,
        lesson.better_column - 1 if lesson else choice.best_action,
    )
    move = _judged(choice.action, opinion)
    if best is None and not (guess or lesson):
        move.best_column = None
    move.estimate, move.lesson = not choice.is_proven, lesson
    move.outcome_before = None if best is None else OUTCOMES[best]
    move.outcome_after = None if played is None else OUTCOMES[played]
    move.keeping_columns = choice.keeping_columns
    move.ends_in_before, move.ends_in_after = choice.best.ends_in, choice.played.ends_in
    return move
