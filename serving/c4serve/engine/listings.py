"""The lists of rules, members and levels. Each is made again only when the league has changed."""

import contextlib
import os
from collections.abc import Callable
from typing import Any, TypeVar

from c4league.game.rules import USUAL, Rules
from c4league.league.card import CARD_FILE
from c4league.league.listing import describe_member, list_members, list_rules
from c4league.league.schemas import LevelsReply, MemberReply, MembersReply, RulesReply
from c4league.league.store import MATCHES, RETIRED, TITLES, League
from c4league.names.resolving import list_levels
from c4serve.engine.lanes import Lane
from c4serve.metrics import Metrics

MOST_WAITING = 256

T = TypeVar("T")


class Listings:
    """All of its work is done on one thread of its own, so it needs no lock."""

    def __init__(self, league: League, best: str | None, metrics: Metrics) -> None:
        self._league, self._best, self._metrics = league, best, metrics
        self._lane = Lane("ratings", 1, MOST_WAITING, metrics)
        self._contents: object = None
        self._known: dict[object, Any] = {}

    async def rules(self) -> RulesReply:
        return await self._get("rules", lambda: list_rules(self._league))

    async def members(self, rules: Rules) -> MembersReply:
        return await self._get(
            ("members", rules), lambda: list_members(self._league, rules, self._best)
        )

    async def levels(self, rules: Rules) -> LevelsReply:
        return await self._get(("levels", rules), lambda: list_levels(self._league, rules))

    async def member(self, member_id: str, rules: Rules | None) -> MemberReply:
        for listed in (await self.members(rules or USUAL)).members:
            if listed.id == member_id:
                return listed
        return await self._get(
            ("member", member_id, rules),
            lambda: describe_member(self._league, member_id, self._best, rules),
        )

    async def _get(self, name: object, fit: Callable[[], T]) -> T:
        def current() -> Any:
            if (contents := _contents_of(self._league)) != self._contents:
                self._contents, self._known = contents, {}
            if name not in self._known:
                self._known[name] = fit()
                self._metrics.fits.inc()
            return self._known[name]

        return await self._lane.run(current)


def _contents_of(league: League) -> set[object]:
    """Changes whenever a listing could. Match files never change, so their names are enough."""
    contents: set[object] = set()
    with contextlib.suppress(OSError):
        contents.update(os.listdir(league.folder / MATCHES))  # noqa: PTH208  # Paths are slow.
    for pattern in (f"*/{CARD_FILE}", f"{TITLES}/*", f"{RETIRED}/*"):
        for path in league.folder.glob(pattern):
            with contextlib.suppress(OSError):
                status = path.stat()
                contents.add((path, status.st_mtime_ns, status.st_size))
    return contents
