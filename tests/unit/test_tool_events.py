"""Tool calls and transcripts that a line reports during the call."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from openai.types.realtime import RealtimeClientEvent
from pipecat.processors.frameworks.rtvi import models as rtvi
from pydantic import TypeAdapter

from simulator.runs.plan.requirements import require_a_fitting_target
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.scenario.tools import StandIn
from simulator.spec.targets import parse_target
from simulator.tape.inside import ToolCall, ToolSource
from simulator.tape.tape import Note
from simulator.transports.base import MAX_NOTES, Dialling
from simulator.transports.hosted import elevenlabs, gemini, openai, vapi
from simulator.transports.websocket.pipecat import PipecatProtobuf
from simulator.transports.websocket.pipecat_frames import Frame
from tests.unit.test_dialects import MS, Wired


def inside(wired):
    """Its times are in milliseconds."""
    return wired.wire.inside(0, 1000)


@pytest.fixture
def bot():
    wired = Wired(PipecatProtobuf(16_000), 16_000)

    def says(at_ms, kind, data):
        data = data.model_dump(exclude_none=True) if hasattr(data, "model_dump") else data
        text = json.dumps({"label": "rtvi-ai", "type": kind, "data": data})
        wired.arrives(at_ms, Frame(message={"data": text}).SerializeToString())

    wired.says = says
    says(0, "bot-ready", {"version": "2.1.0"})
    return wired


def test_a_ready_bot_is_a_source_that_may_be_off(bot):
    (source,) = inside(bot).tool_sources
    assert (source.is_on, source.gap, "function_call_report_level" in source.advice) == (False, "", True)
    assert "user_transcription_enabled" in inside(bot).transcript_advice


@pytest.mark.parametrize(
    ("name", "args"), [("refill", {"rx": "605224"}), ("refill", {}), ("refill", None), (None, None)]
)
def test_rtvi_gives_as_much_of_a_tool_call_as_its_report_level_shows(bot, name, args):
    call = {"tool_call_id": "t1", "function_name": name}
    bot.says(90, "llm-function-call-started", rtvi.LLMFunctionCallStartMessageData(function_name=name))
    assert "announced" in inside(bot).tool_sources[0].gap
    bot.says(100, "llm-function-call-in-progress", rtvi.LLMFunctionCallInProgressMessageData(**call, arguments=args))
    bot.says(700, "llm-function-call-stopped", rtvi.LLMFunctionCallStoppedMessageData(**call, cancelled=True))
    assert inside(bot).tool_calls == [ToolCall("rtvi", name, args, 100, 700, "cancelled", "t1")]
    assert inside(bot).tool_sources[0].gap == ""


def test_rtvis_deprecated_message_fills_in_the_same_tool_call(bot):
    bot.says(100, "llm-function-call-in-progress", {"tool_call_id": "t1"})
    bot.says(110, "llm-function-call", {"tool_call_id": "t1", "function_name": "refill", "args": {"rx": 1}})
    assert inside(bot).tool_calls == [ToolCall("rtvi", "refill", {"rx": 1}, 100, id="t1")]


@pytest.mark.parametrize("data", [{}, [1], "x", {"tool_call_id": 7}, {"tool_call_id": "t0", "function_name": [1]}])
def test_a_malformed_tool_message_is_a_lasting_gap_and_the_call_goes_on(bot, data):
    bot.says(100, "llm-function-call-in-progress", data)
    bot.says(200, "llm-function-call-in-progress", {"tool_call_id": "t1"})
    (source,) = inside(bot).tool_sources
    assert (bot.wire.ending, "malformed" in source.gap, len(inside(bot).tool_calls)) == (None, True, 1)


def test_a_transcript_that_is_dropped_in_a_flood_is_a_gap(bot):
    for _ in range(MAX_NOTES):
        bot.wire.note(Note("clear"))
    assert inside(bot).transcript_gap == ""
    bot.says(0, "user-transcription", {"text": "Hello.", "final": True})
    assert "dropped" in inside(bot).transcript_gap


STAND_INS = {
    "refill": StandIn(returns={"status": "filed"}, delay="3s"),
    "look_up": StandIn(returns="Ada"),
    "broken": StandIn(status=503, returns="down"),
}
CREATE = {"type": "response.create"}


def sent_by(wired, at_ms):
    """What has been sent by then, if nothing more arrives."""
    wired.wire._handle(wired.wire._client_tools.due(at_ms * MS), at_ms * MS)
    return wired.sent()


def opening_of(kind, body, **dialling):
    target = parse_target(Document({"url": f"{kind}:model", "api_key": "k", "body": body}))

    async def dial():
        leg = await {"openai": openai, "gemini": gemini}[kind].dial(target, Dialling("run", "c1", "s", **dialling))
        return list(leg.settings.dialect.opening())[-1]

    return asyncio.run(dial())


@pytest.fixture
def model():
    wired = Wired(openai.OpenAiRealtime({}, False, (), STAND_INS), 16_000)

    def says(at_ms, kind, **fields):
        wired.arrives(at_ms, {"type": kind, **fields})

    def calls(at_ms, *names, status="completed"):
        items = [
            {"type": "function_call", "status": status, "call_id": name, "name": name, "arguments": '{"rx": 1}'}
            for name in names
        ]
        says(at_ms, "response.created")
        for item in items:
            says(at_ms, "response.output_item.done", response_id=f"r{at_ms}", item=item)
        says(at_ms, "response.done", response={"id": f"r{at_ms}", "status": "completed", "output": items})

    says(0, "session.updated", session={})
    wired.sent()
    wired.says, wired.calls = says, calls
    return wired


def output(call_id, text):
    return {
        "type": "conversation.item.create",
        "item": {"type": "function_call_output", "call_id": call_id, "output": text},
    }


FILED = output("refill", '{"status": "filed"}')


def test_openai_goes_on_once_after_the_last_of_its_parallel_calls(model):
    model.calls(100, "refill", "look_up", "broken")
    assert sent_by(model, 3099) == [output("look_up", "Ada"), output("broken", '{"error": "down"}')]
    assert (sent_by(model, 3100), sent_by(model, 9000)) == ([FILED, CREATE], [])
    assert [(each.name, each.args, each.start, each.end, each.outcome) for each in inside(model).tool_calls] == [
        ("refill", {"rx": 1}, 100, 3100, "ok"),
        ("look_up", {"rx": 1}, 100, 100, "ok"),
        ("broken", {"rx": 1}, 100, 100, "error"),
    ]
    assert (inside(model).tool_sources, model.wire.report.excuse) == ([ToolSource("events", True)], "")


def test_a_hanging_tool_does_not_hold_up_a_later_one_and_has_no_end(model):
    model.calls(100, "refill")
    model.calls(200, "look_up")
    assert (model.sent(), inside(model).tool_calls[0].end) == ([output("look_up", "Ada"), CREATE], None)


def test_a_call_that_the_model_never_finished_is_not_a_tool_call(model):
    model.calls(100, "look_up", status="incomplete")
    assert (model.sent(), inside(model).tool_calls) == ([], [])


def test_openai_is_not_asked_for_a_response_while_one_is_active(model):
    model.calls(100, "refill")
    model.says(3000, "response.created")
    assert sent_by(model, 3100) == [FILED]
    model.says(3150, "conversation.item.added", item=FILED["item"])
    model.says(4000, "response.done", response={"status": "completed"})
    assert model.sent() == [CREATE]


def test_a_result_that_comes_while_the_caller_speaks_is_left_to_the_servers_own_response(model):
    model.calls(100, "refill")
    model.says(3000, "input_audio_buffer.speech_started")
    assert sent_by(model, 3100) == [FILED]
    model.says(3150, "conversation.item.added", item=FILED["item"])
    model.says(4000, "input_audio_buffer.speech_stopped")
    model.says(4100, "response.created")
    model.says(5000, "response.done", response={"status": "completed"})
    assert model.sent() == []


def test_a_request_that_lost_a_race_with_the_servers_own_response_is_made_again(model):
    model.calls(100, "look_up")
    model.sent()
    model.says(110, "response.created")
    model.says(
        120, "error", error={"type": "invalid_request_error", "code": "conversation_already_has_active_response"}
    )
    assert model.sent() == []
    model.says(900, "response.done", response={"status": "completed"})
    assert (model.sent(), model.wire.notes) == ([CREATE], [])


def test_a_tool_that_openai_runs_itself_is_logged_and_not_answered(model):
    item = {"type": "mcp_call", "id": "m1", "name": "search", "arguments": ""}
    model.says(100, "response.output_item.added", item=item)
    model.says(400, "response.output_item.done", item=item | {"arguments": '{"q": 1}', "output": "Found."})
    assert (inside(model).tool_calls, model.sent()) == (
        [ToolCall("events", "search", {"q": 1}, 100, 400, "ok", "m1")],
        [],
    )


def test_a_turn_that_openai_fails_to_transcribe_is_a_gap(model):
    assert inside(model).transcript_gap == ""
    model.says(900, "conversation.item.input_audio_transcription.failed", error={"message": "Busy."})
    assert "failed to transcribe" in inside(model).transcript_gap


def test_openai_is_told_of_the_stand_ins_beside_the_targets_own_tools():
    own = [{"type": "function", "name": name, "parameters": {"type": "object"}} for name in ("own", "refill")]
    tools = {"refill": StandIn(description="Files it."), "look_up": StandIn()}
    message = opening_of("openai", {"tools": own, "tracing": "auto"}, tools=tools, checks_heard=True)
    session = TypeAdapter(RealtimeClientEvent).validate_python(message).session
    assert [(each.name, each.description, each.parameters) for each in session.tools] == [
        ("own", None, {"type": "object"}),
        ("refill", "Files it.", {"type": "object"}),
        ("look_up", None, {"type": "object", "properties": {}, "additionalProperties": True}),
    ]
    assert (session.audio.input.transcription.model, session.tracing.metadata["ringtest_call"]) == (
        "gpt-transcribe",
        "c1",
    )


def test_a_speech_model_is_not_billed_for_what_no_check_needs():
    session, setup = opening_of("openai", {})["session"], opening_of("gemini", {})["setup"]
    assert not {"tools", "tracing", "transcription"} & {*session, *session["audio"]["input"]}
    assert not {"tools", "inputAudioTranscription"} & setup.keys()


def test_gemini_is_told_of_the_stand_ins_in_its_own_kind_of_schema():
    own = [{"googleSearch": {}}, {"function_declarations": [{"name": "own", "parameters": {"type": "OBJECT"}}]}]
    schema = {"properties": {"type": {"type": ["string", "null"]}}, "additionalProperties": False}
    tools = {"own": StandIn(description="Ours."), "refill": StandIn(parameters=schema), "ping": StandIn(parameters={})}
    setup = opening_of("gemini", {"tools": own}, tools=tools, checks_heard=True)["setup"]
    converted = {"type": "OBJECT", "properties": {"type": {"type": "STRING", "nullable": True}}}
    assert setup["tools"] == [
        {"googleSearch": {}},
        {"function_declarations": [{"name": "own", "description": "Ours.", "parameters": {"type": "OBJECT"}}]},
        {
            "functionDeclarations": [
                {"name": "refill", "description": "refill", "parameters": converted},
                {"name": "ping", "description": "ping"},
            ]
        },
    ]
    assert setup["inputAudioTranscription"] == {}


def test_a_tool_to_which_gemini_could_pass_no_arguments_is_refused_before_dialling():
    body = {"tools": [{"functionDeclarations": [{"name": "own"}]}]}
    target = parse_target(Document({"url": "gemini:model", "api_key": "k", "body": body}))
    given = {"name": "s", "steps": [{"say": "Hi."}], "tools": {"own": {}, "ping": {"parameters": {}}, "refill": {}}}
    loaded = SimpleNamespace(scenario=Scenario.model_validate(given), document=Document(given))
    with pytest.raises(InputError, match=r'refill.*needs "parameters"'):
        require_a_fitting_target([loaded], target)


def test_gemini_gets_no_result_for_a_call_that_it_has_cancelled():
    wired = Wired(gemini.GeminiLive({}, False, (), STAND_INS), 16_000)
    wired.sent()
    wired.arrives(100, {"toolCall": {"functionCalls": [{"id": name, "name": name} for name in STAND_INS]}})
    wired.arrives(600, {"toolCallCancellation": {"ids": ["refill", "look_up", "unknown"]}})
    responses = [each["toolResponse"]["functionResponses"][0]["response"] for each in sent_by(wired, 9000)]
    assert responses == [{"output": "Ada"}, {"error": "down"}]
    assert [(each.end, each.outcome) for each in inside(wired).tool_calls] == [
        (600, "cancelled"),
        (100, "ok"),
        (100, "error"),
    ]


def test_a_word_that_gemini_transcribes_in_pieces_is_one_word():
    wired = Wired(gemini.GeminiLive({}, False), 16_000)
    wired.arrives(0, {"serverContent": {"interimInputTranscription": {"text": "Mile"}}})
    for at_ms, text in [(0, "My"), (100, " pre"), (200, "scription"), (6000, "Thanks")]:
        wired.arrives(at_ms, {"serverContent": {"inputTranscription": {"text": text}}})
    assert [note.text for _, note in wired.wire.notes] == ["My", " prescription", "Thanks"]


def test_elevenlabs_client_tools_are_answered_and_its_own_are_logged():
    wired = Wired(elevenlabs.ElevenLabs({}, STAND_INS), 16_000)
    wired.sent()
    for at_ms, kind, name, more in [
        (100, "agent_tool_request", "refill", {}),
        (110, "client_tool_call", "refill", {"parameters": {"rx": 1}}),
        (200, "agent_tool_request", "webhook", {}),
        (300, "agent_tool_response", "webhook", {"is_error": True, "is_called": True}),
        (400, "mcp_tool_call", "search", {"parameters": {}, "state": "loading"}),
        (500, "mcp_tool_call", "search", {"parameters": {}, "state": "success"}),
        (600, "client_tool_call", "lacking", {"parameters": {}}),
    ]:
        wired.arrives(at_ms, {"type": kind, kind: {"tool_call_id": name, "tool_name": name, **more}})
    assert [(each["tool_call_id"], each["is_error"]) for each in sent_by(wired, 3110)] == [
        ("lacking", True),
        ("refill", False),
    ]
    assert [(each.name, each.args, each.start, each.end, each.outcome) for each in inside(wired).tool_calls] == [
        ("refill", {"rx": 1}, 100, 3110, "ok"),
        ("webhook", None, 200, 300, "error"),
        ("search", {}, 400, 500, "ok"),
        ("lacking", {}, 600, 600, "error"),
    ]


@pytest.mark.parametrize("arguments", ['{"rx": 1}', {"rx": 1}])
def test_vapi_reports_a_tool_call_as_it_is_made(arguments):
    wired = Wired(vapi.Vapi(16_000), 16_000)
    call = {"id": "t1", "type": "function", "function": {"name": "refill", "arguments": arguments}}
    wired.arrives(100, {"type": "tool-calls", "toolCallList": [call]})
    assert not wired.wire.tools.changed[0].started.expects_an_end
    wired.arrives(300, {"type": "tool-calls-result", "toolCallResult": {"toolCallId": "t1", "error": "Down."}})
    assert inside(wired).tool_calls == [ToolCall("events", "refill", {"rx": 1}, 100, 300, "error", "t1")]
    assert "may leave out" in inside(wired).tool_sources[0].gap


@pytest.mark.parametrize(
    ("dialect", "message", "awaits_us"),
    [
        (vapi.Vapi(16_000), {"type": "tool-calls", "toolCallList": [{"id": "t1"}]}, False),
        (elevenlabs.ElevenLabs({}), {"type": "client_tool_call", "client_tool_call": {"tool_name": "refill"}}, True),
        (gemini.GeminiLive({}, False), {"toolCall": {"functionCalls": [{"id": "t1"}]}}, True),
        (gemini.GeminiLive({}, False), {"toolCall": 3}, True),
        (
            openai.OpenAiRealtime({}, False),
            {"type": "response.output_item.done", "item": {"type": "function_call"}},
            True,
        ),
    ],
)
def test_a_platforms_malformed_tool_event_is_a_gap(dialect, message, awaits_us):
    wired = Wired(dialect, 16_000)
    wired.arrives(100, message)
    (source,) = inside(wired).tool_sources
    assert (wired.wire.ending, "malformed" in source.gap, bool(wired.wire.report.excuse)) == (None, True, awaits_us)
