"""Gemini's Live API."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from pydantic.alias_generators import to_camel

from simulator.audio.samples import Pcm
from simulator.error_bodies import error_in
from simulator.spec.scenario.history import Said
from simulator.spec.scenario.tools import StandIn
from simulator.spec.targets.hosted import GeminiTarget
from simulator.tape.inside import ToolSource, arguments_in
from simulator.tape.tape import Ending, Note
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import (
    Answer,
    AudioDialect,
    ClientToolCall,
    ClientToolCancelled,
    Event,
    Message,
    MoreWords,
    ToolResult,
    object_in,
    text_in,
    to_base64,
    tool_events_in,
)
from simulator.transports.hosted import PROMPT_TO_GREET, as_websocket, deep_merged
from simulator.transports.hosted.gemini_tools import with_stand_ins
from simulator.transports.http import Endpoint, found_in
from simulator.transports.websocket.client import WebSocketLeg

_OUTPUT_RATE = 24_000  # unless a part's type names another
# The model's own reasons to end a turn. Any other is one of Google's filters or limits.
_OWN_REASONS = ("TURN_COMPLETE_REASON_UNSPECIFIED", "NEED_MORE_INPUT", "RESPONSE_REJECTED", "MALFORMED_FUNCTION_CALL")


class GeminiLive(AudioDialect):
    name = "Gemini"
    rate = 16_000
    is_ready = False
    hang_up_codes = ()  # a model cannot hang up
    transcript_advice = (
        'ringtest turns the transcription on for a scenario with a "heard" check. To have it on in any other, '
        "give the target body: {inputAudioTranscription: {}}."
    )

    def __init__(
        self,
        setup: dict[str, Any],
        speaks_first: bool,
        history: Sequence[Said] = (),
        stand_ins: Mapping[str, StandIn] | None = None,
    ) -> None:
        self.stand_ins = stand_ins or {}
        self._calls = 0
        self._is_thinking = False
        self._setup = setup
        self._history = history
        self._speaks_first = speaks_first

    def opening(self) -> Iterable[Message]:
        seeding = {"historyConfig": {"initialHistoryInClientContent": True}} if self._history else {}
        return [{"setup": self._setup | seeding}]

    def audio(self, pcm: Pcm) -> Message:
        blob = {"data": to_base64(pcm), "mimeType": f"audio/pcm;rate={self.rate}"}
        return {"realtimeInput": {"audio": blob}}

    def read(self, message: bytes | str) -> Iterator[Event]:
        document = object_in(message) if message else {}  # Google's SDK lets an empty one pass
        if "error" in document or "code" in document:
            yield Ending("connection_lost", f"Gemini said: {error_in(document) or document.get('code')}")
        if "setupComplete" in document:
            self.is_ready = True
            yield ToolSource("events", True)
            if session_id := found_in(document, "setupComplete", "sessionId"):
                yield Note("call_id", str(session_id))
            if self._history:  # with that setup, a complete turn ends the history, and asks for no reply
                roles = {"caller": "user", "agent": "model"}
                turns = [{"role": roles[speaker], "parts": [{"text": text}]} for speaker, text in self._history]
                yield Answer({"clientContent": {"turns": turns, "turnComplete": True}})
            if self._speaks_first:
                yield Answer({"realtimeInput": {"text": PROMPT_TO_GREET}})
        if "goAway" in document:
            self.limit_reached = "The session reached the end that Gemini had warned of."
            yield Note("connection", f"Gemini will close the session in {document['goAway'].get('timeLeft')}.")
        yield from tool_events_in("events", self._tool_events(document))
        yield from self._events_of(document.get("serverContent") or {})
        yield from self._state_in(
            found_in(document, "serverContent", "interactionStatus") or document.get("interactionStatus")
        )

    def _state_in(self, status: object) -> Iterator[Event]:
        """A model that reasons in the background says a filler, completes that turn, and answers later."""
        if status and (status == "IN_PROGRESS") != self._is_thinking:
            self._is_thinking = not self._is_thinking
            yield Note("agent_state", "thinking" if self._is_thinking else "listening")

    def _tool_events(self, document: dict[str, Any]) -> Iterator[Event]:
        for call in (document.get("toolCall") or {}).get("functionCalls") or ():
            yield from tool_events_in("events", self._tool_call(call))
        for call_id in (document.get("toolCallCancellation") or {}).get("ids") or ():
            yield ClientToolCancelled(str(call_id))

    def _tool_call(self, call: dict[str, Any]) -> Iterator[Event]:
        self._calls += 1
        call_id = text_in(call, "id") if call.get("id") else f"ringtest-{self._calls}"  # its id is optional
        arguments = arguments_in(call.get("args") or {})
        yield ClientToolCall(call_id, text_in(call, "name"), arguments, partial(_answer, call))

    def _events_of(self, content: dict[str, Any]) -> Iterator[Event]:
        for part in (content.get("modelTurn") or {}).get("parts") or ():
            if (blob := part.get("inlineData")) and blob["mimeType"].startswith("audio/pcm"):
                rate = re.search(r"rate=([0-9]{1,6})", blob["mimeType"])
                yield self.base64_pcm_in(blob.get("data", ""), int(rate[1]) if rate else _OUTPUT_RATE)
        if content.get("interrupted"):
            yield self.clear()
        if text := (content.get("inputTranscription") or {}).get("text"):
            yield MoreWords(str(text))
        if text := (content.get("outputTranscription") or {}).get("text"):
            yield Note("agent_transcript", str(text))
        if (reason := content.get("turnCompleteReason")) and reason not in _OWN_REASONS:
            yield Ending("connection_lost", f"Gemini cut the reply off: {reason}.")


def _answer(call: dict[str, Any], result: ToolResult) -> Iterator[Message]:
    is_wrapped = result.is_error and isinstance(result.value, dict)
    response = result.value if is_wrapped else {"error" if result.is_error else "output": result.value}
    named = {key: call[key] for key in ("id", "name") if call.get(key)}
    yield {"toolResponse": {"functionResponses": [named | {"response": response}]}}


def _in_camel_case(body: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    """Google takes a key in either spelling, but not in both. Deeper than our own keys, one may be the user's name."""
    renamed = {to_camel(key) if "_" in key else key: value for key, value in body.items()}
    return {
        key: _in_camel_case(value, ours[key]) if isinstance(value, dict) and isinstance(ours.get(key), dict) else value
        for key, value in renamed.items()
    }


