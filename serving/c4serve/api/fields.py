"""Reading a request into its fields, and describing that for OpenAPI."""

import functools
import json
from typing import Any, TypeVar

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError

from c4league import limits
from c4league.errors import BadRequest, OverLimit, nearest, quoted
from c4serve.api.bodies import Body
from c4serve.api.body_limits import SMALL_BODY_BYTES

# Room for a full batch of the largest boards. Parsed, 8 MB of tiny values would take 200 MB.
MOST_VALUES = 100 * limits.POSITIONS
_LISTS = ("moves", "actions", "board")

B = TypeVar("B", bound=Body)


async def read_request(request: Request, model: type[B]) -> B:
    """The query's fields and the body's. A body is JSON whatever its content type says."""
    if len(body := await request.body()) <= SMALL_BODY_BYTES:
        return _read(body, request, model)
    return await run_in_threadpool(_read, body, request, model)


async def size_of(request: Request) -> int:
    """The bytes of its body and query, which bound the work of reading its positions."""
    return len(await request.body()) + len(request.scope["query_string"])


def _read(body: bytes, request: Request, model: type[B]) -> B:
    fields = _parse(body)
    if isinstance(fields, dict) and request.scope["query_string"]:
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
    if (names := _only_fields_of(model)) and not names.issuperset(fields):
        name = next(name for name in fields if name not in names)
        known = ", ".join(nearest(name, names))
        field = name[:40].encode(errors="replace").decode()
        raise BadRequest(f"{quoted(name)} is not a field here; the nearest: {known}", field)
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        field = str(problem["loc"][0]) if problem["loc"] else "body"
        cause = problem["msg"].removeprefix("Value error, ")
        raise BadRequest(f"{field}: {cause[0].lower()}{cause[1:]}", field) from None


def as_body(model: type[Body]) -> dict[str, Any]:
    """The OpenAPI description of a body that FastAPI doesn't read itself."""
    schema = model.model_json_schema()
    content = {"application/json": {"schema": schema, "example": schema["examples"][0]}}
    return {"requestBody": {"content": content}}


def as_query(model: type[Body]) -> dict[str, Any]:
    schema = model.model_json_schema()
    example = schema["examples"][0]
    parameters = [
        {"name": name, "in": "query", "description": field["description"]}
        | {"schema": field["anyOf"][0]}
        | ({"example": example[name]} if name in example else {})
        for name, field in schema["properties"].items()
    ]
    return {"parameters": parameters}


@functools.cache
def _only_fields_of(model: type[Body]) -> frozenset[str]:
    """Empty if it ignores others."""
    return frozenset(model.model_fields if model.model_config["extra"] == "forbid" else ())


def _parse(body: bytes) -> Any:
    if len(body) > MOST_VALUES and sum(map(body.count, b",[{")) > MOST_VALUES:
        raise OverLimit(
            f"the body has over {MOST_VALUES:,} values; the limit is {limits.POSITIONS:,} positions"
        )
    try:
        return json.loads(body, object_pairs_hook=_without_repeats) if body else {}
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            return {}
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
    """A list is written out, as in 3,3,4,2, or made by repeating the name."""
    if len(values) > 1 and name not in _LISTS:
        raise BadRequest(f"{quoted(name)} is given twice")
    return values if len(values) > 1 else values[0]
