"""Tool calls and transcripts from a platform's record. The records follow each vendor's SDK."""

import asyncio
import json

import pytest
from aiohttp import web

from simulator.tape.inside import HeardWords, Inside, ToolCall, ToolSource
from simulator.tape.tape import Ending, Note, Tape
from simulator.transports.base import Dialling
from simulator.transports.hosted import call_record, elevenlabs, retell, vapi
from tests.far_ends.call_records import ELEVENLABS, RETELL, VAPI
from tests.unit.test_call_setup import KEY, serving, target_of

PLATFORMS = {
    "vapi": (vapi, "/call/c1", VAPI),
    "vapi-squad": (vapi, "/call/c1", VAPI),
    "vapi-workflow": (vapi, "/call/c1", VAPI),
    "retell": (retell, "/v2/get-call/c1", RETELL),
    "elevenlabs": (elevenlabs, "/v1/convai/conversations/c1", ELEVENLABS),
}
ANSWERED_AT = 500


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(call_record, "_ASK_EVERY_S", 0.001)
    monkeypatch.setattr(call_record, "_LONGEST_PAUSE_S", 0.01)


def a_tape(length_s=20, **fields):
    """Its samples are milliseconds."""
    fields = {"notes": [(0, Note("call_id", "c1"))], "length": ANSWERED_AT + 1000 * length_s, **fields}
    return Tape(rate=1000, ending=Ending("caller_hung_up"), answered_at=ANSWERED_AT, **fields)


def looked_up(kind, replies, tape=None, is_stopped=False, agent_hung_up=False, checks=("checks_tools",)):
    """A reply is a record or an HTTP status. The last is repeated. Also returns how many were asked for."""
    recipe, path, _ = PLATFORMS[kind]
    tape, asked = tape or a_tape(), []

    async def api(request):
        if request.path != path:
            url = "ws://127.0.0.1:9/"
            stream = {"transport": {"websocketCallUrl": url}, "signed_url": url}
            return web.json_response({"id": "c1", "call_id": "c1", "access_token": "t", **stream})
        asked.append(reply := replies[min(len(asked), len(replies) - 1)])
        return web.Response(status=reply) if isinstance(reply, int) else web.json_response(reply)

    async def look():
        stop = asyncio.get_running_loop().create_future()
        if is_stopped:
            stop.set_result(Ending("cancelled"))
        async with serving(api) as address:
            target = target_of(f"{kind}:agent-1", api_key=KEY, base_url=f"http://{address}")
            leg = await recipe.dial(target, Dialling("run", "call", "scenario", **dict.fromkeys(checks, True)))
            if agent_hung_up:
                await leg.explain_the_hang_up(a_tape())
            await leg.look_inside(tape, stop)

    asyncio.run(look())
    return tape.inside, len(asked)


@pytest.mark.parametrize(
    ("kind", "start", "end", "outcome", "uncertainty", "heard_at"),
    [
        ("vapi", 6700, 7500, None, 1000, 5500),
        ("retell", 6700, 7500, "ok", 1000, 5500),
        ("elevenlabs", 7000, 7800, "ok", 1500, 5500),
    ],
)
def test_a_record_is_waited_for_and_put_on_the_tapes_clock(kind, start, end, outcome, uncertainty, heard_at):
    record = PLATFORMS[kind][2]
    unfinished = record | {"status": "in-progress", "call_status": "ongoing"}
    inside, asked = looked_up(kind, [404, unfinished, record])
    call = ToolCall("call_record", "refill", {"rx": "605224"}, start, end, outcome, "t1", uncertainty)
    assert (inside.tool_calls, inside.tool_sources, asked) == ([call], [ToolSource("call_record", True)], 3)
    assert (inside.transcripts, inside.transcript_gap) == ([HeardWords("call_record", "Refill 605224.", heard_at)], "")


@pytest.mark.parametrize("kind", PLATFORMS)
def test_a_record_whose_length_differs_from_ours_is_that_much_less_certain(kind):
    inside, _ = looked_up(kind, [PLATFORMS[kind][2]], a_tape(length_s=24))
    assert (inside.tool_calls[0].uncertainty >= 5000, "5 s off" in inside.transcript_gap) == (True, True)


@pytest.mark.parametrize(
    ("kind", "reply", "why"),
    [
        ("vapi", 403, "was refused with HTTP 403"),
        ("vapi", 500, "did not come"),
        ("vapi", VAPI | {"artifact": {}}, "no finished transcript"),
        ("vapi", VAPI | {"artifact": {"messages": [{"role": "tool_calls", "toolCalls": [{}]}]}}, "could not be read"),
        ("retell", RETELL | {"transcript_with_tool_calls": None}, "no finished transcript"),
        ("retell", RETELL | {"duration_ms": float("nan")}, "could not be read"),
        ("elevenlabs", ELEVENLABS | {"status": "processing"}, "no finished transcript"),
    ],
)
def test_a_record_that_cannot_be_used_is_a_gap(monkeypatch, kind, reply, why):
    monkeypatch.setattr(call_record, "_TRANSCRIPT_WAIT_S", 0.4)
    inside, _ = looked_up(kind, [reply])
    (source,) = inside.tool_sources
    assert (inside.tool_calls, source.is_on, why in source.gap, why in inside.transcript_gap) == ([], False, True, True)


