"""The opponents that one runner plays, and its count of the results."""

import functools
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from c4league.agents.base import Evaluation, only_moves
from c4league.agents.kinds import AgentSpec
from c4league.agents.player import Player, load_player, player_of
from c4league.errors import MemberUnloadable
from c4league.game.bitboard import Boards, Ints, legal_mask
from c4league.game.drawing import draw
from c4league.game.rules import Rules
from c4league.league.checkpoint import read_weights
from c4league.nets.compiled import CompiledNetwork

# (opponent, the learner's seat, the learner's half points) -> games
Outcomes: TypeAlias = Counter[tuple[str, str, int]]
Forfeits: TypeAlias = Counter[tuple[str, str]]  # (bot, its fault) -> moves
SEATS = ("first", "second")
LINE_UP = 8
GOLDEN_RATIO = (5**0.5 - 1) / 2  # Steps of this size fill the gaps that earlier ones left.


class Opponent(NamedTuple):
    spec: AgentSpec
    weight: float = 1.0


class _WithStandIn:
    """A bot whose forfeited moves are played at random, so that the game goes on.

    Winning by a forfeit would teach the learner to break the bot, and not to play.
    """

    def __init__(self, bot: Player, forfeits: Forfeits) -> None:
        self._bot, self._forfeits = bot, forfeits
        self._messages: dict[str, str] = {}

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        actions, forfeits = self._bot.moves_or_forfeits(boards, seeds)
        for forfeit in forfeits.values():
            message = self._messages.setdefault(forfeit.cause, forfeit.in_full)
            self._forfeits[self._bot.name, message] += 1
        stand_ins = draw(legal_mask(self._bot.rules, boards), seeds)
        return only_moves(self._bot.rules, np.where(actions < 0, stand_ins, actions))


class Pool:
    """Snapshots are read from their published files, so none can drift with the learner.

    Between two updates, a large pool plays only a line-up drawn from it by weight. That keeps each
    opponent's batch large, and few of them in memory.
    """

    def __init__(self, opponents: Mapping[str, Opponent]) -> None:
        self._known: dict[str, AgentSpec] = {}  # Games may be going on against one that has left.
        self._outcomes: Outcomes = Counter()
        self._forfeits: Forfeits = Counter()
        self._offset: float | None = None
        self._loaded = functools.lru_cache(3 * LINE_UP)(self._load)
        self.update(opponents)

    def update(self, opponents: Mapping[str, Opponent]) -> None:
        self._known |= {name: opponent.spec for name, opponent in opponents.items()}
        self._opponents, self.names = opponents, list(opponents)
        self._totals = np.cumsum([opponent.weight for opponent in opponents.values()])
        self._line_up: list[str] = []

    @property
    def rules(self) -> Rules:
        return self._known[self.names[0]].rules

    def player(self, name: str) -> Player:
        return self._loaded(self._known[name])

    def draw(self, generator: np.random.Generator) -> str:
        """One that is loaded. A member may have been deleted since the last update."""
        while not self._loads(name := self._from_line_up(generator)):
            pass
        return name

    def spread(self, count: int, generator: np.random.Generator) -> list[str]:
        """As `draw`, but several that together stand for the whole pool."""
        while not all(map(self._loads, names := self._evenly(count, generator))):
            pass
        return names

    def record(self, opponent: str, learner_first: bool, half_points: int) -> None:
        self._outcomes[opponent, SEATS[not learner_first], half_points] += 1

    def take_outcomes(self) -> Outcomes:
        outcomes, self._outcomes = self._outcomes, Counter()
        return outcomes

    def take_forfeits(self) -> Forfeits:
        forfeits = self._forfeits.copy()
        self._forfeits.clear()
        return forfeits

    def _from_line_up(self, generator: np.random.Generator) -> str:
        if len(self.names) <= LINE_UP:
            return self._evenly(1, generator)[0]
        self._line_up = self._line_up or self._evenly(LINE_UP, generator)
        return self._line_up[generator.integers(LINE_UP)]

    def _evenly(self, count: int, generator: np.random.Generator) -> list[str]:
        """By weight, at even steps from the oldest to the newest.

        Drawn one by one, they might all be weak, and the win rate would show only that.
        """
        start = generator.random() if self._offset is None else self._offset
        self._offset = (start + GOLDEN_RATIO) % 1
        shares = (np.arange(count) + start) / count
        return [self.names[n] for n in np.searchsorted(self._totals, shares * self._totals[-1])]

    def _loads(self, name: str) -> bool:
        """One that has been deleted leaves the pool."""
        try:
            self.player(name)
        except MemberUnloadable:
            if self.names == [name] or not is_deleted(self._known[name]):
                raise
            self.update({other: self._opponents[other] for other in self.names if other != name})
            return False
        return True

    def _load(self, spec: AgentSpec) -> Player:
        if spec.member and spec.member.card.network:
            return player_of(spec, CompiledNetwork(spec.rules, read_weights(spec.member)))
        player = load_player(spec)
        if spec.asked_alone:
            return Player(spec, _WithStandIn(player, self._forfeits))
        return player


def is_deleted(spec: AgentSpec) -> bool:
    return spec.member is not None and not spec.member.folder.exists()


def is_retired(spec: AgentSpec, retired: set[str]) -> bool:
    return spec.in_league and (spec.member.id if spec.member else spec.name) in retired


def win_rate(outcomes: Outcomes) -> float | None:
    """A draw counts half."""
    points = sum(half_points * games for (_, _, half_points), games in outcomes.items())
    return points / 2 / outcomes.total() if outcomes else None


def by_bot(forfeits: Forfeits) -> dict[str, dict[str, Any]]:
    """How many moves each forfeited, and its commonest fault."""
    bots: dict[str, dict[str, Any]] = {}
    for (name, message), moves in forfeits.most_common():
        bots.setdefault(name, {"moves": 0, "message": message})["moves"] += moves
    return bots


def by_opponent_and_seat(outcomes: Outcomes) -> dict[str, dict[str, dict[str, int]]]:
    return {
        opponent: {
            seat: {
                result: outcomes[opponent, seat, half_points]
                for result, half_points in (("wins", 2), ("draws", 1), ("losses", 0))
            }
            for seat in SEATS
        }
        for opponent in sorted({opponent for opponent, _, _ in outcomes})
    }
