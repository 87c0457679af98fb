"""One declaration for each route, from which both the router and the OpenAPI description are made.

A handler names what it needs as parameters: `request`, `context`, any placeholder of its path, and `query` or `body`,
which are parsed into the models that they are annotated with. It returns a response, a model for JSON, or None.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from inspect import get_annotations
from typing import Any, TypeVar

from aiohttp import web
from pydantic import BaseModel

from simulator.service.context import ServiceContext
from simulator.service.http.problems import ProblemError
from simulator.service.http.replies import reply_with
from simulator.service.http.requests import json_body, query_of
from simulator.spec.loading.document import Document

Handler = Callable[..., Awaitable[web.StreamResponse | BaseModel | None]]
_Handler = TypeVar("_Handler", bound=Handler)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handler: Handler
    status: int = 200
    reply: type[BaseModel] | str | None = None  # a model, or a media type
    body: type[BaseModel] | str | None = None
    query: type[BaseModel] | None = None
    headers: dict[str, str] = field(default_factory=dict)  # with what each is for
    is_open: bool = False  # it needs no token
    is_for_agents: bool = False  # a target's collector token will do


class Routes(list[Route]):
    def __call__(self, method: str, path: str, **about: Any) -> Callable[[_Handler], _Handler]:
        """The handler's docstring and annotations describe the route. `about` adds what they cannot say."""

        def add(handler: _Handler) -> _Handler:
            types = get_annotations(handler)
            reply = types["return"] if isinstance(types["return"], type(BaseModel)) else None
            annotated: dict[str, Any] = {"query": types.get("query"), "body": types.get("body"), "reply": reply}
            self.append(Route(method, path, handler, **annotated | about))
            return handler

        return add


async def handle(route: Route, context: ServiceContext, request: web.Request) -> web.StreamResponse:
    if not all(text.isprintable() for text in (*request.match_info.values(), *request.query.values())):
        raise ProblemError(400, "The URL holds a control character.")
    types = get_annotations(route.handler)
    given: dict[str, object] = {"request": request, "context": context, **request.match_info}
    if "query" in types:
        given["query"] = query_of(request, types["query"])
    if "body" in types:
        given["body"] = Document(await json_body(request)).parse(types["body"])
    reply = await route.handler(**{name: value for name, value in given.items() if name in types})
    if isinstance(reply, BaseModel):
        return reply_with(reply, route.status)
    return web.Response(status=route.status) if reply is None else reply