def test_a_stopped_run_does_not_wait_for_a_record():
    inside, asked = looked_up("vapi", [VAPI], is_stopped=True)
    assert (asked, "stopped" in inside.tool_sources[0].gap) == (0, True)


def test_a_record_that_no_check_needs_is_read_only_if_it_is_already_here():
    assert looked_up("vapi", [VAPI], checks=()) == (Inside(), 0)
    inside, asked = looked_up("vapi", [VAPI], checks=(), agent_hung_up=True)
    assert (len(inside.tool_calls), asked) == (1, 1)


def test_the_lines_own_transcript_is_not_doubled_or_waited_for():
    def spoken():
        return a_tape(notes=[(0, Note("caller_transcript", "Refill 605224."))])

    assert looked_up("vapi", [VAPI], spoken())[0].transcripts == []
    assert looked_up("vapi", [VAPI], spoken(), checks=("checks_heard",))[1] == 0
    assert looked_up("vapi", [VAPI], checks=("checks_heard",))[0].transcripts != []


def test_an_event_of_a_tool_calls_end_alone_gives_way_to_the_record():
    ends = [ToolCall("events", "refill", None, 7500, 7500, id=call_id) for call_id in ("t1", "t2")]
    inside, _ = looked_up("vapi", [VAPI], a_tape(inside=Inside(ends)))
    assert [(each.source, each.id) for each in inside.tool_calls] == [("events", "t2"), ("call_record", "t1")]


def test_a_retell_tool_call_with_no_time_lies_between_the_words_around_it():
    entries = [{key: each[key] for key in each if key != "time_sec"} for each in RETELL["transcript_with_tool_calls"]]
    (call,) = retell.recorded_in(RETELL | {"transcript_with_tool_calls": entries}).placed(a_tape(), "").tool_calls
    assert (call.start, call.end, call.uncertainty) == (ANSWERED_AT + 6000, None, 1000 + 2000)


def test_the_tools_of_an_elevenlabs_workflow_are_found_inside_its_result():
    nested = {"request_id": "t2", "tool_name": "cancel", "params_as_json": json.dumps({"rx": 1})}
    step = {"type": "nested_tools", "requests": [nested], "results": [{"request_id": "t2", "is_error": True}]}
    turn = {"role": "agent", "time_in_call_secs": 9, "tool_results": [{"request_id": "w", "result": {"steps": [step]}}]}
    tool = elevenlabs.recorded_in(ELEVENLABS | {"transcript": [turn]}).tools["t2"]
    assert (tool.name, tool.args, tool.outcome) == ("cancel", {"rx": 1}, "error")


def with_artifact(**artifact):
    return VAPI | {"artifact": VAPI["artifact"] | artifact}


HANDED_OFF = with_artifact(assistantActivations=[{"assistantName": "Desk"}, {"assistantName": "Pharmacy"}])


@pytest.mark.parametrize(
    ("kind", "record", "is_whole"),
    [
        ("vapi", with_artifact(assistantActivations=[{"assistantName": "Desk"}]), True),
        ("vapi", HANDED_OFF, False),
        ("vapi", HANDED_OFF | {"artifactPlan": {"fullMessageHistoryEnabled": True}}, True),
        ("vapi-squad", HANDED_OFF, True),  # since we ask a squad for all of it
    ],
)
def test_a_record_that_a_handoff_may_have_cut_is_a_gap(kind, record, is_whole):
    inside, _ = looked_up(kind, [record])
    (source,) = inside.tool_sources
    assert [call.name for call in inside.tool_calls] == ["refill"]
    assert ("fullMessageHistoryEnabled" in source.gap, "handoff" in inside.transcript_gap) == (not is_whole,) * 2


def test_a_workflows_tool_calls_are_listed_once_from_its_nodes_too():
    booking = {"toolCalls": [{"id": "t2", "function": {"name": "book"}}], "secondsFromStart": 9}
    record = with_artifact(nodes=[VAPI["artifact"], {"nodeName": "silent"}, {"messages": [booking]}])
    inside, _ = looked_up("vapi-workflow", [record])
    assert [(call.name, call.end) for call in inside.tool_calls] == [("refill", 7500), ("book", None)]
    assert len(inside.transcripts) == 1
