"""Nova Sonic's events, Bedrock's signatures, and the stream on a loopback socket."""

import asyncio
import json
import ssl
from base64 import b64decode
from contextlib import asynccontextmanager, closing
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import TestServer
from botocore.eventstream import EventStreamBuffer
from hypothesis import given
from hypothesis import strategies as st

from simulator.agent.bedrock_server import framed, serve_bedrock
from simulator.runs.plan.requirements import require_a_fitting_target
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document
from simulator.spec.scenario.history import Said
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.scenario.tools import StandIn
from simulator.spec.targets import nova_sonic as nova_sonic_target
from simulator.spec.targets import parse_target
from simulator.tape.tape import Ending
from simulator.transports.base import CallFailed, Dialling
from simulator.transports.dialect import events_in
from simulator.transports.hosted.bedrock import http2, nova_sonic
from simulator.transports.hosted.bedrock.signing import AwsIdentity, StreamSigner
from tests.far_ends.speech_models import AWS_KEYS, NOVA_SONIC, NovaSonicSide, SignatureChain, SignedStream
from tests.unit.test_dialects import JSON, Wired, loud
from tests.unit.test_tool_events import inside, sent_by

# What aws-sdk-bedrock-runtime 0.12.0 sent with the tests' keys: a request's headers, and its first event.
SDKS_REQUEST = {
    ":authority": "localhost:20040",
    ":path": "/nova-sonic/sdk/model/amazon.nova-2-sonic-v1%3A0/invoke-with-bidirectional-stream",
    "content-type": "application/vnd.amazon.eventstream",
    "x-amz-date": "20270102T131018Z",
    "x-amz-security-token": AWS_KEYS["session_token"],
    "x-amz-content-sha256": "STREAMING-AWS4-HMAC-SHA256-EVENTS",
    "authorization": "AWS4-HMAC-SHA256 Credential=hush-key-id/20270102/us-east-1/bedrock/aws4_request, "
    "SignedHeaders=content-type;host;x-amz-content-sha256;x-amz-date;x-amz-security-token, "
    "Signature=12eb5edfa2cff802964f870fd281e039899851fce9816f49da6a9615b79e1a93",
}
SDKS_EVENT = b64decode(
    "AAAA+wAAAEu7yCY9DTptZXNzYWdlLXR5cGUHAAVldmVudAs6ZXZlbnQtdHlwZQcABWNodW5rDTpjb250ZW50LXR5cGUHABBhcHBsaWNhdGlvbi9qc2"
    "9ueyJieXRlcyI6ImV5SmxkbVZ1ZENJNklIc2ljMlZ6YzJsdmJsTjBZWEowSWpvZ2V5SnBibVpsY21WdVkyVkRiMjVtYVdkMWNtRjBhVzl1SWpvZ2V5"
    "SnRZWGhVYjJ0bGJuTWlPaUF4TURJMExDQWlkRzl3VUNJNklEQXVPU3dnSW5SbGJYQmxjbUYwZFhKbElqb2dNQzQzZlgxOWZRPT0ifQwwCkI="
)
SDKS_EVENT_TIME = datetime(2027, 1, 2, 13, 10, 18, 241_000, UTC)
SDKS_EVENT_SIGNATURE = "3d17243fd7cb8d16fed7f8bef1149ed812dc28f0e60046d9b4b26a5a7c636a23"


def target_of(**options):
    return parse_target(Document({"url": f"nova-sonic:{NOVA_SONIC}", **AWS_KEYS, **options}))


async def settings_of(options, **dialling):
    leg = await nova_sonic.dial(target_of(**options), Dialling("run", "c1", "s", **dialling))
    leg.close_sockets()
    await leg.hang_up(wire_closed_in_order=False)
    return leg.settings


def test_a_request_and_its_event_are_signed_as_amazons_sdk_signs_them(monkeypatch):
    monkeypatch.setattr("botocore.auth.get_current_datetime", lambda: SDKS_EVENT_TIME)
    url = "https://" + SDKS_REQUEST[":authority"] + SDKS_REQUEST[":path"]
    signer = StreamSigner(AwsIdentity("us-east-1", **AWS_KEYS), url)
    assert signer.headers == {name: value for name, value in SDKS_REQUEST.items() if name[0] != ":"}
    (messages := EventStreamBuffer()).add_data(signer.signed(SDKS_EVENT, SDKS_EVENT_TIME))
    (envelope,) = messages
    assert (envelope.headers[":chunk-signature"].hex(), envelope.payload) == (SDKS_EVENT_SIGNATURE, SDKS_EVENT)
    mocks = [SignatureChain(SDKS_REQUEST), SignatureChain(SDKS_REQUEST, "another secret")]
    for chain in mocks:
        chain.follow(envelope)
    assert [chain.is_valid for chain in mocks] == [True, False]


