"""Gemini's Live API."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from simulator.audio.samples import Pcm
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
from simulator.transports.http import Endpoint
from simulator.transports.websocket.client import WebSocketLeg

_METHOD = "google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent"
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
        document = object_in(message)
        if "setupComplete" in document:
            self.is_ready = True
            yield ToolSource("events", True)
            if self._history:  # with that setup, a complete turn ends the history, and asks for no reply
                roles = {"caller": "user", "agent": "model"}
                turns = [{"role": roles[speaker], "parts": [{"text": text}]} for speaker, text in self._history]
                yield Answer({"clientContent": {"turns": turns, "turnComplete": True}})
            if self._speaks_first:
                yield Answer({"realtimeInput": {"text": PROMPT_TO_GREET}})
        if "goAway" in document:
            yield Note("connection", f"Gemini will close the session in {document['goAway'].get('timeLeft')}.")
        yield from tool_events_in("events", self._tool_events(document))
        yield from self._events_of(document.get("serverContent") or {})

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
    yield {"toolResponse": {"functionResponses": [{"id": call.get("id"), "name": call["name"], "response": response}]}}


async def dial(target: GeminiTarget, dialling: Dialling) -> Leg:
    voice = {"speechConfig": {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": target.voice}}}}
    setup = {
        "model": f"models/{target.address.removeprefix('models/')}",
        "generationConfig": {"responseModalities": ["AUDIO"], **(voice if target.voice else {})},
        "outputAudioTranscription": {},
        **({"systemInstruction": {"parts": [{"text": target.instructions}]}} if target.instructions else {}),
    }
    endpoint = Endpoint(as_websocket(target.base_url), {"x-goog-api-key": target.key}, target.ring_timeout_s)
    setup = deep_merged(setup, target.body)
    if dialling.checks_heard and "input_audio_transcription" not in setup:  # it takes either spelling, but not both
        setup.setdefault("inputAudioTranscription", {})
    if dialling.tools:
        setup["tools"] = with_stand_ins(target, dialling.tools)
    dialect = GeminiLive(setup, target.speaks_first, dialling.history, dialling.tools)
    return WebSocketLeg(endpoint.at("ws", _METHOD), dialect)
