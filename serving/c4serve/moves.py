"""Answering moves: checking the limits, and choosing where the work is done."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic_core import to_json

from c4league import limits
from c4league.agents.analysis import analyse, moves_of
from c4league.agents.player import Player
from c4league.agents.spec import AgentSpec
from c4league.errors import LeagueError
from c4league.game.notation import clean_position, read_position
from c4league.game.position import Position
from c4league.schemas import ErrorReply, PositionReply
from c4serve.batcher import Batcher
from c4serve.bodies import AnalysisBody, BatchBody, ChoiceBody, PositionBody
from c4serve.lanes import SearchLanes
from c4serve.metrics import Metrics
from c4serve.players import Players
from c4serve.requests import validate
from c4serve.settings import ServiceSettings

# Of a batch request at once. Its replies are then few enough for the garbage collector to skip.
POSITIONS_A_PART = 512

T = TypeVar("T")


class Moves:
    def __init__(self, settings: ServiceSettings, metrics: Metrics) -> None:
        self._settings, self._metrics = settings, metrics
        self._players = Players(settings, metrics)
        self._lanes, self._batcher = SearchLanes(metrics), Batcher(metrics)

    def warm_up(self) -> None:
        """Load and compile before the first request. Other members answer even if best can't."""
        positions = [read_position("4"), read_position(board=Position().rows)]
        with contextlib.suppress(LeagueError):
            self._players.load(self._settings.resolve("best@2")).answer(positions)

    async def move(self, position: Position, choice: ChoiceBody) -> dict[str, Any]:
        position.require_playing()
        spec = await self._players.resolve(choice.agent)
        temperature, seed = choice.temperature, choice.seed
        if spec.member and not spec.effort:
            player = await self._players.player(spec)
            return await self._batcher.answer(player, position, temperature, seed)
        return await self._in_lane(
            spec, 1, lambda player: player.answer_plainly([position], temperature, [seed])[0]
        )

    async def batch(self, body: BatchBody) -> bytes:
        limits.require_within(len(body.positions), limits.POSITIONS, "positions", "positions")
        spec = await self._players.resolve(body.agent)
        return await self._in_lane(spec, len(body.positions), lambda p: _answer_batch(p, body))

    async def analysis(self, body: AnalysisBody) -> str:
        game = body.position()
        count, spec = len(moves_of(game)) + 1, await self._players.resolve(body.agent)
        return await self._in_lane(
            spec, count, lambda player: analyse(player, game, body.seed).model_dump_json()
        )

    async def _in_lane(self, spec: AgentSpec, positions: int, work: Callable[[Player], T]) -> T:
        simulations = positions * max(1, spec.simulations)
        limits.require_within(
            simulations, limits.SIMULATIONS_A_REQUEST, "simulations a request", "agent"
        )
        lane = self._lanes.for_work(simulations)
        lane.require_room()
        player = await self._players.player(spec)
        result = await lane.run(lambda: work(player))
        self._metrics.batch_size.observe(positions)
        return result


def describe_position(position: Position) -> PositionReply:
    return PositionReply(
        board=position.rows,
        moves=position.moves,
        to_move=position.to_move,
        legal_columns=[action + 1 for action in position.legal_actions],
        status=position.status,
        winning_cells=position.winning_cells,
    )


def _answer_batch(player: Player, body: BatchBody) -> bytes:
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
    try:
        only_moves = fields.get("moves") if type(fields) is dict and len(fields) == 1 else None
        position = clean_position(only_moves) or validate(fields, PositionBody).position()
        position.require_playing()
    except LeagueError as error:
        return ErrorReply.of(error)
    return position