def test_keys_come_from_the_usual_variables_and_a_token_stays_with_its_key(monkeypatch):
    variables = {"ACCESS_KEY_ID": "id", "SECRET_ACCESS_KEY": "secret", "SESSION_TOKEN": "token"}
    for name, value in (variables | {"DEFAULT_REGION": "eu-north-1"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    target = parse_target(Document("nova-sonic:model"))
    assert set(target.credentials) >= set(variables.values())
    assert target.endpoint == "https://bedrock-runtime.eu-north-1.amazonaws.com"
    own = parse_target(Document({"url": "nova-sonic:model", "access_key_id": "own", "secret_access_key": "its"}))
    assert own.session_token is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"api_key": "k"}, "access_key_id"),
        ({"region": "example.com/"}, "region"),
        ({"body": {"inferenceConfiguration": {}}}, "promptStart, sessionStart"),
        ({"body": {"promptStart": []}}, "must be a mapping"),
        ({"url": "nova-sonic:amazon.nova-sonic-v1:0", "speaks_first": True}, "Nova 2 Sonic or later"),
    ],
)
def test_a_target_that_cannot_work_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        target_of(**options)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(nova_sonic_target, "find_spec", lambda name: None)
    with pytest.raises(InputError, match='"nova-sonic" extra'):
        target_of()


def test_a_tool_to_which_it_could_pass_no_arguments_is_refused_before_dialling():
    given = {"name": "s", "steps": [{"say": "Hi."}], "tools": {"refill": {}}}
    loaded = SimpleNamespace(scenario=Scenario.model_validate(given), document=Document(given))
    with pytest.raises(InputError, match='needs "parameters" on a nova-sonic: target'):
        require_a_fitting_target([loaded], target_of())


class Session(Wired):
    """All that it sends goes through the mock's checks."""

    def __init__(self, options=None, **dialling):
        self.dialect, self.side = asyncio.run(settings_of(options or {}, **dialling)).dialect, NovaSonicSide()
        super().__init__(self.dialect, 16_000)
        self.sent()

    def sent(self):
        before = len(self.side.events)
        for message in super().sent():
            list(self.side.read(json.dumps(message)))
        return self.side.events[before:]

    def says(self, at_ms, kind, **fields):
        self.arrives(at_ms, {"event": {kind: fields}})

    def writes(self, at_ms, role, stage, text, stop="END_TURN"):
        more = json.dumps({"generationStage": stage})
        self.says(at_ms, "contentStart", contentId=text, type="TEXT", role=role, additionalModelFields=more)
        self.says(at_ms, "textOutput", contentId=text, content=text)
        self.says(at_ms, "contentEnd", contentId=text, type="TEXT", stopReason=stop)


def test_a_history_is_put_in_the_only_shape_that_it_takes_and_the_greeting_is_asked_for_last():
    long = "こんにちは。" * 100
    history = (Said("agent", "Hello."), Said("caller", long), Said("caller", "Well?"), Said("agent", "Yes."))
    events = Session({"instructions": "Be brief.", "speaks_first": True}, history=history).side.events
    starts = [(each["role"], each["type"], each["interactive"]) for kind, each in events if kind == "contentStart"]
    past = [(role, "TEXT", False) for role in ("SYSTEM", "USER", "ASSISTANT", "USER", "ASSISTANT")]
    assert starts == [*past, ("USER", "AUDIO", True), ("USER", "TEXT", True)]
    system, _, *texts, _ = (each["content"] for kind, each in events if kind == "textInput")
    assert (system, "".join(texts)) == ("Be brief.", f"Hello.{long}\nWell?Yes.")


def test_the_body_is_merged_into_both_starts_and_its_tools_are_kept():
    own = {"toolSpec": {"name": "own", "description": "Theirs.", "inputSchema": {"json": {"type": "object"}}}}
    prompt = {"toolConfiguration": {"tools": [own]}, "audioOutputConfiguration": {"sampleRateHertz": 8000}}
    body = {"sessionStart": {"inferenceConfiguration": {"temperature": 0}}, "promptStart": prompt}
    tools = {"own": StandIn(description="Ours."), "refill": StandIn(parameters={})}
    (_, session), (_, prompt), *_ = Session({"body": body, "voice": "amy"}, tools=tools).side.events
    assert session["inferenceConfiguration"] == {"maxTokens": 1024, "topP": 0.9, "temperature": 0}
    assert (prompt["promptName"], prompt["audioOutputConfiguration"]["voiceId"]) == ("c1", "amy")
    assert [tuple(each["toolSpec"].values()) for each in prompt["toolConfiguration"]["tools"]] == [
        ("own", "Ours.", {"json": '{"type": "object"}'}),
        ("refill", "refill", {"json": '{"type": "object", "properties": {}}'}),
    ]


@pytest.mark.parametrize(
    ("text", "stop"),
    [('{ "interrupted" : true }', "INTERRUPTED"), ('{ "interrupted" : true }', "PARTIAL_TURN"), (" ", "INTERRUPTED")],
)
def test_either_sign_of_a_barge_in_stops_playback_once(text, stop):
    session = Session()
    session.writes(0, "USER", "FINAL", "hello")
    session.writes(0, "ASSISTANT", "SPECULATIVE", "Good morning to you.")
    session.says(0, "audioOutput", content=loud(2000))
    session.says(50, "contentEnd", type="AUDIO", stopReason="END_TURN")
    session.writes(690, "ASSISTANT", "FINAL", "Good morning")
    session.writes(700, "ASSISTANT", "FINAL", text, stop)
    assert session.audio_ends_ms == 700
    assert [tuple(note) for _, note in session.wire.notes] == [
        ("caller_transcript", "hello"),
        ("agent_transcript", "Good morning"),
        ("clear", ""),
    ]


