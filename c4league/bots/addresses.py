"""An agent at an address, asked for each move as Kaggle's ConnectX runner would ask it."""

import contextlib
import functools
import json
import math
import socket
import time
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import urlsplit

from c4league.agents.base import Agent, OneAtATime
from c4league.agents.kinds import MOVE_SECONDS, SPARE_SECONDS, AgentSpec
from c4league.bots.asking import configuration_for, leads_to, observation_of
from c4league.bots.clock import Spare
from c4league.bots.known import Known
from c4league.errors import AgentFailed, BadRequest, Forfeit, quoted
from c4league.game.position import Position
from c4league.game.rules import Rules
from c4league.runtime.files import as_text

CONNECT_SECONDS = 10
# A late reply is waited for, or the next games would queue behind it and be lost too.
GRACE_SECONDS = 5
LONGEST_REPLY = 65536
# How `kaggle-environments http-server` reports a bot's exception, and an address that names no bot.
KAGGLES_CRASH, KAGGLES_NO_BOT = "BaseException::", "One agent must be provided"


@dataclass(frozen=True)
class AddressSpec(AgentSpec):
    """A bot that speaks ConnectX. Its address may mean another bot tomorrow."""

    rules: Rules
    address: str
    move_time: float = MOVE_SECONDS
    spare_time: float = SPARE_SECONDS
    known: Known = field(default_factory=Known, compare=False, repr=False)
    in_league = False
    asked_alone = True

    def __post_init__(self) -> None:
        with contextlib.suppress(ValueError):
            url = urlsplit(text := self.address)
            readable = text.isascii() and text.isprintable() and " " not in text
            if readable and url.hostname and url.port != 0 and url.username is None:
                return
        raise BadRequest(
            f"{quoted(self.address, 80)} is not an address such as http://HOST:PORT/PATH"
        )

    @property
    def name(self) -> str:
        return self.address

    def require_ready(self) -> None:
        url = urlsplit(self.address)
        port = url.port or (443 if url.scheme == "https" else 80)
        try:
            socket.create_connection((url.hostname, port), CONNECT_SECONDS).close()
        except (OSError, UnicodeError) as error:
            raise BadRequest(f"nothing answers at {url.geturl()}: {error}") from error

    def with_move_time(self, seconds: float) -> Self:
        return replace(self, move_time=seconds)

    def with_spare_time(self, seconds: float) -> Self:
        return replace(self, spare_time=seconds)

    def load(self) -> Agent:
        return ConnectXAgent(self)


class ConnectXAgent(OneAtATime):
    def __init__(self, spec: AddressSpec) -> None:
        self.rules, self._spec, self._address = spec.rules, spec, spec.address
        self.faults_shown = spec.known.said
        self._patience = spec.known.patience(spec.move_time, spec.spare_time)
        self._was_late, self._spare = False, Spare(self._patience.spare_time)
        self._after: Position | None = None  # Its last move, unless that was a fault.

    def new_game(self) -> None:
        if self._after:
            self._patience.game_ended()
        self._after, self._spare = None, Spare(self._patience.spare_time)

    def move(self, position: Position, seed: int) -> int:
        from anyio.from_thread import start_blocking_portal

        self._patience.require_awake(self._address)
        if not (self._after and leads_to(self._after, position)):
            self.new_game()
        self._after, question = None, _question(position, self._spec.move_time, self._spare.left)
        # The request gets a thread of its own, since the caller may be running an event loop.
        with start_blocking_portal() as portal:
            status, body = portal.call(self._post, question)
        text = as_text(body)
        if 300 <= status < 500:  # The address is wrong, which says nothing about its play.
            raise AgentFailed(
                f"{self._address} refused the request with status {status}: {quoted(text, 200)}"
            )
        if status >= 500:
            raise Forfeit(f"{self._address} answered with status {status}: {quoted(text, 200)}")
        action = self._action_in(text)
        if type(action) not in (int, float) or action not in position.legal_actions:
            message = f"{self._address} chose the illegal action {quoted(action)}"
            raise Forfeit(message, cause="illegal_move")
        self._after = position.play(int(action))
        return int(action)

    def _action_in(self, text: str) -> Any:
        """Kaggle's server reports its own errors, and its bot's, with the status 200."""
        try:
            reply = json.loads(text)
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict) or "action" not in reply:
            said = quoted(reply.get("error", text) if isinstance(reply, dict) else text, 200)
            advice = "; end the address with /?agents[]=FILE" if KAGGLES_NO_BOT in said else ""
            raise Forfeit(f"{self._address} sent no action, but {said}{advice}")
        action = reply["action"]
        if action == "DeadlineExceeded":
            raise self._patience.timed_out(self._address)
        if isinstance(action, str) and action.startswith(KAGGLES_CRASH):
            crash = quoted(action.removeprefix(KAGGLES_CRASH), 200)
            raise Forfeit(f"{self._address} crashed: {crash}")
        return action

    async def _post(self, question: bytes) -> tuple[int, bytes]:
        """httpx's time-outs start again at each byte, so the whole move has a deadline too."""
        import anyio
        import httpx

        allowed = self._spec.move_time + self._spare.left
        patience, asked = allowed + GRACE_SECONDS * (not self._was_late), math.inf
        status, body = 0, b""

        async def start_clock(event: str, _: object) -> None:
            nonlocal asked
            if event.endswith("send_request_headers.started"):  # Connecting isn't the bot's time.
                asked, scope.deadline = time.monotonic(), anyio.current_time() + patience

        client = httpx.AsyncClient(
            headers={"Content-Type": "application/json", "Accept-Encoding": "identity"},
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            verify=_certificates(),
            trust_env=False,  # A proxy's delays and errors would count against the bot.
        )
        request = client.stream(
            "POST", self._address, content=question, extensions={"trace": start_clock}
        )
        try:
            with anyio.CancelScope() as scope:
                async with client, request as response:
                    status = response.status_code
                    async for chunk in response.aiter_raw():
                        if len(body := body + chunk) >= LONGEST_REPLY:
                            break
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            if time.monotonic() - asked < allowed:
                failure = "can't be reached" if asked == math.inf else "broke off"
                cause = str(error) or type(error).__name__
                raise Forfeit(f"{self._address} {failure}: {cause}") from error
        self._was_late = scope.cancel_called or time.monotonic() - asked >= allowed
        if self._was_late:
            raise self._patience.timed_out(self._address)
        self._patience.moved(self._spare, time.monotonic() - asked)
        return status, body


@functools.cache
def _certificates() -> Any:
    """The system's. Loading them takes longer than most moves."""
    import ssl

    return ssl.create_default_context()


def _question(position: Position, move_time: float, spare: float) -> bytes:
    question = {
        "action": "act",
        "environment": "connectx",
        "configuration": configuration_for(position.rules, move_time),
        "state": {"observation": observation_of(position, spare)},
    }
    return json.dumps(question).encode()
