"""What the service shows of its league. Each list is made again only when that has changed."""

import contextlib
import os
from collections.abc import Callable
from typing import Any, TypeVar

from c4league.arena.stored_games import RecordsReply, Result, anyone, page_of_records, picking
from c4league.game.rules import USUAL, Rules
from c4league.league.card import CARD_FILE
from c4league.league.contents import MATCHES, MEASURES, RETIRED, TITLES
from c4league.league.entrants import ENTRANTS
from c4league.league.in_use import uses
from c4league.league.listing import describe_member, list_members, list_rules
from c4league.league.schemas import LevelsReply, MemberReply, MembersReply, RulesReply
from c4league.league.store import League
from c4league.names.resolving import implied_rules, list_levels
from c4league.reports.figures import Figures
from c4league.reports.runs import StoredRun, run_named, stored_runs
from c4league.reports.schemas import RunReply, RunsReply
from c4serve.engine.deployed import Deployed
from c4serve.engine.lanes import Lane
from c4serve.metrics import Metrics

MOST_WAITING = 256

T = TypeVar("T")


class Listings:
    def __init__(self, deployed: Deployed, metrics: Metrics) -> None:
        self._deployed = deployed
        self._ratings = _Remembered("ratings", lambda: _contents_of(self._league), metrics)
        # Apart, since a run's first figures take seconds.
        self._runs = _Remembered("runs", lambda: _contents_for_runs(self._league), metrics)
        self._records = Lane("records", 1, MOST_WAITING, metrics)

    @property
    def _league(self) -> League:
        return self._deployed.settings.league

    @property
    def _best(self) -> str | None:
        return self._deployed.settings.best

    async def rules(self) -> RulesReply:
        listed = await self._ratings.get("rules", lambda: list_rules(self._league))
        return listed.model_copy(update={"keeps_games": self._deployed.settings.keep_games})

    async def members(self, rules: Rules, latest: bool = False) -> MembersReply:
        return await self._ratings.get(
            ("members", rules, latest),
            lambda: list_members(self._league, rules, self._best, latest),
        )

    async def levels(self, rules: Rules) -> LevelsReply:
        return await self._ratings.get(("levels", rules), lambda: list_levels(self._league, rules))

    async def member(self, member_id: str, rules: Rules | None) -> MemberReply:
        for listed in (await self.members(rules or USUAL)).members:
            if listed.id == member_id:
                return listed
        return await self._ratings.get(
            ("member", member_id, rules),
            lambda: describe_member(self._league, member_id, self._best, rules),
        )

    async def runs(self, rules: Rules | None) -> RunsReply:
        def every() -> RunsReply:
            runs = [run for run in self._stored_runs().values() if rules in (None, run.rules)]
            return RunsReply(runs=list(map(self._figures, runs)))

        return await self._runs.get(("runs", rules), every)

    async def run(self, name: str) -> RunReply:
        return await self._runs.get(
            None, lambda: self._figures(run_named(self._stored_runs(), name))
        )

    async def records(
        self,
        names: tuple[str | None, str | None],
        rules: Rules | None,
        result: Result | None,
        page: range,
    ) -> RecordsReply:
        def read() -> RecordsReply:
            board = implied_rules(names, league := self._league, rules)
            a, b = (picking([n], league, board, self._best) if n else anyone for n in names)
            return page_of_records(league, board, (a, b), result, page)

        return await self._records.run(read)

    def _stored_runs(self) -> dict[str, StoredRun]:
        return self._runs.known("stored", lambda: stored_runs(self._league))

    def _figures(self, run: StoredRun) -> RunReply:
        figures = self._runs.known(run.rules, lambda: Figures(self._league, run.rules))
        return self._runs.known(("run", run.name), lambda: figures.of(run))


class _Remembered:
    """All of its work is done on one thread of its own, so it needs no lock."""

    def __init__(self, name: str, contents: Callable[[], object], metrics: Metrics) -> None:
        self._lane = Lane(name, 1, MOST_WAITING, metrics)
        self._read_contents, self._metrics = contents, metrics
        self._contents: object = None
        self._known: dict[object, Any] = {}

    async def get(self, name: object, make: Callable[[], T]) -> T:
        """With no name, the answer itself isn't kept."""

        def current() -> T:
            if (contents := self._read_contents()) != self._contents:
                self._contents, self._known = contents, {}
            return make() if name is None else self.known(name, make)

        return await self._lane.run(current)

    def known(self, name: object, make: Callable[[], T]) -> T:
        """For work that is on its thread already."""
        if name not in self._known:
            self._known[name] = make()
            self._metrics.fits.inc()
        found: T = self._known[name]
        return found


def _contents_of(league: League) -> set[object]:
    """Changes whenever a listing could. Match files never change, so their names are enough."""
    contents: set[object] = {*league.held}
    with contextlib.suppress(OSError):
        contents.update(os.listdir(league.folder / MATCHES))  # noqa: PTH208  # Paths are slow.
    # A member's folder changes when one of its files goes.
    for pattern in ("[!._]*", f"*/{CARD_FILE}", f"{TITLES}/*", f"{RETIRED}/*", f"{ENTRANTS}/*"):
        for path in league.folder.glob(pattern):
            with contextlib.suppress(OSError):
                status = path.stat()
                contents.add((path, status.st_mtime_ns, status.st_size))
    return contents


def _contents_for_runs(league: League) -> object:
    """Of the measures, only those that `report` alone takes."""
    taken = {path for path in league.entries(MEASURES) if "mistakerate" not in path.name}
    return _contents_of(league), taken, uses(league)
