"""The collector over real HTTP, with calls that the test opens and closes."""

import asyncio
import gzip
import json
import logging
import socket
import zlib
from contextlib import ExitStack, asynccontextmanager
from functools import wraps

import aiohttp
import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

import simulator
from simulator.cli.check import check_files
from simulator.collector import collector as waits
from simulator.collector import limits
from simulator.collector.collector import Collector
from simulator.collector.server import serving
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document
from simulator.spec.scenario.tools import StandIn
from simulator.spec.targets import parse_target
from simulator.tape.tape import Ending, Tape
from simulator.transports.base import Dialling, trace_context_of
from tests.support.live import write_config, write_scenario
from tests.support.reporting_agent import export, new_trace, root_span, span, tool_span

A, B, GONE = (f"20270101-000000-0123abcd-{number}" for number in (1, 2, 9))
TOOLS = {
    "book": StandIn(returns={"ok": True}),
    "down": StandIn(status=503),
    "slow": StandIn(delay="100ms"),
    "hangs": StandIn(delay="100s"),
}
TOKEN = "a-long-token"


def named(call_id):
    return {"X-Ringtest-Call": call_id}


def traced(call_id):
    return {"traceparent": Dialling("", call_id, "").traceparent}


class Bench:
    def __init__(self, target, session):
        self.target, self.session, self.collector = target, session, Collector()
        self.url, self.stop = f"http://{target.collector.listen}", asyncio.get_running_loop().create_future()
        self._open = {}

    def dial(self, *call_ids):
        for call_id in call_ids:
            stack = self._open[call_id] = ExitStack()
            stack.enter_context(self.collector.listening(call_id, self.target, TOOLS, is_expected=True))

    async def hang_up(self, call_id):
        call = self.collector.calls[call_id]
        tape = Tape(rate=8000, ending=Ending("caller_hung_up"), origin_ns=call.window.dialled_ns)
        with self._open.pop(call_id):
            await self.collector.hear_out(call, self.stop, waits=True)
        await call.add_to(tape, self.collector.decoder)
        return Seen(tape)

    async def post(self, path, headers=None, **body):
        async with self.session.post(self.url + path, headers=headers, **body) as reply:
            self.headers, content = reply.headers, await reply.read()
            return reply.status, json.loads(content) if reply.content_type == "application/json" else content

    async def tool(self, name, headers=None, **body):
        return await self.post(f"/tools/{name}", headers, **body)

    async def send(self, *spans, headers=None, resource=None):
        return await self.post("/v1/traces", headers, json=export(*spans, resource=resource))

    async def until(self, condition):
        while not condition():
            await asyncio.sleep(0.005)


class Seen:
    def __init__(self, tape):
        self.calls, self.sources = tape.inside.tool_calls, tape.inside.tool_sources
        self.tools, self.tool_gap = [each.name for each in self.calls], "".join(each.gap for each in self.sources)
        self.traced, self.span_gap = sorted(each.name for each in tape.trace.inside.tool_calls), tape.trace.gap


def target_with(collector):
    return parse_target(Document({"url": "ws://127.0.0.1:9/", "collector": collector}))


@asynccontextmanager
async def bench(**settings):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        target = target_with({"listen": f"127.0.0.1:{probe.getsockname()[1]}", **settings})
    async with aiohttp.ClientSession() as session:
        made = Bench(target, session)
        async with serving(made.collector, target.collector):
            yield made
            for stack in made._open.values():
                stack.close()
        await made.collector.close()


def on_a_bench(**settings):
    """Runs the test on a loop, with a Bench as `it`."""

    def decorate(test):
        @wraps(test)
        def run(**arguments):
            async def inside():
                async with bench(**settings) as made:
                    await test(**arguments | {"it": made})

            asyncio.run(inside())

        return run

    return decorate


@pytest.fixture
def it(monkeypatch):
    """No wait after a hang-up, unless the test sets one."""
    for name in ("QUIET_WAIT_NS", "LONGEST_WAIT_NS", "UNNAMED_WAIT_NS"):
        monkeypatch.setattr(waits, name, 0)


