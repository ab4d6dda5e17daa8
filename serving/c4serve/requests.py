"""Request bodies: their fields, and reading them within the size limit."""

import json
from typing import Annotated, Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from c4league import limits
from c4league.errors import BadRequest, nearest, quoted
from c4league.game.notation import read_position
from c4league.game.position import Position


class TooLarge(BadRequest):
    code = "too_large"
    status = 413


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it must be a number, not true or false")
    return value


Whole = Annotated[int, BeforeValidator(_not_boolean)]
Number = Annotated[float, BeforeValidator(_not_boolean), Field(allow_inf_nan=False)]


class Body(BaseModel):
    # A misspelt `moves` must not be answered as the empty board.
    model_config = ConfigDict(extra="forbid")


class PositionBody(Body):
    """At most one of the three; none means the empty board."""

    moves: Any = Field(None, description="Columns 1 to 7.", examples=["4453"])
    actions: Any = Field(None, description="A list of 0 to 6.")
    board: Any = Field(None, description="42 numbers or 6 rows of 7, top row first.")

    def position(self) -> Position:
        return read_position(self.moves, self.actions, self.board)


class AgentBody(Body):
    agent: str | None = Field(None, description="best@1000 by default.", examples=["best@200"])
    seed: Whole | None = None


class ChoiceBody(AgentBody):
    temperature: Number | None = Field(None, ge=0)


class MoveBody(ChoiceBody, PositionBody):
    pass


class AnalysisBody(AgentBody, PositionBody):
    pass


class BatchBody(ChoiceBody):
    positions: list[Any] = Field(examples=[[{"moves": "4453"}, {"actions": [3]}]])


class MatchBody(Body):
    a: str = Field(examples=["best@0"])
    b: str = Field(examples=["negamax-4"])
    games: Whole | None = None
    seed: Whole | None = None
    sprt: tuple[Number, Number] | None = None


B = TypeVar("B", bound=Body)


async def read_request(request: Request, model: type[B]) -> B:
    """The query's fields and the body's. A body is JSON whatever its content type says."""
    fields = _parse_json(await _read_body(request))
    if isinstance(fields, dict):
        for name in request.query_params:
            if name in fields:
                raise BadRequest(f"{quoted(name)} is in both the query and the body")
            fields[name] = _from_query(name, request.query_params.getlist(name))
    return validate(fields, model)


def validate(fields: object, model: type[B]) -> B:
    """Messages name the field, and never echo more than a few characters of the input."""
    if not isinstance(fields, dict):
        raise BadRequest(
            f'expected a JSON object such as {{"moves": "4453"}}, not {quoted(fields)}'
        )
    for name in fields:
        if name not in model.model_fields:
            known = ", ".join(nearest(name, model.model_fields))
            field = name[:40].encode(errors="replace").decode()
            raise BadRequest(f"{quoted(name)} is not a field here; the nearest: {known}", field)
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        field = str(problem["loc"][0])
        cause = problem["msg"].removeprefix("Value error, ")
        raise BadRequest(f"{field}: {cause[0].lower()}{cause[1:]}", field) from None


def documented(model: type[Body]) -> dict[str, Any]:
    """The OpenAPI description of a body that FastAPI doesn't read itself."""
    return {"requestBody": {"content": {"application/json": {"schema": model.model_json_schema()}}}}


async def _read_body(request: Request) -> bytes:
    too_large = TooLarge(f"the body is over the limit of {limits.BODY_BYTES // 2**20} MB")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared[:20]) > limits.BODY_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.BODY_BYTES:
            raise too_large
    return bytes(body)


def _parse_json(text: bytes | str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise BadRequest(f"the body is not JSON: {error}") from None
    except (ValueError, RecursionError):
        raise BadRequest("the body is not UTF-8 JSON of an ordinary depth and size") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise BadRequest(f"{quoted(name)} is given twice")
        fields[name] = value
    return fields


def _from_query(name: str, values: list[str]) -> Any:
    """Lists are written as 3,3,4,2 or as JSON, or by repeating the name."""
    if name not in ("actions", "board"):
        if len(values) > 1:
            raise BadRequest(f"{quoted(name)} is given twice")
        return values[0]
    text = ",".join(values).strip()
    try:
        return json.loads(text if text.startswith("[") else f"[{text}]")
    except (ValueError, RecursionError):
        return text
