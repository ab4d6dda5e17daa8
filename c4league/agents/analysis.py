"""A game, move by move, in one agent's judgement. With `perfect`, that is proof."""

import numpy as np

from c4league.agents.kinds import PerfectSpec
from c4league.agents.perfect import Question
from c4league.agents.player import Player, seeds_for
from c4league.agents.replies import known
from c4league.agents.solvers import borrowed_solver
from c4league.errors import BadRequest
from c4league.game.position import Position, as_boards
from c4league.schemas import OUTCOMES, AnalysedMove, AnalysisReply

# Values nearer to a win or a loss than to a draw count as one. The least drop keeps a wobble
# across that line from being called a mistake.
DECIDED = 0.5
LEAST_DROP = 0.3


def moves_of(game: Position) -> str:
    if game.moves is None:
        raise BadRequest("analysis needs the order of the moves: send moves or actions", "board")
    return game.moves


def analyse(player: Player, game: Position, seed: int | None = None) -> AnalysisReply:
    columns, positions = [int(column) for column in moves_of(game)], [Position()]
    for column in columns:
        positions.append(positions[-1].play(column - 1))
    if isinstance(player.spec, PerfectSpec):
        moves = _proven(positions, columns)
    else:
        moves = _judged(player, positions, columns, seed)
    return AnalysisReply(
        agent=player.name, moves=moves, status=game.status, warnings=list(game.warnings)
    )


def _proven(positions: list[Position], columns: list[int]) -> list[AnalysedMove]:
    """From the last move back, since each proof then shortens the next."""
    moves = []
    with borrowed_solver() as solver:
        for position, column in reversed(list(zip(positions, columns, strict=False))):
            outcomes = (question := Question(solver, position)).column_outcomes()
            before, afterwards = max(outcomes.values()), outcomes[column - 1]
            moves.append(
                AnalysedMove(
                    column=column,
                    value=before,
                    best_column=question.best_move() + 1,
                    mistake=afterwards < before,
                    value_after=afterwards,
                    outcome_before=OUTCOMES[before],
                    outcome_after=OUTCOMES[afterwards],
                    keeping_columns=[a + 1 for a, each in outcomes.items() if each == before],
                )
            )
    return moves[::-1]


def _judged(
    player: Player, positions: list[Position], columns: list[int], seed: int | None
) -> list[AnalysedMove]:
    game = positions[-1]
    boards = as_boards([position for position in positions if position.status == "playing"])
    evaluation, best = player.decide(boards, seeds_for(boards, seed or 0), temperature=0)
    values = evaluation.values.tolist()
    if game.status != "playing":
        values.append(0.0 if game.status == "draw" else -1.0)

    moves = []
    for ply, column in enumerate(columns):
        # The next position has had a whole search; the move played may have had one visit.
        before, afterwards = values[ply], -values[ply + 1]
        worse = _outcome(afterwards) < _outcome(before) and before - afterwards >= LEAST_DROP
        moves.append(
            AnalysedMove(
                column=column,
                value=known(before),
                best_column=int(best[ply]) + 1,
                mistake=bool(worse and column != best[ply] + 1),
                value_after=known(afterwards),
            )
        )
    return moves


def _outcome(value: float) -> float:
    return float(np.sign(value) * (abs(value) > DECIDED))
