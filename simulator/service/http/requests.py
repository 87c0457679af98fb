"""Reads a request's query and its JSON body."""

import json
from http import HTTPStatus
from typing import Any

from aiohttp import web

from simulator.service.http.problems import Refusal
from simulator.spec.document import Document, Model
from simulator.spec.errors import InputError

MAX_BODY_BYTES = 1_000_000

_MAX_DEPTH = 40


def query_of(request: web.Request, model: type[Model]) -> Model:
    given: dict[str, object] = {}
    for name in request.query:
        is_a_list = name in model.model_fields and model.model_fields[name].annotation == list[str]
        given[name] = request.query.getall(name) if is_a_list else request.query[name]
    try:
        return Document(given).parse(model)
    except InputError as error:
        raise Refusal(HTTPStatus.BAD_REQUEST, error.problems[0].message, error.problems[0].field) from None


async def json_body(request: web.Request) -> Any:
    too_large = Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The body is larger than the limit of 1 MB.")
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise too_large
    try:
        body = json.loads(await request.read())
        _check(body, _MAX_DEPTH)
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (ValueError, RecursionError) as error:
        raise Refusal(HTTPStatus.BAD_REQUEST, f"The body is not usable JSON: {error}") from None
    return body


def _check(value: Any, depth: int) -> None:
    if not depth:
        raise ValueError(f"it is nested deeper than the limit of {_MAX_DEPTH} levels")
    if isinstance(value, str) and "\0" in value.encode().decode():  # half a character raises too
        raise ValueError("it holds a NUL")
    if isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(each, depth - 1)