def _setup_for(target: GeminiTarget, dialling: Dialling) -> dict[str, Any]:
    generation: dict[str, Any] = {}
    if target.voice:
        generation["speechConfig"] = {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": target.voice}}}
    if "extended-thinking" in target.address:  # these have no default
        generation["thinkingConfig"] = {"thinkingLevel": "LOW"}
    setup = {
        "model": f"models/{target.address.removeprefix('models/')}",
        "generationConfig": generation,
        "outputAudioTranscription": {},
        **({"inputAudioTranscription": {}} if dialling.checks_heard else {}),
        **({"systemInstruction": {"parts": [{"text": target.instructions}]}} if target.instructions else {}),
    }
    setup = deep_merged(setup, _in_camel_case(target.body, setup))
    if dialling.tools:
        setup["tools"] = with_stand_ins(target, dialling.tools)
    return deep_merged(setup, {"generationConfig": {"responseModalities": ["AUDIO"]}})  # whatever the body says


def _endpoint_for(target: GeminiTarget, setup: dict[str, Any]) -> Endpoint:
    """Ephemeral tokens, proactive audio and affective dialogue are only in the alpha."""
    is_a_token = target.key.startswith("auth_tokens/")
    is_alpha = is_a_token or setup.get("proactivity") or setup["generationConfig"].get("enableAffectiveDialog")
    service = f"google.ai.generativelanguage.{'v1alpha' if is_alpha else 'v1beta'}.GenerativeService"
    headers = {"x-goog-api-key": target.key} | ({"Authorization": f"Token {target.key}"} if is_a_token else {})
    method = "BidiGenerateContentConstrained" if is_a_token else "BidiGenerateContent"
    return Endpoint(as_websocket(target.base_url), headers, target.ring_timeout_s).at("ws", f"{service}.{method}")


async def dial(target: GeminiTarget, dialling: Dialling) -> Leg:
    setup = _setup_for(target, dialling)
    dialect = GeminiLive(setup, target.speaks_first, dialling.history, dialling.tools)
    return WebSocketLeg(_endpoint_for(target, setup), dialect)