@on_a_bench()
async def test_a_stand_in_answers_and_is_logged_and_the_caller_is_told(it):
    it.dial(A)
    told = []
    assert await it.tool("book", json={"rx": 1}) == (200, {"ok": True})
    it.collector.calls[A].tell_the_caller(lambda tool: told.append((tool.started.name, tool.outcome)))
    assert told[-1] == ("book", "ok")  # though it came before the answer
    told.clear()
    assert (await it.tool("down"))[0] == 503
    assert await it.tool("slow") == (200, {"status": "ok"})
    assert told == [("down", None), ("down", "error"), ("slow", None), ("slow", "ok")]
    seen = await it.hang_up(A)
    assert [(each.args, each.outcome) for each in seen.calls] == [({"rx": 1}, "ok"), ({}, "error"), ({}, "ok")]
    assert seen.calls[2].end - seen.calls[2].start >= 799
    assert [(each.source, each.is_on, each.gap) for each in seen.sources] == [("stand_in", False, "")]


@on_a_bench()
async def test_what_an_unanswered_dial_caused_is_not_the_next_dials(it):
    it.dial(A)
    call = it.collector.calls[A]
    running = asyncio.create_task(it.tool("slow", named(A)))
    await it.until(lambda: call.running)
    await it.send(tool_span("early", trace := new_trace()), root_span(trace), headers=named(A))
    call.start_again()
    await running
    assert not call.window.has_ended
    await it.tool("book", named(A))
    seen = await it.hang_up(A)
    assert (seen.tools, seen.traced, seen.sources[0].only) == (["book"], [], tuple(TOOLS))


@on_a_bench()
async def test_a_refused_tool_request_is_logged_all_the_same(it):
    it.dial(A)
    status, reply = await it.tool("bok", json={"a": 1})
    assert (status, 'Did you mean "book"' in reply["error"]) == (404, True)
    bodies = [b"[1]", b"{", b"\xff", b"[" * 100_000, b" " * 1_000_001]
    assert [(await it.tool("book", data=each))[0] for each in bodies] == [400] * 4 + [413]
    assert (await it.tool("book", json={"a": "x" * 30_000}))[0] == 200
    logged = [(each.name, each.args, each.outcome) for each in (await it.hang_up(A)).calls]
    assert logged == [("bok", {"a": 1}, "error"), *[("book", None, "error")] * 5, ("book", None, "ok")]


@on_a_bench()
async def test_a_client_that_leaves_cancels_its_tool_call_and_one_that_stays_is_let_go_at_the_end(it):
    it.dial(A)
    running = it.collector.calls[A].running
    leaving, staying = (asyncio.create_task(it.tool("hangs", json={"n": n})) for n in (1, 2))
    await it.until(lambda: len(running) == 2)
    leaving.cancel()
    await it.until(lambda: len(running) == 1)
    ends = {each.args["n"]: (each.outcome, each.end is None) for each in (await it.hang_up(A)).calls}
    assert (ends, (await staying)[0]) == ({1: ("cancelled", False), 2: (None, True)}, 410)


@on_a_bench()
async def test_a_tool_request_goes_only_to_the_call_that_it_names(it):
    it.dial(A)
    assert [(await it.tool("book", each(GONE)))[0] for each in (named, traced)] == [410, 410]
    it.dial(B)
    assert (await it.tool("book", named(A) | traced(B)))[0] == 200
    assert (await it.tool("slow", named("None") | traced(B)))[0] == 200
    first = await it.hang_up(A)
    assert [(await it.tool("book", each(A)))[0] for each in (named, traced)] == [410, 410]
    second = await it.hang_up(B)
    assert (first.tools, second.tools, first.tool_gap + second.tool_gap) == (["book"], ["slow"], "")


