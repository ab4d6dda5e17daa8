"""Answering moves: checking the limits, and choosing where the work is done."""

import contextlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from c4league import limits
from c4league.agents.kinds import AgentSpec, MemberSpec, PerfectSpec
from c4league.agents.player import Player, load_player
from c4league.coach.analysis import analyse, moves_of
from c4league.errors import LeagueError, MemberUnloadable
from c4league.game.notation import read_position
from c4league.game.position import Position
from c4league.nets.graph import GraphNetwork
from c4serve.engine.batcher import Batcher
from c4serve.engine.lanes import Lane, SearchLanes
from c4serve.engine.loader import Loader
from c4serve.engine.proofs import Proofs
from c4serve.metrics import Metrics
from c4serve.settings import ServiceSettings

BYTES_A_SIMULATION = 16  # Reading this much of an untidy position takes about as long as one.
MOST_BYTES_READ_AT_ONCE = 1024  # On the event loop. Any ordinary position is far shorter.
MOST_READINGS = 256

T = TypeVar("T")


class Moves:
    def __init__(self, settings: ServiceSettings, metrics: Metrics) -> None:
        self._settings, self._metrics = settings, metrics
        self.loader = Loader(settings, metrics)
        self._lanes, self._batcher = SearchLanes(metrics), Batcher(metrics)
        self._graph_lanes = SearchLanes(metrics, "onnx-")
        self.proofs = Proofs(metrics)
        self._reading = Lane("reading", 1, MOST_READINGS, metrics)

    def warm_up(self) -> None:
        """Load and compile before the first request. Other members answer even if best can't."""
        positions = [read_position("4"), read_position(board=Position().rows)]
        with contextlib.suppress(LeagueError):
            self.loader.load(self._settings.resolve("best@2")).answer(positions)
        self.proofs.warm_up()

    async def read(self, position: Callable[[], Position], size: int) -> Position:
        """Read one position of `size` bytes, on a thread if that could take long."""
        return position() if size <= MOST_BYTES_READ_AT_ONCE else await self._reading.run(position)

    async def move(
        self,
        position: Position,
        agent: str | None,
        temperature: float | None = None,
        seed: int | None = None,
    ) -> dict[str, Any]:
        position.require_playing()
        spec = await self.loader.resolve(agent)
        if isinstance(spec, MemberSpec) and not spec.simulations:
            player = await self.loader.player(spec)
            lane = self._graph_lanes.for_work(1) if _runs_a_graph(player) else None
            return await self._batcher.answer(player, position, temperature, seed, lane)
        return await self.in_lane(
            agent, 1, lambda player: player.answer_plainly([position], temperature, [seed])[0]
        )

    async def analysis(
        self, game: Position, agent: str | None, seed: int | None, opening: int = 0
    ) -> str:
        def work(player: Player) -> str:
            return analyse(player, game, seed, opening=opening).model_dump_json()

        return await self.in_lane(agent, len(moves_of(game)) + 1, work)

    async def in_lane(
        self, agent: str | None, positions: int, work: Callable[[Player], T], unread: int = 0
    ) -> T:
        """Do work in the lane that fits its size: its positions, and the bytes that it reads."""
        spec = await self.loader.resolve(agent)
        if isinstance(spec, PerfectSpec):
            return await self.proofs.perfect(positions, lambda: work(load_player(spec)))
        size = _size_of({spec: positions}, unread)
        player = await self.loader.player(spec)
        result = await self._lane_for(size, [player]).run(lambda: work(player))
        self._metrics.batch_size.observe(positions)
        return result

    async def with_each(
        self,
        counts: Mapping[AgentSpec | LeagueError, int],
        work: Callable[[AgentSpec | LeagueError, Player | LeagueError], None],
        unread: int,
    ) -> None:
        """`in_lane` for several agents, whose work counts together toward the limits and the lane.

        For an agent that wasn't found, or can't be loaded, `work` is given the error.
        """
        positions = {spec: n for spec, n in counts.items() if isinstance(spec, AgentSpec)}
        perfect = [spec for spec in positions if isinstance(spec, PerfectSpec)]
        proofs = sum(positions[spec] for spec in perfect)
        limits.require_within(proofs, limits.PERFECT_POSITIONS, "positions for perfect", "agent")
        size = _size_of(positions, unread)
        players: dict[Any, Player | LeagueError] = {
            error: error for error in counts if isinstance(error, LeagueError)
        }
        for spec in (spec for spec in positions if spec not in perfect):
            try:
                players[spec] = await self.loader.player(spec)
            except MemberUnloadable as error:
                players[spec] = error
        lane = self._lane_for(size, players.values())
        lane.require_room()

        def do(loaded: Mapping[Any, Player | LeagueError]) -> None:
            for spec, player in loaded.items():
                work(spec, player)

        if perfect:
            await self.proofs.perfect(proofs, lambda: do({s: load_player(s) for s in perfect}))
        await lane.run(lambda: do(players))
        for spec in players.keys() & positions:
            self._metrics.batch_size.observe(positions[spec])

    def _lane_for(self, size: int, players: Iterable[Player | LeagueError]) -> Lane:
        lanes = self._graph_lanes if any(map(_runs_a_graph, players)) else self._lanes
        return lanes.for_work(size)


def _size_of(positions: Mapping[AgentSpec, int], unread: int) -> int:
    """In simulations."""
    simulations = sum(count * max(1, spec.simulations) for spec, count in positions.items())
    limits.require_within(
        simulations, limits.SIMULATIONS_A_REQUEST, "simulations a request", "agent"
    )
    return simulations + unread // BYTES_A_SIMULATION


def _runs_a_graph(player: Player | LeagueError) -> bool:
    """Somebody's ONNX graph may take any time, so no other agent's work waits behind it."""
    network = getattr(player.agent, "network", None) if isinstance(player, Player) else None
    return isinstance(network, GraphNetwork)
