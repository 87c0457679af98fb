"""One declaration for each route, from which both the router and the OpenAPI description are made."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, TypeVar

from aiohttp import web
from pydantic import BaseModel, Field

from simulator.service.http.problems import Refusal
from simulator.service.parts import Parts
from simulator.spec.document import Document, Model, Strict
from simulator.spec.errors import InputError

MAX_BODY_BYTES = 1_000_000
PARTS = web.AppKey("parts", Parts)

_MAX_DEPTH = 40

Handler = Callable[[web.Request, Parts], Awaitable[web.StreamResponse]]
_Handler = TypeVar("_Handler", bound=Handler)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handler: Handler
    status: HTTPStatus = HTTPStatus.OK
    reply: type[BaseModel] | str | None = None  # a model, or a media type
    body: type[BaseModel] | str | None = None
    query: type[BaseModel] | None = None
    headers: dict[str, str] = field(default_factory=dict)  # with what each is for
    is_open: bool = False  # it needs no token


class Routes(list[Route]):
    def __call__(self, method: str, path: str, **about: Any) -> Callable[[_Handler], _Handler]:
        """The handler's docstring describes the route."""

        def add(handler: _Handler) -> _Handler:
            self.append(Route(method, path, handler, **about))
            return handler

        return add


class PageQuery(Strict):
    limit: int = Field(50, ge=1, le=1000)
    cursor: int | None = Field(None, ge=0, le=2**31 - 1, description="The `next` of the page before")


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


def reply_with(model: BaseModel, status: HTTPStatus = HTTPStatus.OK, location: str | None = None) -> web.Response:
    return web.json_response(
        text=model.model_dump_json(), status=status, headers={"Location": location} if location else None
    )


def html_reply(page: str) -> web.Response:
    headers = {"Content-Security-Policy": "frame-ancestors 'none'", "Cache-Control": "no-store"}
    return web.Response(text=page, content_type="text/html", headers=headers)
