"""Stopping gently: new requests are told to come back while those in flight finish."""

import asyncio

from starlette.types import ASGIApp, Receive, Scope, Send

from c4league.errors import Overloaded
from c4serve.api.error_replies import error_response
from c4serve.metrics import Metrics


class Drain:
    def __init__(self) -> None:
        self.begun, self.in_flight = False, 0

    async def finish(self) -> None:
        self.begun = True
        while self.in_flight:
            await asyncio.sleep(0.05)


class RefuseWhileDraining:
    def __init__(self, app: ASGIApp, drain: Drain, metrics: Metrics) -> None:
        self._app, self._drain, self._metrics = app, drain, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif self._drain.begun:
            refusal = error_response(Overloaded("the service is stopping"), self._metrics)
            await refusal(scope, receive, send)
        else:
            self._drain.in_flight += 1
            try:
                await self._app(scope, receive, send)
            finally:
                self._drain.in_flight -= 1