@on_a_bench()
async def test_a_request_that_names_no_call_is_the_only_live_calls_or_else_a_gap_in_each(it):
    assert (await it.tool("book"))[0] == 409
    it.dial(A)
    assert (await it.tool("book", {"traceparent": f"00-{new_trace()}-00f067aa0ba902b7-01"}))[0] == 200
    it.dial(B)
    status, reply = await it.tool("slow")
    assert (status, "X-Ringtest-Call" in reply["error"]) == (409, True)
    first, second = await it.hang_up(A), await it.hang_up(B)
    assert (first.tools, second.tools) == (["book"], [])
    assert all("X-Ringtest-Call" in each.tool_gap for each in (first, second))


@on_a_bench()
async def test_a_request_that_may_be_the_last_calls_is_answered_but_not_counted(it):
    it.dial(A)
    await it.hang_up(A)
    it.dial(B)
    assert (await it.tool("book"))[0] == 200
    seen = await it.hang_up(B)
    assert (seen.tools, bool(seen.tool_gap)) == ([], True)


@on_a_bench()
async def test_calls_in_a_row_need_no_ids(it, monkeypatch):
    monkeypatch.setattr("simulator.collector.matching.LATE_REQUEST_NS", 100_000_000)
    for name in ("UNNAMED_WAIT_NS", "LONGEST_WAIT_NS"):
        monkeypatch.setattr(waits, name, 100_000_000)
    for call_id, name in ((A, "book"), (B, "down")):
        it.dial(call_id)
        await it.tool(name)
        await it.send(tool_span(name, trace := new_trace()), root_span(trace))
        seen = await it.hang_up(call_id)
        assert (seen.tools, seen.traced, seen.tool_gap + seen.span_gap) == ([name], [name], "")


@on_a_bench()
async def test_a_flood_of_tool_requests_is_a_gap_in_its_own_call_alone(it, monkeypatch):
    monkeypatch.setattr(limits, "TOOL_REQUESTS_PER_S", 1)
    it.dial(A, B)
    statuses = [(await it.tool("book", named(A)))[0] for _ in range(20)]
    assert (statuses[:2], statuses.count(429) > 10) == ([200, 200], True)
    assert (await it.tool("book", named(B)))[0] == 200
    assert ("limit" in (await it.hang_up(A)).tool_gap, (await it.hang_up(B)).tool_gap) == (True, "")


@on_a_bench(token=TOKEN)
async def test_the_sdks_own_exporters_are_understood_and_log_nothing(it, caplog):
    def be_the_agent():
        options = {"headers": {"Authorization": f"Bearer {TOKEN}"}, "compression": Compression.Gzip}
        provider = TracerProvider()
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{it.url}/v1/traces", **options)))
        tracer, parent = provider.get_tracer("bot"), TraceContextTextMapPropagator().extract(traced(A))
        for tool, context, attributes in (("a", parent, {}), ("b", None, {"conversation.id": B})):
            with tracer.start_as_current_span("conversation", context, attributes=attributes):
                tracer.start_span(f"execute_tool {tool}", attributes={"gen_ai.tool.name": tool, "n": [1, 2]}).end()
        provider.shutdown()
        meters = MeterProvider([PeriodicExportingMetricReader(OTLPMetricExporter(f"{it.url}/v1/metrics", **options))])
        meters.get_meter("bot").create_counter("turns").add(1)
        meters.shutdown()

    it.dial(A, B)
    await asyncio.to_thread(be_the_agent)
    first, second = await it.hang_up(A), await it.hang_up(B)
    assert (first.traced, second.traced, first.span_gap + second.span_gap) == (["a"], ["b"], "")
    assert [each.message for each in caplog.records if each.levelno >= logging.WARNING] == []


@on_a_bench()
async def test_a_trace_finds_its_call_by_each_kind_of_name_and_a_doubled_span_counts_once(it):
    it.dial(A, B)
    late = new_trace()
    await it.send(doubled := tool_span("named-last", late), tool_span("by-trace", trace_context_of(B)[0].upper()))
    await it.send(doubled, tool_span("by-room", attributes={"lk.room_name": f"ringtest-0123456789ab-{A}"}))
    await it.send(tool_span("by-resource"), resource={"ringtest.call_id": A})
    await it.send(tool_span("by-header"), tool_span("own-word", attributes={"x": B}), headers=named(A))
    await it.send(span("turn", late, attributes={"gen_ai.conversation.id": A}), doubled)
    await it.send(tool_span("gone", attributes={"conversation.id": GONE}), tool_span("too", trace_context_of(GONE)[0]))
    first, second = await it.hang_up(A), await it.hang_up(B)
    assert first.traced == ["by-header", "by-resource", "by-room", "named-last"]
    assert (second.traced, first.span_gap + second.span_gap) == (["by-trace", "own-word"], "")


