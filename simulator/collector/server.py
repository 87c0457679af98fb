"""The collector's own port, for `ringtest run`."""

import asyncio
import hmac
import logging
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler, Middleware

from simulator.collector import exports, stand_ins
from simulator.collector.bodies import Refusal
from simulator.collector.collector import Collector
from simulator.collector.sender import Sender
from simulator.http_server import app_runner, bearer_token_in, why_it_may_be_a_web_page
from simulator.spec.errors import InputError
from simulator.spec.targets.collector import CollectorSettings
from simulator.transports.base import cause_of

_SHUTDOWN_S = 0.5
# aiohttp logs a traceback for each, such as for every try of a gRPC exporter. The client has had its 400.
_THE_CLIENTS_FAULT = (HttpProcessingError, web.RequestPayloadError)
_SERVER_LOG = logging.getLogger("aiohttp.server.collector")
_SERVER_LOG.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], _THE_CLIENTS_FAULT)))


@asynccontextmanager
async def serving(collector: Collector, settings: CollectorSettings) -> AsyncIterator[None]:
    """Raises InputError if the address cannot be used."""
    with await asyncio.to_thread(_listen, settings) as listener:
        app = _application(collector, settings.token_value)
        runner = app_runner(app, shutdown_timeout=_SHUTDOWN_S, logger=_SERVER_LOG)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield
        finally:
            await runner.cleanup()


def _listen(settings: CollectorSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        advice = 'Stop what uses that port, such as another run, or give the target another "collector".'
        raise InputError(f"the collector cannot listen on {settings.listen}: {cause_of(error)}. {advice}") from None


def _application(collector: Collector, token: str | None) -> web.Application:
    async def call_tool(request: web.Request) -> web.Response:
        sender = Sender.of(request.headers, time.monotonic_ns(), None)
        return await stand_ins.answer_tool(
            collector, request, sender, stand_ins.placement_of(sender, collector.windows_since(sender.arrived_ns))
        )

    async def export_traces(request: web.Request) -> web.Response:
        return await traces.take(request, Sender.of(request.headers, time.monotonic_ns(), None))

    app, traces = web.Application(middlewares=[_guard(collector, token)]), exports.Exports(collector)
    app.router.add_post("/tools/{name}", call_tool)
    app.router.add_post("/v1/traces", export_traces)
    app.router.add_post("/v1/{signal:metrics|logs}", exports.discard)
    return app


def _guard(collector: Collector, token: str | None) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if token and not hmac.compare_digest(bearer_token_in(request), token.encode()):
            refusal = Refusal(401, 'Send the collector\'s token in the header Authorization, as "Bearer TOKEN".')
            refusal.headers["WWW-Authenticate"] = 'Bearer realm="ringtest"'
        elif not token and (header := why_it_may_be_a_web_page(request)):
            refusal = Refusal(403, f"A collector with no token refuses this {header}. Give the collector a token.")
        elif request.match_info.http_exception:
            refusal = Refusal(request.match_info.http_exception.status, "Use POST /tools/NAME or POST /v1/traces.")
        else:
            return await handler(request)
        collector.note_turned_away(Sender.of(request.headers, time.monotonic_ns(), None), request.path, refusal.status)
        return exports.refused(request, refusal) if request.path.startswith("/v1/") else stand_ins.refused(refusal)

    return check
