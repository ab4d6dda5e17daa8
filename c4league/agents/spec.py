"""What an agent's name means: `ID@N~T`, `best`, a baseline, a folder or an address."""

import re
from dataclasses import dataclass
from pathlib import Path

from c4league import limits
from c4league.agents.connectx import connect, parse_address
from c4league.errors import AgentFailed, BadRequest, UnknownAgent, quoted
from c4league.league.card import CARD_FILE, Member
from c4league.league.matches import Side
from c4league.league.store import League
from c4league.league.titles import best_member

BEST_SIMULATIONS = 1000
LONGEST_NAME = 1000
MOVE_SECONDS = 10.0
_BASELINE = re.compile(r"random|(negamax|mcts)(?:-([0-9]+))?")
_NAME = re.compile(r"(.*?)(?:@([^@~/]*))?(?:~([^@~/]*))?", re.DOTALL)


@dataclass(frozen=True)
class AgentSpec:
    """An agent that has been found and checked, but not loaded."""

    member: Member | None = None
    baseline: str | None = None  # "random", "negamax" or "mcts".
    effort: int = 0  # Simulations, or negamax's depth.
    temperature: float = 0.0
    address: str | None = None  # Of an agent that speaks ConnectX.
    move_time: float = MOVE_SECONDS  # What that agent may take.
    in_league: bool = True  # A folder from elsewhere has no name that a match could be stored by.

    @property
    def name(self) -> str:
        if self.address is not None:
            return self.address
        if self.member is None:
            return "random" if self.baseline == "random" else f"{self.baseline}-{self.effort}"
        drawn = f"~{self.temperature!r}".removesuffix(".0") if self.temperature else ""
        return f"{self.member.id}@{self.effort}{drawn}"

    @property
    def reference(self) -> str:
        """Text that resolves to this same agent: its name, with a folder for one from outside."""
        if self.member is None or self.in_league:
            return self.name
        return f"{self.member.folder}{self.name.removeprefix(self.member.id)}"

    @property
    def side(self) -> Side:
        return Side(
            name=self.name, fingerprint=self.member.card.fingerprint if self.member else None
        )

    def require_ready(self) -> None:
        """Refuse a damaged member, or an address where nothing listens, before any work."""
        if self.member is not None:
            self.member.verify()
        if self.address is not None:
            try:
                connect(parse_address(self.address)).close()
            except AgentFailed as error:
                raise BadRequest(error.message) from error

    @property
    def simulations(self) -> int:
        """The work of one move. For negamax, the simulations that take about as long."""
        return 2**self.effort if self.baseline == "negamax" else self.effort


def resolve(
    text: str | None,
    league: League,
    *,
    best: str | None = None,
    allow_folders: bool = False,
    field: str = "agent",
) -> AgentSpec:
    """`best` pins the member that the name "best" means.

    `allow_folders` allows addresses too. No route may set it.
    """
    text = "best" if text is None else text.strip()
    if text.lower().startswith(("http://", "https://")):
        if not allow_folders:
            raise UnknownAgent("an agent at an address plays on the command line only", field)
        parse_address(text)
        return AgentSpec(address=text, in_league=False)
    parts = _NAME.fullmatch(text) if 0 < len(text) <= LONGEST_NAME else None
    if parts is None:
        raise BadRequest(f'{quoted(text)} is not an agent; try "best" or "ID@100"', field)
    base, effort, temperature = (part and part.strip() for part in parts.groups())
    name = base.lower()
    if baseline := _BASELINE.fullmatch(name):
        if effort is not None or temperature is not None:
            raise BadRequest(f"{name} is a baseline; only members take @N and ~T", field)
        return _baseline(baseline[1] or name, baseline[2], field)

    default = BEST_SIMULATIONS if name == "best" else 0
    simulations = default if effort is None else _simulations(effort, field)
    drawn_at = 0.0 if temperature is None else _temperature(temperature, field)
    try:
        if name == "best":
            member = league.member(best) if best else best_member(league)
        else:
            member = league.member(name, field)
    except UnknownAgent:
        if not allow_folders or (outside := _member_in_folder(base)) is None:
            raise
        known = outside in league.members(with_retired=True)
        return AgentSpec(outside, effort=simulations, temperature=drawn_at, in_league=known)
    return AgentSpec(member, effort=simulations, temperature=drawn_at)


def _member_in_folder(text: str) -> Member | None:
    try:
        folder = Path(text).expanduser().resolve()
        return Member.read(folder) if text and (folder / CARD_FILE).exists() else None
    except (OSError, ValueError, RuntimeError):  # Not even a path.
        return None


def _baseline(kind: str, digits: str | None, field: str) -> AgentSpec:
    if kind == "random":
        return AgentSpec(baseline=kind)
    limit, unit, example = (limits.SIMULATIONS_A_MOVE, "simulations a move", 1000)
    if kind == "negamax":
        limit, unit, example = limits.DEPTH, "moves of depth", 4
    if digits is None or int(digits) == 0:
        raise BadRequest(f"{kind} needs 1 or more {unit}, as in {kind}-{example}", field)
    limits.require_within(int(digits), limit, unit, field)
    return AgentSpec(baseline=kind, effort=int(digits))


def _simulations(text: str, field: str) -> int:
    if not re.fullmatch("[0-9]+", text):
        raise BadRequest(f"after @ comes a whole number of simulations, not {quoted(text)}", field)
    limits.require_within(int(text), limits.SIMULATIONS_A_MOVE, "simulations a move", field)
    return int(text)


def _temperature(text: str, field: str) -> float:
    try:
        return checked_temperature(float(text), field)
    except ValueError:
        raise BadRequest(f"after ~ comes a temperature, not {quoted(text)}", field) from None


def checked_temperature(temperature: float, field: str) -> float:
    if not 0 <= temperature < float("inf"):
        raise BadRequest(f"a temperature is a number from 0 up, not {temperature}", field)
    return float(temperature)
