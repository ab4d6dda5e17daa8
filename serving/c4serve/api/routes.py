"""The HTTP routes. They read requests and shape replies; the work is done elsewhere."""

import asyncio
import contextlib
import hashlib
import math
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from importlib import metadata
from typing import Any, TypeAlias

from fastapi import APIRouter, FastAPI, Request, Response, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from prometheus_client import Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from pydantic_core import to_json

from c4league import limits
from c4league.agents.schemas import MoveReply
from c4league.arena.match import MatchPlan, plan_match
from c4league.arena.statistics import Sprt
from c4league.coach import puzzles
from c4league.coach.schemas import AnalysisReply, PuzzleReply
from c4league.errors import BadRequest
from c4league.game.position import Position
from c4league.game.public import Game
from c4league.game.rules import USUAL, Rules, rules_if_given
from c4league.game.schemas import PositionReply
from c4league.names.resolving import implied_rules
from c4league.solver.schemas import SolveReply
from c4serve import REQUEST_ID_HEADER
from c4serve.api.access import require_match_access
from c4serve.api.batches import serve_batch
from c4serve.api.bodies import (
    AnalysisBody,
    BatchBody,
    BatchReply,
    ConnectXBody,
    ConnectXReply,
    Health,
    Key,
    MatchBody,
    MatchPage,
    MoveBody,
    Name,
    PositionBody,
    PuzzleBody,
    SolveBody,
)
from c4serve.api.body_limits import LimitBodies
from c4serve.api.cors import AllowOrigins
from c4serve.api.counting import CountRequests
from c4serve.api.draining import Drain, RefuseWhileDraining
from c4serve.api.error_replies import add_error_handlers
from c4serve.api.fields import as_body, as_query, read_request, size_of
from c4serve.api.league_routes import league_routes
from c4serve.api.openapi import polish_openapi
from c4serve.api.page import add_page
from c4serve.api.people_routes import people_routes
from c4serve.engine.listings import Listings
from c4serve.engine.match_files import MatchList, MatchState
from c4serve.engine.match_queue import MOST_LISTED
from c4serve.engine.moves import Moves
from c4serve.metrics import Metrics, metrics_page
from c4serve.settings import ServiceSettings

USUAL_SOLVE_SECONDS = 10

# Calls a method of the `MatchQueue`, by name, wherever that lives.
CallMatches: TypeAlias = Callable[..., Awaitable[Any]]
AllMetrics: TypeAlias = Callable[[], Awaitable[list[Sequence[Metric]]]]


