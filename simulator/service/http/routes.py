"""One declaration for each route, from which both the router and the OpenAPI description are made."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, TypeVar

from aiohttp import web
from pydantic import BaseModel

from simulator.service.context import ServiceContext

Handler = Callable[[web.Request, ServiceContext], Awaitable[web.StreamResponse]]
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