@on_a_bench()
async def test_a_trace_that_is_still_running_is_no_gap_in_a_call_whose_own_has_ended(it):
    it.dial(A, B)
    one, two = new_trace(), new_trace()
    await it.send(tool_span("a", one), tool_span("b", two), root_span(one, {"conversation.id": A}))
    first = await it.hang_up(A)
    await it.send(root_span(two, {"conversation.id": B}))
    second = await it.hang_up(B)
    assert (first.traced, second.traced, first.span_gap + second.span_gap) == (["a"], ["b"], "")


@on_a_bench()
async def test_spans_that_could_be_either_calls_are_a_gap_in_both_unless_they_mean_nothing(it):
    it.dial(A, B)
    await it.send(span("GET /health", is_root=True))
    assert it.collector.traces.share_of(it.collector.calls[A], [it.collector.calls[B].window]).is_in_doubt is False
    await it.send(tool_span("whose", attributes={"conversation.id": "a-random-id"}))
    for seen in (await it.hang_up(A), await it.hang_up(B)):
        assert (seen.traced, "ringtest.call_id" in seen.span_gap) == ([], True)


@pytest.mark.parametrize("skew_s", [-5, 3600])
@on_a_bench()
async def test_a_late_trace_of_the_last_call_is_not_the_next_calls_whatever_the_agents_clock(it, skew_s):
    it.dial(A)
    await asyncio.sleep(0.01)
    one, two = new_trace(), new_trace()
    late = [tool_span("a", one, began_s=skew_s), root_span(one, began_s=skew_s)]
    await it.hang_up(A)
    await asyncio.sleep(0.3)
    it.dial(B)
    await it.send(*late)
    await it.send(tool_span("b", two, began_s=skew_s), root_span(two, began_s=skew_s))
    assert "a" not in (seen := await it.hang_up(B)).traced
    assert (seen.traced, seen.span_gap) == (["b"], "")


@on_a_bench()
async def test_a_trace_stays_with_its_call_and_another_callers_session_is_not_taken_for_ours(it):
    it.dial(A)
    await it.send(tool_span("a", one := new_trace()), root_span(one))
    assert (await it.hang_up(A)).traced == ["a"]
    it.dial(B)
    await it.send(tool_span("late", one))
    await it.send(*(each for trace in (new_trace(), new_trace()) for each in (tool_span("x", trace), root_span(trace))))
    seen = await it.hang_up(B)
    assert (seen.traced, bool(seen.span_gap)) == ([], True)


@on_a_bench()
async def test_one_trace_for_two_calls_is_a_gap_in_both(it):
    it.dial(A, B)
    trace = new_trace()
    await it.send(*(tool_span(name, trace, {"ringtest.call_id": call}) for name, call in (("a", A), ("b", B))))
    first, second = await it.hang_up(A), await it.hang_up(B)
    assert (first.traced, second.traced, bool(first.span_gap and second.span_gap)) == (["a"], [], True)


