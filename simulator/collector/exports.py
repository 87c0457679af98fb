"""`POST /v1/traces`, with the replies that the OTLP specification asks for."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Protocol

from aiohttp import web

from simulator.collector import limits, otlp
from simulator.collector.bodies import Refusal, read_body
from simulator.collector.call import TOO_MANY_SPANS
from simulator.collector.collector import Collector
from simulator.collector.decoder import DecoderDied, PackedExport
from simulator.collector.kept_spans import PackedSpan
from simulator.collector.sender import Sender

_READ_AT_ONCE, _READ_AT_ONCE_IN_ALL = 4, 16  # of one sender's exports, and of all. The others wait unread.


class OtherWorkers(Protocol):
    own_id: str | None  # None if this process holds no calls

    async def export(self, sender: Sender, body: bytes, media_type: str) -> list[web.Response]: ...

    async def miss_spans(self, sender: Sender, why: str) -> None: ...


class Exports:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._waiting: Counter[object] = Counter()
        self._turns: dict[object, asyncio.Semaphore] = {}
        self._reading = asyncio.Semaphore(_READ_AT_ONCE_IN_ALL)
        self._of_no_call: dict[str | None, limits.TokenBucket] = {}

    async def take(self, request: web.Request, sender: Sender, others: OtherWorkers | None = None) -> web.Response:
        collector = self._collector
        collector.arriving[sender] += 1
        try:
            if request.content_type not in (otlp.PROTOBUF, otlp.JSON):
                raise Refusal(415, f"The Content-Type must be {otlp.PROTOBUF} or {otlp.JSON}.")
            async with self._turn_of(sender, request.remote):
                body = await read_body(request, limits.MAX_EXPORT_BYTES)
                sort_here = partial(self._sort, body, request.content_type, sender)
                replies = [await sort_here()] if others is None or others.own_id else []
                replies += await others.export(sender, body, request.content_type) if others else []
                replies = replies or [await sort_here()]  # with no worker up, a bad export is still refused
            return max(replies, key=lambda reply: (reply.status, reply.content_length or 0))
        except Refusal as refusal:
            why = f"an export of spans was refused with status {refusal.status} ({str(refusal).rstrip('.')})"
            collector.traces.miss(sender.scope, why, collector.traces.named_by(sender))
            if others:
                await others.miss_spans(sender, why)
            return refused(request, refusal)
        finally:
            collector.arriving -= Counter([sender])

    @asynccontextmanager
    async def _turn_of(self, sender: Sender, address: str | None) -> AsyncIterator[None]:
        """Senders take turns at the decoder, so a flood waits behind itself."""
        calls, named = self._collector.calls, self._collector.traces.named_by(sender)
        key = sender.scope, sender.call_id or (named and sender.trace_id) or address
        if (call := calls.get(named)) and call.window.is_within(sender.scope):
            is_allowed = call.exports.take(sender.arrived_ns)
        else:  # with no name, it may carry the spans of any call
            bucket = self._of_no_call.setdefault(sender.scope, limits.TokenBucket(limits.EXPORTS_PER_S))
            is_allowed = bool(named) or not calls or bucket.take(sender.arrived_ns, 1 / len(calls))
        if not is_allowed or self._waiting[key] >= limits.MAX_WAITING_EXPORTS:
            raise Refusal(429, "Too many exports came at once. Use a batch exporter.")
        self._waiting[key] += 1
        try:
            async with self._turns.setdefault(key, asyncio.Semaphore(_READ_AT_ONCE)), self._reading:
                yield
        finally:
            self._waiting[key] -= 1
            if not self._waiting[key]:
                del self._waiting[key], self._turns[key]

    async def _sort(self, body: bytes, media_type: str, sender: Sender) -> web.Response:
        traces = self._collector.traces
        if not self._collector.calls:
            traces.drop_stale(sender.arrived_ns)
        try:
            export = await self._collector.decoder.decode(body, media_type, sender.arrived_ns)
            trace_ids = await self._decide_traces(export, sender)
        except otlp.BadExport as error:
            raise Refusal(400, str(error)) from None
        except DecoderDied:
            raise Refusal(503, "The process that decodes spans died.") from None
        # A span's own word for its call comes before the request's, which an exporter may set once for all calls.
        by_the_request, owners, dropped = traces.named_by(sender), set(), Counter[str]()
        async for span in export:
            if isinstance(span, otlp.RejectedSpan):
                traces.reject(sender, span)
                dropped[f"a span {span.why}"] += 1
                continue
            traces.decide(sender, span.trace_id, by_the_request)
            owners.add(traces.owner_of(sender.scope, span.trace_id))
            if not traces.add(sender, span):
                dropped[TOO_MANY_SPANS] += 1
        self._note_who_exports(sender, owners, trace_ids)
        message = f"Spans were dropped: {'; '.join(dropped)}." if dropped else ""
        return web.Response(body=otlp.success(media_type, dropped.total(), message), content_type=media_type)

    async def _decide_traces(self, export: PackedExport, sender: Sender) -> set[str]:
        """Returns their ids."""
        trace_ids, least_lags = set(), dict[int, int]()
        async for span in export:
            if isinstance(span, PackedSpan):
                self._collector.traces.decide(sender, span.trace_id, span.call_id)
                trace_ids.add(span.trace_id)
                least_lags[span.agent] = min(span.lag_ns, least_lags.get(span.agent, span.lag_ns))
        self._collector.traces.note_lags(least_lags)
        return trace_ids

    def _note_who_exports(self, sender: Sender, owners: set[str], trace_ids: set[str]) -> None:
        for call in (each for each in self._collector.windows_since(sender.arrived_ns) if each.is_within(sender.scope)):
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
