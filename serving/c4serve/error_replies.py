"""Every failure as `{"error": {"code", "message", "field"}}`."""

from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from c4league.errors import LeagueError, Overloaded, quoted
from c4league.schemas import ErrorDetail, ErrorReply
from c4serve.requests import TooLarge

RETRY_AFTER_SECONDS = 5


def add_error_handlers(app: FastAPI) -> None:
    @app.exception_handler(LeagueError)
    async def ours(_: Request, error: LeagueError) -> Response:
        headers = {}
        if isinstance(error, Overloaded):
            headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
        if isinstance(error, TooLarge):
            headers["Connection"] = "close"  # The rest of the body is never read.
        return _reply(error.status, ErrorReply.of(error), headers)

    @app.exception_handler(HTTPException)
    async def routing(request: Request, error: HTTPException) -> Response:
        path = quoted(request.url.path, 80)
        code, message = {
            404: ("not_found", f"there is nothing at {path}; /docs lists the routes"),
            405: ("method_not_allowed", f"{path} doesn't take {request.method}"),
        }.get(error.status_code, ("bad_request", str(error.detail)))
        detail = ErrorDetail(code=code, message=message, field=None)
        return _reply(error.status_code, ErrorReply(error=detail), error.headers)

    @app.exception_handler(Exception)
    async def unexpected(_: Request, __: Exception) -> Response:
        return _reply(500, ErrorReply.of(LeagueError("an internal error; see the service's log")))


def _reply(status: int, error: ErrorReply, headers: Mapping[str, str] | None = None) -> Response:
    return Response(error.model_dump_json(), status, headers, media_type="application/json")
