"""A bot that is a function of the caller's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from c4league.agents.base import OneAtATime
from c4league.agents.kinds import AgentSpec
from c4league.bots.asking import crash, full_configuration, legal_action, observation_of
from c4league.bots.programs.calling import Fields, arguments_taken, described, whole_number
from c4league.errors import BadRequest
from c4league.game.position import Position
from c4league.game.public import Game
from c4league.game.rules import Rules


@dataclass(frozen=True)
class FunctionSpec(AgentSpec, OneAtATime):
    """A function that is called in this process, with no clock. It is its own agent.

    With one argument, it takes a `Game` and gives a column. With two, it is a Kaggle bot.
    """

    rules: Rules
    function: Callable[..., Any]
    in_league = False
    asked_alone = True

    def __post_init__(self) -> None:
        if arguments_taken(self.function, (1, 2)) is None:
            raise BadRequest(f"{self.name} must take (game), or (observation, configuration)")

    @property
    def name(self) -> str:
        return str(getattr(self.function, "__name__", type(self.function).__name__))

    def load(self) -> Self:
        return self

    def move(self, position: Position, seed: int) -> int:
        is_kaggles = arguments_taken(self.function, (1, 2)) == 2
        told = (
            observation_of(position, self.spare_time),
            full_configuration(self.rules, self.move_time),
        )
        arguments: Any = map(Fields, told) if is_kaggles else [Game.of(position)]
        try:
            answer = whole_number(self.function(*arguments))
        except Exception as error:
            raise crash(f"{self.name} crashed", described(error)) from error
        return legal_action(self.name, answer, position, first=0 if is_kaggles else 1)
