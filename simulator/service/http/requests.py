"""Reads a request's query and its JSON body."""

import json
from collections import Counter
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web

from simulator.service.http.problems import ProblemError
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document, Model, Unquoted

MAX_BODY_BYTES = 1_000_000

_MAX_DEPTH = 40


def query_of(request: web.Request, model: type[Model]) -> Model:
    lists = [name for name, about in model.model_fields.items() if about.annotation == list[str]]
    try:
        return Document(query_values(request, lists)).parse(model)
    except InputError as error:
        raise ProblemError(400, error.problems[0].message, error.problems[0].field) from None


def query_values(request: web.Request, lists: Collection[str] = ()) -> dict[str, Any]:
    given = {name: request.query.getall(name) for name in set(request.query)}
    for name, values in given.items():
        if len(values) > 1 and name not in lists:
            raise given_twice(name)
    return {name: values if name in lists else values[0] for name, values in sorted(given.items())}


def given_twice(name: str) -> ProblemError:
    return ProblemError(400, "is given twice", name)


@asynccontextmanager
async def receiving() -> AsyncIterator[None]:
    """Wraps each read of a body, so that an error there is blamed on the client, and not on the storage."""
    try:
        yield
    except (TimeoutError, ConnectionError):
        raise ProblemError(408, "The body stopped before its end.") from None
    except web.RequestPayloadError:
        detail = "The body is not in the Content-Encoding or Transfer-Encoding that it states."
        raise ProblemError(400, detail) from None


async def json_body(request: web.Request) -> Any:
    too_large = ProblemError(413, "The body is larger than the limit of 1 MB.")
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise too_large
    try:
        async with receiving():
            content = await request.read()
        body = json.loads(content, object_pairs_hook=_object, parse_float=_fraction, parse_constant=_refuse_constant)
        _check(body, _MAX_DEPTH)
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (ValueError, RecursionError) as error:
        raise ProblemError(400, f"The body is not usable JSON: {error}") from None
    return body


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """With a repeated key, the last would win, and so could drop a threshold."""
    if len(found := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {json.dumps(key[:100])} is given twice")
    return found


def _fraction(written: str) -> float | str:
    """A variable of 1.10 must not be said as 1.1. A field for numbers reads the text, as it does a file's."""
    return number if str(number := float(written)) == written else Unquoted(written)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number that JSON has")


def _check(value: Any, depth: int) -> None:
    if not depth:
        raise ValueError(f"it is nested deeper than the limit of {_MAX_DEPTH} levels")
    if isinstance(value, str) and "\0" in value.encode().decode():  # half a character raises too
        raise ValueError("it holds a NUL")
    if isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(each, depth - 1)
