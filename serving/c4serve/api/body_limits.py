"""Limits on request bodies, counted as they stream in."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from c4league import limits
from c4league.errors import Overloaded
from c4serve.errors import TooLarge

SMALL_BODY_BYTES = 64 * 1024
MOST_BYTES_HELD = 8 * limits.BODY_BYTES  # By all unanswered requests; small ones always get in.


def require_small_enough(size: int) -> None:
    if size > limits.BODY_BYTES:
        raise TooLarge(f"the body is over the limit of {limits.BODY_BYTES // 2**20} MB")


class LimitBodies:
    def __init__(self, app: ASGIApp) -> None:
        self._app, self._held = app, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def counting() -> Message:
            nonlocal size
            message = await receive()
            size += (new := len(message.get("body", b"")))
            self._held += new
            require_small_enough(size)
            if size > SMALL_BODY_BYTES and self._held > MOST_BYTES_HELD:
                raise Overloaded("the service is busy with other large requests; try again")
            return message

        try:
            await self._app(scope, counting, send)
        finally:
            self._held -= size
