"""The routes that keep and count people's games."""

from collections.abc import Callable
from typing import TypeVar

from fastapi import APIRouter, Request

from c4league.arena.people import PeopleReply, PeoplesGames, PersonsGame
from c4league.errors import NotFound, NotSaved
from c4league.game.notation import read_position
from c4league.game.rules import USUAL, rules_if_given
from c4serve.api.access import require_known_page
from c4serve.api.bodies import GameBody, Key, Listing
from c4serve.api.fields import as_body, as_query, read_request, size_of
from c4serve.engine.lanes import Lane
from c4serve.engine.moves import Moves
from c4serve.errors import Forbidden
from c4serve.metrics import Metrics
from c4serve.settings import ServiceSettings

MOST_WAITING = 64

T = TypeVar("T")


def people_routes(settings: ServiceSettings, moves: Moves, metrics: Metrics) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["people"], include_in_schema=settings.keep_games)
    store, lane = PeoplesGames(settings.state), Lane("games", 2, MOST_WAITING, metrics)

    def require_keeping() -> None:
        if not settings.keep_games:
            raise NotFound("this service keeps no games; it was started without --keep-games")

    async def in_store(work: Callable[[], T]) -> T:
        try:
            return await lane.run(work)
        except NotSaved as error:
            raise Forbidden(f"games are off until --state is mended: {error.message}") from error

    @router.post(
        "/games", status_code=201, openapi_extra=as_body(GameBody), response_model_exclude_none=True
    )
    async def keep_game(request: Request, idempotency_key: Key = None) -> PersonsGame:
        """A finished game that a person played. It never counts in the ratings."""
        require_keeping()
        require_known_page(request, settings, "send games")
        body = await read_request(request, GameBody)
        spec = await moves.loader.resolve(body.agent, body.rules)
        game = await moves.read(
            lambda rules: read_position(rules, body.moves),
            spec.rules,
            await size_of(request),
            False,
        )
        token = body.id or idempotency_key
        return await in_store(lambda: store.add(game, spec.name, body.side, token))

    @router.get("/games/summary", openapi_extra=as_query(Listing))
    async def games_summary(request: Request) -> PeopleReply:
        """How people have fared against each agent."""
        require_keeping()
        rules = rules_if_given((await read_request(request, Listing)).rules) or USUAL
        return await in_store(lambda: store.summary(rules))

    return router
