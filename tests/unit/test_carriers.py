"""Plivo, Exotel, Vonage and Genesys on the real wire, with no socket, and their webhooks on loopback."""

import asyncio
import hashlib
import json
from base64 import b64decode, b64encode
from types import SimpleNamespace

import aiohttp
import jwt
import numpy as np
import pytest
from aiohttp import WSMsgType, web
from hypothesis import given, settings
from hypothesis import strategies as st
from pipecat.frames.frames import InputDTMFFrame, InterruptionFrame, OutputAudioRawFrame
from pipecat.serializers.exotel import ExotelFrameSerializer
from pipecat.serializers.genesys import GenesysAudioHookSerializer
from pipecat.serializers.plivo import PlivoFrameSerializer
from pipecat.serializers.vonage import VonageFrameSerializer
from plivo.utils.signature_v3 import validate_v3_signature

from simulator.spec.errors import InputError
from simulator.transports.base import CallFailed
from simulator.transports.dialect import as_text, events_in
from simulator.transports.dialer import dial
from simulator.transports.websocket.carriers import genesys
from simulator.transports.websocket.wire import _ending_of
from tests.far_ends.carriers import PLIVO_EVENTS, parameters_in
from tests.far_ends.line import KEY
from tests.unit.test_call_setup import serving, target_of
from tests.unit.test_dialects import DIALLING, Wired, loud, mu_law

CARRIERS = ("twilio", "telnyx", "plivo", "exotel", "vonage", "genesys")
PLAYED = {"contentType": "audio/x-mulaw", "sampleRate": 8000}


async def leg_to(url, **options):
    leg = await dial(target_of(url, **options), DIALLING)
    leg.close_sockets()
    await leg.hang_up(wire_closed_in_order=False)
    return leg


def wired_to(carrier, query="", **options):
    wired = Wired(asyncio.run(leg_to(f"{carrier}+ws://127.0.0.1:9/{query}", **options)).settings.dialect, 8000)
    wired.dialect, wired.opening = wired.wire._dialect, wired.sent()
    return wired


def texts(messages, key):
    return [each[key] for each in messages if isinstance(each, dict) and each[key] != "media"]


def answered_by(carrier, reply, **options):
    """The leg, and the webhook's requests."""
    requests = []

    async def webhook(request):
        body = await request.read()
        requests.append(SimpleNamespace(sent=request, body=body, form=dict(await request.post())))
        if request.path == "/first":
            return web.Response(text='<Response><Redirect method="GET">/answer?b=x%20y&amp;a=</Redirect></Response>')
        return web.Response(text=reply) if isinstance(reply, str) else web.json_response(reply)

    async def place():
        async with serving(webhook) as address:
            return await leg_to(f"{carrier}+http://{address}{options.pop('path', '/answer')}", **options)

    return asyncio.run(place()), requests


def ncco(**endpoint):
    return [{"action": "connect", "endpoint": [{"type": "websocket", "uri": "ws://127.0.0.1:9/", **endpoint}]}]


def stream_xml(attributes='bidirectional="true" keepCallAlive="true"', url="ws://127.0.0.1:9/", after=""):
    return f"<Response><Stream {attributes}>\n  {url}\n</Stream>{after}</Response>"


