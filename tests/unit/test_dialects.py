"""Each dialect on the real wire, with no socket and a clock that the test sets."""

import asyncio
import base64
import io
import json
import wave
from datetime import UTC, datetime
from types import SimpleNamespace
from uuid import UUID

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from yarl import URL

from simulator.redaction.credentials import mask_credentials
from simulator.spec.loading.document import Document
from simulator.spec.scenario.history import Said
from simulator.spec.targets import parse_target
from simulator.tape.tape import Ending, Note, Tape
from simulator.transports.base import MAX_NOTES, CallFailed, Dialling
from simulator.transports.dialect import NO_TOOLS, Audio, events_in
from simulator.transports.hosted import bland, elevenlabs, gemini, grok, openai, vapi
from simulator.transports.http import Endpoint
from simulator.transports.phone.stream import TwilioStream
from simulator.transports.rtvi import Rtvi
from simulator.transports.websocket.carriers import telnyx, twilio
from simulator.transports.websocket.pipecat import PipecatProtobuf
from simulator.transports.websocket.pipecat_frames import Frame
from simulator.transports.websocket.wire import WebSocketWire

DIALLING = Dialling("run", "call", "scenario")
MS = 1_000_000


class Wired:
    def __init__(self, dialect, rate):
        async def make():
            wire = WebSocketWire(SimpleNamespace(get_extra_info=lambda _: None), dialect, rate, None)
            wire._task.cancel()
            return wire

        self.wire, self._rate = asyncio.run(make()), rate

    def arrives(self, at_ms, message):
        self.wire._take(json.dumps(message) if isinstance(message, dict) else message, at_ms * MS)
        self.wire.receive(0)

    def sent(self, *, tick_ms=None):
        if tick_ms is not None:
            self.wire.send(bytes(self._rate // 25), tick_ms * self._rate // 1000)
        return [self.wire._unsent.get_nowait() for _ in range(self.wire._unsent.qsize())]

    @property
    def audio_ends_ms(self):
        return self.wire.playout.end * 1000 / self._rate


def loud(ms, rate=16_000):
    return base64.b64encode(np.full(ms * rate // 1000, 8000, "<i2").tobytes()).decode()


@pytest.fixture
def stream():
    wired = Wired(twilio.Twilio("AC1", "CA1", {"plan": "gold"}), 8000)
    wired.opening = wired.sent()
    sid = wired.opening[1]["streamSid"]
    wired.agent = lambda at_ms, event, **body: wired.arrives(at_ms, {"event": event, "streamSid": sid, event: body})
    wired.marks = lambda **when: [each["mark"]["name"] for each in wired.sent(**when) if each["event"] == "mark"]
    return wired


def mu_law(ms):
    return base64.b64encode(b"\x90" * 8 * ms).decode()


def test_twilio_numbers_its_messages_in_strings_and_sends_160_bytes_a_frame(stream):
    connected, start = stream.opening
    frames = stream.sent(tick_ms=0) + stream.sent(tick_ms=20)
    assert (connected["event"], start["start"]["callSid"], start["start"]["streamSid"]) == (
        "connected",
        "CA1",
        start["streamSid"],
    )
    assert [each["sequenceNumber"] for each in (start, *frames)] == ["1", "2", "3"]
    assert [(each["media"]["chunk"], each["media"]["timestamp"]) for each in frames] == [("1", "0"), ("2", "20")]
    assert base64.b64decode(frames[0]["media"]["payload"]) == b"\xff" * 160


@pytest.mark.parametrize("token", [None, "hush-token"])
def test_telnyx_sends_what_its_published_schema_requires(token):
    headers = {"X-Telnyx-Streaming-Auth-Token": token} if token else {}
    target = parse_target(Document({"url": "telnyx+ws://127.0.0.1:9/", "headers": headers}))
    dialect = telnyx.Telnyx(target, "v3:1", target.parameters)
    (connected, start), (key,), (stop,) = dialect.opening(), dialect.pressed("5"), dialect.closing()
    assert connected.get("connected") == (token and {"x-telnyx-streaming-auth-token": token})
    assert stop["stop"] == {"user_id": str(UUID(start["start"]["user_id"])), "call_control_id": "v3:1"}
    assert start["start"].keys() >= {"call_control_id", "call_session_id", "media_format"}
    assert (key["dtmf"], datetime.fromisoformat(key["occurred_at"]).tzinfo) == ({"digit": "5"}, UTC)


def test_a_mark_comes_back_once_the_audio_before_it_has_played(stream):
    stream.agent(0, "mark", name="idle")
    stream.agent(10, "media", payload=mu_law(500))
    stream.agent(10, "mark", name="first")
    stream.agent(11, "media", payload=mu_law(500))
    stream.agent(11, "mark", name="second")
    assert [stream.marks(tick_ms=ms) for ms in (20, 500, 520, 1000, 1020)] == [["idle"], [], ["first"], [], ["second"]]


def test_a_clear_drops_the_rest_and_returns_every_mark_at_once(stream):
    stream.agent(0, "media", payload=mu_law(5000))
    stream.agent(0, "mark", name="end")
    stream.agent(703, "clear")
    assert (stream.marks(), stream.audio_ends_ms, stream.marks(tick_ms=6000)) == (["end"], 703, [])


@pytest.mark.parametrize(
    ("message", "why"),
    [
        ({"event": "media", "media": {"payload": ""}}, "it has no 'streamSid'"),
        ({"event": "clear", "streamSid": "MZ0"}, "Twilio would drop it"),
        (b"\xff" * 160, "it is binary"),
        ("[]", "not a JSON object"),
    ],
)
def test_what_twilio_would_not_play_ends_the_call(stream, message, why):
    stream.arrives(0, message)
    assert stream.wire.ending.reason == "connection_lost"
    assert why in stream.wire.ending.detail


@pytest.mark.parametrize(
    ("twiml", "why"),
    [
        ("<Response><Reject/></Response>", "<Reject>"),
        ('<Response><Start><Stream url="wss://h/"/></Start></Response>', "no <Connect><Stream>"),
        ('<Response><Connect><Stream url="wss://h/?key=1"/></Connect></Response>', "no query"),
        ('<Response><Connect><Stream url="https://h/"/></Connect></Response>', "wss://"),
        ("<Response><Redirect>/again</Redirect></Response>", "more than 5 times"),
        ('{"ok": true}', "not TwiML"),
    ],
)
def test_twiml_that_opens_no_stream_says_why(monkeypatch, twiml, why):
    async def request(*_, **__):
        return SimpleNamespace(text=twiml, url=URL("http://127.0.0.1/voice"))

    monkeypatch.setattr(Endpoint, "request", request)
    with pytest.raises(CallFailed) as failure:
        asyncio.run(twilio.dial(parse_target(Document("twilio+http://127.0.0.1/voice")), DIALLING))
    assert (failure.value.ending.reason, why in failure.value.ending.detail) == ("rejected", True)


def test_pipecat_audio_is_read_at_its_own_rate_and_without_its_wav_header():
    with io.BytesIO() as file:
        with wave.open(file, "wb") as writer:
            writer.setparams((2, 2, 24_000, 0, "NONE", ""))
            writer.writeframes(np.tile([1000, 3000], 2400).astype("<i2").tobytes())
        frame = Frame(audio={"audio": file.getvalue(), "sample_rate": 24_000, "num_channels": 2})
    wired = Wired(PipecatProtobuf(16_000), 16_000)
    wired.arrives(50, frame.SerializeToString())
    assert wired.audio_ends_ms == 149  # the resampler holds the last millisecond
    assert wired.wire.playout.track.read(1000, 1000) == pytest.approx(2000, abs=2)


@pytest.mark.parametrize(("version", "sends_keys"), [("1.2.0", False), ("2.0.9", False), ("2.10.0", True)])
def test_keys_go_as_rtvi_only_to_a_bot_that_knows_them(version, sends_keys):
    rtvi = Rtvi()
    events_in(rtvi, json.dumps({"label": "rtvi-ai", "type": "bot-ready", "data": {"version": version}}))
    assert rtvi.sends_keys is sends_keys


@pytest.fixture
def eleven():
    wired = Wired(elevenlabs.ElevenLabs({}), 16_000)
    formats = {"agent_output_audio_format": "pcm_16000", "user_input_audio_format": "ulaw_8000"}
    wired.arrives(0, {"type": "conversation_initiation_metadata", "conversation_initiation_metadata_event": formats})
    wired.sent()
    return wired


def test_elevenlabs_gets_its_pong_and_the_format_that_it_asked_for(eleven):
    eleven.arrives(0, {"type": "ping", "ping_event": {"event_id": 7}})
    pong, audio = eleven.sent(tick_ms=0)
    assert (pong, base64.b64decode(audio["user_audio_chunk"])) == ({"type": "pong", "event_id": 7}, b"\xff" * 160)


@pytest.mark.parametrize(("cut_by", "next_id", "ends_ms"), [(5, 3, 100), (3, 3, 100), (5, 5, 700), (3, 4, 700)])
def test_elevenlabs_audio_from_before_an_interruption_is_dropped(eleven, cut_by, next_id, ends_ms):
    eleven.arrives(0, {"type": "audio", "audio_event": {"event_id": 3, "audio_base_64": loud(500)}})
    eleven.arrives(100, {"type": "interruption", "interruption_event": {"event_id": cut_by}})
    eleven.arrives(200, {"type": "audio", "audio_event": {"event_id": next_id, "audio_base_64": loud(500)}})
    assert eleven.audio_ends_ms == ends_ms


def realtime(**detection):
    wired = Wired(openai.OpenAiRealtime({}, speaks_first=True), 16_000)
    wired.arrives(0, {"type": "session.updated", "session": {"audio": {"input": {"turn_detection": detection}}}})
    assert wired.sent()[-1] == {"type": "response.create"}
    delta = {"type": "response.output_audio.delta", "item_id": "one", "delta": loud(1000, 24_000)}
    wired.arrives(100, delta)
    wired.arrives(110, delta)
    return wired, delta


def test_openai_is_stopped_by_the_client_and_its_late_audio_is_dropped():
    wired, delta = realtime()
    wired.arrives(1400, {"type": "input_audio_buffer.speech_started"})
    wired.arrives(1410, delta)
    (truncate,) = wired.sent()
    assert (truncate["item_id"], truncate["audio_end_ms"], wired.audio_ends_ms) == ("one", 1301, 1400)


@pytest.mark.parametrize(("at_ms", "detection"), [(3000, {}), (1400, {"interrupt_response": False})])
def test_openai_is_not_truncated_once_it_has_finished_or_if_it_is_set_to_hold(at_ms, detection):
    wired, _ = realtime(**detection)
    wired.arrives(at_ms, {"type": "input_audio_buffer.speech_started"})
    assert (wired.sent(), wired.audio_ends_ms) == ([], 2099)


def test_what_is_sent_to_openai_is_valid_by_its_sdks_own_types():
    from openai.types.realtime import RealtimeClientEvent
    from pydantic import TypeAdapter

    async def opening():
        options = {"voice": "marin", "instructions": "Be brief.", "body": {"audio": {"output": {"speed": 1.2}}}}
        leg = await openai.dial(
            parse_target(Document({"url": "openai:gpt-realtime", "api_key": "k", **options})), DIALLING
        )
        return list(leg.settings.dialect.opening())

    wired, _ = realtime()
    wired.arrives(1400, {"type": "input_audio_buffer.speech_started"})
    messages = asyncio.run(opening()) + wired.sent(tick_ms=0)
    parsed = [TypeAdapter(RealtimeClientEvent).validate_python(message) for message in messages]
    output = parsed[0].session.audio.output
    assert (output.voice, output.speed, output.format.rate, len(parsed)) == ("marin", 1.2, 24_000, 3)
    assert not any(each.model_extra for each in (*parsed, parsed[0].session, output))


@pytest.mark.parametrize(
    ("dialect", "message", "reason"),
    [
        (
            vapi.Vapi(16_000),
            {"type": "status-update", "status": "ended", "endedReason": "worker-shutdown"},
            "connection_lost",
        ),
        (
            vapi.Vapi(16_000),
            {"type": "status-update", "status": "ended", "endedReason": "silence-timed-out"},
            "agent_hung_up",
        ),
        (
            openai.OpenAiRealtime({}, False),
            {"type": "response.done", "response": {"status": "failed"}},
            "connection_lost",
        ),
        (
            Rtvi(),
            {"label": "rtvi-ai", "type": "error", "data": {"error": "No credit.", "fatal": True}},
            "connection_lost",
        ),
        (
            openai.OpenAiRealtime({}, False),
            {
                "type": "response.done",
                "response": {"status": "incomplete", "status_details": {"reason": "content_filter"}},
            },
            "connection_lost",
        ),
        (
            gemini.GeminiLive({}, False),
            {"serverContent": {"turnCompleteReason": "GENERATED_AUDIO_SAFETY"}},
            "connection_lost",
        ),
        (elevenlabs.ElevenLabs({}), {"type": "error", "error_event": {"error_type": "llm_timeout"}}, "connection_lost"),
        (Rtvi(), {"type": "signalling", "message": {"type": "peerLeft"}}, "agent_hung_up"),
    ],
)
def test_a_platforms_own_failure_is_not_a_hang_up(dialect, message, reason):
    assert [event.reason for event in events_in(dialect, json.dumps(message))] == [reason]


@pytest.mark.parametrize(
    ("dialect", "message"),
    [
        (
            openai.OpenAiRealtime({}, False),
            {
                "type": "response.done",
                "response": {"status": "cancelled", "status_details": {"reason": "turn_detected"}},
            },
        ),
        (gemini.GeminiLive({}, False), {"serverContent": {"turnCompleteReason": "NEED_MORE_INPUT"}}),
        (elevenlabs.ElevenLabs({}), {"type": "error", "error_event": {"error_type": "mcp_tool_error"}}),
    ],
)
def test_what_the_agent_itself_brings_about_neither_ends_the_call_nor_excuses_it(dialect, message):
    wired = Wired(dialect, 16_000)
    wired.arrives(0, message)
    assert (wired.wire.ending, wired.wire.report.excuse) == (None, "")


@pytest.mark.parametrize(
    ("dialect", "message", "answers"),
    [
        (
            elevenlabs.ElevenLabs({}),
            {"type": "client_tool_call", "client_tool_call": {"tool_name": "book", "tool_call_id": "t1"}},
            [{"type": "client_tool_result", "tool_call_id": "t1", "result": NO_TOOLS, "is_error": True}],
        ),
        (
            openai.OpenAiRealtime({}, False),
            {
                "type": "response.done",
                "response": {
                    "status": "completed",
                    "output": [{"type": "function_call", "name": "book", "call_id": "t1"}],
                },
            },
            [
                {
                    "type": "conversation.item.create",
                    "item": {"type": "function_call_output", "call_id": "t1", "output": NO_TOOLS},
                },
                {"type": "response.create"},
            ],
        ),
        (
            gemini.GeminiLive({}, False),
            {"toolCall": {"functionCalls": [{"id": "t1", "name": "book"}]}},
            [{"toolResponse": {"functionResponses": [{"id": "t1", "name": "book", "response": {"error": NO_TOOLS}}]}}],
        ),
    ],
)
def test_a_call_to_a_tool_that_we_lack_is_answered_and_excuses_the_agent(dialect, message, answers):
    wired = Wired(dialect, 16_000)
    wired.sent()
    wired.arrives(0, message)
    ((_, note),) = wired.wire.notes
    assert (wired.sent(), '"book"' in note.text, "ringtest lacks" in wired.wire.report.excuse) == (answers, True, True)


HISTORY = (Said("caller", "Who wrote it?"), Said("agent", "Nobody knows."))


def test_openai_gets_a_forced_history_before_it_can_answer_and_a_refusal_of_it_ends_the_call():
    from openai.types.realtime import RealtimeClientEvent
    from pydantic import TypeAdapter

    dialect = openai.OpenAiRealtime({"type": "realtime"}, False, HISTORY)
    *turns, last = (TypeAdapter(RealtimeClientEvent).validate_python(each) for each in dialect.opening())
    assert [(each.item.role, each.item.content[0].type, each.item.content[0].text) for each in turns] == [
        ("user", "input_text", "Who wrote it?"),
        ("assistant", "output_text", "Nobody knows."),
    ]
    assert last.type == "session.update"
    (ending,) = events_in(dialect, json.dumps({"type": "error", "error": {"type": "invalid_request_error"}}))
    assert (ending.reason, dialect.is_ready) == ("connection_lost", False)


def test_gemini_gets_a_forced_history_once_it_is_set_up_for_one():
    dialect = gemini.GeminiLive({}, False, HISTORY)
    assert list(dialect.opening()) == [{"setup": {"historyConfig": {"initialHistoryInClientContent": True}}}]
    _, answer = events_in(dialect, '{"setupComplete": {}}')
    turns = [
        {"role": "user", "parts": [{"text": "Who wrote it?"}]},
        {"role": "model", "parts": [{"text": "Nobody knows."}]},
    ]
    assert answer.message == {"clientContent": {"turns": turns, "turnComplete": True}}
    assert list(gemini.GeminiLive({}, False).opening()) == [{"setup": {}}]


def test_gemini_audio_is_read_in_either_base64_alphabet():
    data = bytes([0xFB, 0xFF] * 5)
    for text in (base64.b64encode(data), base64.urlsafe_b64encode(data).rstrip(b"=")):
        part = {"inlineData": {"mimeType": "audio/pcm", "data": text.decode()}}
        (audio,) = events_in(
            gemini.GeminiLive({}, False), json.dumps({"serverContent": {"modelTurn": {"parts": [part]}}})
        )
        assert (audio.pcm.tobytes(), audio.rate) == (data, 24_000)


def test_bland_gets_its_marks_back():
    wired = Wired(bland.Bland(44_100), 16_000)
    mark = {"event": "mark", "mark": {"name": "end"}}
    for message in (bytes(88_200), mark, "pong", "clear"):
        wired.arrives(0, message)
    assert (wired.sent(), wired.wire.ending) == ([mark], None)


WORDS = st.sampled_from(
    """type event data audio audio_event event_id audio_base_64 serverContent modelTurn parts inlineData mimeType label
    rtvi-ai error error_event mark name update payload session session.updated response response.done delta item_id
    response.output_audio.delta interruption interruption_event ping ping_event goAway bot-ready AAAA toolCall
    functionCalls turnCompleteReason status completed output function_call client_tool_call item call_id id
    response.output_item.done mcp_call toolCallCancellation ids tool-calls toolCallList function tool-calls-result
    toolCallResult toolCallId agent_tool_response tool_call_id tool_name llm-function-call-stopped""".split()  # noqa: SIM905
)
LEAVES = WORDS | st.none() | st.integers() | st.floats()
JSON = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=4))


@settings(max_examples=300)
@given(WORDS, st.dictionaries(WORDS, JSON, max_size=4))
def test_no_message_makes_a_dialect_raise(kind, fields):
    dialects = (Rtvi(), vapi.Vapi(8000), bland.Bland(8000), elevenlabs.ElevenLabs({}), openai.OpenAiRealtime({}, False))
    dialects += (grok.GrokRealtime({}, False),)
    for dialect in (*dialects, gemini.GeminiLive({}, False), twilio.Twilio("", "", {}), PipecatProtobuf(8000)):
        for event in events_in(dialect, json.dumps({"type": kind, "event": kind} | fields)):
            assert not isinstance(event, Audio) or 8000 <= event.rate <= 48_000


def test_a_phone_stream_that_falls_silent_and_returns_no_mark_is_lost():
    wired = Wired(TwilioStream(), 8000)
    for second in range(5):
        assert wired.sent(tick_ms=1000 * second)[0]["event"] == "mark"
        wired.arrives(1000 * second, {"event": "mark"})
    endings = [wired.sent(tick_ms=1000 * second) and wired.wire.ending for second in (5, 6, 7)]
    assert [ending and ending.reason for ending in endings] == [None, None, "connection_lost"]


def test_a_flood_of_notes_is_bounded(stream):
    for _ in range(MAX_NOTES + 10):
        stream.agent(0, "clear")
    assert len(stream.wire.notes) == MAX_NOTES


def test_credentials_are_masked_and_ordinary_words_are_not():
    said = Ending("rejected", f"api_secret is not secret, v=1 {'x' * 550} Bearer%20sk-{'9' * 40}")
    tape = Tape(rate=8000, ending=said, notes=[(0, Note("error", "token eyJhbGciOiJI.eyJzdWIi.c2ln and \ud83d"))])
    masked = mask_credentials(tape, ["secret", "1", "sk-" + "9" * 40])
    assert masked.ending.detail == f"api_secret is not ***, v=1 {'x' * 550} Bearer%20***"
    assert json.loads(masked.model_dump_json())["notes"] == [[0, ["error", "token *** and ?"]]]
