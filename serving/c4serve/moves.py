"""Answering moves. Everything here blocks, so the routes call it on a thread."""

from c4league import limits
from c4league.agents.analysis import analyse
from c4league.agents.player import Player, load_player
from c4league.errors import LeagueError
from c4league.game.position import Position
from c4league.schemas import AnalysisReply, BatchReply, ErrorReply, MoveReply, PositionReply
from c4serve.requests import AnalysisBody, BatchBody, MoveBody, PositionBody, validate
from c4serve.settings import ServiceSettings


def answer_move(settings: ServiceSettings, body: MoveBody) -> MoveReply:
    position = body.position()
    position.require_playing()
    return _player(settings, body.agent, 1).answer([position], body.temperature, body.seed)[0]


def answer_batch(settings: ServiceSettings, body: BatchBody) -> BatchReply:
    limits.require_within(len(body.positions), limits.POSITIONS, "positions", "positions")
    player = _player(settings, body.agent, len(body.positions))
    slots = [_read_slot(fields) for fields in body.positions]
    playable = [slot for slot in slots if isinstance(slot, Position)]
    replies = iter(player.answer(playable, body.temperature, body.seed))
    return BatchReply(results=[next(replies) if isinstance(s, Position) else s for s in slots])


def answer_analysis(settings: ServiceSettings, body: AnalysisBody) -> AnalysisReply:
    game = body.position()
    return analyse(_player(settings, body.agent, game.ply + 1), game, body.seed)


def describe_position(position: Position) -> PositionReply:
    return PositionReply(
        board=position.rows,
        moves=position.moves,
        to_move=position.to_move,
        legal_columns=[action + 1 for action in position.legal_actions],
        status=position.status,
        winning_cells=position.winning_cells,
    )


def _player(settings: ServiceSettings, agent: str | None, positions: int) -> Player:
    spec = settings.resolve(agent)
    work = positions * spec.simulations
    limits.require_within(work, limits.SIMULATIONS_A_REQUEST, "simulations a request", "agent")
    return load_player(spec)


def _read_slot(fields: object) -> Position | ErrorReply:
    try:
        position = validate(fields, PositionBody).position()
        position.require_playing()
    except LeagueError as error:
        return ErrorReply.of(error)
    return position
