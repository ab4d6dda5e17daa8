"""A game, move by move, in one agent's judgement. With `perfect`, that is proof."""

import numpy as np

from c4league.agents.kinds import PerfectSpec
from c4league.agents.player import Player, seeds_for
from c4league.agents.replies import known
from c4league.coach.judging import KeyMoves
from c4league.coach.review import review
from c4league.coach.schemas import AnalysedMove, AnalysisReply
from c4league.errors import BadRequest
from c4league.game.position import Position, as_boards

# Values nearer to a win or a loss than to a draw count as one. The least drop keeps a wobble
# across that line from being called a mistake.
DECIDED = 0.5
LEAST_DROP = 0.3


def moves_of(game: Position) -> str:
    if game.moves is None:
        raise BadRequest(
            "a board doesn't give the order of the moves, which a review needs", "board"
        )
    return game.moves


def analyse(
    player: Player, game: Position, seed: int | None = None, *, opening: int = 0
) -> AnalysisReply:
    """The first `opening` moves were nobody's choice, so none of them is a fault."""
    length = len(moves_of(game))
    if not 0 <= opening <= length:
        raise BadRequest(f"opening must be from 0 to the game's {length} moves", "opening")
    if isinstance(player.spec, PerfectSpec):
        moves, key_moves = review(game, opening)
    else:
        moves, key_moves = _judged(player, game, seed), KeyMoves()
        for move in moves[:opening]:
            move.mistake = False
    return AnalysisReply(
        agent=player.name,
        moves=moves,
        status=game.status,
        opening=opening,
        **key_moves._asdict(),
    )


def _judged(player: Player, game: Position, seed: int | None) -> list[AnalysedMove]:
    boards = as_boards([position for position in game.so_far() if position.status == "playing"])
    evaluation, best = player.decide(boards, seeds_for(boards, seed or 0), temperature=0)
    values = evaluation.values.tolist()
    if game.status != "playing":
        values.append(0.0 if game.status == "draw" else -1.0)

    moves = []
    for ply, column in enumerate(map(int, moves_of(game))):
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
