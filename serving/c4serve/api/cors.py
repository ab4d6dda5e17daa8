"""The answers that browsers need before a page on another site may call the service."""

from fastapi import Response
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from c4serve.api.error_replies import error_response
from c4serve.errors import Forbidden
from c4serve.metrics import Metrics


class AllowOrigins(CORSMiddleware):
    def __init__(self, app: ASGIApp, origins: tuple[str, ...], metrics: Metrics) -> None:
        super().__init__(
            app,
            allow_origins=origins,
            allow_methods=("GET", "POST", "DELETE"),
            allow_headers=("*",),
            expose_headers=("Location", "Retry-After"),
        )
        self._metrics = metrics

    def preflight_response(self, request_headers: Headers) -> Response:
        if (response := super().preflight_response(request_headers)).status_code == 200:
            return response
        refusal = Forbidden("--cors doesn't allow this site, or this method")
        return error_response(refusal, self._metrics)
