"""xAI has no SDK for this API, so what is sent and read here is held to the types of Pipecat's client."""

import asyncio
import json

import numpy as np
import pytest
from pipecat.services.xai.realtime import events
from pydantic import TypeAdapter

from simulator.agent.grok_dialect import GrokDialect
from simulator.spec.loading.document import Document
from simulator.spec.scenario.tools import StandIn
from simulator.spec.targets import parse_target
from simulator.transports.base import Dialling
from simulator.transports.hosted import grok
from tests.unit.test_dialects import HISTORY, Wired, loud
from tests.unit.test_tool_events import inside, sent_by

CLIENT_EVENT = TypeAdapter(
    events.SessionUpdateEvent
    | events.ConversationItemCreateEvent
    | events.ConversationItemTruncateEvent
    | events.ResponseCreateEvent
    | events.ResponseCancelEvent
)
REFILL = {"refill": StandIn(returns={"status": "filed"}, delay="1s")}


class Session(Wired):
    def __init__(self, options=None, **dialling):
        async def dial():
            target = parse_target(Document({"url": "grok:grok-voice-latest", "api_key": "k", **(options or {})}))
            return (await grok.dial(target, Dialling("run", "c1", "s", **dialling))).settings

        settings = asyncio.run(dial())
        super().__init__(settings.dialect, 16_000)
        self.url, self.opening = settings.endpoint.url, self.sent()
        self.says(0, "session.updated", session=self.opening[-1]["session"])

    def says(self, at_ms, kind, **fields):
        message = json.dumps({"type": kind, "event_id": "e", **fields})
        events.parse_server_event(message)
        self.arrives(at_ms, message)

    def responds(self, at_ms, kind, response_id, status="completed", **more):
        response = {"id": response_id, "object": "realtime.response", "status": status, "output": [], **more}
        self.says(at_ms, kind, response=response)

    def speaks(self, at_ms, response_id, ms):
        place = {"response_id": response_id, "item_id": f"of-{response_id}", "output_index": 0, "content_index": 0}
        self.says(at_ms, "response.output_audio.delta", **place, delta=loud(ms))

    def sent(self):
        messages = super().sent()
        for message in messages:
            CLIENT_EVENT.validate_python(message)
        return messages

    @property
    def notes(self):
        return [tuple(note) for _, note in self.wire.notes]


def test_the_session_is_in_xais_own_shape():
    body = {"turn_detection": {"threshold": 0.7}, "audio": {"output": {"transport": "binary", "speed": 1.2}}}
    options = {"instructions": "Be brief.", "voice": "eve", "speaks_first": True, "body": body}
    session = Session(options, history=HISTORY, tools=REFILL, checks_heard=True)
    *history, update = session.opening
    pcm = {"format": {"type": "audio/pcm", "rate": 16_000}, "transport": "json"}
    (tool,) = update["session"].pop("tools")
    assert update["session"] == {
        "instructions": "Be brief.",
        "voice": "eve",
        "turn_detection": {"type": "server_vad", "threshold": 0.7},
        "audio": {"input": pcm | {"transcription": {"model": "grok-transcribe"}}, "output": pcm | {"speed": 1.2}},
    }
    assert events.FunctionTool(**tool).name == "refill"
    assert [each["item"]["role"] for each in history] == ["user", "assistant"]
    assert session.url == "wss://api.x.ai/v1/realtime?model=grok-voice-latest"
    assert session.sent() == [{"type": "response.create"}]


def test_the_reference_agent_sends_events_of_those_types():
    agent = GrokDialect()
    list(agent.read(json.dumps(Session().opening[-1])))
    sent = [*agent.replies, agent.audio(np.zeros(320, np.int16)), agent.clear()]
    assert len({type(events.parse_server_event(each)) for each in sent}) == 4


def test_a_barge_in_stops_playback_cancels_the_response_and_says_what_was_heard():
    session = Session()
    session.responds(0, "response.created", "r1")
    session.speaks(0, "r1", 2000)
    session.says(700, "input_audio_buffer.speech_started", item_id="u1")
    session.speaks(720, "r1", 500)
    cancel, truncate = session.sent()
    assert (cancel["type"], truncate["audio_end_ms"], session.audio_ends_ms) == ("response.cancel", 700, 700)
    session.says(750, "error", error={"message": "Cancellation failed: no active response found"})
    assert (session.wire.ending, session.notes) == (None, [("clear", "")])


