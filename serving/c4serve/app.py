"""The Serve application: `moves` takes every request, and `matches` plays the matches."""

import asyncio
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool
from prometheus_client import Metric
from ray import serve
from ray.exceptions import RayActorError
from ray.serve.context import _get_global_client

from c4league.errors import BadRequest, LeagueError, Overloaded, nearest, quoted
from c4league.league.store import League
from c4league.runtime.startup import collect_garbage_as_usual
from c4serve import API_KEY_VARIABLE, DRAIN_SECONDS, REPLICA_CPUS
from c4serve.api.draining import Drain
from c4serve.api.routes import create_app
from c4serve.engine.match_queue import MatchQueue
from c4serve.engine.moves import Moves
from c4serve.metrics import Metrics
from c4serve.settings import ServiceSettings

METRICS_SECONDS = 5
ARGUMENTS = ("league", "bundled", "best", "replicas", "state", "cors", "keep_games")
_SWITCH = {"true": True, "1": True, "false": False, "0": False}
_DEPLOYMENT: dict[str, Any] = {
    # Serve's own refusal is plain text and hits /healthz too, so the lanes shed load instead.
    "max_ongoing_requests": 4096,
    "graceful_shutdown_wait_loop_s": 0.2,
    "graceful_shutdown_timeout_s": DRAIN_SECONDS,
    "health_check_period_s": 1,
    "logging_config": {"enable_access_log": False},
    "ray_actor_options": {"num_cpus": REPLICA_CPUS},
}


class MatchesReplica:
    def __init__(self, settings: ServiceSettings) -> None:
        self._queue = MatchQueue(settings.league, settings.state)
        self._saving: asyncio.Task[None] | None = None

    async def check_health(self) -> None:
        """Serve calls this every second, which is also a good time to bring the disk up to date."""
        if self._saving is None or self._saving.done():
            self._saving = asyncio.create_task(run_in_threadpool(self._queue.save_waiting))

    async def call(self, method: str, *arguments: object) -> Any:
        try:
            return await run_in_threadpool(getattr(self._queue, method), *arguments)
        except LeagueError as error:  # Raised, it would arrive wrapped in Ray's own error.
            return error


class MovesReplica:
    def __init__(self, settings: ServiceSettings, matches: Any) -> None:
        sys.setswitchinterval(0.001)  # The event loop waits this long for a busy thread, each time.
        self._context, self._matches = serve.get_replica_context(), matches
        # Whoever started Serve chose its host, and that decides whether matches need a key.
        self._settings = replace(settings.with_key_from_here(), host=listening_at()[0])
        self._metrics = Metrics(self._context.replica_id.unique_id)
        self._moves = Moves(self._settings, self._metrics)
        self._moves.warm_up()
        collect_garbage_as_usual()
        self._drain = Drain()
        self._replicas: Any = None

    def __serve_build_asgi_app__(self) -> FastAPI:
        return create_app(
            self._settings,
            self._moves,
            self._metrics,
            self._drain,
            self._call_matches,
            self._all_metrics,
        )

    async def drain(self) -> None:
        await self._drain.finish()

    async def own_metrics(self) -> list[Metric]:
        return self._metrics.families()

    async def _all_metrics(self) -> list[Sequence[Metric]]:
        """Of each replica that answers."""
        if self._replicas is None:
            self._replicas = await run_in_threadpool(
                serve.get_deployment_handle, self._context.deployment, self._context.app_name
            )
        replies = await self._replicas.broadcast("own_metrics").results_async(
            timeout_s=METRICS_SECONDS, return_exceptions=True
        )
        return [reply for reply in replies if isinstance(reply, list)]

    async def _call_matches(self, method: str, *arguments: object) -> Any:
        try:
            result = await self._matches.call.remote(method, *arguments)
        except RayActorError as error:
            raise Overloaded("the process that plays matches is restarting; try again") from error
        if isinstance(result, LeagueError):
            raise result
        return result


def listening_at() -> tuple[str, int]:
    http = _get_global_client().http_config
    return http.host or "0.0.0.0", http.port


def application(settings: ServiceSettings) -> Any:
    matches = serve.deployment(MatchesReplica, name="matches", **_DEPLOYMENT).bind(settings)
    ingress = serve.ingress()(MovesReplica)
    deployment = serve.deployment(
        ingress, name="moves", num_replicas=settings.replicas, **_DEPLOYMENT
    )
    return deployment.bind(settings, matches)


def build(arguments: dict[str, Any]) -> Any:
    """For `serve run c4serve.app:build league=DIR`. docs/production.md has the other arguments."""
    for name in set(arguments) - set(ARGUMENTS):
        known = ", ".join(nearest(name, ARGUMENTS))
        raise BadRequest(f"{quoted(name)} is not an argument here; the nearest: {known}")
    if not (replicas := str(arguments.get("replicas", 1)).strip()).isdecimal():
        raise BadRequest(f"replicas must be a whole number, not {quoted(replicas)}")
    cors = arguments.get("cors", ())
    settings = ServiceSettings.checked(
        League.existing(arguments.get("league"), _switch(arguments, "bundled", True)),
        best=arguments.get("best"),
        replicas=int(replicas),
        state=arguments.get("state"),
        api_key=os.environ.get(API_KEY_VARIABLE),
        cors=[cors] if isinstance(cors, str) else cors,
        keep_games=_switch(arguments, "keep_games", False),
    )
    return application(replace(settings, key_follows_environment=True))


def _switch(arguments: dict[str, Any], name: str, default: bool) -> bool:
    if (text := str(arguments.get(name, default)).strip().lower()) not in _SWITCH:
        raise BadRequest(f"{name} must be true or false, not {quoted(text)}")
    return _SWITCH[text]
