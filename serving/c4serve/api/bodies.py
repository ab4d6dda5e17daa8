"""The fields of each request, with the examples that `/docs` shows."""

import re
from typing import Annotated, Any

from fastapi import Header, Path
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SkipValidation, WithJsonSchema

from c4league.agents.schemas import MoveReply
from c4league.arena.stored_games import Result
from c4league.errors import BadRequest, quoted
from c4league.game.notation import read_position
from c4league.game.position import Position
from c4league.game.rules import LINES, SIDES, USUAL, Rules, one_set, rules_if_given
from c4serve.api.error_schema import ErrorReply

LONGEST_ID = 200
_LARGEST_ID = 10**LONGEST_ID
_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can spell one, but UTF-8 can't.


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it must be a number, not true or false")
    return value


def is_id(value: object) -> bool:
    if type(value) is str:
        return len(value) <= LONGEST_ID and not _SURROGATE.search(value)
    return type(value) is int and abs(value) < _LARGEST_ID


def _checked_id(value: object) -> object:
    if value is not None and not is_id(value):
        raise ValueError(f"it must be text or a whole number, of up to {LONGEST_ID} characters")
    return value


def _described_as(*kinds: dict[str, Any]) -> WithJsonSchema:
    """The notation's parser checks these fields, so pydantic lets anything through."""
    return WithJsonSchema({"anyOf": list(kinds)})


def _example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


Whole = Annotated[int, BeforeValidator(_not_boolean)]
# A bound must come before the validator, or OpenAPI gets pydantic's name for it, such as `ge`.
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_not_boolean)]
Temperature = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_not_boolean)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_not_boolean)]
_TEXT, _LIST = {"type": "string"}, {"type": "array", "items": {}}
_KAGGLES_RULES = {"columns": SIDES, "rows": SIDES, "inarow": LINES}  # In the order of `Rules`.


Name = Annotated[str, Path(examples=["best"])]
Key = Annotated[str | None, Header(description="The same key and body again add nothing.")]
RunName = Annotated[str, Path(examples=["starter"])]


class Body(BaseModel):
    # A misspelt `moves` must not be answered as the empty board.
    model_config = ConfigDict(extra="forbid")


class RulesBody(Body):
    rules: str | None = Field(
        None,
        description='Columns, rows and perhaps the line: "8x7", "9x6x5". By default, '
        "those of a member that is named, or else 7x6.",
    )


class Listing(RulesBody):
    """Other fields are ignored."""

    model_config = ConfigDict(extra="ignore") | _example(rules="7x6")


class MembersListing(Listing):
    latest: bool | None = Field(None, description="Leave out entrants' older versions.")


class PositionBody(RulesBody):
    """At most one of moves, actions and board; none means the empty board."""

    model_config = _example(moves="4453")

    moves: Annotated[Any, _described_as(_TEXT, _LIST, {"type": "integer"})] = Field(
        None, description='Columns from 1, letters or squares: "4453", "ddec", "d1 d2 e1 c1".'
    )
    actions: Annotated[Any, _described_as(_TEXT, _LIST)] = Field(
        None, description="A list of columns, counted from 0."
    )
    board: Annotated[Any, _described_as(_TEXT, _LIST)] = Field(
        None,
        description="Top row first: a list of cells or of rows, or a picture in x, o and dots.",
    )

    def position(self, rules: Rules) -> Position:
        return read_position(rules, self.moves, self.actions, self.board)


class AgentBody(RulesBody):
    agent: str | None = Field(None, description="best@1000 by default.")
    seed: Whole | None = Field(None, description="Repeats a drawn move.")


class ChoiceBody(AgentBody):
    temperature: Temperature | None = Field(None, description="Above 0, the move is drawn.")


class MoveBody(ChoiceBody, PositionBody):
    model_config = _example(moves="4453", agent="best@200")


class AnalysisBody(AgentBody, PositionBody):
    model_config = _example(moves="4453621", agent="best@200")

    opening: Whole | None = Field(None, description="How many first moves are nobody's mistakes.")
    seconds: Seconds | None = Field(
        None, description="For `perfect`, 60 at most. What it hasn't proven by then is an estimate."
    )


class SolveBody(PositionBody):
    model_config = _example(moves="4453621", scores=True)

    columns: bool | None = Field(None, description="Each column's verdict too; true by default.")
    scores: bool | None = Field(None, description="Exact scores too; false by default.")
    seconds: Seconds | None = Field(None, description="10 by default, and 60 at most.")


