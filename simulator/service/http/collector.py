"""The collector's routes, for agents, and those by which the processes pass its requests on."""

import asyncio
import hmac
import math
import time
from collections.abc import Awaitable, Callable, Iterable
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler

from simulator.collector import exports, limits, otlp, stand_ins
from simulator.collector.bodies import Refusal, read_body
from simulator.collector.collector import Collector
from simulator.collector.matching import LATE_REQUEST_NS, digest_of
from simulator.collector.sender import Sender
from simulator.collector.stand_ins import Placement
from simulator.http_server import bearer_token_in
from simulator.service.http.problems import ProblemError
from simulator.service.http.routes import Routes
from simulator.service.relay import NOT_MINE, RELAY_HEADER, RELAY_PATH, Relay, Relayed, WorkersCalls
from simulator.spec.targets import Target
from simulator.transports.base import CALL_HEADER, TRACE_HEADER

_NAMING = {CALL_HEADER: "The call's id", TRACE_HEADER: "The W3C trace context that the agent was given for the call"}
_NOT_JSON = b"?"

route = Routes()


class HostedCollector:
    def __init__(self, collector: Collector, relay: Relay, targets: Iterable[Target]) -> None:
        self.collector, self.relay = collector, relay
        self.exports = exports.Exports(collector)
        self._tokens = {token for each in targets if each.collector and (token := each.collector.token_value)}
        collector.is_on_the_services_port, collector.elsewhere = True, relay

    def scope_of(self, request: web.Request) -> str | None:
        """None unless it has a target's collector token."""
        given = bearer_token_in(request)
        matching = [token for token in self._tokens if hmac.compare_digest(given, token.encode())]
        return digest_of(matching[0]) if matching else None

    def sender_of(self, request: web.Request) -> Sender:
        return Sender.of(request.headers, time.monotonic_ns(), self.scope_of(request))

    @web.middleware
    async def note_turned_away(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Other processes are not told, or a request with no token could load them all."""
        try:
            return await handler(request)
        except (ProblemError, web.HTTPError) as error:
            if request.path.startswith(("/tools/", "/v1/traces")):
                self.collector.note_turned_away(self.sender_of(request), request.path, error.status)
            raise

    def relay_routes(self) -> list[web.RouteDef]:
        handlers = {"tools/{name}": self._call_tool, "traces": self._export, "gap": self._miss, "calls": self._list}
        return [web.post(RELAY_PATH + path, partial(self._relayed, each)) for path, each in handlers.items()]

    async def _relayed(
        self, handler: Callable[[web.Request, Relayed], Awaitable[web.Response | None]], request: web.Request
    ) -> web.Response:
        worker = self.relay.own_id
        if not (worker and hmac.compare_digest(bearer_token_in(request), self.relay.token_for(worker).encode())):
            raise ProblemError(403, "Only the service's own processes may use this route.")
        if (reply := await handler(request, Relayed.model_validate_json(request.headers[RELAY_HEADER]))) is None:
            return web.Response(status=NOT_MINE)
        reply.headers[RELAY_HEADER] = "answered"
        return reply

    async def _call_tool(self, request: web.Request, relayed: Relayed) -> web.Response | None:
        sender = relayed.sender
        placement = relayed.placement or stand_ins.placement_of(sender, self.collector.windows_since(sender.arrived_ns))
        if placement.call_id in self.collector.calls:
            return await stand_ins.answer_tool(self.collector, request, sender, placement)
        stand_ins.note_placement(self.collector, placement)
        return None

    async def _export(self, request: web.Request, relayed: Relayed) -> web.Response:
        return await self.exports.take(request, relayed.sender)

    async def _miss(self, _: web.Request, relayed: Relayed) -> None:
        traces = self.collector.traces
        traces.miss(relayed.scope, relayed.gap, traces.named_by(relayed.sender))

    async def _list(self, _: web.Request, relayed: Relayed) -> web.Response:
        windows = self.collector.windows_since(relayed.sender.arrived_ns)
        return web.json_response(text=WorkersCalls(now_ns=time.monotonic_ns(), windows=windows).model_dump_json())


COLLECTOR = web.AppKey("collector", HostedCollector)


@route("POST", "/tools/{name}", body=otlp.JSON, reply=otlp.JSON, headers=_NAMING, is_for_agents=True)
async def call_tool(request: web.Request, name: str) -> web.Response:
    """Calls a stand-in tool of a live call

    The body is the arguments, as an object. The reply has the stand-in's `status` and `returns`, after its `delay`.
    """
    hosted = request.app[COLLECTOR]
    collector, relay, sender = hosted.collector, hosted.relay, hosted.sender_of(request)
    placement = stand_ins.placement_of(sender, collector.windows_since(sender.arrived_ns))
    if not (placement.is_by_name and placement.call_id) and not relay.is_alone:
        if not placement.is_by_name:
            elsewhere, are_all_known = await relay.windows_since(sender.arrived_ns - LATE_REQUEST_NS)
            windows = [*collector.windows_since(sender.arrived_ns), *elsewhere]
            placement = stand_ins.placement_of(sender, windows, are_all_known=are_all_known)
        if placement.call_id not in collector.calls:
            stand_ins.note_placement(collector, placement)
            return await _call_tool_elsewhere(request, relay, name, sender, placement)
    return await stand_ins.answer_tool(collector, request, sender, placement)


async def _call_tool_elsewhere(
    request: web.Request, relay: Relay, name: str, sender: Sender, placement: Placement
) -> web.Response:
    unread = None
    try:
        body = await read_body(request, limits.MAX_TOOL_REQUEST_BYTES)
    except Refusal as refusal:  # its call must log it all the same
        body, unread = _NOT_JSON, refusal
    decided = None if placement.is_by_name and not placement.call_id else placement
    asking = asyncio.create_task(relay.call_tool(name, sender, decided, body))
    try:
        await stand_ins.wait_while_connected(request, asking, math.inf)
        reply = asking.result()
    except ConnectionError:
        return stand_ins.refused(Refusal(503, "A worker, which may hold this call, cannot be reached."))
    finally:
        asking.cancel()
    return stand_ins.refused(unread or placement.refusal) if unread or reply is None else reply


@route("POST", "/v1/traces", body=otlp.PROTOBUF, reply=otlp.PROTOBUF, headers=_NAMING, is_for_agents=True)
async def export_traces(request: web.Request) -> web.Response:
    """Takes an agent's OpenTelemetry spans

    This is OTLP over HTTP. It also takes application/json, and gzip or deflate.
    """
    hosted = request.app[COLLECTOR]
    return await hosted.exports.take(request, hosted.sender_of(request), hosted.relay)


@route("POST", "/v1/metrics", body=otlp.PROTOBUF, reply=otlp.PROTOBUF, is_for_agents=True)
async def export_metrics(request: web.Request) -> web.Response:
    """Discards an agent's OpenTelemetry metrics, so that its exporter logs no errors"""
    return await exports.discard(request)


@route("POST", "/v1/logs", body=otlp.PROTOBUF, reply=otlp.PROTOBUF, is_for_agents=True)
async def export_logs(request: web.Request) -> web.Response:
    """Discards an agent's OpenTelemetry logs, so that its exporter logs no errors"""
    return await exports.discard(request)
