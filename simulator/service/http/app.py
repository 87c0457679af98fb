"""Puts the routes together."""

from collections.abc import Awaitable, Callable
from functools import cache
from http import HTTPStatus

from aiohttp import web

from simulator.service.context import ServiceContext
from simulator.service.http import (
    clips,
    dashboard,
    deliveries,
    operations,
    replays,
    reports,
    run_files,
    runs,
    schedules,
)
from simulator.service.http.access import guard
from simulator.service.http.openapi import describe
from simulator.service.http.problems import ProblemError, errors_as_problems
from simulator.service.http.requests import MAX_BODY_BYTES
from simulator.service.http.routes import Route, Routes
from simulator.service.http.sessions import SESSIONS, Sessions
from simulator.service.http.uploads import DECODERS, Decoders
from simulator.service.http.waiting import LONG_POLLS, LongPolls

ROUTES = Routes(
    route
    for each in (runs, run_files, deliveries, clips, replays, schedules, reports, dashboard, operations)
    for route in each.route
)

_description = cache(lambda: describe(ROUTES))


@ROUTES("GET", "/openapi.json", reply="application/json")
async def get_description(request: web.Request, context: ServiceContext) -> web.Response:
    """This description"""
    return web.json_response(_description())


def application(context: ServiceContext, token: str | None, *, has_api: bool) -> web.Application:
    """A worker alone has the probes and /metrics."""
    routes = ROUTES if has_api else operations.route
    sessions = Sessions(context.signing_key, token)
    middlewares = [
        errors_as_problems,
        guard(sessions, context.links, [route.path for route in routes if route.is_open]),
    ]
    app = web.Application(middlewares=middlewares, client_max_size=MAX_BODY_BYTES)
    app[SESSIONS], app[LONG_POLLS], app[DECODERS] = sessions, LongPolls(context), Decoders()
    app.cleanup_ctx.extend([app[LONG_POLLS].while_serving, app[DECODERS].while_serving])
    app.on_shutdown.append(app[LONG_POLLS].release_all)
    # A GET answers HEAD too.
    app.add_routes(web.route(route.method, route.path, _handler_of(route, context)) for route in routes)
    return app


def _handler_of(route: Route, context: ServiceContext) -> Callable[[web.Request], Awaitable[web.StreamResponse]]:
    async def handle(request: web.Request) -> web.StreamResponse:
        if not all(text.isprintable() for text in (*request.match_info.values(), *request.query.values())):
            raise ProblemError(HTTPStatus.BAD_REQUEST, "The URL holds a control character.")
        return await route.handler(request, context)

    return handle
