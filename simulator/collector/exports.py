"""`POST /v1/traces`, with the replies that the OTLP specification asks for."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from aiohttp import web

from simulator.collector import limits, otlp
from simulator.collector.bodies import Refusal, read_body
from simulator.collector.collector import Collector
from simulator.collector.decoder import DecoderDied
from simulator.collector.naming import Sender

_READ_AT_ONCE = 4  # of one sender's exports. The others wait unread, so they take no memory.

# Is given the body, and returns the replies of other processes.
PassOn = Callable[[bytes], Awaitable[list[web.Response]]]


class Exports:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._waiting: Counter[object] = Counter()
        self._turns: dict[object, asyncio.Semaphore] = {}
        self._of_no_call: dict[str | None, limits.TokenBucket] = {}

    async def take(self, request: web.Request, sender: Sender, pass_on: PassOn | None = None) -> web.Response:
        collector = self._collector
        collector.arriving[sender] += 1
        try:
            if request.content_type not in (otlp.PROTOBUF, otlp.JSON):
                raise Refusal(415, f"The Content-Type must be {otlp.PROTOBUF} or {otlp.JSON}.")
            async with self._turn_of(sender, request.remote):
                body = await read_body(request, limits.MAX_EXPORT_BYTES)
                replies = [await self._sort(body, request.content_type, sender)]
                replies += await pass_on(body) if pass_on else []
            return max(replies, key=lambda reply: (reply.status, reply.content_length or 0))
        except Refusal as refusal:
            why = f"an export of spans was refused with status {refusal.status} ({str(refusal).rstrip('.')})"
            collector.traces.miss(sender.scope, why, collector.traces.named_by(sender))
            return refused(request, refusal)
        finally:
            collector.arriving -= Counter([sender])

    @asynccontextmanager
    async def _turn_of(self, sender: Sender, address: str | None) -> AsyncIterator[None]:
        """Senders take turns at the decoder, so a flood waits behind itself."""
        call = self._collector.calls.get(self._collector.traces.named_by(sender))
        if call and call.window.is_within(sender.scope):
            key, is_allowed = call.window.call_id, call.exports.take(sender.arrived_ns)
        else:  # it may carry the spans of any call
            bucket = self._of_no_call.setdefault(sender.scope, limits.TokenBucket(limits.EXPORTS_PER_S))
            key = f"{sender.scope} {address} {bool(sender.call_id)}"
            is_allowed = bool(sender.call_id) or bucket.take(sender.arrived_ns, 1 / max(1, len(self._collector.calls)))
        if not is_allowed or self._waiting[key] >= limits.MAX_WAITING_EXPORTS:
            raise Refusal(429, "Too many exports came at once. Use a batch exporter.")
        self._waiting[key] += 1
        try:
            async with self._turns.setdefault(key, asyncio.Semaphore(_READ_AT_ONCE)):
                yield
        finally:
            self._waiting[key] -= 1
            if not self._waiting[key]:
                del self._waiting[key], self._turns[key]

    async def _sort(self, body: bytes, media_type: str, sender: Sender) -> web.Response:
        collector, traces = self._collector, self._collector.traces
        try:
            pieces = await collector.decoder.decode(body, media_type, sender.arrived_ns)
        except otlp.BadExport as error:
            raise Refusal(400, str(error)) from None
        except DecoderDied:
            raise Refusal(503, "The process that decodes spans died.") from None
        dropped: Counter[str] = Counter()
        # A span's own word for its call comes before the request's, which an exporter may set once for all calls.
        for by_the_request in ("", traces.named_by(sender)):
            for piece in pieces:
                for each in piece.spans:
                    traces.decide(sender, each.span.trace_id, each.call_id or by_the_request)
                await asyncio.sleep(0)
        self._note_who_exports(sender, {each.span.trace_id for piece in pieces for each in piece.spans})
        traces.note_lags(each.span for piece in pieces for each in piece.spans)
        for piece in pieces:
            dropped.update(filter(None, (traces.add(sender, each) for each in piece.spans)))
            for rejected in piece.rejected:
                traces.reject(sender, rejected)
                dropped[f"a span {rejected.why}"] += 1
            await asyncio.sleep(0)
        message = f"Spans were dropped: {'; '.join(dropped)}." if dropped else ""
        return web.Response(body=otlp.success(media_type, dropped.total(), message), content_type=media_type)

    def _note_who_exports(self, sender: Sender, trace_ids: set[str]) -> None:
        owners = {self._collector.traces.owner_of(sender.scope, each) for each in trace_ids}
        for call in (each for each in self._collector.windows if each.is_within(sender.scope)):
            if "" in owners or call.call_id in owners or not trace_ids.isdisjoint(call.trace_ids):
                self._collector.exports_spans.add(call.agent)


async def discard(request: web.Request) -> web.Response:
    """For metrics and logs. An exporter that is refused fills the agent's log with errors."""
    return web.Response(body=otlp.success(_media_type_of(request)), content_type=_media_type_of(request))


def refused(request: web.Request, refusal: Refusal) -> web.Response:
    media_type = _media_type_of(request)
    body = otlp.failure(media_type, str(refusal))
    return web.Response(status=refusal.status, body=body, content_type=media_type, headers=refusal.headers)


def _media_type_of(request: web.Request) -> str:
    return otlp.JSON if request.content_type == otlp.JSON else otlp.PROTOBUF
