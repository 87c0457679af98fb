"""What is kept of an agent's spans."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator.collector.reading import has_ended, read_trace
from simulator.collector.reading.names import role_of
from simulator.scoring.inside.reports import reports_of
from simulator.tape.inside import ToolCall
from tests.support.traced import (
    ORIGIN_NS,
    RATE,
    UNIX_LEAD_NS,
    TracedCall,
    Turn,
    at,
    by_hand,
    livekit,
    pipecat,
    span,
    tool_span,
)

TURNS = [Turn(4000, 6000, tool=500)]


def trace_of(spans):
    return read_trace(list(spans), ORIGIN_NS, RATE, UNIX_LEAD_NS)


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("STT", "stt"),
        ("speech-to-text", "stt"),
        ("agent.llm", "llm"),
        ("chat gpt-4o", "llm"),
        ("tts.cartesia", "tts"),
        ("End of turn", "endpointing"),
        ("execute_tool refill", "tool"),
        ("tool.call", "tool"),
        ("POST /tool", None),
        ("/chat", None),
        ("fastapi.endpoint", None),
        ("llm_setup", None),
        ("tts_request_run", None),
        ("session.start", None),
        ("model.load", None),
    ],
)
def test_a_span_is_known_by_its_name(name, role):
    assert role_of(span(name, 0, 1)) == role


@pytest.mark.parametrize(("agent", "is_on"), [(livekit, True), (pipecat, False), (by_hand, False)])
def test_only_livekits_silence_proves_that_no_tool_ran(agent, is_on):
    (source,) = trace_of(agent([Turn(4000, 6000)])).inside.tool_sources
    assert (source.is_on, source.gap) == (is_on, "")


def test_borrowing_livekits_names_proves_nothing_and_no_spans_are_no_source():
    assert not trace_of(replace(each, scope="mine") for each in livekit(TURNS)).inside.tool_sources[0].is_on
    assert reports_of(TracedCall(TURNS, []).talk).tool_sources == []


@pytest.mark.parametrize("agent", [pipecat, livekit])
def test_a_framework_whose_root_never_came_has_a_gap(agent):
    root, *rest = agent(TURNS)
    assert has_ended([root, *rest])
    assert not has_ended([*rest, span("call", 0, 1)])
    assert (trace_of([root, *rest]).gap, trace_of(rest).gap) == ("", "the agent's last spans never came")


def without(spans, *lost):
    return trace_of(each for each in spans if each not in lost)


def test_an_export_that_livekit_lost_in_mid_call_is_a_gap():
    own = {"scope": "livekit-agents"}
    root = span("agent_session", 0, 30_000, **own)
    turn = span("agent_turn", 5000, 9000, {"lk.generation_count": 2}, parent=root, **own)
    last_turn = span("agent_turn", 20_000, 25_000, {"lk.generation_count": 1}, parent=root, **own)
    asked, ran = span("llm_node", 5000, 5400, parent=turn, **own), span("function_tool", 5400, 6000, parent=turn, **own)
    spans = [root, turn, asked, ran, last_turn, span("llm_node", 20_000, 21_000, parent=last_turn, **own)]
    assert without(spans).gap == without(spans, last_turn).gap == ""  # the hang-up may leave a turn open
    assert "were lost" in without(spans, turn, ran).gap
    assert "asked for a tool" in without(spans, asked, ran).gap


def test_a_turn_that_is_missing_from_pipecats_count_is_a_gap():
    root = span("conversation", 0, 30_000, scope="pipecat.turn")
    turns = [span("turn", n, n + 1, {"turn.number": n}, scope="pipecat.turn", parent=root) for n in (1, 2, 3)]
    assert (without([root, *turns]).gap, "were lost" in without([root, *turns], turns[1]).gap) == ("", True)


def test_two_sessions_at_once_give_nothing_but_a_gap():
    trace = trace_of([*livekit(TURNS), *(replace(each, trace_id="cd" * 16) for each in livekit(TURNS))])
    assert (trace.stages, trace.inside.tool_calls) == ([], [])
    assert "more than one call" in trace.gap


def test_a_tool_that_two_layers_trace_counts_once():
    outer = span("function_tool", 10, 90, {"lk.function_tool.name": "refill", "lk.function_tool.is_error": True})
    inner = span("execute_tool refill", 20, 80, {"gen_ai.tool.call.arguments": {"rx": 1}}, parent=outer)
    assert trace_of([outer, inner]).inside.tool_calls == [ToolCall("spans", "refill", None, at(10), at(90), "error")]


def test_gemini_live_in_pipecat_gives_a_request_and_its_result_apart():
    ids = {"tool.function_name": "refill", "tool.call_id": "7"}
    asked = ids | {"tool.arguments": '{"rx": 1}', "tool.all_function_names": "refill,notify"}
    spans = [span("llm_tool_call", 10, 11, asked, scope="pipecat"), span("llm_tool_result", 90, 91, ids)]
    first, second = trace_of(spans).inside.tool_calls
    assert (first, second.name) == (ToolCall("spans", "refill", {"rx": 1}, at(10), at(91), "ok", "7"), "notify")


def test_prompts_results_and_the_agents_own_words_are_not_kept():
    private = {"input": "PRIVATE", "gen_ai.tool.call.result": "PRIVATE", "lk.pii.chat_ctx": "PRIVATE"}
    spans = [replace(each, attributes=each.attributes | private) for each in (*pipecat(TURNS), *livekit(TURNS))]
    saved = TracedCall(TURNS, [*spans, span("tts", 1, 2, {"text": "PRIVATE"})]).tape.model_dump_json()
    assert "605224" in saved
    assert "PRIVATE" not in saved


@pytest.mark.parametrize("times", [{"start_ns": 0}, {"end_ns": 5}, {"start_ns": 2**64 - 2, "end_ns": 2**64 - 1}])
def test_a_tool_span_with_impossible_times_leaves_a_gap(times):
    trace = trace_of([*livekit([Turn(4000, 6000)]), replace(tool_span(TURNS[0]), **times)])
    assert (trace.inside.tool_calls, trace.gap) == ([], "some of the agent's spans had impossible times")


_ODD = st.sampled_from(
    [None, True, -1, 0, 0.3, 1e300, 10**30, float("nan"), "", "x\ud800", "[", '{"ttfb": 1}', "[1]", [], {}, {"a": [1]}]
)


@settings(max_examples=60, deadline=None)
@given(st.data(), st.sampled_from([pipecat, livekit, by_hand]))
def test_odd_attributes_and_times_never_raise_or_change_a_figure(data, agent):
    spans = list(agent(TURNS))
    for index in data.draw(st.lists(st.integers(0, len(spans) - 1), max_size=5)):
        odd = {key: data.draw(_ODD) for key in [*spans[index].attributes, "gen_ai.operation.name"]}
        by = data.draw(st.sampled_from([0, 0, 10**9, -(10**12), 2**62]))
        spans[index] = replace(spans[index], attributes=odd, end_ns=spans[index].end_ns + by)
    samples = TracedCall(TURNS, spans).score.samples
    assert [each.value for each in samples] == [each.value for each in TracedCall(TURNS).score.samples]
    for sample in (each for each in samples if each.breakdown):
        assert min(sample.breakdown.values()) >= 0
        assert round(sum(sample.breakdown.values()), 1) == sample.value


def test_livekits_model_time_is_the_request_in_a_node_or_else_the_node():
    own = {"scope": "livekit-agents"}
    node, bare, background = span("llm_node", 0, 90, **own), span("llm_node", 200, 300, **own), span("amd", 0, 500)
    requests = [span("llm_request", 20, 80, parent=node, **own), span("llm_request", 90, 400, parent=background, **own)]
    stages = trace_of([node, bare, *requests]).stages
    assert [(each.start, each.end) for each in stages] == [(at(20), at(80)), (at(200), at(300))]
