"""Puts the routes together."""

from functools import cache, partial

from aiohttp import web

from simulator.collector.collector import Collector
from simulator.service.context import ServiceContext
from simulator.service.http import (
    clips,
    collector,
    dashboard,
    deliveries,
    history,
    probes,
    replays,
    reports,
    rulings,
    run_files,
    runs,
    schedules,
)
from simulator.service.http.access import SESSIONS, Sessions, guard
from simulator.service.http.collector import COLLECTOR, HostedCollector
from simulator.service.http.openapi import describe
from simulator.service.http.problems import errors_as_problems, worded_for_its_reader
from simulator.service.http.requests import MAX_BODY_BYTES
from simulator.service.http.routes import Routes, handle
from simulator.service.http.uploads import DECODERS, Decoders
from simulator.service.http.waiting import LONG_POLLS, LongPolls
from simulator.service.relay import Relay

_MODULES = (
    *(runs, run_files, deliveries, clips, replays, schedules, history),
    *(reports, rulings, dashboard, probes, collector),
)
ROUTES = Routes(route for module in _MODULES for route in module.route)
_description = cache(lambda: describe(ROUTES))


@ROUTES("GET", "/openapi.json", reply="application/json")
async def get_description() -> web.Response:
    """This description"""
    return web.json_response(_description())


def application(
    context: ServiceContext, token: str | None, calls: Collector, relay: Relay, *, has_api: bool
) -> web.Application:
    """A process that is only a worker serves just the probes, /metrics and the collector."""
    routes = ROUTES if has_api else [*probes.route, *collector.route]
    sessions = Sessions(context.database, context.signing_key, token)
    hosted = HostedCollector(calls, relay, context.config.targets.values())
    access = guard(sessions, context.links, routes, lambda request: hosted.scope_of(request) is not None)
    middlewares = [worded_for_its_reader, errors_as_problems, hosted.note_turned_away, access]
    app = web.Application(middlewares=middlewares, client_max_size=MAX_BODY_BYTES)
    app[SESSIONS], app[LONG_POLLS], app[DECODERS] = sessions, LongPolls(context), Decoders()
    app[COLLECTOR] = hosted
    app.cleanup_ctx.extend([app[LONG_POLLS].while_serving, app[DECODERS].while_serving, relay.while_serving])
    app.on_shutdown.append(app[LONG_POLLS].release_all)
    # A GET answers HEAD too.
    app.add_routes(web.route(route.method, route.path, partial(handle, route, context)) for route in routes)
    app.add_routes(hosted.relay_routes())
    return app