def test_a_response_that_the_caller_overtakes_before_it_speaks_is_not_played():
    session = Session()
    session.responds(0, "response.created", "r1")
    session.says(100, "input_audio_buffer.speech_started", item_id="u1")
    session.speaks(200, "r1", 500)
    assert session.audio_ends_ms == 0
    session.responds(900, "response.created", "r2")
    session.speaks(1000, "r2", 500)
    assert session.audio_ends_ms == 1500


def test_a_finished_response_is_not_cancelled():
    session = Session()
    session.responds(0, "response.created", "r1")
    session.responds(10, "response.done", "r1", status_details="unimplemented")
    session.says(20, "response.output_audio_transcript.done", response_id="r1", item_id="a1")
    session.says(100, "input_audio_buffer.speech_started", item_id="u1")
    assert (session.sent(), session.wire.ending) == ([], None)


def test_only_the_last_transcript_of_a_turn_counts():
    session, done = Session(), "conversation.item.input_audio_transcription.completed"
    session.says(100, done, item_id="u1", transcript="Room fifteen.")
    session.says(200, done, item_id="u1", transcript="Room fifty", status="in_progress")
    session.says(300, done, item_id="u1", transcript="Room fifty, please.")
    session.says(900, done, item_id="u2", transcript="Thanks.")
    assert [text for _, text in session.notes] == ["Room fifty, please.", "Thanks."]


def test_a_tool_call_that_is_reported_twice_is_answered_once_and_then_spoken_of():
    session, call = Session(tools=REFILL), {"call_id": "t1", "name": "refill", "arguments": '{"rx": 1}'}
    session.responds(0, "response.created", "r1")
    session.says(100, "response.function_call_arguments.done", **call)
    item = {"type": "function_call", **call}
    session.says(110, "response.output_item.done", response_id="r1", output_index=0, item=item)
    session.responds(120, "response.done", "r1", output=[item])
    result, go_on = sent_by(session, 1100)
    assert (result["item"]["output"], go_on) == ('{"status": "filed"}', {"type": "response.create"})
    assert [(each.args, each.start, each.end) for each in inside(session).tool_calls] == [({"rx": 1}, 100, 1100)]
    session.says(1200, "error", error={"message": "Conversation already has an active response"})
    session.responds(1300, "response.done", "r2")
    assert (session.sent(), session.wire.ending) == ([go_on], None)


def test_tools_that_xai_runs_itself_are_listed_and_not_answered():
    session = Session({"body": {"tools": [{"type": "web_search"}, {"type": "mcp"}]}}, tools=REFILL)
    session.says(100, "response.function_call_arguments.done", call_id="t1", name="web_search", arguments="{}")
    session.says(200, "response.mcp_call_arguments.done", item_id="m1", name="look_up", arguments="{}")
    session.says(300, "response.mcp_call.failed", item_id="m1")
    assert [(each.name, each.outcome) for each in inside(session).tool_calls] == [
        ("web_search", None),
        ("look_up", "error"),
    ]
    assert (session.sent(), session.wire.report.excuse) == ([], "")


@pytest.mark.parametrize(
    ("kind", "detail"),
    [
        ("max_duration", "The session reached xAI's time limit. Shorten the scenario. xAI said: No."),
        ("internal_error", "xAI said: No."),
        ("invalid_event", None),
        ("invalid_request_error", None),
    ],
)
def test_a_limit_a_failure_and_a_refused_event_are_told_apart(kind, detail):
    session = Session()
    session.says(0, "error", error={"type": kind, "message": "No."})
    assert (session.wire.ending and session.wire.ending.detail) == detail


def test_a_failed_response_is_not_a_silent_model():
    session = Session()
    session.responds(0, "response.done", "r1", "failed", status_details="overloaded")
    assert session.wire.ending.detail == "xAI could not reply: overloaded"
