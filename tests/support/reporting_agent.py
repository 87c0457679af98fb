"""A silent WebSocket agent that sends a collector its tool requests and spans."""

import asyncio
import os
import socket
import threading
import time
from contextlib import contextmanager

import aiohttp
from aiohttp import web


def span(name="llm", trace=None, *, is_root=False, began_s=0.0, lasted_s=0.0, attributes=None, **fields):
    """In OTLP's JSON. It began `began_s` from now."""
    start_ns = time.time_ns() + round(began_s * 1e9)
    return {
        "traceId": trace or new_trace(),
        "spanId": os.urandom(8).hex(),
        "parentSpanId": "" if is_root else "00f067aa0ba902b7",
        "name": name,
        "startTimeUnixNano": str(start_ns),
        "endTimeUnixNano": str(start_ns + round(lasted_s * 1e9)),
        "attributes": pairs(attributes),
        **fields,
    }


def tool_span(tool, trace=None, attributes=None, **options):
    named = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool}
    return span(f"execute_tool {tool}", trace, attributes=named | (attributes or {}), **options)


def root_span(trace, attributes=None, **options):
    return span("conversation", trace, is_root=True, attributes=attributes, **options)


def export(*spans, resource=None):
    return {"resourceSpans": [{"resource": {"attributes": pairs(resource)}, "scopeSpans": [{"spans": list(spans)}]}]}


def pairs(attributes):
    return [{"key": key, "value": {"stringValue": value}} for key, value in (attributes or {}).items()]


def new_trace():
    return os.urandom(16).hex()


class AgentCall:
    def __init__(self, request, line, session):
        self.id, self.traceparent = request.headers["X-Ringtest-Call"], request.headers["traceparent"]
        self.line, self._session = line, session

    async def post(self, url, body, headers=None):
        async with self._session.post(url, json=body, headers=headers) as reply:
            return reply.status, await reply.json()

    async def until_hung_up(self):
        async for _ in self.line:
            pass


@contextmanager
def reporting_agent(behave, headers=None):
    """Gives its URL. `behave` is given each AgentCall, and `headers` go with every request."""
    loop, listener = asyncio.new_event_loop(), socket.create_server(("127.0.0.1", 0))
    stop = asyncio.Event()

    async def serve():
        async def answer(request):
            await (line := web.WebSocketResponse()).prepare(request)
            await behave(AgentCall(request, line, session))
            return line

        async with aiohttp.ClientSession(headers=headers) as session:
            await (runner := web.ServerRunner(web.Server(answer, access_log=None), shutdown_timeout=1)).setup()
            await web.SockSite(runner, listener).start()
            await stop.wait()
            await runner.cleanup()

    (thread := threading.Thread(target=loop.run_until_complete, args=[serve()])).start()
    try:
        yield f"ws://127.0.0.1:{listener.getsockname()[1]}/"
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
        loop.close()


TEN_CALLS = {
    "greeting": "none",
    "retries": 0,
    "tools": {"look_up": {"returns": {"found": True}, "delay": "100ms"}, "file": {"status": 503}},
    "steps": [{"say": "Good morning."}, {"hangup": True}],
}


def naming_itself_in_each_way(collector_url, replies):
    """Each tool call carries its call's id, so that one in the wrong call shows."""

    async def behave(call):
        trace, own = new_trace(), {"call": call.id}
        replies.append(await call.post(f"{collector_url}/tools/look_up", own, {"X-Ringtest-Call": call.id}))
        traced = tool_span("traced", trace, {"gen_ai.tool.call.arguments": f'{{"call": "{call.id}"}}'})
        await call.post(f"{collector_url}/v1/traces", export(traced))
        await call.until_hung_up()
        replies.append(await call.post(f"{collector_url}/tools/file", own, {"traceparent": call.traceparent}))
        await call.post(f"{collector_url}/v1/traces", export(root_span(trace, {"conversation.id": call.id})))

    return behave


def assert_each_has_its_own_tool_calls(calls, replies):
    assert len(calls) == 10
    for call in calls:
        made = sorted((each["name"], each["source"], each["args"]) for each in call["tool_calls"])
        own = {"call": call["id"]}
        assert made == [("file", "stand_in", own), ("look_up", "stand_in", own), ("traced", "spans", own)]
    assert replies.count((200, {"found": True})) == [status for status, _ in replies].count(503) == 10
