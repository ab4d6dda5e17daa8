"""A batch request: each position is read and answered in its own slot."""

from pydantic_core import to_json

from c4league.agents.player import Player
from c4league.agents.stopping import check_stop
from c4league.errors import LeagueError
from c4league.game.notation import clean_position
from c4league.game.position import Position
from c4league.schemas import ErrorReply
from c4serve.api.bodies import BatchBody, PositionBody
from c4serve.api.fields import validate

# Of a batch request at once. Its replies are then few enough for the garbage collector to skip.
POSITIONS_A_PART = 512


def answer_batch(player: Player, body: BatchBody) -> bytes:
    parts = []
    for start in range(0, len(body.positions), POSITIONS_A_PART):
        slots = [_read_slot(fields) for fields in body.positions[start : start + POSITIONS_A_PART]]
        live = [slot for slot in slots if isinstance(slot, Position)]
        replies = iter(player.answer_plainly(live, body.temperature, [body.seed] * len(live)))
        parts.append(
            to_json([next(replies) if isinstance(s, Position) else s for s in slots])[1:-1]
        )
    return b'{"results":[%b]}' % b",".join(parts)


def _read_slot(fields: object) -> Position | ErrorReply:
    check_stop()
    try:
        only_moves = fields.get("moves") if type(fields) is dict and len(fields) == 1 else None
        position = clean_position(only_moves) or validate(fields, PositionBody).position()
        position.require_playing()
    except LeagueError as error:
        return ErrorReply.of(error)
    return position
