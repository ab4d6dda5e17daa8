"""The HTTP routes. They read requests and shape replies; the work is done elsewhere."""

from collections.abc import Awaitable, Callable
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from c4league.arena.levels import list_levels
from c4league.arena.match import MatchPlan, plan_match
from c4league.arena.statistics import Sprt
from c4league.league.listing import describe_member, list_members
from c4league.schemas import (
    AnalysisReply,
    BatchReply,
    ErrorReply,
    LevelsReply,
    MemberReply,
    MembersReply,
    MoveReply,
    PositionReply,
)
from c4serve import moves
from c4serve.access import require_match_access
from c4serve.error_replies import add_error_handlers
from c4serve.match_queue import MatchList, MatchState
from c4serve.requests import (
    AnalysisBody,
    BatchBody,
    MatchBody,
    MoveBody,
    PositionBody,
    documented,
    read_request,
)
from c4serve.settings import ServiceSettings

STATIC = Path(__file__).with_name("static")

# Calls a method of the `MatchQueue`, by name, wherever that lives.
CallMatches: TypeAlias = Callable[..., Awaitable[Any]]


def create_app(settings: ServiceSettings, call_matches: CallMatches) -> FastAPI:
    app = FastAPI(
        title="connect4-league",
        version=metadata.version("connect4-league"),
        responses={"default": {"model": ErrorReply}},
        redoc_url=None,
    )
    add_error_handlers(app)
    app.include_router(_move_routes(settings), prefix="/v1")
    app.include_router(_member_routes(settings), prefix="/v1")
    app.include_router(_match_routes(settings, call_matches), prefix="/v1")

    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    async def board() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app


def _move_routes(settings: ServiceSettings) -> APIRouter:
    router = APIRouter(tags=["moves"])

    @router.get("/move", response_model=MoveReply)
    @router.post("/move", response_model=MoveReply, openapi_extra=documented(MoveBody))
    async def move(request: Request) -> Response:
        return await _reply(moves.answer_move, settings, await read_request(request, MoveBody))

    @router.post("/move/batch", response_model=BatchReply, openapi_extra=documented(BatchBody))
    async def batch(request: Request) -> Response:
        return await _reply(moves.answer_batch, settings, await read_request(request, BatchBody))

    @router.get("/position")
    @router.post("/position", openapi_extra=documented(PositionBody))
    async def position(request: Request) -> PositionReply:
        return moves.describe_position((await read_request(request, PositionBody)).position())

    @router.post("/analysis", response_model=AnalysisReply, openapi_extra=documented(AnalysisBody))
    async def analysis(request: Request) -> Response:
        body = await read_request(request, AnalysisBody)
        return await _reply(moves.answer_analysis, settings, body)

    return router


def _member_routes(settings: ServiceSettings) -> APIRouter:
    router = APIRouter(tags=["members"])

    @router.get("/members")
    def members() -> MembersReply:
        return list_members(settings.league, settings.best)

    @router.get("/levels")
    def levels() -> LevelsReply:
        return list_levels(settings.league)

    @router.get("/members/{member_id}")
    def member(member_id: str) -> MemberReply:
        return describe_member(settings.league, member_id.strip().lower(), settings.best)

    return router


def _match_routes(settings: ServiceSettings, call_matches: CallMatches) -> APIRouter:
    router = APIRouter(tags=["matches"])

    def plan(body: MatchBody) -> MatchPlan:
        a, b = settings.resolve(body.a, "a"), settings.resolve(body.b, "b")
        return plan_match(a, b, body.games, body.seed or 0, Sprt(*body.sprt) if body.sprt else None)

    @router.post("/matches", status_code=202, openapi_extra=documented(MatchBody))
    async def start_match(request: Request, response: Response) -> MatchState:
        require_match_access(request, settings)
        body = await read_request(request, MatchBody)
        state: MatchState = await call_matches("start", await run_in_threadpool(plan, body))
        response.headers["Location"] = f"/v1/matches/{state.id}"
        return state

    @router.get("/matches", response_model=MatchList)
    async def list_matches() -> Any:
        return await call_matches("newest")

    @router.get("/matches/{match_id}", response_model=MatchState)
    async def get_match(match_id: str) -> Any:
        return await call_matches("get", match_id)

    @router.delete("/matches/{match_id}", response_model=MatchState)
    async def cancel_match(request: Request, match_id: str) -> Any:
        require_match_access(request, settings)
        return await call_matches("cancel", match_id)

    @router.get("/matches/{match_id}/records", response_class=Response)
    async def match_records(match_id: str) -> Response:
        """The games as JSON Lines, as `c4league match --records` writes them."""
        return Response(await call_matches("records", match_id), media_type="application/x-ndjson")

    return router


async def _reply(work: Callable[..., BaseModel], *arguments: object) -> Response:
    """On a thread, with its JSON: on the event loop it would stall every other request."""
    text = await run_in_threadpool(lambda: work(*arguments).model_dump_json())
    return Response(text, media_type="application/json")
