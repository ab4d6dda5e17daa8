"""A position's proven verdicts, as `solve` gives them."""

import contextlib
import time
from collections.abc import Callable

from c4league.game.position import Position
from c4league.game.schemas import OUTCOMES
from c4league.runtime.stopping import OutOfTime, check_stop, within
from c4league.solver.lending import borrowed_solver
from c4league.solver.proofs import HORIZON, Question, Unfinished
from c4league.solver.schemas import SolvedColumn, SolveReply, Verdict

FIRST_TURN_NODES = 100_000


def solve_position(
    position: Position,
    *,
    columns: bool = True,
    scores: bool = False,
    line: bool = True,
    book: bool = True,
    seconds: float | None = None,
    watch: Callable[[SolveReply, int], None] | None = None,
) -> SolveReply:
    """The quickest proofs come first. What `seconds` leaves unproven stays None.

    `watch` is called every few milliseconds, with the reply so far and the nodes that it has taken.
    """
    position.require_playing()
    rules, legal = position.rules, position.legal_actions
    reply = SolveReply(rules=rules.name, moves=position.moves)
    if columns:
        reply.columns = [SolvedColumn(column=a + 1, legal=a in legal) for a in range(rules.columns)]
    with borrowed_solver(rules, book) as solver, contextlib.suppress(OutOfTime), within(seconds):
        started, earlier_nodes = time.thread_time(), solver.nodes

        def check() -> None:
            check_stop()
            if watch:
                watch(reply, solver.nodes - earlier_nodes)

        question = Question(solver, position, check)
        try:
            outcomes = _prove_near_ends(question, reply, scores) if question.is_deep else {}
            if line and None in outcomes:
                _prove_line(question, reply, outcomes[None], exact=False)
            _prove_outcomes(question, reply, outcomes)
            if scores and seconds is not None:  # A slow score mustn't hide the quick ones.
                _prove_scores(question, reply, outcomes, HORIZON)
                if line:
                    _prove_line(question, reply, outcomes[None], exact=False)
            if scores:
                _prove_scores(question, reply, outcomes, rules.cells)
            if line:
                _prove_line(question, reply, outcomes[None], exact=scores)
        finally:
            reply.cpu_seconds = round(time.thread_time() - started, 6)
    return reply


def _verdicts(reply: SolveReply) -> dict[int | None, Verdict]:
    """The position's under None, and each legal column's under its action."""
    return {None: reply, **{each.column - 1: each for each in reply.columns or () if each.legal}}


def _prove_near_ends(question: Question, reply: SolveReply, scores: bool) -> dict[int | None, int]:
    outcomes = {}
    for action, verdict in _verdicts(reply).items():
        if score := question.near_end(action):
            outcomes[action] = 1 if score > 0 else -1
            verdict.outcome = OUTCOMES[outcomes[action]]
            if scores:
                _set_score(question, verdict, score)
    return outcomes


def _prove_outcomes(question: Question, reply: SolveReply, outcomes: dict[int | None, int]) -> None:
    """The rest. Deep columns take ever longer turns, so that a hard one hides no easy one."""
    outcomes[None] = best = question.outcome()
    reply.outcome, nodes = OUTCOMES[best], FIRST_TURN_NODES
    while left := {a: v for a, v in _verdicts(reply).items() if a is not None and not v.outcome}:
        for action, verdict in left.items():
            asked = question.for_about(nodes) if question.is_deep and len(left) > 1 else question
            with contextlib.suppress(Unfinished):
                outcomes[action] = asked.column(action, -1, best)
                verdict.outcome = OUTCOMES[outcomes[action]]
        nodes *= 4


def _prove_scores(
    question: Question, reply: SolveReply, outcomes: dict[int | None, int], horizon: int
) -> None:
    """Those of games that end within the horizon."""
    for action, verdict in _verdicts(reply).items():
        low, high = question.range_within(horizon, outcome := outcomes[action])
        if action is not None and reply.score is not None:
            high = max(low, min(high, reply.score))
        score = (
            question.clamped(low, high) if action is None else question.column(action, low, high)
        )
        slowest = min(map(abs, question.range_within(horizon, outcome)))
        if abs(score) > slowest or horizon == question.position.rules.cells or not outcome:
            _set_score(question, verdict, score)


def _set_score(question: Question, verdict: Verdict, score: int) -> None:
    turns = (question.cells_left + (score > 0)) // 2  # The winner's, if the board filled.
    verdict.score = score
    verdict.ends_in = turns + 1 - abs(score) if score else None


def _prove_line(question: Question, reply: SolveReply, outcome: int, *, exact: bool) -> None:
    """If the time runs out, a line is as long as it was proven, unless there is one already."""
    line, first = "", reply.line is None
    for action in question.line(outcome, exact=exact):
        line += str(action + 1)
        reply.line = line if first else reply.line
    reply.line, reply.line_is_exact = line, exact
