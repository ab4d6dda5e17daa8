"""What an agent makes of a game, without proof."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from c4league.agents.kinds import MemberSpec
from c4league.agents.player import Player, load_player, seeds_for
from c4league.errors import UnknownAgent
from c4league.game.position import Position, as_boards
from c4league.game.rules import Rules
from c4league.league.store import League
from c4league.league.titles import best_member

# Values nearer to a win or a loss than to a draw count as one. The least drop keeps a wobble
# across that line from being called a mistake.
DECIDED = 0.5
LEAST_DROP = 0.3
SIMULATIONS = 400  # Of the member that stands in for the solver: under a second for a game.

# Called only if something is left unproven. It gives None where the board has no member.
Estimator: TypeAlias = Callable[[], Player | None]


class Opinion(NamedTuple):
    """Of one move. Both values are for the player who made it."""

    before: float
    after: float
    best_action: int

    def faults(self, action: int) -> bool:
        worse = _outcome(self.after) < _outcome(self.before)
        return bool(worse and self.before - self.after >= LEAST_DROP and action != self.best_action)


def best_of(league: League, rules: Rules, pinned: str | None = None) -> Estimator:
    def load() -> Player | None:
        try:
            return load_player(MemberSpec(best_member(league, rules, pinned=pinned), SIMULATIONS))
        except UnknownAgent:
            return None

    return load


def opinions(player: Player, game: Position, seed: int | None) -> list[Opinion]:
    boards = as_boards([position for position in game.so_far() if position.status == "playing"])
    evaluation, best = player.decide(boards, seeds_for(boards, seed or 0), temperature=0)
    values = evaluation.values.tolist()
    if game.status != "playing":
        values.append(0.0 if game.status == "draw" else -1.0)
    # The next position has had a whole search; the move played may have had one visit.
    return [Opinion(values[ply], -values[ply + 1], int(best[ply])) for ply in range(game.ply)]


def _outcome(value: float) -> float:
    return float(np.sign(value) * (abs(value) > DECIDED))
