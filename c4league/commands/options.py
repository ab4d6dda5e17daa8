"""The flags that several commands share. Light to import, so that `--help` is quick."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from c4league import limits
from c4league.runtime.files import require_writable

if TYPE_CHECKING:
    from c4league.agents.kinds import AgentSpec
    from c4league.game.rules import Rules
    from c4league.league.store import League

Switch = Annotated[bool, Parameter(negative=())]
Json = Annotated[Switch, Parameter(help="Print one JSON object and nothing else.")]
Address = Annotated[str | None, Parameter(help="Join the Ray cluster at HOST:PORT.")]
MoveTime = Annotated[
    float | None, Parameter(help="Seconds that a bot may take for a move; 10 by default.")
]
SpareTime = Annotated[
    float | None,
    Parameter(help="Seconds in each game for a bot's moves that take longer; 60 by default."),
]
OpeningsFlag = Annotated[
    str | None,
    Parameter(
        help="Where games start: random, none, or a file of positions or games. By default "
        "random, but none for a bot that keeps its own record of the game."
    ),
]
RulesFlag = Annotated[
    str | None,
    Parameter(
        help="Columns, rows and, unless it is 4, the line's length, as in 8x7 or 9x6x5. "
        "By default a named member's own, or else 7x6."
    ),
]


@Parameter(name="*", group="League")
@dataclass(frozen=True)
class LeagueOptions:
    league: Annotated[
        Path | None, Parameter(help="The league's folder; ./checkpoints by default.")
    ] = None
    no_bundled: Annotated[Switch, Parameter(help="Leave out the bundled members.")] = False

    def open(self) -> "League":
        from c4league.league.store import League

        return League.existing(self.league, bundled=not self.no_bundled)

    def open_for_writing(self) -> "League":
        """Its folder is made when something is first stored."""
        from c4league.league.store import League

        league = League.open(self.league, bundled=not self.no_bundled)
        require_writable(league.folder, "--league", folder=True)
        return league

    def implied_rules(self, agents: Iterable[str], rules: "Rules | str | None") -> "Rules":
        """The one set that they play under: that of `--rules`, or of the members among them."""
        from c4league.game.rules import rules_if_given
        from c4league.league.store import League
        from c4league.names.resolving import implied_rules

        league = League.open(self.league, not self.no_bundled)
        return implied_rules(agents, league, rules_if_given(rules), allow_folders=True)

    def resolve(
        self,
        agent: str,
        move_time: float | None = None,
        rules: "Rules | str | None" = None,
        spare_time: float | None = None,
    ) -> "AgentSpec":
        """With no `rules`, a member has its own, and any other agent the usual ones."""
        from c4league.game.rules import rules_if_given
        from c4league.league.store import League
        from c4league.names.given import on_clock
        from c4league.names.resolving import resolve

        require_clock(move_time, spare_time)
        league = League.open(self.league, not self.no_bundled)
        spec = resolve(agent, league, rules_if_given(rules), allow_folders=True)
        return on_clock(spec, move_time, spare_time)


def require_clock(move_time: float | None, spare_time: float | None) -> None:
    if move_time is not None:
        limits.require_move_time(move_time, "--move-time")
    if spare_time is not None:
        limits.require_spare_time(spare_time, "--spare-time")


DEFAULT_LEAGUE = LeagueOptions()