@on_a_bench()
async def test_malformed_and_excess_spans_are_a_partial_success_and_a_gap_in_their_own_call(it, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SPANS", 3)
    it.dial(A, B, GONE)
    own, flood = trace_context_of(A)[0], trace_context_of(GONE)[0]
    bad = [span(trace=own, spanId="xyz"), span(trace=own, lasted_s=-1), span(trace=own, attributes={"x": "x" * 10**6})]
    status, reply = await it.send(*bad, tool_span("a", own, futureField=1))
    assert (status, reply["partialSuccess"]["rejectedSpans"]) == (200, "3")
    status, reply = await it.send(*(span(trace=flood) for _ in range(5)), tool_span("b", trace_context_of(B)[0]))
    assert (status, reply["partialSuccess"]["rejectedSpans"]) == (200, "2")
    first, second, third = [await it.hang_up(each) for each in (A, B, GONE)]
    assert (first.traced, "not valid" in first.span_gap) == (["a"], True)
    assert (second.traced, second.span_gap, "limit" in third.span_gap) == (["b"], "", True)


@on_a_bench()
async def test_a_flood_of_traces_does_not_make_it_forget_a_live_calls(it, monkeypatch):
    monkeypatch.setattr("simulator.collector.traces._REMEMBERED_TRACES", 5)
    it.dial(A, B)
    await it.send(span(trace=(own := new_trace())), headers=named(A))
    await it.send(*(span() for _ in range(50)), headers=named(GONE))
    await it.send(tool_span("a", own))
    assert (await it.hang_up(A)).traced == ["a"]


@on_a_bench()
async def test_the_decoder_is_started_again_if_it_dies(it):
    it.dial(A)
    await it.send(tool_span("a"), headers=named(A))
    it.collector.decoder._process.kill()
    await it.collector.decoder._process.wait()
    await it.send(tool_span("b"), headers=named(A))
    assert (await it.hang_up(A)).traced == ["a", "b"]


@on_a_bench()
async def test_an_export_gets_the_status_and_the_body_that_otlp_specifies(it):
    async def send(data, kind="application/json", encoding="identity"):
        return await it.post("/v1/traces", named(A) | {"Content-Type": kind, "Content-Encoding": encoding}, data=data)

    it.dial(A, B)
    good = json.dumps(export(tool_span("a"))).encode()
    assert await send(zlib.compress(good), encoding="deflate") == await send(b"{}") == (200, {})
    assert await send(b"", "application/x-protobuf") == (200, b"")
    for bad in (b"{", b"[]", b'{"resourceSpans": [1]}', b"[" * 100_000):
        assert (await send(bad))[0] == 400
    status, reply = await send(b"\xff\xff", "application/x-protobuf")
    assert (status, "not an ExportTraceServiceRequest" in Status.FromString(reply).message) == (400, True)
    assert (await send(good, "text/plain"))[0] == 415
    assert (await send(gzip.compress(bytes(limits.MAX_EXPORT_BYTES + 1), 1), encoding="gzip"))[0] == 413
    first, second = await it.hang_up(A), await it.hang_up(B)
    assert (first.traced, "400" in first.span_gap, second.span_gap) == (["a"], True, "")


@on_a_bench()
async def test_too_many_exports_are_told_when_to_retry(it, monkeypatch):
    monkeypatch.setattr(limits, "EXPORTS_PER_S", 1)
    it.dial(A, B)
    while (await it.send(headers=named(A)))[0] != 429:
        pass
    assert (it.headers["Retry-After"], (await it.send(headers=named(B)))[0]) == ("1", 200)
    assert ("429" in (await it.hang_up(A)).span_gap, (await it.hang_up(B)).span_gap) == (True, "")


@on_a_bench()
async def test_it_listens_on_until_the_session_has_ended_and_no_stand_in_runs(it, monkeypatch):
    for name in ("QUIET_WAIT_NS", "LONGEST_WAIT_NS"):
        monkeypatch.setattr(waits, name, 10**15)
    it.dial(A, B)
    closing = asyncio.create_task(it.hang_up(A))
    await it.send(span(), headers=named(A))
    filing = asyncio.create_task(it.tool("slow", named(A)))
    await it.until(lambda: it.collector.calls[A].running)
    await it.send(root_span(new_trace()), headers=named(A))
    assert ([each.outcome for each in (await closing).calls], (await filing)[0]) == (["ok"], 200)
    it.stop.set_result(None)
    assert "did not listen on" in (await it.hang_up(B)).tool_gap


@on_a_bench()
async def test_a_check_on_tools_listens_on_after_the_session_and_for_an_agents_first_batch(it, monkeypatch):
    monkeypatch.setattr(waits, "QUIET_WAIT_NS", 10)
    monkeypatch.setattr(waits, "LONGEST_WAIT_NS", 100)

    async def listens(call_id, target, *spans, checks_tools=True):
        """Within the short wait, and after it."""
        with it.collector.listening(call_id, target, {}, is_expected=True, checks_tools=checks_tools) as call:
            if spans:
                await it.send(*spans, headers=named(call_id))
            return [await it.collector._expects_more(call, waited_ns) for waited_ns in (5, 50)]

    assert await listens(A, it.target) == [True, False]
    assert await listens(A, it.target.model_copy(update={"reports_tools": True})) == [True, True]
    assert await listens(B, it.target, root_span(new_trace())) == [True, False]
    assert await listens(GONE, it.target, root_span(new_trace()), checks_tools=False) == [False, False]


@on_a_bench()
async def test_the_advice_says_if_no_spans_came(it):
    it.dial(A, B)
    await it.send(span(), headers=named(A))
    seen = [await it.hang_up(each) for each in (A, B)]
    assert ["No spans came" in each.sources[0].advice for each in seen] == [False, True]


@on_a_bench()
async def test_with_no_token_it_refuses_web_pages_and_other_names(it):
    it.dial(A)
    for headers in ({"Origin": "https://example.com"}, {"Origin": "null"}, {"Host": "example.com"}):
        assert [(await it.post(path, headers))[0] for path in ("/tools/book", "/v1/traces")] == [403, 403]
    assert (await it.hang_up(A)).tools == []


@on_a_bench(token=TOKEN)
async def test_with_a_token_it_takes_only_that(it):
    it.dial(A)
    for given in ("", TOKEN, "Bearer", f"Bearer {TOKEN}x", "Bearer é"):
        assert (await it.tool("down", {"Authorization": given}))[0] == 401
    assert (await it.tool("book", {"Authorization": f"bearer {TOKEN}", "Host": "example.com"}))[0] == 200
    seen = await it.hang_up(A)
    assert (seen.tools, seen.tool_gap) == (["book"], "")
    it.dial(B)
    await it.tool("book", named(B))
    assert "status 401" in (await it.hang_up(B)).tool_gap


@pytest.mark.parametrize(
    ("collector", "message"),
    [
        ("0.0.0.0:4318", "needs a token"),
        (4318, "Write it like 127.0.0.1:4318"),
        (True, "Write it like 127.0.0.1:4318"),
        ("127.0.0.1:70000", "not a host and a port"),
        ("example.com:4318", "an IP address of this machine"),
        ({"token": "short"}, "at least 8"),
    ],
)
def test_a_bad_collector_is_refused(collector, message):
    with pytest.raises(InputError, match=message):
        target_with(collector)


def test_a_port_in_use_is_refused_before_any_call(in_tmp):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        write_config(in_tmp, {"bot": {"url": "ws://127.0.0.1:9", "collector": f"127.0.0.1:{taken.getsockname()[1]}"}})
        with pytest.raises(InputError, match=r"collector cannot listen on 127.0.0.1:\d+: Address already in use"):
            simulator.run(write_scenario(in_tmp, {"steps": [{"say": "Hi."}]}), "bot", out="out")
    assert not (in_tmp / "out").exists()


def test_stand_ins_that_nothing_would_answer_are_refused_with_their_line(in_tmp):
    (in_tmp / "call.yaml").write_text("steps: [{say: Hi.}]\ntools: {book: {}}\n")
    write_config(in_tmp, {"bot": "ws://127.0.0.1:9"})
    for refuse in (lambda: simulator.run("call.yaml", "bot"), lambda: check_files(["call.yaml"], 1, None)):
        with pytest.raises(InputError, match=r"call.yaml:2: tools: .* need a collector"):
            refuse()
    write_config(in_tmp, {"bot": "ws://127.0.0.1:9", "model": {"url": "openai:gpt-realtime", "api_key": "key"}})
    check_files(["call.yaml"], 1, None)
