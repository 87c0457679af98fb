"""The routes that machines poll: /metrics, /healthz and /readyz."""

import asyncio

from aiohttp import web
from prometheus_client import generate_latest

from simulator.service.context import ServiceContext
from simulator.service.http.problems import ProblemError
from simulator.service.http.routes import Routes
from simulator.service.shared_metrics import shared_metrics
from simulator.service.store.database import now

_PROBE_S = 3
# The version for a scraper that asks for none. The library's CONTENT_TYPE_LATEST has moved on to 1.0.0.
_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"

route = Routes()


@route("GET", "/metrics", reply="text/plain")
async def get_metrics(context: ServiceContext) -> web.Response:
    """For Prometheus"""
    shared = await shared_metrics(context, _PROBE_S)
    body = await asyncio.to_thread(lambda: generate_latest(context.metrics.registry) + generate_latest(shared))
    return web.Response(body=body, headers={"Content-Type": _TEXT_FORMAT})


@route("GET", "/healthz", reply="application/json", is_open=True)
async def get_health() -> web.Response:
    """Whether the process is alive"""
    return web.json_response({"status": "ok"})


@route("GET", "/readyz", reply="application/json", is_open=True)
async def get_readiness(context: ServiceContext) -> web.Response:
    """Whether it reaches the database, and is not stopping"""
    if context.is_stopping:
        raise ProblemError(503, "The service is stopping.")
    try:
        await asyncio.wait_for(context.database.read(now), _PROBE_S)
    except TimeoutError:
        raise ProblemError(503, "The database does not answer.") from None
    return web.json_response({"status": "ok"})
