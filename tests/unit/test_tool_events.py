"""Tool calls and transcripts that a line reports during the call."""

import json

import pytest
from pipecat.processors.frameworks.rtvi import models as rtvi

from simulator.tape.inside import ToolCall
from simulator.tape.tape import Note
from simulator.transports.base import MAX_NOTES
from simulator.transports.websocket.pipecat import PipecatProtobuf
from simulator.transports.websocket.pipecat_frames import Frame
from tests.unit.test_dialects import Wired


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