class PuzzleBody(Body):
    model_config = _example(difficulty=2)

    seed: Whole | None = Field(None, description="Repeats a puzzle; by default, any one.")
    difficulty: Whole | None = Field(None, description="1 to 5; by default, any.")
    rules: str | None = Field(None, description="Only 7x6 has puzzles.")


class BatchPosition(PositionBody):
    """A position. Its `agent`, `rules` and `seed` replace the request's."""

    model_config = _example(moves="4453", agent="negamax-4", seed=1, id="table-7")

    agent: str | None = None
    seed: Whole | None = None
    id: Annotated[str | int | None, BeforeValidator(_checked_id)] = Field(
        None, description="Its result repeats this."
    )


class BatchBody(ChoiceBody):
    model_config = _example(
        agent="best@0", positions=[{"moves": "4453"}, {"actions": [3], "agent": "random", "id": 7}]
    )

    positions: list[SkipValidation[BatchPosition]]  # Each is checked in its own slot.


class BatchMove(MoveReply):
    id: str | int | None = Field(None, description="The position's, if it had one.")


class BatchError(ErrorReply):
    id: str | int | None = Field(None, description="The position's, if it had one.")


class BatchReply(BaseModel):
    results: list[BatchMove | BatchError]


class MatchBody(RulesBody):
    model_config = _example(a="best@0", b="negamax-4", games=200, seed=1)

    a: str
    b: str
    games: Whole | None = None
    seed: Whole | None = None
    sprt: tuple[Number, Number] | None = None


class MatchPage(Body):
    """Other fields are ignored."""

    model_config = ConfigDict(extra="ignore") | _example(limit=20)

    limit: Annotated[int, Field(ge=1)] | None = Field(
        None, description="200 by default and at most."
    )
    offset: Annotated[int, Field(ge=0)] | None = Field(None, description="How many to skip.")
    rules: str | None = Field(None, description="Only the matches under these; by default, all.")


class GameBody(RulesBody):
    model_config = _example(moves="4141414", agent="negamax-2", side=1)

    moves: Annotated[Any, _described_as(_TEXT, _LIST)] = Field(description="The whole game.")
    agent: str
    side: Annotated[int, Field(ge=1, le=2), BeforeValidator(_not_boolean)] = Field(
        description="The person's: 1 moves first."
    )
    id: str | None = Field(
        None,
        max_length=LONGEST_ID,
        description="A random token for this game. With none, games that are alike count once.",
    )


class RecordsPage(RulesBody):
    model_config = _example(agent="best", limit=20)

    agent: str | None = Field(None, description="A bare id takes any search. By default, anyone.")
    opponent: str | None = Field(None, description="Likewise.")
    result: Result | None = Field(None, description="The agent's.")
    limit: Annotated[int, Field(ge=1)] | None = Field(None, description="20 by default.")
    offset: Annotated[int, Field(ge=0)] | None = Field(None, description="How many to skip.")


class ConnectXBody(RulesBody):
    """What Kaggle's runner sends. Other fields are ignored."""

    model_config = ConfigDict(extra="ignore") | _example(
        configuration={"rows": 6, "columns": 7, "inarow": 4},
        state={"observation": {"board": [0] * 38 + [1, 0, 0, 0]}},
    )

    state: dict[str, Any]
    configuration: dict[str, Any] | None = None

    def rules_asked(self) -> Rules | None:
        """What a configuration leaves out is as on the usual board, as it is on Kaggle."""
        named, configuration = rules_if_given(self.rules), self.configuration or {}
        if configuration.keys().isdisjoint(_KAGGLES_RULES):
            return named
        numbers = [USUAL.columns, USUAL.rows, USUAL.in_a_row]
        for index, (name, allowed) in enumerate(_KAGGLES_RULES.items()):
            if (given := configuration.get(name, numbers[index])) not in allowed:
                raise BadRequest(
                    f"{name} is {quoted(given)}, but the rules allow {allowed[0]} to {allowed[-1]}",
                    f"configuration.{name}",
                )
            numbers[index] = int(given)
        return one_set({"the configuration": Rules(*numbers), "the request": named})

    def position(self, rules: Rules) -> Position:
        observation = self.state.get("observation")
        if not isinstance(observation, dict) or observation.get("board") is None:
            raise BadRequest("state.observation.board is missing", "state.observation.board")
        return read_position(rules, board=observation["board"])


class ConnectXReply(BaseModel):
    action: int = Field(description="The column, counted from 0.")


class Health(BaseModel):
    status: str = "ok"
