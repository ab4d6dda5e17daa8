"""Answering moves: checking the limits, and choosing where the work is done."""

import asyncio
import contextlib
import functools
import re
from collections.abc import Callable, Coroutine, Iterable, Mapping
from typing import Any, TypeVar

from c4league import limits
from c4league.agents.kinds import AgentSpec, MemberSpec, PerfectSpec
from c4league.agents.player import Player
from c4league.arena.match import MatchPlan
from c4league.coach.analysis import analyse, moves_of
from c4league.coach.estimates import SIMULATIONS
from c4league.errors import LeagueError, MemberUnloadable, Overloaded
from c4league.game.position import Position
from c4league.game.rules import USUAL, Rules
from c4league.nets.graph import GraphNetwork
from c4league.search.lockstep import exact_factor
from c4league.solver.proofs import is_deep
from c4serve.engine.batcher import Batcher
from c4serve.engine.deployed import Deployed
from c4serve.engine.entrants import Entrants
from c4serve.engine.kernels import Kernels
from c4serve.engine.lanes import Lane, SearchLanes
from c4serve.engine.loader import Loader
from c4serve.engine.proofs import Proofs
from c4serve.engine.rehearsals import REHEARSALS, needs_of
from c4serve.metrics import Metrics
from c4serve.settings import ServiceSettings

BYTES_A_SIMULATION = 16  # Reading this much of an untidy position takes about as long as one.
MOST_BYTES_READ_AT_ONCE = 1024  # On the event loop. Any ordinary position is far shorter.
MOST_READINGS = 256

T = TypeVar("T")


