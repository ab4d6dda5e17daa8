"""Limits on the size of request bodies and on the time that they take to arrive."""

import asyncio
import contextlib
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from c4league import limits
from c4league.errors import Overloaded
from c4serve.errors import TooLarge, TooSlow

SMALL_BODY_BYTES = 64 * 1024
MOST_BYTES_HELD = 8 * limits.BODY_BYTES  # By all unanswered requests; small ones always get in.
BODY_SECONDS = 60  # The largest body needs about 1 Mbit a second.
SILENT_SECONDS = 10


class _Upload:
    """One body on its way in."""

    def __init__(self, receive: Receive) -> None:
        self._receive, self._deadline = receive, time.monotonic() + BODY_SECONDS
        self.arriving = True

    async def next_part(self) -> Message:
        if not self.arriving:
            return await self._receive()
        try:
            async with asyncio.timeout(min(SILENT_SECONDS, self._deadline - time.monotonic())):
                message = await self._receive()
        except TimeoutError:
            self.arriving = False
            raise TooSlow(
                f"the body must arrive within {BODY_SECONDS} seconds, "
                f"with no pause of {SILENT_SECONDS}"
            ) from None
        self.arriving = message.get("more_body", False)
        return message

    async def discard_rest(self) -> None:
        with contextlib.suppress(TooSlow):
            while self.arriving and time.monotonic() < self._deadline:
                await self.next_part()


class LimitBodies:
    """A refusal is sent at once, but its reply stays open while the rest of the body is dropped.

    Many clients read nothing until they have sent everything. If we closed the connection on one
    of those, it would see a broken pipe in place of our error.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._held = app, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope.get("headers", ()))
        length = headers.get(b"content-length", b"")
        declared = int(length[:20]) if length.isdigit() else 0
        if not declared and b"transfer-encoding" not in headers:
            await self._app(scope, receive, send)
            return
        upload, size, kept_open = _Upload(receive), 0, False

        async def counting() -> Message:
            nonlocal size
            require_small_enough(declared)
            message = await upload.next_part()
            size += (new := len(message.get("body", b"")))
            self._held += new
            require_small_enough(size)
            if size > SMALL_BODY_BYTES and self._held > MOST_BYTES_HELD:
                raise Overloaded("the service is busy with other large requests; try again")
            return message

        async def keeping_open(message: Message) -> None:
            nonlocal kept_open
            if upload.arriving and message["type"] == "http.response.body":
                message, kept_open = {**message, "more_body": True}, True
            await send(message)

        try:
            await self._app(scope, counting, keeping_open)
        finally:
            self._held -= size
        if kept_open:
            await upload.discard_rest()
            await send({"type": "http.response.body", "body": b""})


def require_small_enough(size: int) -> None:
    if size > limits.BODY_BYTES:
        raise TooLarge(f"the body is over the limit of {limits.BODY_BYTES // 2**20} MB")
