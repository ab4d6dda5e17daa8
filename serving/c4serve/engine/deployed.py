"""Following the league's aliases. One moves here only when its new member is ready to answer."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import replace

from c4league.agents.kinds import MemberSpec
from c4league.errors import LeagueError
from c4league.league.aliases import alias_files
from c4league.league.card import Member
from c4league.league.checkpoint import read_network
from c4league.league.contents import warn_once
from c4league.league.in_use import Use, using
from c4league.nets.compiled import Network
from c4serve.engine.kernels import Kernels
from c4serve.engine.lanes import Lane
from c4serve.engine.rehearsals import needs_of
from c4serve.metrics import Metrics
from c4serve.settings import ServiceSettings

POLL_SECONDS = 0.2
RETRY_POLLS = 25  # After a member that couldn't be loaded.


class Deployed:
    """`settings` has the aliases as they are served, and `networks` has their members'."""

    def __init__(self, settings: ServiceSettings, kernels: Kernels, metrics: Metrics) -> None:
        self.settings, self.networks = settings, dict[Member, Network]()
        self._league, self._kernels = settings.league, kernels
        self._lane = Lane("aliases", 1, 1, metrics)  # So that it never waits behind requests.
        self._earlier: dict[Member, Network] = {}

    def network_of(self, member: Member) -> Network | None:
        """Also of one that an alias has just left, which a request on its way may still name."""
        return self.networks.get(member) or self._earlier.get(member)

    def load_here(self) -> None:
        """For a replica that takes no requests yet."""
        self._switch(*self._read()[:2])

    async def follow(self, moved: Callable[[], None]) -> None:
        """Meanwhile it keeps `prune` from a member that is pinned by its id."""
        with contextlib.ExitStack() as stack:
            if (best := self.settings.best) in replace(self._league, bundled=False).ids():
                stack.enter_context(using(self._league, Use(by="a service", members=[best])))
            await self._follow(moved)

    async def _follow(self, moved: Callable[[], None]) -> None:
        seen, wait = None, 0
        while True:
            with contextlib.suppress(OSError):  # A shared disk may be away for a moment.
                files = await self._lane.run(lambda: alias_files(self._league.folder))
                if files != seen or not (wait := wait - 1):
                    held, networks, failed = await self._lane.run(self._read)
                    for member in networks.keys() - self.networks.keys():
                        await self._kernels.load(member.rules, needs_of(MemberSpec(member, 2)))
                    self._switch(held, networks)
                    moved()
                    seen, wait = files, RETRY_POLLS * failed
            await asyncio.sleep(POLL_SECONDS)

    def _read(self) -> tuple[dict[str, Member], dict[Member, Network], bool]:
        """An alias whose member can't be loaded stays where it was. So does best's, if removed."""
        before, held, networks, failed = dict(self.settings.league.held), {}, {}, False
        wanted = self._league.aliases()
        for name in alias_files(self._league.folder):
            try:
                member = wanted.get(name) or self._league.member(name)
                # Straight from its file: building RLlib's policy would hold up other requests.
                networks[member] = self.network_of(member) or read_network(member)
                held[name] = member
            except LeagueError as error:
                removed = error.code == "unknown_agent"
                failed |= not removed
                if name in before and (name == self.settings.best or not removed):
                    warn_once(f"{name} stays {before[name].id} here: {error.message}")
                    held[name], networks[before[name]] = before[name], self.networks[before[name]]
        return held, networks, failed

    def _switch(self, held: dict[str, Member], networks: dict[Member, Network]) -> None:
        if networks.keys() != self.networks.keys():
            self._earlier, self.networks = self.networks, networks
        league = replace(self._league, held=tuple(held.items()))
        self.settings = replace(self.settings, league=league)
