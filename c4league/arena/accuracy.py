"""Mistakes against perfect play: moves that turn a win or a draw into something worse."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import betaincinv

from c4league.agents.perfect import Question
from c4league.agents.player import Player, seeds_for
from c4league.agents.solvers import borrowed_solver
from c4league.arena.labelled import UNLABELLED, LabelledSet
from c4league.errors import AgentFailed, BadRequest
from c4league.game.bitboard import plies
from c4league.schemas.accuracy import AccuracyReply, AccuracySet, Mistake
from c4league.schemas.positions import OUTCOMES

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

    A bot's forfeit counts as a move that loses.
    """
    found = [_mistakes_in(player, each, seed, advance, note) for each in sets]
    wrong = [flags for flags, _ in found]
    everything = np.concatenate(wrong)
    stages = np.concatenate([plies(each.boards) for each in sets]) // PLIES_A_STAGE
    return AccuracyReply(
        agent=player.name,
        **_counted("", everything).model_dump(exclude={"name"}),
        sets=[_counted(each.name, flags) for each, flags in zip(sets, wrong, strict=True)],
        stages=[_counted(STAGES[n], everything[stages == n]) for n in np.unique(stages)],
        forfeits=sum(forfeits for _, forfeits in found),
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
        if (claim := labelled.claims.get(row)) and np.sign(claim.score) != best:
            raise BadRequest(
                f"{claim.place}: the score is {claim.score}, but {question.position.moves} is a "
                f"{OUTCOMES[best]} for the player to move. If that number is a move, "
                "write the game with no spaces"
            )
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
        set=labelled.name,
    )


def _counted(name: str, wrong: np.ndarray) -> AccuracySet:
    """With Clopper and Pearson's 95% interval, which holds for a count near 0 too."""
    count, mistakes = len(wrong), int(wrong.sum())
    return AccuracySet(
        name=name,
        positions=count,
        mistakes=mistakes,
        rate=mistakes / count,
        rate_low=betaincinv(mistakes, count - mistakes + 1, 0.025) if mistakes else 0,
        rate_high=betaincinv(mistakes + 1, count - mistakes, 0.975) if mistakes < count else 1,
    )