@pytest.mark.parametrize("carrier", ["plivo", "exotel", "vonage", "genesys"])
def test_pipecats_serializer_hears_the_caller_and_its_clear_drops_what_it_queued(carrier):
    wired = wired_to(carrier)
    rate = wired.dialect.rate
    serializer = {
        "plivo": lambda: PlivoFrameSerializer("s", params=PlivoFrameSerializer.InputParams(auto_hang_up=False)),
        "exotel": lambda: ExotelFrameSerializer("s"),
        "vonage": VonageFrameSerializer,
        "genesys": GenesysAudioHookSerializer,
    }[carrier]()
    tone = (8000 * np.sin(np.arange(5 * rate) / 3)).astype("<i2")

    async def converse():
        await serializer.setup(SimpleNamespace(audio_in_sample_rate=rate))
        for message in wired.opening:
            if reply := await serializer.deserialize(as_text(message)):
                wired.arrives(0, await serializer.serialize(reply))
        wired.arrives(0, await serializer.serialize(OutputAudioRawFrame(tone.tobytes(), rate, 1)))
        assert wired.audio_ends_ms == pytest.approx(5000, abs=2)
        wired.arrives(703, await serializer.serialize(InterruptionFrame()))
        said = [wired.dialect.audio(tone[: rate // 50]), *wired.dialect.pressed("#")]
        return [await serializer.deserialize(as_text(message)) for message in said]

    heard, key = asyncio.run(converse())
    assert (wired.audio_ends_ms, wired.dialect.is_ready, wired.wire.ending) == (703, True, None)
    assert np.abs(wired.wire.playout.track.read(1000, 1000)).max() == pytest.approx(8000, rel=0.03)
    assert np.frombuffer(heard.audio, "<i2") == pytest.approx(tone[: rate // 50], abs=200)
    assert (type(key), key.button.value) == (InputDTMFFrame, "#")


def test_plivo_confirms_a_checkpoint_that_played_and_not_one_that_was_cleared():
    wired = wired_to("plivo")
    for name in ("first", "second"):
        wired.arrives(0, {"event": "playAudio", "media": PLAYED | {"payload": mu_law(500)}})
        wired.arrives(0, {"event": "checkpoint", "name": name})
    sent = wired.sent(tick_ms=480) + wired.sent(tick_ms=500)
    wired.arrives(703, {"event": "clearAudio"})
    sent += wired.sent(tick_ms=2000)
    assert [each["event"] for each in sent] == ["media", "playedStream", "media", "clearedAudio", "media"]
    assert sent[1]["name"] == "first"
    typed = [PLIVO_EVENTS[each["event"]].model_validate(each, strict=True) for each in wired.opening + sent]
    assert [each.sequence_number for each in typed] == [1, 2, 3, 4, 5, 6]


def test_plivo_streams_linear_audio_and_takes_a_rate_written_as_text():
    wired = wired_to("plivo", content_type="audio/x-l16;rate=16000")
    media = {"contentType": "audio/x-l16", "sampleRate": "16000", "payload": loud(500)}
    wired.arrives(0, {"event": "playAudio", "media": media})
    assert wired.opening[0]["start"]["mediaFormat"] == {"encoding": "audio/x-l16", "sampleRate": 16_000}
    assert wired.audio_ends_ms == pytest.approx(500, abs=2)
    wired.sent(tick_ms=0)
    assert len(b64decode(wired.sent(tick_ms=20)[0]["media"]["payload"])) == 640


def test_plivo_takes_the_agents_keys_in_order():
    wired = wired_to("plivo")
    wired.arrives(1000, {"event": "sendDTMF", "dtmf": "12"})
    wired.arrives(1010, {"event": "sendDTMF", "dtmf": "#"})
    assert [(key, span.start // 8) for key, span in wired.wire.agent_keys] == [("1", 1000), ("2", 1200), ("#", 1300)]


@pytest.mark.parametrize(
    ("message", "why"),
    [
        ({"event": "playAudio", "media": PLAYED | {"contentType": "audio/x-l16", "payload": ""}}, '"content_type"'),
        ({"event": "playAudio", "media": PLAYED | {"sampleRate": 16_000, "payload": ""}}, "rate=16000, and Plivo"),
        ({"event": "media", "media": {"payload": ""}}, "Twilio's"),
        ({"event": "sendDTMF", "dtmf": "1x"}, "0-9"),
    ],
)
def test_what_plivo_would_not_play_ends_the_call(message, why):
    wired = wired_to("plivo")
    wired.arrives(0, message)
    assert (wired.wire.ending.reason, why in wired.wire.ending.detail) == ("connection_lost", True)


def test_plivos_sdk_accepts_the_signature_of_each_request():
    xml = stream_xml(url="wss://user:word@127.0.0.1:9/s?k=2&amp;k=1")
    leg, requests = answered_by("plivo", xml, path="/first?tenant=a%26b", auth_token=KEY)
    signed = [(each.sent.method, str(each.sent.url), each.sent.headers, each.form) for each in requests]
    signed.append(("GET", "http://127.0.0.1:9/s?k=2&k=1", leg.settings.endpoint.headers, {}))
    assert [method for method, *_ in signed] == ["POST", "GET", "GET"]
    for method, url, headers, form in signed:
        nonce, signature = headers["X-Plivo-Signature-V3-Nonce"], headers["X-Plivo-Signature-V3"]
        assert validate_v3_signature(method, url, nonce, KEY, signature, form), url
    assert requests[0].form["CallUUID"] == requests[1].sent.query["CallUUID"] == leg.notes[0].text


@pytest.mark.parametrize("separator", ",;")
def test_plivos_xml_gives_the_format_and_the_extra_headers(separator):
    xml = stream_xml(f'bidirectional="True" extraHeaders="a=1{separator}b=2"', after='<Wait length="600"/>')
    leg, _ = answered_by("plivo", xml, parameters={"b": "3", "X-Ringtest-Call": "", "traceparent": ""})
    (start,) = leg.settings.dialect.opening()
    assert start["extra_headers"] == f"a=1{separator}b=3"
    assert start["start"]["mediaFormat"] == {"encoding": "audio/x-l16", "sampleRate": 8000}


def test_exotel_takes_its_rate_and_parameters_from_the_url_and_returns_marks():
    wired = wired_to("exotel", "?sample-rate=24000&plan=gold")
    wired.arrives(0, {"event": "media", "media": {"payload": loud(500, 24_000)}})
    wired.arrives(0, {"event": "mark", "mark": {"name": "end"}})
    assert parameters_in(wired.opening) == {"plan": "gold"} | DIALLING.headers
    assert [texts(wired.sent(tick_ms=ms), "event") for ms in (480, 500)] == [[], ["mark"]]


def test_exotels_webhook_may_give_the_url_as_plain_text():
    leg, _ = answered_by("exotel", "ws://127.0.0.1:9/?token=hush-issued\n")
    assert (leg.settings.endpoint.url, "hush-issued" in leg.credentials) == (
        "ws://127.0.0.1:9/?token=hush-issued",
        True,
    )


@pytest.mark.parametrize("clear", [{"action": "clear"}, {"action": "CLEAR"}, {"event": "websocket:cleared"}])
def test_vonage_notifies_once_the_audio_has_played_or_is_cleared(clear):
    wired = wired_to("vonage", content_type="audio/l16;rate=8000")
    for number in (1, 2):
        wired.arrives(0, b64decode(loud(500, 8000)))
        wired.arrives(0, {"action": "notify", "payload": {"n": number}})
    assert wired.sent(tick_ms=480) == [bytes(320)]
    assert wired.sent(tick_ms=500)[0] == {"event": "websocket:notify", "payload": {"n": 1}}
    wired.arrives(703, clear)
    assert (texts(wired.sent(), "event"), wired.audio_ends_ms) == (["websocket:cleared", "websocket:notify"], 703)


def test_vonage_signs_the_body_that_it_posts_and_sends_the_nccos_own_authorization():
    reply = ncco(authorization={"type": "custom", "value": "Bearer hush-issued"}, headers={"age": 40, "event": "x"})
    options = {"answer_method": "POST", "signature_secret": KEY, "headers": {"authorization": "mine"}}
    leg, (request,) = answered_by("vonage", reply, **options)
    claims = jwt.decode(request.sent.headers["Authorization"].removeprefix("Bearer "), KEY, ["HS256"])
    assert claims["payload_hash"] == hashlib.sha256(request.body).hexdigest()
    assert json.loads(request.body).items() >= {"from": "15555550100", "uuid": leg.notes[0].text}.items()
    assert leg.settings.endpoint.headers == {"Authorization": "Bearer hush-issued"}
    assert "hush-issued" in leg.credentials
    assert parameters_in(leg.settings.dialect.opening()) == {"age": 40} | DIALLING.headers


def test_the_targets_headers_do_not_follow_a_webhook_to_another_host():
    leg, (request,) = answered_by("vonage", ncco(uri="ws://localhost:9/"), headers={"X-Key": KEY}, signature_secret=KEY)
    assert (request.sent.headers["X-Key"], leg.settings.endpoint.headers) == (KEY, {})


@pytest.mark.parametrize(
    ("carrier", "reply", "why"),
    [
        ("plivo", '<Response><Hangup reason="busy"/></Response>', "<Hangup>"),
        ("plivo", stream_xml('keepCallAlive="true"'), 'no <Stream bidirectional="true">'),
        ("plivo", stream_xml('bidirectional="true"'), "keepCallAlive"),
        ("plivo", stream_xml('bidirectional="true" keepCallAlive="true" contentType="audio/wav"'), "contentType"),
        ("plivo", stream_xml(url=""), "wss://"),
        ("plivo", {"ok": True}, "not Plivo XML"),
        ("exotel", {"error": "No webhooks here"}, 'no "url". It said: No webhooks here'),
        ("exotel", "<html>", "wss://"),
        ("exotel", {"url": "ws://127.0.0.1:9/?sample-rate=44100"}, "8000, 16000 or 24000"),
        ("vonage", {"action": "connect"}, "not an NCCO"),
        ("vonage", [3, {"action": "connect", "endpoint": [{"type": "phone"}]}], 'type "websocket"'),
        ("vonage", ncco(uri=None), "wss://"),
        ("vonage", ncco(**{"content-type": "audio/pcmu"}), "content-type"),
        ("vonage", ncco(headers=[1]), "unusable"),
    ],
)
def test_a_webhook_that_opens_no_stream_says_why(carrier, reply, why):
    with pytest.raises(CallFailed) as failure:
        answered_by(carrier, reply)
    assert failure.value.ending.reason == "rejected"
    assert why in failure.value.ending.detail


@pytest.mark.parametrize(
    ("url", "options", "why"),
    [
        ("plivo+https://h/", {"content_type": "audio/x-l16;rate=8000"}, "gives its own"),
        ("vonage+https://h/", {"content_type": "audio/l16;rate=8000"}, "gives its own"),
        ("vonage+wss://h/", {"sample_rate": 8000}, "content_type"),
        ("plivo+wss://h/", {"parameters": {"a": "1;b=2"}}, "cannot hold"),
        ("exotel+wss://h/?sample-rate=11025", {}, "8000, 16000 or 24000"),
        ("genesys+https://h/", {}, r"genesys\+wss://"),
        ("genesys+wss://h/", {"client_secret": "AAAA"}, "api_key"),
        ("genesys+wss://h/", {"api_key": "k", "client_secret": "not base64!"}, "base64"),
        ("genesys+wss://h/", {"organization_id": "acme"}, "UUID"),
    ],
)
def test_an_option_that_the_carrier_would_not_take_is_refused(url, options, why):
    with pytest.raises(InputError, match=why):
        target_of(url, **options)


def test_genesys_signs_as_the_example_in_its_docs():
    key_id = b64encode(b"Hello, I am the API key!").decode()
    covered = {
        "@request-target": "/api/v1/voicebiometrics/ws",
        "Host": "audiohook.example.com",
        "Audiohook-Organization-Id": "d7934305-0972-4844-938e-9060eef73d05",
        "Audiohook-Session-Id": "30b0e395-84d3-4570-ac13-9a62d8f514c0",
        "Audiohook-Correlation-Id": "e160e428-53e2-487c-977d-96989bf5c99d",
        "X-API-KEY": key_id,
    }
    about = {"keyid": key_id, "nonce": "VGhpc0lzQVVuaXF1ZU5vbmNl", "alg": "hmac-sha256", "created": 1641013200}
    headers = genesys.signature(covered, about | {"expires": 3282026430}, b"MySuperSecretKeyTellNo-1!2@3#4$5")
    assert headers["Signature"] == "sig1=:zupMJUMfd/kMuvKc5zhRyfJPE3jTROuz1S1hn8SCTpE=:"


@pytest.fixture
def session():
    wired = wired_to("genesys")
    (opening,), numbers = wired.opening, iter(range(1, 100))
    wired.offer = opening["parameters"]["media"]

    def agent(kind, at_ms=0, envelope=(), **parameters):
        message = {"version": "2", "id": opening["id"], "seq": next(numbers), "clientseq": 1, "type": kind}
        wired.arrives(at_ms, message | {"parameters": parameters} | dict(envelope))

    wired.agent = agent
    wired.play = lambda start_ms, end_ms: [
        each for ms in range(start_ms, end_ms, 20) for each in wired.sent(tick_ms=ms)
    ]
    return wired


def timed(messages):
    return [(each["type"], each["position"]) for each in messages if isinstance(each, dict)]


def test_genesys_says_when_playback_starts_and_ends(session):
    assert not session.dialect.is_ready
    session.agent("opened", media=session.offer)
    sent = session.play(0, 100)
    session.arrives(90, b"\x90" * 8 * 300)
    sent += session.play(100, 500)
    session.arrives(490, b"\x90" * 8 * 5000)
    sent += session.play(500, 720)
    said = {"type": "bot_turn_response", "data": {"disposition": "match", "text": "Hello."}}
    session.agent("event", 703, entities=[said, {"type": "barge_in", "data": {}}])
    sent += session.play(720, 800)
    assert timed(sent) == [
        ("playback_started", "PT0.10S"),
        ("playback_completed", "PT0.40S"),
        ("playback_started", "PT0.50S"),
        ("playback_completed", "PT0.72S"),
    ]
    assert [(each["seq"], each["serverseq"]) for each in sent if isinstance(each, dict)][-2:] == [(4, 1), (5, 2)]
    assert ("agent_transcript", "Hello.") in [note for _, note in session.wire.notes]


def test_genesys_sends_no_audio_while_it_is_paused(session):
    session.agent("opened", media=session.offer, startPaused=True)
    assert session.play(0, 200) == []
    session.agent("resume")
    resumed, frame = session.play(200, 220)
    assert (resumed["parameters"], frame) == ({"start": "PT0.00S", "discarded": "PT0.20S"}, b"\xff" * 160)
    session.agent("pause")
    assert [each["type"] for each in session.play(220, 400)] == ["paused"]


def test_genesys_hangs_up_on_a_server_that_leaves_a_ping_unanswered(session):
    session.agent("opened", media=session.offer)
    sent = session.play(0, 6000)
    session.agent("pong")
    sent += session.play(6000, 11_000)
    assert (timed(sent), session.wire.ending) == ([("ping", "PT1.00S"), ("ping", "PT6.00S")], None)
    session.play(11_000, 11_020)
    assert (session.wire.ending.reason, '"pong"' in session.wire.ending.detail) == ("connection_lost", True)
    assert session.dialect.closing()[0]["parameters"] == {"reason": "error"}


@pytest.mark.parametrize(
    ("reason", "ending"),
    [("completed", "agent_hung_up"), ("error", "connection_lost"), ("unauthorized", "connection_lost")],
)
def test_only_a_completed_disconnect_is_the_agents_hang_up(session, reason, ending):
    session.agent("opened", media=session.offer)
    session.agent("disconnect", reason=reason, info="Why", outputVariables={"queue": "sales"})
    assert (session.wire.ending.reason, session.wire.ending.detail[-6:]) == (ending, '": Why')
    assert '"queue": "sales"' in session.wire.notes[-1][1].text
    assert session.dialect.closing()[0]["parameters"] == {"reason": "disconnect"}


@pytest.mark.parametrize(
    ("kind", "fields", "why"),
    [
        ("opened", {"media": []}, "not what was offered"),
        ("opened", {"media": [{"type": "audio", "format": "L16", "channels": ["external"], "rate": 8000}]}, "PCMU"),
        ("pong", {"envelope": {"id": "another"}}, '"id"'),
        ("pong", {"envelope": {"version": 2}}, '"version"'),
        ("pong", {"envelope": {"seq": 1}}, '"seq"'),
        ("closed", {}, 'send "disconnect"'),
    ],
)
def test_what_genesys_would_not_take_ends_the_call(session, kind, fields, why):
    session.agent("updated")
    session.agent(kind, **fields)
    assert (session.wire.ending.reason, why in session.wire.ending.detail) == ("connection_lost", True)


@pytest.mark.parametrize("agent_hangs_up", [False, True])
def test_genesys_keeps_the_socket_open_until_its_close_is_answered(agent_hangs_up):
    seen, is_over = [], asyncio.Event()

    async def agent(request):
        socket = web.WebSocketResponse(autoclose=False)
        await socket.prepare(request)
        opening = await socket.receive_json()

        async def send(seq, kind, **parameters):
            await socket.send_json(
                {"version": "2", "id": opening["id"], "seq": seq, "type": kind, "parameters": parameters}
            )

        await send(1, "opened", media=opening["parameters"]["media"])
        await (send(2, "disconnect", reason="completed") if agent_hangs_up else send(2, "updated"))
        seen.append((await socket.receive_json())["parameters"]["reason"])
        last = asyncio.create_task(socket.receive())
        seen.append(bool((await asyncio.wait([last], timeout=0.1))[0]))
        await send(3, "closed")
        seen.append((await last).data)
        is_over.set()
        return socket

    async def call():
        async with serving(agent) as address:
            wire = await (await leg_to(f"genesys+ws://{address}/")).settings.connect(8000, None)
            while agent_hangs_up and not wire.ending:
                await asyncio.sleep(0)
            wire.close()
            await asyncio.gather(wire._task, is_over.wait())
            return wire._dialect.awaits_goodbye

    assert not asyncio.run(call())
    assert seen == ["disconnect" if agent_hangs_up else "end", False, 1000]


def closed_after(wired, ms, code):
    for position_ms in range(0, ms, 20):
        wired.sent(tick_ms=position_ms)
    return _ending_of(aiohttp.WSMessage(WSMsgType.CLOSE if code else WSMsgType.CLOSED, code, ""), wired.dialect)


def test_a_genesys_server_that_closes_with_no_disconnect_has_not_hung_up(session):
    session.agent("opened", media=session.offer)
    assert closed_after(session, 100, 1000).reason == "connection_lost"


@pytest.mark.parametrize(
    ("carrier", "options", "ms", "code", "reason", "is_advised"),
    [
        ("twilio", {}, 60, None, "connection_lost", True),
        ("plivo", {"framework": "pipecat"}, 4000, 1011, "connection_lost", True),
        ("twilio", {}, 6000, None, "connection_lost", False),
        ("twilio", {"framework": "livekit-agents"}, 60, None, "connection_lost", False),
        ("exotel", {"framework": "pipecat"}, 60, None, "connection_lost", False),
        ("twilio", {}, 60, 4003, "connection_lost", False),
        ("twilio", {}, 60, 1000, "rejected", False),
        ("twilio", {}, 2000, 1000, "agent_hung_up", False),
    ],
)
def test_pipecats_credentials_are_named_only_for_a_close_that_they_could_cause(
    carrier, options, ms, code, reason, is_advised
):
    ending = closed_after(wired_to(carrier, **options), ms, code)
    assert (ending.reason, "Pipecat" in ending.detail) == (reason, is_advised)


@pytest.mark.parametrize(("code", "reason"), [(None, "connection_lost"), (1000, "agent_hung_up")])
def test_an_agent_that_has_sent_anything_has_started(code, reason):
    wired = wired_to("telnyx")
    wired.arrives(0, {"event": "clear"})
    ending = closed_after(wired, 60, code)
    assert (ending.reason, "sent nothing" in ending.detail) == (reason, False)


WORDS = st.sampled_from(
    """event action type media payload contentType sampleRate audio/x-mulaw playAudio checkpoint name sendDTMF dtmf mark
    notify opened entities data text bot_turn_response disconnect reason outputVariables pause resume""".split()  # noqa: SIM905
)
JSON = st.recursive(
    WORDS | st.none() | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=4),
)


@pytest.fixture(scope="module")
def dialects():
    return [wired_to(carrier).dialect for carrier in CARRIERS]


@settings(max_examples=150)
@given(WORDS, st.dictionaries(WORDS, JSON, max_size=4))
def test_no_message_makes_a_carrier_raise(dialects, kind, fields):
    audiohook = dialects[-1]
    envelope = {"version": "2", "id": audiohook._id, "seq": audiohook._server_seq + 1, "parameters": fields}
    message = json.dumps({"event": kind, "action": kind, "type": kind} | envelope | fields)
    for dialect in dialects:
        assert all(getattr(event, "reason", "") != "simulator_error" for event in events_in(dialect, message))
