"""Moves without search, answered together with whichever others are waiting."""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from c4league.agents.player import Player
from c4league.errors import AgentFailed, Overloaded
from c4league.game.position import Position
from c4league.league.card import Member
from c4serve.engine.lanes import Lane
from c4serve.metrics import Metrics

MOST_WAITING = 256  # For one member in a lane.

Answer: TypeAlias = dict[str, Any] | AgentFailed


class _Waiting(NamedTuple):
    player: Player
    temperature: float | None
    position: Position
    seed: int | None
    reply: asyncio.Future[dict[str, Any]]


def answer_each(
    player: Player,
    positions: Sequence[Position],
    temperature: float | None,
    seeds: Sequence[int | None],
) -> Sequence[Answer]:
    """As one batch. If that fails, each is asked alone, so only those that meet the fault fail."""
    try:
        return player.answer_plainly(positions, temperature, seeds)
    except AgentFailed as error:
        if len(positions) == 1:
            return [error]
    alone = zip(positions, seeds, strict=True)
    return [answer_each(player, [position], temperature, [seed])[0] for position, seed in alone]


class Batcher:
    """Nothing waits for a batch to fill. A member has one batch going at a time."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._queues: dict[Member | None, list[_Waiting]] = {}
        self._tasks: set[asyncio.Task[None]] = set()  # The loop holds them only weakly.

    def answer(
        self,
        player: Player,
        position: Position,
        temperature: float | None,
        seed: int | None,
        lane: Lane | None,
    ) -> asyncio.Future[dict[str, Any]]:
        """With no lane it is done on the event loop, for a move that costs less than a hop."""
        loop, member = asyncio.get_running_loop(), player.spec.member
        if (queue := self._queues.get(member)) is None:
            queue = self._queues[member] = []
            self._tasks.add(task := loop.create_task(self._answer_all(member, lane)))
            task.add_done_callback(self._tasks.discard)
        if lane and len(queue) >= MOST_WAITING:
            raise Overloaded(f"{len(queue)} moves are waiting for {player.name}; try again")
        queue.append(_Waiting(player, temperature, position, seed, loop.create_future()))
        return queue[-1].reply

    async def _answer_all(self, member: Member | None, lane: Lane | None) -> None:
        while queue := self._queues.pop(member):
            self._queues[member] = []
            batches: dict[object, list[_Waiting]] = {}
            for waiting in queue:
                batches.setdefault((waiting.player.name, waiting.temperature), []).append(waiting)
            for batch in batches.values():
                if wanted := [waiting for waiting in batch if not waiting.reply.done()]:
                    await self._answer(wanted, lane)

    async def _answer(self, batch: list[_Waiting], lane: Lane | None) -> None:
        self._metrics.batch_size.observe(len(batch))
        players, temperatures, positions, seeds, replies = zip(*batch, strict=True)

        def work() -> Sequence[Answer | Exception]:
            return answer_each(players[0], positions, temperatures[0], seeds)

        try:
            answers = await lane.run(work) if lane else work()
        except Exception as error:
            answers = [error] * len(batch)
        for reply, answer in zip(replies, answers, strict=True):
            if not reply.done():  # Its client may have left meanwhile.
                (reply.set_exception if isinstance(answer, Exception) else reply.set_result)(answer)
