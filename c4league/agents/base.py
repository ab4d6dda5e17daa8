"""The `Agent` interface, and how a move is drawn from an evaluation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from c4league.errors import BadRequest
from c4league.game.bitboard import Boards, Flags, Floats, Ints
from c4league.game.drawing import draw
from c4league.game.position import Position, as_positions
from c4league.game.rules import Rules


@dataclass(frozen=True)
class Evaluation:
    """An agent's view of B live games. Values are -1 to 1, for the player about to move."""

    probabilities: Floats  # [B, columns]; 0 on full ones, and each row sums to 1.
    values: Floats  # [B]; NaN where the agent has none.
    action_values: Floats  # [B, columns]; NaN where no search went.
    best: Ints  # [B]; the move at temperature 0. No other has a higher probability.
    # The rest are None for an agent that has no such thing.
    proven: Flags | None = None  # [B]; where the value is the position's true outcome.
    simulations: Ints | None = None  # [B] that ran.
    visits: Ints | None = None  # [B, columns]
    # From a row and an action, the play that is expected from there, in digits, with that move.
    line: Callable[[int, int], str] | None = None


class Agent(Protocol):
    """It is made for one set of rules."""

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        """Row i depends on `boards[i]` and `seeds[i]` alone; a member's on the board alone.

        An agent that saves work by finding just one move also has `evaluate_for_drawing`, which is
        called instead when there is a temperature.
        """


class OneAtATime:
    """An agent that gives only a move, for one position at a time: somebody else's bot."""

    rules: Rules
    faults_shown: set[str] | None = None  # Their kinds, where several players share one bot.

    def move(self, position: Position, seed: int) -> int:
        """A legal action, or `Forfeit`."""
        raise NotImplementedError

    def evaluate(self, boards: Boards, seeds: Ints) -> Evaluation:
        positions = as_positions(self.rules, boards)
        return only_moves(self.rules, np.array(list(map(self.move, positions, seeds.tolist()))))

    def new_game(self) -> None:
        """The next position begins a game, with nothing kept from earlier ones."""

    def close(self) -> None:
        """End whatever it started. Asking it again starts that again."""


def only_moves(rules: Rules, actions: Ints) -> Evaluation:
    unknown = np.full((len(actions), rules.columns), np.nan, np.float32)
    return Evaluation(
        np.eye(rules.columns, dtype=np.float32)[actions], unknown[:, 0], unknown, actions
    )


def choose(evaluation: Evaluation, temperature: float, seeds: Ints) -> Ints:
    if temperature == 0:
        return evaluation.best
    probabilities = evaluation.probabilities.astype(np.float64)
    # With the largest at 1, no temperature can turn a whole row to zeros.
    relative = probabilities / probabilities.max(axis=1, keepdims=True)
    return draw(np.where(relative > 0, relative ** (1 / temperature), 0), seeds)


def checked_temperature(temperature: float, field: str) -> float:
    if not 0 <= temperature < float("inf"):
        raise BadRequest(f"a temperature is a number from 0 up, not {temperature}", field)
    return float(temperature)
