"""Mistakes against perfect play: moves that turn a win or a draw into something worse."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import betaincinv

from c4league.accuracy.labelled import UNLABELLED, LabelledSet
from c4league.accuracy.repeats import mirror_keys, without_repeats
from c4league.accuracy.schemas import AccuracyReply, AccuracySet, Mistake
from c4league.agents.player import Player, seeds_for
from c4league.errors import AgentFailed
from c4league.game.bitboard import Ints, plies
from c4league.game.schemas import OUTCOMES
from c4league.solver.lending import borrowed_solver
from c4league.solver.proofs import Question

SIMULATIONS_A_BATCH = 50_000
LARGEST_BATCH = 256  # Progress moves once a batch, and the solver may have to label each position.
POSITIONS_TO_MAKE_A_MOVE = 20
STAGES = ("opening", "middle game", "endgame")
PLIES_A_STAGE = 14


def measure_accuracy(
    player: Player,
    sets: Sequence[LabelledSet],
    seed: int = 0,
    advance: Callable[[int], None] = lambda _: None,
    note: Callable[[Mistake], None] | None = None,
) -> AccuracyReply:
    """The solver judges the positions that have no scores. `note` is told of each mistake.

    A position counts once in each set that has it, and once in all. A bot's forfeit counts as a
    move that loses.
    """
    distinct, rows = without_repeats(sets)
    wrong, forfeits = _mistakes_in(player, distinct, seed, advance, note)
    counted = functools.partial(_counted, wrong, mirror_keys(distinct.boards))
    rows_by_set = np.split(rows, np.cumsum([len(each.boards) for each in sets])[:-1])
    stages = plies(distinct.boards)[rows] // PLIES_A_STAGE
    return AccuracyReply(
        agent=player.name,
        **counted("", rows).model_dump(exclude={"name"}),
        sets=list(map(counted, (each.name for each in sets), rows_by_set)),
        stages=[counted(STAGES[n], rows[stages == n]) for n in np.unique(stages)],
        forfeits=forfeits,
    )


def _mistakes_in(
    player: Player,
    labelled: LabelledSet,
    seed: int,
    advance: Callable[[int], None],
    note: Callable[[Mistake], None] | None,
) -> tuple[np.ndarray, int]:
    """Where it went wrong, and how often it forfeited."""
    step = max(1, min(SIMULATIONS_A_BATCH // (1 + player.spec.simulations), LARGEST_BATCH))
    wrong, forfeited = np.zeros(len(labelled.boards), np.bool_), 0
    for start in range(0, len(wrong), step):
        boards = labelled.boards[start : start + step]
        actions, forfeits = player.moves_or_forfeits(boards, seeds_for(boards, seed))
        forfeited += len(forfeits)
        if forfeited == start + len(boards) >= POSITIONS_TO_MAKE_A_MOVE:
            cause = forfeits[0].message
            raise AgentFailed(f"there is no result, as {player.name} never made a move: {cause}")
        for row, action in enumerate(actions.tolist(), start):
            best, kept = _outcomes(labelled, row, action)
            wrong[row] = kept < best
            if note and wrong[row]:
                note(_described(labelled, row, action, best, kept))
        advance(len(boards))
    return wrong, forfeited


def _outcomes(labelled: LabelledSet, row: int, action: int) -> tuple[int, int]:
    """Of the best move, and of this one. An action of -1 is a forfeit."""
    if (scores := labelled.scores[row])[0] != UNLABELLED:
        return int(np.sign(scores.max())), -1 if action < 0 else int(np.sign(scores[action]))
    with borrowed_solver() as solver:
        question = Question(solver, labelled.position(row))
        best = question.outcome()
        labelled.sources[row].require_outcome(best)
        return best, -1 if action < 0 else question.column(action, -1, best)


def _described(labelled: LabelledSet, row: int, action: int, best: int, kept: int) -> Mistake:
    position, outcomes = labelled.position(row), dict(enumerate(np.sign(labelled.scores[row])))
    if labelled.scores[row, 0] == UNLABELLED:
        with borrowed_solver() as solver:
            outcomes = Question(solver, position).column_outcomes()
    return Mistake(
        moves=position.moves or "",
        played=None if action < 0 else action + 1,
        right=[each + 1 for each in position.legal_actions if outcomes[each] == best],
        outcome=OUTCOMES[best],
        outcome_after=OUTCOMES[kept],
        set=labelled.sources[row].path.name,
    )


def _counted(wrong: np.ndarray, mirrors: Ints, name: str, rows: Ints) -> AccuracySet:
    """With Clopper and Pearson's 95% interval, which holds for a count near 0 too.

    An agent may answer a board and its mirror image differently, so both count in the rate. Most
    answer them alike, so the two are one trial for the interval.
    """
    distinct = np.unique(rows)
    count, mistakes = len(distinct), int(wrong[distinct].sum())
    trials = len(np.unique(mirrors[distinct]))
    failed = mistakes * trials / count
    return AccuracySet(
        name=name,
        positions=count,
        repeats=len(rows) - count,
        mistakes=mistakes,
        rate=mistakes / count,
        rate_low=betaincinv(failed, trials - failed + 1, 0.025) if mistakes else 0,
        rate_high=betaincinv(failed + 1, trials - failed, 0.975) if mistakes < count else 1,
    )