class Moves:
    def __init__(self, settings: ServiceSettings, metrics: Metrics) -> None:
        self._settings, self._metrics = settings, metrics
        self._kernels = Kernels(metrics)
        self.deployed = Deployed(settings, self._kernels, metrics)
        self.loader = Loader(self.deployed, self._kernels, metrics)
        self._lanes, self._batcher = SearchLanes(metrics), Batcher(metrics)
        self._graph_lanes = SearchLanes(metrics, "onnx-")
        self.proofs = Proofs(self._kernels, metrics)
        self._entrants = Entrants(metrics)
        self._reading = Lane("reading", 1, MOST_READINGS, metrics)

    def warm_up(self) -> None:
        """Load and compile before the first request. Other members answer even if best can't."""
        rules = self._rules_in_use()[0]
        for each in {USUAL, rules}:
            self._kernels.load_here(each, REHEARSALS)
        self.deployed.load_here()
        with contextlib.suppress(LeagueError):
            best = self.deployed.settings.resolve("best@2", rules)
            self.loader.load(best).answer([Position(rules)])

    def background_work(self) -> list[Coroutine[Any, Any, None]]:
        """For as long as it serves."""
        following = self.deployed.follow(self.loader.forget_names)
        return [self._warm_up_others(), following, self._entrants.end_idle()]

    async def _warm_up_others(self) -> None:
        """One piece at a time, so that a request for yet other rules waits behind just one."""
        for rules in await asyncio.to_thread(self._rules_in_use):
            await self._kernels.load(rules, REHEARSALS)

    def _rules_in_use(self) -> list[Rules]:
        """Those that a request means by default come first."""
        used = dict.fromkeys(member.rules for member in self._settings.league.members())
        return sorted(used, key=lambda rules: rules != USUAL) or [USUAL]

    async def compile_for(self, plan: MatchPlan) -> None:
        """So that the process that plays matches finds their kernels in the cache."""
        await self._kernels.load(plan.rules, ["negamax", *needs_of(plan.a), *needs_of(plan.b)])

    async def read(
        self, position: Callable[[Rules], Position], rules: Rules, size: int, is_board: bool
    ) -> Position:
        """Read one position of `size` bytes, on a thread if that could take long."""
        may_search = is_board and rules.cells > USUAL.cells  # For an order of its moves.
        if size <= MOST_BYTES_READ_AT_ONCE and not may_search:
            return position(rules)
        return await self._reading.run(lambda: position(rules))

    async def move(
        self,
        position: Position,
        spec: AgentSpec,
        temperature: float | None = None,
        seed: int | None = None,
    ) -> dict[str, Any]:
        position.require_playing()
        if isinstance(spec, MemberSpec) and not spec.simulations:
            player = await self.loader.player(spec)
            lane = self._graph_lanes.for_work(1) if _runs_a_graph(player) else None
            reply = await self._batcher.answer(player, position, temperature, seed, lane)
        else:
            reply = await self.in_lane(
                spec,
                1,
                lambda player: player.answer_plainly([position], temperature, [seed])[0],
                earliest=position,
            )
        self.count(spec, 1)
        return reply

    def count(self, spec: AgentSpec, moves: int) -> None:
        """By member, or for any other agent by its kind. Any thread may call it."""
        if isinstance(spec, MemberSpec):
            deployed = spec.member in self.deployed.networks
            self._metrics.count_moves(spec.member.name, moves, deployed=deployed)
        else:
            self._metrics.count_moves(re.sub("-[0-9]+$|~.*", "", spec.name), moves)

    async def analysis(
        self, game: Position, spec: AgentSpec, seed: int | None, opening: int, seconds: float | None
    ) -> str:
        positions, helper = len(moves_of(game)) + 1, None

        def estimator() -> Player | None:
            with contextlib.suppress(MemberUnloadable):  # The proofs stand without it.
                return helper and self.loader.load(helper)
            return None

        def work(player: Player) -> str:
            return analyse(
                player,
                game,
                seed,
                opening=opening,
                estimator=estimator,
                seconds=seconds,
            ).model_dump_json()

        if not isinstance(spec, PerfectSpec):
            return await self.in_lane(spec, positions, work)
        with contextlib.suppress(LeagueError):
            helper = await self.loader.resolve(f"best@{SIMULATIONS}", spec.rules)
            await self._kernels.load(spec.rules, needs_of(helper))
        player = await self.loader.player(spec)
        if (deep := is_deep(Position(spec.rules))) and seconds is None:
            return await self.proofs.review(lambda: work(player))
        return await self.proofs.perfect(
            positions, lambda: work(player), deep=deep, more_seconds=seconds or 0
        )

    async def in_lane(
        self,
        spec: AgentSpec,
        positions: int,
        work: Callable[[Player], T],
        unread: int = 0,
        earliest: Position | None = None,
    ) -> T:
        """Do work in the lane that fits its size: its positions, and the bytes that it reads."""
        if isinstance(spec, PerfectSpec):
            _require_few_proofs(positions)
            solver, deep = await self.loader.player(spec), is_deep(earliest or Position(spec.rules))
            if not positions:  # As when the page checks a name.
                return work(solver)
            return await self.proofs.perfect(positions, lambda: work(solver), deep=deep)
        if spec.asked_alone:
            await self._kernels.load(spec.rules, needs_of(spec))
            return await self._entrants.run(spec, positions, work)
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
        perfect = {spec: n for spec, n in positions.items() if isinstance(spec, PerfectSpec)}
        _require_few_proofs(proofs := sum(perfect.values()))
        size = _size_of(positions, unread)
        players: dict[Any, Player | LeagueError] = {
            error: error for error in counts if isinstance(error, LeagueError)
        }
        entrants = [spec for spec in positions if spec.asked_alone]
        for spec in (spec for spec in positions if spec not in (*perfect, *entrants)):
            try:
                players[spec] = await self.loader.player(spec)
            except MemberUnloadable as error:
                players[spec] = error
        solvers = {spec: await self.loader.player(spec) for spec in perfect}
        lane = self._lane_for(size, players.values())
        lane.require_room()

        def do(loaded: Mapping[Any, Player | LeagueError]) -> None:
            for spec, player in loaded.items():
                work(spec, player)

        if perfect:
            deep = any(is_deep(Position(spec.rules)) for spec in perfect)
            await self.proofs.perfect(proofs, lambda: do(solvers), deep=deep)
        await lane.run(lambda: do(players))
        for spec in entrants:
            try:
                await self.in_lane(spec, positions[spec], functools.partial(work, spec))
            except (MemberUnloadable, Overloaded) as error:
                await lane.run(functools.partial(work, spec, error))
        for spec in players.keys() & positions:
            self._metrics.batch_size.observe(positions[spec])

    def _lane_for(self, size: int, players: Iterable[Player | LeagueError]) -> Lane:
        lanes = self._graph_lanes if any(map(_runs_a_graph, players)) else self._lanes
        return lanes.for_work(size)


def _require_few_proofs(positions: int) -> None:
    limits.require_within(positions, limits.PERFECT_POSITIONS, "positions for perfect", "agent")


def _size_of(positions: Mapping[AgentSpec, int], unread: int) -> int:
    """In simulations on the usual board. On a larger one, each costs more."""
    simulations, unit = 0, "simulations a request"
    for spec, count in positions.items():
        rules, searches = spec.rules, isinstance(spec, MemberSpec) and spec.simulations
        factor = exact_factor(rules) if searches else max(1, rules.cells / USUAL.cells)
        simulations += int(count * max(1, spec.simulations * factor))
        if factor > 1:
            unit = f"simulations a request, with each at {rules} as {factor:.3g},"
    limits.require_within(simulations, limits.SIMULATIONS_A_REQUEST, unit, "agent")
    return simulations + unread // BYTES_A_SIMULATION


def _runs_a_graph(player: Player | LeagueError) -> bool:
    """Somebody's ONNX graph may take any time, so no other agent's work waits behind it."""
    network = getattr(player.agent, "network", None) if isinstance(player, Player) else None
    return isinstance(network, GraphNetwork)
