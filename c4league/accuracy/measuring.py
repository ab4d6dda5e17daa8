"""Mistakes against perfect play: moves that turn a win or a draw into something worse."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.special import betaincinv

from c4league.accuracy.labelled import UNLABELLED, LabelledSet
from c4league.accuracy.repeats import mirror_keys, without_repeats
from c4league.accuracy.schemas import AccuracyReply, AccuracySet, Mistake
from c4league.agents.player import Player, seeds_for
from c4league.errors import AgentFailed, BadRequest
from c4league.game.bitboard import Ints, plies
from c4league.game.rules import one_set
from c4league.game.schemas import OUTCOMES
from c4league.runtime.stopping import OutOfTime, within
from c4league.solver import book
from c4league.solver.lending import borrowed_solver
from c4league.solver.proofs import Question

SIMULATIONS_A_BATCH = 50_000
LARGEST_BATCH = 256  # Progress waits for the agent's answers to a whole batch.
POSITIONS_TO_MAKE_A_MOVE = 20
SECONDS = 2.0  # For each position on a board that has no book. With it, every proof soon ends.
STAGES = ("opening", "middle game", "endgame")


def measure_accuracy(
    player: Player,
    sets: Sequence[LabelledSet],
    seed: int = 0,
    advance: Callable[[int], None] = lambda _: None,
    note: Callable[[Mistake], None] | None = None,
    seconds: float | None = None,
) -> AccuracyReply:
    """The solver judges the positions that have no scores, with `seconds` for each.

    A position counts once in each set that has it, and once in all. A bot's forfeit counts as a
    move that loses. `note` is told of each mistake.
    """
    distinct, rows = without_repeats(sets)
    rules = one_set({player.name: player.rules, distinct.name: distinct.rules})
    seconds = seconds or (None if book.covers(rules) else SECONDS)
    wrong, judged, forfeits = _mistakes_in(player, distinct, seed, advance, note, seconds)
    if not judged.any():
        raise BadRequest(
            f"there is no result, as no position was proven in {seconds:g} s; give later ones, "
            "their scores, or more time"
        )
    counted = functools.partial(_counted, wrong, mirror_keys(rules, distinct.boards))
    rows_by_set = np.split(rows, np.cumsum([len(each.boards) for each in sets])[:-1])
    rows = rows[judged[rows]]
    stages = plies(rules, distinct.boards)[rows] * len(STAGES) // rules.cells
    return AccuracyReply(
        agent=player.name,
        rules=rules.name,
        **counted("", rows).model_dump(exclude={"name"}),
        sets=[
            counted(each.name, own[judged[own]])
            for each, own in zip(sets, rows_by_set, strict=True)
        ],
        stages=[counted(STAGES[n], rows[stages == n]) for n in np.unique(stages)],
        forfeits=forfeits,
        unproven=int((~judged).sum()),
    )


def _mistakes_in(
    player: Player,
    labelled: LabelledSet,
    seed: int,
    advance: Callable[[int], None],
    note: Callable[[Mistake], None] | None,
    seconds: float | None,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Where it went wrong, where that is known, and how often it forfeited."""
    step = max(1, min(SIMULATIONS_A_BATCH // (1 + player.spec.simulations), LARGEST_BATCH))
    wrong, forfeited = np.zeros(len(labelled.boards), np.bool_), 0
    judged = np.zeros_like(wrong)
    for start in range(0, len(wrong), step):
        boards = labelled.boards[start : start + step]
        actions, forfeits = player.moves_or_forfeits(boards, seeds_for(boards, seed))
        forfeited += len(forfeits)
        if forfeited == start + len(boards) >= POSITIONS_TO_MAKE_A_MOVE:
            cause = forfeits[0].message
            raise AgentFailed(f"there is no result, as {player.name} never made a move: {cause}")
        for row, action in enumerate(actions.tolist(), start):
            if verdict := _outcomes(labelled, row, action, seconds):
                best, kept = verdict
                judged[row], wrong[row] = True, kept < best
                if note and wrong[row]:
                    note(_described(labelled, row, action, best, kept, seconds))
            advance(1)
    return wrong, judged, forfeited


def _outcomes(
    labelled: LabelledSet, row: int, action: int, seconds: float | None
) -> tuple[int, int] | None:
    """Of the best move, and of this one, if proven in time. An action of -1 is a forfeit."""
    if (scores := labelled.scores[row])[0] != UNLABELLED:
        return int(np.sign(scores.max())), -1 if action < 0 else int(np.sign(scores[action]))
    with _asked(labelled, row, seconds) as question:
        best = question.outcome()
        labelled.sources[row].require_outcome(best)
        return best, -1 if action < 0 else question.column(action, -1, best)
    return None


@contextlib.contextmanager
def _asked(labelled: LabelledSet, row: int, seconds: float | None) -> Iterator[Question]:
    """The block ends early when the time is up."""
    with borrowed_solver(labelled.rules) as solver, contextlib.suppress(OutOfTime), within(seconds):
        yield Question(solver, labelled.position(row))


def _described(
    labelled: LabelledSet, row: int, action: int, best: int, kept: int, seconds: float | None
) -> Mistake:
    position, outcomes = labelled.position(row), dict(enumerate(np.sign(labelled.scores[row])))
    if labelled.scores[row, 0] == UNLABELLED:
        outcomes = {}
        with _asked(labelled, row, seconds) as question:
            for each in position.legal_actions:
                outcomes[each] = question.column(each, -1, best)
    return Mistake(
        moves=position.moves or "",
        played=None if action < 0 else action + 1,
        right=[each + 1 for each in position.legal_actions if outcomes.get(each) == best],
        outcome=OUTCOMES[best],
        outcome_after=OUTCOMES[kept],
        set=labelled.sources[row].path.name,
        rules=labelled.rules.name,
    )


def _counted(wrong: np.ndarray, mirrors: Ints, name: str, rows: Ints) -> AccuracySet:
    """With Clopper and Pearson's 95% interval, which holds for a count near 0 too.

    An agent may answer a board and its mirror image differently, so both count in the rate. Most
    answer them alike, so the two are one trial for the interval.
    """
    distinct = np.unique(rows)
    count, mistakes = len(distinct), int(wrong[distinct].sum())
    trials = len(np.unique(mirrors[distinct]))
    failed = mistakes * trials / max(1, count)
    return AccuracySet(
        name=name,
        positions=count,
        repeats=len(rows) - count,
        mistakes=mistakes,
        rate=mistakes / max(1, count),
        rate_low=betaincinv(failed, trials - failed + 1, 0.025) if mistakes else 0,
        rate_high=betaincinv(failed + 1, trials - failed, 0.975) if mistakes < count else 1,
    )
