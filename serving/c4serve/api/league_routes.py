"""The routes that show the league: its members, levels, runs and stored games."""

from fastapi import APIRouter, Request

from c4league import limits
from c4league.arena.stored_games import RecordsReply
from c4league.game.rules import USUAL, Rules, rules_if_given
from c4league.league.schemas import LevelsReply, MemberReply, MembersReply, RulesReply
from c4league.reports.schemas import RunReply, RunsReply
from c4serve.api.bodies import Listing, MembersListing, Name, RecordsPage, RunName
from c4serve.api.fields import as_query, read_request
from c4serve.engine.listings import Listings

USUAL_RECORDS, MOST_RECORDS = 20, 1000


def league_routes(listings: Listings) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["members"])

    async def asked(request: Request) -> Rules | None:
        return rules_if_given((await read_request(request, Listing)).rules)

    @router.get("/rules")
    async def rules() -> RulesReply:
        """Those that have a member. Baselines and the solver play any others too."""
        return await listings.rules()

    @router.get("/members", openapi_extra=as_query(MembersListing))
    async def members(request: Request) -> MembersReply:
        """With the entrants."""
        query = await read_request(request, MembersListing)
        return await listings.members(rules_if_given(query.rules) or USUAL, bool(query.latest))

    @router.get("/levels", openapi_extra=as_query(Listing))
    async def levels(request: Request) -> LevelsReply:
        return await listings.levels(await asked(request) or USUAL)

    @router.get("/members/{member_id}", openapi_extra=as_query(Listing))
    async def member(request: Request, member_id: Name) -> MemberReply:
        return await listings.member(member_id.strip().lower(), await asked(request))

    @router.get("/runs", openapi_extra=as_query(Listing))
    async def runs(request: Request) -> RunsReply:
        """What `c4league report` gives, for every run or those of some rules. It plays no games."""
        return await listings.runs(await asked(request))

    @router.get("/runs/{name}")
    async def run(name: RunName) -> RunReply:
        return await listings.run(name)

    @router.get("/records", openapi_extra=as_query(RecordsPage))
    async def records(request: Request) -> RecordsReply:
        """An agent's stored games."""
        page = await read_request(request, RecordsPage)
        start, limit = page.offset or 0, page.limit or USUAL_RECORDS
        limits.require_within(limit, MOST_RECORDS, "games on a page", "limit")
        names, rules = (page.agent, page.opponent), rules_if_given(page.rules)
        return await listings.records(names, rules, page.result, range(start, start + limit))

    return router
