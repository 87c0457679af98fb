"""Gemini's Live API."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from simulator.audio.samples import Pcm
from simulator.spec.scenario.history import Said
from simulator.spec.targets.hosted import GeminiTarget
from simulator.tape.tape import Ending, Note
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import (
    NO_TOOLS,
    Answer,
    AudioDialect,
    ClientToolCall,
    Event,
    Message,
    object_in,
    to_base64,
)
from simulator.transports.hosted import as_websocket, deep_merged
from simulator.transports.http import Endpoint
from simulator.transports.websocket.client import WebSocketLeg

_METHOD = "google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent"
_OUTPUT_RATE = 24_000  # unless a part's type names another
_PROMPT_TO_GREET = "A caller has just come on the line. Greet them."
# The model's own reasons to end a turn. Any other is one of Google's filters or limits.
_OWN_REASONS = ("TURN_COMPLETE_REASON_UNSPECIFIED", "NEED_MORE_INPUT", "RESPONSE_REJECTED", "MALFORMED_FUNCTION_CALL")


class GeminiLive(AudioDialect):
    name = "Gemini"
    rate = 16_000
    is_ready = False
    hang_up_codes = ()  # a model cannot hang up

    def __init__(self, setup: dict[str, Any], speaks_first: bool, history: Sequence[Said] = ()) -> None:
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
            if self._history:  # with that setup, a complete turn ends the history, and asks for no reply
                roles = {"caller": "user", "agent": "model"}
                turns = [{"role": roles[speaker], "parts": [{"text": text}]} for speaker, text in self._history]
                yield Answer({"clientContent": {"turns": turns, "turnComplete": True}})
            if self._speaks_first:
                yield Answer({"realtimeInput": {"text": _PROMPT_TO_GREET}})
        if "goAway" in document:
            yield Note("connection", f"Gemini will close the session in {document['goAway'].get('timeLeft')}.")
        for call in (document.get("toolCall") or {}).get("functionCalls") or ():
            result = {"id": call.get("id"), "name": call["name"], "response": {"error": NO_TOOLS}}
            yield ClientToolCall(str(call["name"]), {"toolResponse": {"functionResponses": [result]}})
        yield from self._events_of(document.get("serverContent") or {})

    def _events_of(self, content: dict[str, Any]) -> Iterator[Event]:
        for part in (content.get("modelTurn") or {}).get("parts") or ():
            if (blob := part.get("inlineData")) and blob["mimeType"].startswith("audio/pcm"):
                rate = re.search(r"rate=([0-9]{1,6})", blob["mimeType"])
                yield self.base64_pcm_in(blob.get("data", ""), int(rate[1]) if rate else _OUTPUT_RATE)
        if content.get("interrupted"):
            yield self.clear()
        if text := (content.get("inputTranscription") or {}).get("text"):
            yield Note("caller_transcript", str(text))
        if text := (content.get("outputTranscription") or {}).get("text"):
            yield Note("agent_transcript", str(text))
        if (reason := content.get("turnCompleteReason")) and reason not in _OWN_REASONS:
            yield Ending("connection_lost", f"Gemini cut the reply off: {reason}.")


async def dial(target: GeminiTarget, dialling: Dialling) -> Leg:
    voice = {"speechConfig": {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": target.voice}}}}
    setup = {
        "model": f"models/{target.address.removeprefix('models/')}",
        "generationConfig": {"responseModalities": ["AUDIO"], **(voice if target.voice else {})},
        "outputAudioTranscription": {},
        **({"systemInstruction": {"parts": [{"text": target.instructions}]}} if target.instructions else {}),
    }
    endpoint = Endpoint(as_websocket(target.base_url), {"x-goog-api-key": target.key}, target.ring_timeout_s)
    dialect = GeminiLive(deep_merged(setup, target.body), target.speaks_first, dialling.history)
    return WebSocketLeg(endpoint.at("ws", _METHOD), dialect)