@pytest.mark.parametrize("arguments", ['{"rx": 1}', json.dumps('{"rx": 1}')])
def test_a_tools_result_is_always_an_object(arguments):
    session = Session(tools={"refill": StandIn(returns="Filed.", delay="1s", parameters={})})
    session.says(100, "toolUse", toolUseId="t1", toolName="refill", content=arguments)
    (_, start), (_, result), _ = sent_by(session, 1100)
    assert (start["toolResultInputConfiguration"]["toolUseId"], result["content"]) == ("t1", '{"result": "Filed."}')
    assert [(each.args, each.end) for each in inside(session).tool_calls] == [({"rx": 1}, 1100)]


@pytest.mark.parametrize(("minutes", "is_the_limit"), [(7, False), (8, True)])
def test_a_time_out_after_eight_minutes_is_the_session_limit(minutes, is_the_limit):
    session = Session()
    for _ in range(minutes):
        session.dialect.audio(np.zeros(60 * 16_000, np.int16))
    session.wire.end(Ending("connection_lost", "Bedrock ended the stream with modelTimeoutException."))
    assert ("limit of 8 minutes" in session.wire.ending.detail) == is_the_limit


@asynccontextmanager
async def connected(converse, options=None, *, tls=None):
    with closing(await serve_bedrock(converse, "127.0.0.1", 0, SignedStream, ssl=tls)) as server:
        base_url = f"http{'s' * bool(tls)}://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        wire = await (await settings_of({"base_url": base_url, **(options or {})})).connect(16_000, None)
        yield wire
        wire.close()
        await wire._task


async def accept_the_opening(stream):
    stream.chain, side = SignatureChain(await stream.headers), NovaSonicSide()
    async for message in stream:
        list(side.read(message.data))
        if side.events[-1][1].get("type") == "AUDIO":
            break
    stream.accept()
    return side


def test_a_server_of_http1_is_told_apart_from_a_refusal():
    async def call():
        async with TestServer(web.Application()) as server:
            await (await settings_of({"base_url": f"http://127.0.0.1:{server.port}"})).connect(16_000, None)

    with pytest.raises(CallFailed, match=r"unreachable.*HTTP/2"):
        asyncio.run(call())


def test_more_than_a_window_flows_each_way_and_an_exception_ends_the_call_in_amazons_words():
    instructions, seen = "Be brief. " * 20_000, []

    async def converse(stream):
        seen.append(await accept_the_opening(stream))
        stream.write(framed({":message-type": "event", ":event-type": "ofAKindToCome"}, b"{}"))
        await stream.send_str(json.dumps({"event": {"audioOutput": {"content": loud(5000)}}}))
        stream.fail("validationException", "This request has been blocked by our content filters.")

    async def call():
        async with connected(converse, {"instructions": instructions}) as wire:
            await wire._socket._is_over.wait()
            return wire

    wire = asyncio.run(call())
    assert [each["content"] for kind, each in seen[0].events if kind == "textInput"] == [instructions]
    assert [len(audio.pcm) for _, audio in wire._arrived] == [5 * 16_000]
    assert wire.ending == Ending(
        "connection_lost",
        "Bedrock ended the stream with validationException: This request has been blocked by our content filters.",
    )


@pytest.mark.parametrize(
    ("protocol", "is_trusted", "failure"),
    [("h2", True, None), ("http/1.1", True, "does not speak HTTP/2"), ("h2", False, "certificate is not trusted")],
)
def test_tls_is_verified_and_must_agree_on_http2(monkeypatch, tmp_path, protocol, is_trusted, failure):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    tls.set_alpn_protocols([protocol])
    (authority if is_trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setattr(http2, "_tls", http2._tls.__wrapped__)

    async def call():
        async with connected(accept_the_opening, tls=tls) as wire:
            return [tuple(note) for _, note in wire.notes]

    if failure:
        with pytest.raises(CallFailed, match=failure):
            asyncio.run(call())
    else:
        assert asyncio.run(call()) == [("call_id", "request-1")]


FIELDS = st.sampled_from(
    ["contentId", "content", "additionalModelFields", "role", "stopReason", "toolUseId", "toolName"]
)


@given(
    st.sampled_from(["contentStart", "audioOutput", "textOutput", "toolUse", "contentEnd"]),
    st.dictionaries(FIELDS, JSON) | JSON,
)
def test_no_message_makes_the_dialect_raise_or_blames_the_model(kind, body):
    dialect = nova_sonic.NovaSonic({"promptStart": {"promptName": "p"}}, "", False)
    events = events_in(dialect, json.dumps({"event": {kind: body}}))
    assert not any(isinstance(each, Ending) and each.is_the_agents for each in events)
