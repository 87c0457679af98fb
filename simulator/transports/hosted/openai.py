"""OpenAI's Realtime API, over its WebSocket. There the client plays the audio, so the client stops it."""

from collections.abc import Iterator, Sequence
from typing import Any

from yarl import URL

from simulator.audio.samples import Pcm
from simulator.spec.scenario.history import Said
from simulator.spec.targets.hosted import OpenAiTarget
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

_RATE = 24_000  # its only rate for PCM


class OpenAiRealtime(AudioDialect):
    name = "OpenAI"
    rate = _RATE
    is_ready = False
    hang_up_codes = ()  # a model cannot hang up

    def __init__(self, session: dict[str, Any], speaks_first: bool, history: Sequence[Said] = ()) -> None:
        self._session = session
        self._history = history
        self._speaks_first = speaks_first
        self._yields = True
        self._item: str | None = None  # the conversation item whose audio came last
        self._item_ms = 0.0
        self._cut_item_ms = 0.0
        self._cut_item: str | None = None

    def opening(self) -> Iterator[Message]:
        """The history goes first, so that a refusal of it comes before the call counts as answered."""
        for speaker, text in self._history:
            role, kind = ("user", "input_text") if speaker == "caller" else ("assistant", "output_text")
            item = {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}
            yield {"type": "conversation.item.create", "item": item}
        yield {"type": "session.update", "session": self._session}

    def audio(self, pcm: Pcm) -> Message:
        return {"type": "input_audio_buffer.append", "audio": to_base64(pcm)}

    def cleared(self, unplayed_ms: float) -> Iterator[Message]:
        """Truncates the reply. Otherwise the model would assume that the caller had heard all of it."""
        if self._cut_item is not None and unplayed_ms:
            item, played_ms = str(self._cut_item), max(0, int(self._cut_item_ms - unplayed_ms))
            yield {"type": "conversation.item.truncate", "item_id": item, "content_index": 0, "audio_end_ms": played_ms}

    def read(self, message: bytes | str) -> Iterator[Event]:
        event = object_in(message)
        match event.get("type"):
            case "session.updated" if not self.is_ready:
                yield from self._begin(event["session"])
            case "response.output_audio.delta" if event["item_id"] != self._cut_item:
                audio = self.base64_pcm_in(event["delta"], _RATE)
                self._item_ms = self._item_ms * (event["item_id"] == self._item) + len(audio.pcm) * 1000 / _RATE
                self._item = event["item_id"]
                yield audio
            case "input_audio_buffer.speech_started" if self._yields and self._item != self._cut_item:
                self._cut_item, self._cut_item_ms = self._item, self._item_ms
                yield self.clear()
            case "response.output_audio_transcript.done":
                yield Note("agent_transcript", str(event["transcript"]))
            case "conversation.item.input_audio_transcription.completed":
                yield Note("caller_transcript", str(event["transcript"]))
            case "response.done":
                yield from _after(event["response"])
            case "error" if not self.is_ready or event["error"].get("type") != "invalid_request_error":
                yield Ending("connection_lost", f"OpenAI said: {event['error'].get('message')}")
            case "error":
                yield Note("error", str(event["error"].get("message")))

    def _begin(self, session: dict[str, Any]) -> Iterator[Event]:
        self.is_ready = True
        detection = ((session.get("audio") or {}).get("input") or {}).get("turn_detection") or {}
        self._yields = detection.get("interrupt_response") is not False
        if session.get("id"):
            yield Note("call_id", str(session["id"]))
        if self._speaks_first:
            yield Answer({"type": "response.create"})


def _after(response: dict[str, Any]) -> Iterator[Event]:
    status, details = response.get("status"), response.get("status_details") or {}
    if status == "failed":  # such as on a rate limit
        error = details.get("error") or {}
        yield Ending("connection_lost", f"OpenAI could not reply: {error.get('message') or error.get('code')}")
    elif details.get("reason") == "content_filter":  # the cut would pass for a yield, or count as a false stop
        yield Ending("connection_lost", "OpenAI's content filter cut the reply off.")
    elif status == "completed":
        calls = [item for item in response.get("output") or () if item.get("type") == "function_call"]
        for call in calls:
            result = {"type": "function_call_output", "call_id": call["call_id"], "output": NO_TOOLS}
            yield ClientToolCall(str(call.get("name")), {"type": "conversation.item.create", "item": result})
        if calls:
            yield Answer({"type": "response.create"})


async def dial(target: OpenAiTarget, dialling: Dialling) -> Leg:
    pcm = {"format": {"type": "audio/pcm", "rate": _RATE}}
    session = {
        "type": "realtime",
        "output_modalities": ["audio"],
        "audio": {"input": pcm, "output": pcm | ({"voice": target.voice} if target.voice else {})},
        **({"instructions": target.instructions} if target.instructions else {}),
    }
    # Whatever the body says, the audio is of the format that is sent and read here.
    session = deep_merged(deep_merged(session, target.body), {"audio": {"input": pcm, "output": pcm}})
    url = URL(as_websocket(target.base_url)).joinpath("realtime").with_query(model=target.address)
    endpoint = Endpoint(str(url), {"Authorization": f"Bearer {target.key}"}, target.ring_timeout_s)
    return WebSocketLeg(endpoint, OpenAiRealtime(session, target.speaks_first, dialling.history))
