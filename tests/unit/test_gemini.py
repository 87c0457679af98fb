"""Where Gemini Live must do as Google's SDK, google-genai, and Google's guides do."""

import asyncio
import json

import pytest

from simulator.spec.loading.document import Document
from simulator.spec.targets import parse_target
from simulator.tape.tape import Ending
from simulator.transports.base import Dialling
from simulator.transports.hosted import gemini
from simulator.transports.hosted.gemini_schema import GeminiSchema
from tests.unit.test_dialects import Wired

TEXT = {"type": "STRING"}
SCHEMAS = [
    ({"type": "string", "examples": ["a"], "$comment": "b", "minLength": 1}, TEXT | {"minLength": 1}),
    ({"type": "integer", "exclusiveMinimum": 0, "multipleOf": 2}, {"type": "INTEGER"}),
    ({"const": "refill"}, TEXT | {"enum": ["refill"]}),
    ({"type": "integer", "enum": [30, 90]}, {"type": "INTEGER", "description": "One of [30, 90]."}),
    ({"type": ["string", "null"], "enum": ["a", None]}, TEXT | {"nullable": True, "enum": ["a"]}),
    ({"anyOf": [{"type": "string"}, {"type": "null"}]}, TEXT | {"nullable": True}),
    ({"oneOf": [{"type": "string"}, {"type": "number"}]}, {"anyOf": [TEXT, {"type": "NUMBER"}]}),
    (
        {"type": "array", "items": {"$ref": "#/$defs/Rx", "description": "Ours."}, "$defs": {"Rx": {"type": "string"}}},
        {"type": "ARRAY", "items": TEXT | {"description": "Ours."}},
    ),
    (
        {"$ref": "#/definitions/Tree", "definitions": {"Tree": {"properties": {"up": {"$ref": "#/definitions/Tree"}}}}},
        {"properties": {"up": {}}},
    ),
    (
        {"allOf": [{"properties": {name: {"type": "string"}}, "required": [name]} for name in ("const", "title")]},
        {"properties": {"const": TEXT, "title": TEXT}, "required": ["const", "title"]},
    ),
]


def dialled(model="live", checks_heard=False, **options):
    async def dial():
        target = parse_target(Document({"url": f"gemini:{model}", "api_key": "k", **options}))
        settings = (await gemini.dial(target, Dialling("run", "c1", "s", checks_heard=checks_heard))).settings
        return settings.endpoint, next(iter(settings.dialect.opening()))["setup"]

    return asyncio.run(dial())


@pytest.fixture
def model():
    return Wired(gemini.GeminiLive({}, False), 16_000)


@pytest.mark.parametrize(("schema", "converted"), SCHEMAS)
def test_a_schema_has_only_what_gemini_takes(schema, converted):
    assert GeminiSchema(schema).converted == converted


def test_references_that_multiply_are_not_all_written_out():
    parts = {f"p{n}": {"properties": {side: {"$ref": f"#/$defs/p{n + 1}"} for side in "ab"}} for n in range(40)}
    assert len(json.dumps(GeminiSchema({"$ref": "#/$defs/p0", "$defs": parts}).converted)) < 100_000


def test_a_body_in_the_python_sdks_spelling_repeats_no_field():
    generation = {"response_modalities": ["TEXT"], "speech_config": {"language_code": "de-DE"}}
    body = {"generation_config": generation, "input_audio_transcription": {}, "labels": {"my_team": "a"}}
    speech = {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": "Kore"}}, "languageCode": "de-DE"}
    assert dialled(checks_heard=True, voice="Kore", body=body)[1] == {
        "model": "models/live",
        "generationConfig": {"responseModalities": ["AUDIO"], "speechConfig": speech},
        "outputAudioTranscription": {},
        "inputAudioTranscription": {},
        "labels": {"my_team": "a"},
    }


@pytest.mark.parametrize(
    ("options", "version", "method", "authorization"),
    [
        ({}, "v1beta", "BidiGenerateContent", None),
        ({"body": {"proactivity": {"proactiveAudio": True}}}, "v1alpha", "BidiGenerateContent", None),
        ({"body": {"generation_config": {"enable_affective_dialog": True}}}, "v1alpha", "BidiGenerateContent", None),
        ({"api_key": "auth_tokens/1"}, "v1alpha", "BidiGenerateContentConstrained", "Token auth_tokens/1"),
    ],
)
def test_the_method_is_the_one_that_takes_the_key_and_the_settings(
    monkeypatch, options, version, method, authorization
):
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", "http://127.0.0.1:9")
    endpoint, _ = dialled(**options)
    assert endpoint.url == f"ws://127.0.0.1:9/ws/google.ai.generativelanguage.{version}.GenerativeService.{method}"
    assert endpoint.headers.get("Authorization") == authorization


def test_only_a_model_that_needs_a_thinking_level_gets_one():
    own = {"generation_config": {"thinking_config": {"thinking_level": "HIGH"}}}
    thinking = "gemini-3.8-live-extended-thinking"
    setups = [dialled("gemini-3.8-live")[1], dialled(thinking)[1], dialled(thinking, body=own)[1]]
    levels = [each["generationConfig"].get("thinkingConfig") for each in setups]
    assert levels == [None, {"thinkingLevel": "LOW"}, {"thinkingLevel": "HIGH"}]


def test_a_model_that_reasons_on_after_a_filler_is_busy(model):
    states = []
    for status in ("IDLE", "IN_PROGRESS", None, "IDLE"):
        model.arrives(0, {"serverContent": {"turnComplete": True, "interactionStatus": status}})
        states.append(model.wire.agent_is_busy)
    assert states == [False, True, True, False]


@pytest.mark.parametrize("error", [{"code": 429, "message": "No quota."}, {"error": {"message": "No quota."}}])
def test_an_error_in_a_message_is_not_a_silent_model_and_an_empty_message_is_no_error(model, error):
    model.arrives(0, b"")
    model.arrives(0, error)
    assert model.wire.ending == Ending("connection_lost", "Gemini said: No quota.")


def test_a_close_after_a_warning_is_the_session_limit(model):
    model.arrives(0, {"goAway": {"timeLeft": "50s"}})
    assert model.wire.ending is None
    model.wire.end(Ending("connection_lost", "The WebSocket closed with code 1008."))
    assert model.wire.ending.detail.startswith("The session reached the end that Gemini had warned of.")


def test_a_tool_call_with_no_id_is_answered_with_none(model):
    model.arrives(0, {"toolCall": {"functionCalls": [{"name": "book"}]}})
    assert model.sent()[-1]["toolResponse"]["functionResponses"][0].keys() == {"name", "response"}
