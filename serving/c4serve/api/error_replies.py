"""Every failure as `{"error": {"code", "message", "field"}}`."""

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from c4league.errors import BadRequest, LeagueError, NotFound, Overloaded, quoted
from c4serve import RETRY_AFTER_SECONDS
from c4serve.api.counting import CLIENT_LEFT
from c4serve.api.error_schema import ErrorReply
from c4serve.errors import KeyNeeded, MethodNotAllowed, TooLarge, TooSlow
from c4serve.metrics import Metrics

_HEADERS: dict[type[LeagueError], dict[str, str]] = {
    Overloaded: {"Retry-After": str(RETRY_AFTER_SECONDS)},
    TooLarge: {"Connection": "close"},
    TooSlow: {"Connection": "close"},
    KeyNeeded: {"WWW-Authenticate": "Bearer"},
}


def error_response(error: LeagueError, metrics: Metrics) -> Response:
    metrics.errors.labels(error.code).inc()
    body, headers = ErrorReply.of(error).model_dump_json(), _HEADERS.get(type(error))
    return Response(body, error.status, headers, media_type="application/json")


def add_error_handlers(app: FastAPI, metrics: Metrics) -> None:
    @app.exception_handler(LeagueError)
    async def ours(_: Request, error: LeagueError) -> Response:
        return error_response(error, metrics)

    @app.exception_handler(HTTPException)
    async def routing(request: Request, error: HTTPException) -> Response:
        path = quoted(request.scope["path"], 80)
        refusal = {
            404: NotFound(f"there is nothing at {path}; /docs lists the routes"),
            405: MethodNotAllowed(f"{path} doesn't take {request.method}"),
        }.get(error.status_code, BadRequest(str(error.detail)))
        response = error_response(refusal, metrics)
        response.status_code = error.status_code
        # Starlette's own `Allow` has the methods of just one of the path's routes.
        methods = app.openapi()["paths"].get(getattr(request.scope.get("route"), "path", None))
        headers = {"Allow": ", ".join(sorted(methods)).upper()} if methods else error.headers
        response.headers.update(headers or {})
        return response

    @app.exception_handler(ClientDisconnect)
    async def left(_: Request, __: ClientDisconnect) -> Response:
        return Response(status_code=CLIENT_LEFT)

    @app.exception_handler(Exception)
    async def unexpected(request: Request, _: Exception) -> Response:
        return await ours(request, LeagueError("an internal error; see the service's log"))
