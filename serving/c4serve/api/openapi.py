"""The OpenAPI document, written so that a client that is generated from it reads well."""

import functools
import warnings
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any, get_args

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from c4league.game.schemas import Outcome, Status
from c4serve import errors
from c4serve.api.bodies import BatchPosition, Body
from c4serve.api.error_schema import ErrorReply

_COMPONENT = "#/components/schemas/{model}"
_ANYWHERE = ("overloaded", "internal")
_WITH_A_BODY = ("too_slow", "too_large")
_OF_A_POSITION = ("bad_request", "bad_position")
_OF_AN_AGENT = ("unknown_agent", "over_limit", "member_unloadable", "agent_failed")
_OF_ACCESS = ("key_needed", "forbidden")
_OF_A_MATCH = ("not_found", "match_unreadable")
# The other errors of each route, by the name of its function.
_ERRORS = {
    "move": (*_OF_A_POSITION, *_OF_AN_AGENT, "game_over"),
    "move_batch": ("bad_request", *_OF_AN_AGENT),
    "position": _OF_A_POSITION,
    "analysis": (*_OF_A_POSITION, *_OF_AN_AGENT),
    "solve": (*_OF_A_POSITION, "over_limit", "game_over"),
    "connectx": (*_OF_A_POSITION, *_OF_AN_AGENT, "not_found", "game_over"),
    "puzzle": ("bad_request",),
    "members": ("bad_request",),
    "levels": ("bad_request",),
    "member": ("bad_request", "unknown_agent", "not_found", "member_unloadable"),
    "runs": ("bad_request",),
    "run": ("not_found",),
    "records": ("bad_request", *_OF_AN_AGENT[:3]),
    "keep_game": (*_OF_A_POSITION, *_OF_AN_AGENT[:3], "not_found", "forbidden"),
    "games_summary": ("bad_request", "not_found", "forbidden"),
    "start_match": ("bad_request", *_OF_AN_AGENT[:3], *_OF_ACCESS),
    "list_matches": ("bad_request", "over_limit"),
    "get_match": _OF_A_MATCH,
    "cancel_match": (*_OF_A_MATCH, *_OF_ACCESS),
    "match_records": _OF_A_MATCH,
}
# A generator would name each use of one of these after its model and its field.
_ENUMS = {
    "Status": get_args(Status),
    "Outcome": get_args(Outcome),
    "EloBound": ("lower", "upper", "neither"),
    "SweepBound": ("lower", "upper"),
    "SprtVerdict": ("H0", "H1", "undecided"),
    "MatchStage": ("queued", "running", "done", "failed", "cancelled"),
}


def polish_openapi(app: FastAPI) -> None:
    """The work is done when the document is first asked for."""
    plain = app.openapi

    @functools.cache
    def polished() -> dict[str, Any]:
        with warnings.catch_warnings():  # A GET and a POST share an id until they are parted.
            warnings.filterwarnings("ignore", "Duplicate Operation ID")
            return _polished(plain())

    app.openapi = polished  # type: ignore[method-assign]


def _polished(document: dict[str, Any]) -> dict[str, Any]:
    statuses = {kind.code: kind.status for kind in _family(errors.LeagueError)}
    bodies: set[str] = set()
    for methods in document["paths"].values():
        names = [operation["operationId"] for operation in methods.values()]
        for (method, operation), name in zip(methods.items(), names, strict=True):
            codes = (*_ANYWHERE, *_ERRORS.get(name, ()))
            if "requestBody" in operation:
                codes += _WITH_A_BODY
                content = operation["requestBody"]["content"]["application/json"]
                bodies.add(title := content["schema"]["title"])
                content["schema"] = {"$ref": _COMPONENT.format(model=title)}
            if method == "get" and names.count(name) > 1:
                operation["operationId"] = f"get_{name}"
            operation["responses"].pop("422", None)  # FastAPI's own, in a shape that we never send.
            operation["responses"] |= _error_responses({code: statuses[code] for code in codes})

    schemas = document["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    models = [model for model in _family(Body) if model.__name__ in bodies]
    wanted: Any = [(model, "validation") for model in (*models, BatchPosition, ErrorReply)]
    schemas |= models_json_schema(wanted, ref_template=_COMPONENT)[1]["$defs"]
    # pydantic writes out in place a model that it doesn't check.
    positions = schemas["BatchBody"]["properties"]["positions"]
    positions["items"] = {"$ref": _COMPONENT.format(model="BatchPosition")}
    _name_enums(schemas)
    schemas["ErrorDetail"]["properties"]["code"] = {"$ref": _COMPONENT.format(model="ErrorCode")}
    for name, values in (_ENUMS | {"ErrorCode": sorted(statuses)}).items():
        schemas[name] = {"title": name, "type": "string", "enum": list(values)}
    return document


def _error_responses(statuses: dict[str, int]) -> dict[str, Any]:
    content = {"application/json": {"schema": {"$ref": _COMPONENT.format(model="ErrorReply")}}}
    responses = {}
    for status in sorted(set(statuses.values())):
        codes = ", ".join(f"`{code}`" for code, its in statuses.items() if its == status)
        responses[str(status)] = {
            "description": f"{HTTPStatus(status).phrase}: {codes}.",
            "content": content,
        }
    return responses


def _name_enums(part: Any) -> None:
    if isinstance(part, dict):
        for name, values in _ENUMS.items():
            if part.get("enum") == list(values):
                for keyword in ("enum", "type", "title"):
                    part.pop(keyword, None)
                part["$ref"] = _COMPONENT.format(model=name)
    if isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            _name_enums(inner)


def _family(kind: Any) -> Iterator[Any]:
    yield kind
    for child in kind.__subclasses__():
        yield from _family(child)
