"""The kinds of agent. Each knows its name, its cost, how to load, and if its games are kept."""

from dataclasses import dataclass
from typing import Self

from c4league.agents.base import Agent
from c4league.agents.baselines import OpenSpielMctsAgent, RandomAgent
from c4league.agents.member import PolicyAgent, SearchAgent, timed_agent
from c4league.agents.negamax import NegamaxAgent
from c4league.agents.networks import network_of
from c4league.agents.styles import LevelAgent, Style
from c4league.game.rules import Rules
from c4league.league.card import Member
from c4league.league.matches import SEARCH_VERSION, Side
from c4league.nets.compiled import Network

MOVE_SECONDS = 10.0
SPARE_SECONDS = 60.0  # Kaggle's, for a game's moves that take longer.
SIMULATIONS_A_MILLISECOND = 50  # Of the best member on a laptop's core, roughly.
SIMULATIONS_A_PERFECT_MOVE = 500  # Over a whole game; one early move may take far longer.
LEVEL_PREFIX = "level:"


def negamax_cost(rules: Rules, depth: float) -> int:
    """In simulations. Each ply doubles it with seven columns, and adds more with more."""
    return int((2 * rules.columns / 7) ** depth)


class AgentSpec:
    """An agent that has been found and checked, but not loaded. Each kind is a subclass."""

    rules: Rules
    member: Member | None = None
    address: str | None = None
    effort: int = 0  # Simulations, or negamax's depth.
    temperature: float = 0.0
    move_time: float = MOVE_SECONDS
    spare_time: float = SPARE_SECONDS
    in_league: bool = True  # Whether its name means the same agent to the whole league.
    # Whether it must be asked for one move at a time, from this process, and may forfeit a game.
    asked_alone: bool = False

    @property
    def name(self) -> str:
        raise NotImplementedError

    def load(self) -> Agent:
        assert self.member, "a kind that has no member needs a `load` of its own"
        return self.around(network_of(self.member))

    def around(self, network: Network) -> Agent:
        """The agent, for a caller that has loaded the member's network itself."""
        if not self.effort:
            return PolicyAgent(network)
        return SearchAgent(self.rules, network, self.effort)

    @property
    def simulations(self) -> int:
        """The cost of one move, as the simulations that take about as long."""
        return self.effort

    @property
    def storable(self) -> bool:
        """Whether its games may count toward ratings."""
        return self.in_league

    @property
    def needs_empty_board(self) -> bool:
        """Whether it keeps its own record of a game. Finding that out may take a bot some games."""
        return False

    @property
    def reference(self) -> str:
        """Text that resolves to this same agent."""
        return self.name

    @property
    def side(self) -> Side:
        return Side(name=self.name)

    @property
    def _drawn(self) -> str:
        return f"~{self.temperature!r}".removesuffix(".0") if self.temperature else ""

    def require_ready(self) -> None:
        """Refuse, before any work is done, an agent that couldn't play."""
        if self.member:
            self.member.verify()

    def with_move_time(self, seconds: float) -> Self:
        return self

    def with_spare_time(self, seconds: float) -> Self:
        return self

    def for_service(self) -> Self:
        """As it plays many people at once."""
        return self

    def for_training(self) -> Self:
        """As it plays in a run, which nobody watches and no fault of its own may stop."""
        return self


class _OfMember(AgentSpec):
    member: Member

    @property
    def rules(self) -> Rules:  # type: ignore[override]
        return self.member.rules


@dataclass(frozen=True)
class MemberSpec(_OfMember):
    """A member's policy, with `effort` simulations of search around it."""

    member: Member
    effort: int = 0
    temperature: float = 0.0
    in_league: bool = True  # False for a folder from elsewhere.

    @property
    def name(self) -> str:
        return f"{self.member.name}@{self.effort}{self._drawn}"

    @property
    def reference(self) -> str:
        if self.in_league:
            return self.name
        return f"{self.member.folder}{self.name.removeprefix(self.member.name)}"

    @property
    def side(self) -> Side:
        search = SEARCH_VERSION if self.simulations else 1
        return Side(name=self.name, fingerprint=self.member.card.fingerprint, search=search)


@dataclass(frozen=True)
class TimedSpec(MemberSpec):
    """A member that searches for a time. How well it plays depends on the machine."""

    milliseconds: int = 1000
    storable = False

    @property
    def name(self) -> str:
        seconds, rest = divmod(self.milliseconds, 1000)
        time = f"{self.milliseconds}ms" if rest else f"{seconds}s"
        return f"{self.member.name}@{time}{self._drawn}"

    @property
    def simulations(self) -> int:
        return self.milliseconds * SIMULATIONS_A_MILLISECOND

    def around(self, network: Network) -> Agent:
        return timed_agent(self.rules, network, self.milliseconds / 1000)


@dataclass(frozen=True)
class LevelSpec(_OfMember):
    """A level of fixed strength. Its games are stored as a baseline's are, under its name alone."""

    level: str
    style: Style
    member: Member
    temperature = 1.0

    @property
    def name(self) -> str:
        return self.level

    @property
    def simulations(self) -> int:
        solves = self.style.exact_from < self.rules.cells
        return negamax_cost(self.rules, self.style.sight) + SIMULATIONS_A_PERFECT_MOVE * solves

    def around(self, network: Network) -> Agent:
        return LevelAgent(self.rules, network, self.style)


@dataclass(frozen=True)
class PerfectSpec(AgentSpec):
    rules: Rules
    temperature: float = 0.0
    simulations = SIMULATIONS_A_PERFECT_MOVE

    @property
    def name(self) -> str:
        return f"perfect{self._drawn}"

    def load(self) -> Agent:
        from c4league.agents.perfect import PerfectAgent  # The solver's kernels load only for it.

        return PerfectAgent(self.rules)


@dataclass(frozen=True)
class RandomSpec(AgentSpec):
    rules: Rules
    name = "random"

    def load(self) -> Agent:
        return RandomAgent(self.rules)


@dataclass(frozen=True)
class NegamaxSpec(AgentSpec):
    rules: Rules
    effort: int

    @property
    def name(self) -> str:
        return f"negamax-{self.effort}"

    @property
    def simulations(self) -> int:
        return negamax_cost(self.rules, self.effort)

    def load(self) -> Agent:
        return NegamaxAgent(self.rules, self.effort)


@dataclass(frozen=True)
class MctsSpec(AgentSpec):
    rules: Rules
    effort: int

    @property
    def name(self) -> str:
        return f"mcts-{self.effort}"

    def load(self) -> Agent:
        return OpenSpielMctsAgent(self.rules, self.effort)
