"""An agent at an address, asked for each move as Kaggle's ConnectX runner would ask it."""

import contextlib
import http.client
import json
import socket
import threading
import time
from urllib.parse import SplitResult, urlsplit

import numpy as np

from c4league.agents.base import Evaluation
from c4league.errors import AgentFailed, BadRequest, Forfeit, quoted
from c4league.game.bitboard import COLUMNS, ROWS, Boards, Ints
from c4league.game.position import Position

RULES = {"rows": ROWS, "columns": COLUMNS, "inarow": 4}
CONNECT_SECONDS = 10
# A late reply is waited for, or the next games would queue behind it and be lost too.
GRACE_SECONDS = 5
LONGEST_REPLY = 65536


class ConnectXAgent:
    def __init__(self, address: str, move_time: float) -> None:
        self._address, self._url, self._move_time = address, parse_address(address), move_time
        self._was_late = False

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        actions = np.array([self._move(Position(m, o, None)) for m, o in boards.tolist()])
        unknown = np.full((len(boards), COLUMNS), np.nan, np.float32)
        return Evaluation(
            np.eye(COLUMNS, dtype=np.float32)[actions], unknown[:, 0], unknown, actions
        )

    def _move(self, position: Position) -> int:
        status, body = self._post(_question(position, self._move_time))
        if 300 <= status < 500:  # The address is wrong, which says nothing about its play.
            text = quoted(body.decode(errors="replace"), 200)
            raise AgentFailed(f"{self._address} refused the request with status {status}: {text}")
        if status >= 500:
            raise Forfeit(f"{self._address} answered with status {status}", cause="error")
        try:
            action = json.loads(body)["action"]
        except (ValueError, KeyError, TypeError, RecursionError):
            raise Forfeit(f"{self._address} sent no action", cause="error") from None
        if action == "DeadlineExceeded":
            raise self._too_slow()
        if type(action) not in (int, float) or action not in position.legal_actions:
            message = f"{self._address} chose the illegal action {quoted(action)}"
            raise Forfeit(message, cause="illegal_move")
        return int(action)

    def _post(self, question: bytes) -> tuple[int, bytes]:
        """A socket's own time-out starts again at each byte, so a timer cuts the line instead."""
        with contextlib.closing(connect(self._url)) as connection:
            line, started = connection.sock, time.monotonic()
            line.settimeout(None)

            def cut() -> None:
                with contextlib.suppress(OSError):
                    line.shutdown(socket.SHUT_RDWR)

            timer = threading.Timer(self._move_time + GRACE_SECONDS * (not self._was_late), cut)
            timer.start()
            try:
                target = (self._url.path or "/") + (self._url.query and f"?{self._url.query}")
                connection.request("POST", target, question, {"Content-Type": "application/json"})
                response = connection.getresponse()
                body = response.read(LONGEST_REPLY)
            except (OSError, http.client.HTTPException) as error:
                if time.monotonic() - started < self._move_time:
                    raise Forfeit(f"{self._address} broke off: {error}", cause="error") from error
            finally:
                timer.cancel()
            self._was_late = time.monotonic() - started >= self._move_time
            if self._was_late:
                raise self._too_slow()
            return response.status, body

    def _too_slow(self) -> Forfeit:
        return Forfeit(f"{self._address} took over {self._move_time:g} s", cause="timeout")


def parse_address(address: str) -> SplitResult:
    with contextlib.suppress(ValueError):
        url = urlsplit(address)
        readable = address.isascii() and address.isprintable() and " " not in address
        if readable and url.hostname and url.port != 0 and url.username is None:
            return url
    raise BadRequest(f"{quoted(address, 80)} is not an address such as http://HOST:PORT/PATH")


def connect(url: SplitResult) -> http.client.HTTPConnection:
    kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
    connection = kind(url.netloc, timeout=CONNECT_SECONDS)
    try:
        connection.connect()
    except (OSError, UnicodeError) as error:
        raise Forfeit(f"nothing answers at {url.geturl()}: {error}") from error
    return connection


def _question(position: Position, move_time: float) -> bytes:
    observation = {
        "board": [cell for row in position.rows for cell in row],
        "mark": position.to_move,
        "step": position.ply,
        "remainingOverageTime": 0,
    }
    question = {
        "action": "act",
        "environment": "connectx",
        "configuration": RULES | {"actTimeout": move_time, "timeout": move_time},
        "state": {"observation": observation},
    }
    return json.dumps(question).encode()
