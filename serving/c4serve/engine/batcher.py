"""Moves without search, answered together with whichever others are waiting."""

import asyncio
from typing import Any, NamedTuple

from c4league.agents.player import Player
from c4league.game.position import Position
from c4serve.metrics import Metrics


class _Waiting(NamedTuple):
    position: Position
    seed: int | None
    reply: asyncio.Future[dict[str, Any]]


class Batcher:
    """Nothing waits for a batch to fill. Such a move costs less than a hop to a thread would."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._batches: dict[object, list[_Waiting]] = {}

    def answer(
        self, player: Player, position: Position, temperature: float | None, seed: int | None
    ) -> asyncio.Future[dict[str, Any]]:
        loop, key = asyncio.get_running_loop(), (player.spec, temperature)
        if (batch := self._batches.get(key)) is None:
            batch = self._batches[key] = []
            loop.call_soon(self._answer_all, player, temperature)
        batch.append(_Waiting(position, seed, loop.create_future()))
        return batch[-1].reply

    def _answer_all(self, player: Player, temperature: float | None) -> None:
        batch = [w for w in self._batches.pop((player.spec, temperature)) if not w.reply.done()]
        if not batch:
            return
        self._metrics.batch_size.observe(len(batch))
        positions, seeds, futures = zip(*batch, strict=True)
        try:
            replies = player.answer_plainly(positions, temperature, seeds)
        except Exception as error:
            for future in futures:
                future.set_exception(error)
        else:
            for future, reply in zip(futures, replies, strict=True):
                future.set_result(reply)