def create_app(
    settings: ServiceSettings,
    moves: Moves,
    metrics: Metrics,
    drain: Drain,
    call_matches: CallMatches,
    all_metrics: AllMetrics,
) -> FastAPI:
    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        tasks = list(map(asyncio.create_task, moves.background_work()))
        yield
        for task in tasks:
            task.cancel()

    app = FastAPIOffline(
        lifespan=lifespan,
        title="connect4-league",
        version=metadata.version("connect4-league"),
        generate_unique_id_function=lambda route: route.name,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # It would call a site on the internet.
    )
    polish_openapi(app)
    add_error_handlers(app, metrics)
    app.add_middleware(RefuseWhileDraining, drain=drain, metrics=metrics)
    if settings.cors:
        app.add_middleware(AllowOrigins, origins=settings.cors, metrics=metrics)
    app.add_middleware(LimitBodies)
    app.add_middleware(CountRequests, metrics=metrics)

    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz", tags=["operating"])
    async def health() -> Health:
        """200 once moves can be answered."""
        return Health()

    _add_move_routes(app, moves)
    app.include_router(league_routes(Listings(moves.deployed, metrics)))
    app.include_router(_match_routes(settings, moves, call_matches))
    app.include_router(people_routes(settings, moves, metrics))
    add_page(app)

    @app.get("/metrics", tags=["operating"], response_class=Response)
    async def prometheus_metrics() -> Response:
        """Of every replica."""
        return Response(metrics_page(await all_metrics()), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return app


def _add_move_routes(app: FastAPI, moves: Moves) -> None:
    """Straight on the app, since an included router costs every request a little."""

    def route(method: str, path: str, body: Any, reply: Any) -> Callable[..., Any]:
        described = as_query(body) if method == "GET" else as_body(body)
        return app.api_route(
            path, methods=[method], tags=["moves"], response_model=reply, openapi_extra=described
        )

    async def read(request: Request, body: PositionBody | ConnectXBody, rules: Rules) -> Position:
        is_board = isinstance(body, ConnectXBody) or body.board is not None
        return await moves.read(body.position, rules, await size_of(request), is_board)

    @route("GET", "/v1/move", MoveBody, MoveReply)
    @route("POST", "/v1/move", MoveBody, MoveReply)
    async def move(request: Request) -> Response:
        """One agent's move in one position."""
        body = await read_request(request, MoveBody)
        spec = await moves.loader.resolve(body.agent, body.rules)
        game = await read(request, body, spec.rules)
        reply = await moves.move(game, spec, body.temperature, body.seed)
        return _json(to_json(reply))

    @route("POST", "/v1/move/batch", BatchBody, BatchReply)
    async def move_batch(request: Request) -> Response:
        """Results come in order, and a bad position has an error in its own slot."""
        body = await read_request(request, BatchBody)
        return _json(await serve_batch(moves, body, await size_of(request)))

    @route("GET", "/v1/position", PositionBody, PositionReply)
    @route("POST", "/v1/position", PositionBody, PositionReply)
    async def position(request: Request) -> PositionReply:
        """The board and the state of a game, finished or not."""
        body = await read_request(request, PositionBody)
        return Game.of(await read(request, body, rules_if_given(body.rules) or USUAL))

    @route("GET", "/v1/analysis", AnalysisBody, AnalysisReply)
    @route("POST", "/v1/analysis", AnalysisBody, AnalysisReply)
    async def analysis(request: Request) -> Response:
        """Each move of a game, in one agent's judgement."""
        body = await read_request(request, AnalysisBody)
        spec = await moves.loader.resolve(body.agent, body.rules)
        game = await read(request, body, spec.rules)
        _require_short(body.seconds or 0)
        return _json(await moves.analysis(game, spec, body.seed, body.opening or 0, body.seconds))

    @route("GET", "/v1/solve", SolveBody, SolveReply)
    @route("POST", "/v1/solve", SolveBody, SolveReply)
    async def solve(request: Request) -> SolveReply:
        """Perfect play. What isn't proven within `seconds` is null."""
        body = await read_request(request, SolveBody)
        game = await read(request, body, rules_if_given(body.rules) or USUAL)
        _require_short(seconds := body.seconds or USUAL_SOLVE_SECONDS)
        columns, scores = body.columns is not False, bool(body.scores)
        return await moves.proofs.solve(game, seconds, columns=columns, scores=scores)

    puzzles.shipped()  # Read now, so that no request waits for the disk.

    @route("GET", "/v1/puzzle", PuzzleBody, PuzzleReply)
    async def puzzle(request: Request, response: Response) -> PuzzleReply:
        """A position in which exactly one column wins."""
        body = await read_request(request, PuzzleBody)
        if (rules := rules_if_given(body.rules) or USUAL) != USUAL:
            raise BadRequest(f"there are puzzles for {USUAL} only, and none for {rules}", "rules")
        response.headers["Cache-Control"] = "no-store"  # Without a seed, each reply differs.
        return puzzles.puzzle(body.seed, body.difficulty)

    @route("POST", "/v1/connectx/{agent}", ConnectXBody, ConnectXReply)
    async def connectx(request: Request, agent: Name) -> Response:
        """Give this address to Kaggle's ConnectX runner as an agent."""
        body = await read_request(request, ConnectXBody)
        spec = await moves.loader.resolve(agent, body.rules_asked())
        reply = await moves.move(await read(request, body, spec.rules), spec)
        return _json(to_json({"action": reply["action"]}))


def _match_routes(settings: ServiceSettings, moves: Moves, call_matches: CallMatches) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["matches"])
    key = [Security(HTTPBearer(auto_error=False))]  # For /docs only, which then asks for it.

    def plan(body: MatchBody) -> MatchPlan:
        now = moves.deployed.settings
        rules = implied_rules([body.a, body.b], now.league, rules_if_given(body.rules))
        a, b = now.resolve(body.a, rules, "a"), now.resolve(body.b, rules, "b")
        return plan_match(a, b, body.games, body.seed or 0, Sprt(*body.sprt) if body.sprt else None)

    @router.post("/matches", status_code=202, openapi_extra=as_body(MatchBody), dependencies=key)
    async def start_match(
        request: Request, response: Response, idempotency_key: Key = None
    ) -> MatchState:
        await run_in_threadpool(require_match_access, request, settings)
        body = await read_request(request, MatchBody)
        match_id = _match_id(idempotency_key or request.headers.get(REQUEST_ID_HEADER), body)
        await moves.compile_for(planned := await run_in_threadpool(plan, body))
        state: MatchState = await call_matches("start", planned, match_id)
        response.headers["Location"] = f"/v1/matches/{state.id}"
        return state

    @router.get("/matches", response_model=MatchList, openapi_extra=as_query(MatchPage))
    async def list_matches(request: Request) -> Any:
        page = await read_request(request, MatchPage)
        limit = page.limit or MOST_LISTED
        limits.require_within(limit, MOST_LISTED, "matches on a page", "limit")
        return await call_matches("newest", limit, page.offset or 0, rules_if_given(page.rules))

    @router.get("/matches/{match_id}", response_model=MatchState)
    async def get_match(match_id: str) -> Any:
        return await call_matches("get", match_id)

    @router.delete("/matches/{match_id}", response_model=MatchState, dependencies=key)
    async def cancel_match(request: Request, match_id: str) -> Any:
        await run_in_threadpool(require_match_access, request, settings)
        return await call_matches("cancel", match_id)

    lines: Any = {200: {"content": {"application/x-ndjson": {"schema": {"type": "string"}}}}}

    @router.get("/matches/{match_id}/records", response_class=Response, responses=lines)
    async def match_records(match_id: str) -> Response:
        """The games as JSON Lines, as `c4league match --records` writes them."""
        return Response(await call_matches("records", match_id), media_type="application/x-ndjson")

    return router


def _require_short(seconds: float) -> None:
    limits.require_within(math.ceil(seconds), limits.SOLVE_SECONDS, "seconds", "seconds")


def _match_id(key: str | None, body: MatchBody) -> str:
    """The same for a request that is sent again, on any replica and after any restart."""
    request = (
        key or secrets.token_hex(),
        body.model_dump(exclude=None if body.rules else {"rules"}),
    )
    return hashlib.sha256(ascii(request).encode()).hexdigest()[:16]


def _json(text: bytes | str) -> Response:
    return Response(text, media_type="application/json")
