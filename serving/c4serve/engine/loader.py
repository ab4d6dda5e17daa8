"""From an agent's name to its player, without reading the disk on the event loop."""

import asyncio
import gc
from dataclasses import dataclass

import ray
from cachetools import TTLCache

from c4league.agents.base import Agent, Evaluation
from c4league.agents.kinds import AgentSpec, MctsSpec
from c4league.agents.networks import cached_network, network_of
from c4league.agents.player import Player, load_player, player_of
from c4league.errors import LeagueError
from c4league.game.bitboard import Boards, Ints
from c4league.game.rules import USUAL, Rules, rules_if_given
from c4league.league.card import Member
from c4league.league.checkpoint import load_network
from c4league.nets.compiled import Network
from c4league.runtime.stopping import check_stop
from c4serve.engine.deployed import Deployed
from c4serve.engine.kernels import Kernels
from c4serve.engine.lanes import Lane
from c4serve.engine.rehearsals import needs_of
from c4serve.metrics import Metrics

NAME_SECONDS = 1.0  # How long a name keeps its meaning before the league is read again.
MOST_NAMES = 1024
LOADING_THREADS, MOST_LOADS = 2, 512
MOST_MCTS_HERE = 2000  # Simulations on the usual board; some tens of milliseconds.


class Loader:
    def __init__(self, deployed: Deployed, kernels: Kernels, metrics: Metrics) -> None:
        self._deployed, self._kernels, self._metrics = deployed, kernels, metrics
        self._loading = Lane("loading", LOADING_THREADS, MOST_LOADS, metrics)
        self._names: TTLCache[object, asyncio.Future[AgentSpec]] = TTLCache(
            MOST_NAMES, NAME_SECONDS
        )

    def forget_names(self) -> None:
        self._names.clear()

    async def resolve(self, name: str | None, rules: Rules | str | None) -> AgentSpec:
        if (lookup := self._names.get(key := (name, rules))) is None:
            work = asyncio.to_thread(self._deployed.settings.resolve, name, rules_if_given(rules))
            lookup = self._names[key] = asyncio.ensure_future(work)
        try:
            # Shielded, because others wait for it too.
            return lookup.result() if lookup.done() else await asyncio.shield(lookup)
        except LeagueError:
            self._names.pop(key, None)  # It may be published at any moment.
            raise

    async def player(self, spec: AgentSpec) -> Player:
        await self._kernels.load(spec.rules, needs_of(spec))
        if isinstance(spec, MctsSpec):
            dearer = max(1, spec.rules.cells / USUAL.cells) ** 2  # More moves, and each slower.
            return Player(spec, _Mcts(spec.load(), spec.simulations * dearer))
        if spec.member is None:
            return load_player(spec)
        if network := self._deployed.network_of(spec.member) or cached_network(spec.member):
            return player_of(spec, network)
        return await self._loading.run(lambda: self.load(spec))

    def load(self, spec: AgentSpec) -> Player:
        if spec.member is None:
            return load_player(spec)
        held = self._deployed.network_of(spec.member)
        return player_of(spec, held or network_of(spec.member, self._load_and_count))

    def _load_and_count(self, member: Member) -> Network:
        outcome = "failed"
        try:
            network, outcome = load_network(member), "loaded"
            return network
        finally:
            self._metrics.loads.labels(outcome).inc()
            gc.collect()  # Or the loaded policies, which are reference cycles, pile up.


@dataclass(frozen=True)
class _Mcts:
    """OpenSpiel's bot holds Python's lock while it thinks, so long work goes to another process."""

    agent: Agent
    simulations: float

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        if len(boards) * self.simulations <= MOST_MCTS_HERE:
            return self.agent.evaluate(boards, seeds)
        task = _evaluate.remote(self.agent, boards, seeds)
        try:
            while not ray.wait([task], timeout=0.1)[0]:
                check_stop()
        except LeagueError:
            ray.cancel(task, force=True)
            raise
        evaluation: Evaluation = ray.get(task)
        return evaluation


@ray.remote(num_cpus=0)
def _evaluate(agent: Agent, boards: Boards, seeds: Ints) -> Evaluation:
    return agent.evaluate(boards.copy(), seeds)  # Ray's arrays are read-only.
