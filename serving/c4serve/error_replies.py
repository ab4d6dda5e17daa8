"""Every failure as `{"error": {"code", "message", "field"}}`."""

from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from c4league.errors import LeagueError, Overloaded, quoted
from c4league.schemas import ErrorDetail, ErrorReply
from c4serve.access import KeyNeeded
from c4serve.body_limits import TooLarge
from c4serve.metrics import CLIENT_LEFT, Metrics

RETRY_AFTER_SECONDS = 5
_HEADERS: dict[type[LeagueError], dict[str, str]] = {
    Overloaded: {"Retry-After": str(RETRY_AFTER_SECONDS)},
    TooLarge: {"Connection": "close"},  # The rest of the body is never read.
    KeyNeeded: {"WWW-Authenticate": "Bearer"},
}


def add_error_handlers(app: FastAPI, metrics: Metrics) -> None:
    def reply(status: int, body: ErrorReply, headers: Mapping[str, str] | None = None) -> Response:
        metrics.errors.labels(body.error.code).inc()
        return Response(body.model_dump_json(), status, headers, media_type="application/json")

    @app.exception_handler(LeagueError)
    async def ours(_: Request, error: LeagueError) -> Response:
        return reply(error.status, ErrorReply.of(error), _HEADERS.get(type(error)))

    @app.exception_handler(HTTPException)
    async def routing(request: Request, error: HTTPException) -> Response:
        path = quoted(request.scope["path"], 80)
        code, message = {
            404: ("not_found", f"there is nothing at {path}; /docs lists the routes"),
            405: ("method_not_allowed", f"{path} doesn't take {request.method}"),
        }.get(error.status_code, ("bad_request", str(error.detail)))
        detail = ErrorDetail(code=code, message=message, field=None)
        return reply(error.status_code, ErrorReply(error=detail), error.headers)

    @app.exception_handler(ClientDisconnect)
    async def left(_: Request, __: ClientDisconnect) -> Response:
        return Response(status_code=CLIENT_LEFT)

    @app.exception_handler(Exception)
    async def unexpected(_: Request, __: Exception) -> Response:
        return reply(500, ErrorReply.of(LeagueError("an internal error; see the service's log")))
