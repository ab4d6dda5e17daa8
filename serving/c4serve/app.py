"""The Serve application: `moves` takes every request, and `matches` plays the matches."""

import contextlib
import os
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool
from ray import serve

from c4league.errors import LeagueError
from c4league.league.store import DEFAULT_FOLDER, League
from c4serve import moves
from c4serve.command import API_KEY_VARIABLE, DEFAULT_STATE
from c4serve.match_queue import MatchQueue
from c4serve.requests import MoveBody
from c4serve.routes import create_app
from c4serve.settings import ServiceSettings

_OPTIONS: dict[str, Any] = {
    "max_ongoing_requests": 256,  # Serve's 5 would queue quick moves behind a few long searches.
    "graceful_shutdown_wait_loop_s": 0.2,
    "logging_config": {"enable_access_log": False},
    "ray_actor_options": {"num_cpus": 0.5},
}


class Matches:
    def __init__(self, settings: ServiceSettings) -> None:
        self._queue = MatchQueue(settings.league, settings.state)

    async def call(self, method: str, *arguments: object) -> Any:
        try:
            return await run_in_threadpool(getattr(self._queue, method), *arguments)
        except LeagueError as error:  # Raised, it would arrive wrapped in Ray's own error.
            return error


class Moves:
    def __init__(self, settings: ServiceSettings, matches: Any) -> None:
        self._settings, self._matches = settings, matches
        # Load and compile before the first request. Other members answer even if this one can't.
        with contextlib.suppress(LeagueError):
            moves.answer_move(settings, MoveBody.model_validate({"agent": "best@2"}))

    def __serve_build_asgi_app__(self) -> FastAPI:
        return create_app(self._settings, self._call_matches)

    async def _call_matches(self, method: str, *arguments: object) -> Any:
        result = await self._matches.call.remote(method, *arguments)
        if isinstance(result, LeagueError):
            raise result
        return result


def application(settings: ServiceSettings) -> Any:
    matches = serve.deployment(Matches, name="matches", **_OPTIONS).bind(settings)
    ingress = serve.ingress()(Moves)
    deployment = serve.deployment(ingress, name="moves", num_replicas=settings.replicas, **_OPTIONS)
    return deployment.bind(settings, matches)


def build(arguments: dict[str, Any]) -> Any:
    """For `serve run c4serve.app:build league=DIR`. docs/service.md has the other arguments."""
    bundled = str(arguments.get("bundled", True)).lower() != "false"
    settings = ServiceSettings.checked(
        League.open(arguments.get("league", DEFAULT_FOLDER), bundled),
        best=arguments.get("best"),
        replicas=int(arguments.get("replicas", 1)),
        state=Path(arguments.get("state", DEFAULT_STATE)),
        host=arguments.get("host", "127.0.0.1"),
        api_key=os.environ.get(API_KEY_VARIABLE),
    )
    return application(settings)
