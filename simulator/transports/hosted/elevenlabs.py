"""ElevenLabs' agents, over their JSON WebSocket."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from simulator.audio.samples import Pcm
from simulator.spec.targets.hosted import ElevenLabsTarget
from simulator.spec.urls import secrets_in
from simulator.tape.tape import Ending, Note
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import (
    NO_TOOLS,
    Answer,
    AudioDialect,
    ClientToolCall,
    Event,
    Message,
    checked_rate,
    mu_law_in,
    object_in,
    to_base64,
)
from simulator.transports.hosted import deep_merged
from simulator.transports.http import Endpoint, reads_a_reply
from simulator.transports.websocket.client import WebSocketLeg

_TOOL_ERRORS = ("mcp_tool_error", "mcp_https_error")  # of the agent's own tools, which it must cope with


class ElevenLabs(AudioDialect):
    name = "ElevenLabs"
    is_ready = False

    def __init__(self, initiation: dict[str, Any]) -> None:
        self._initiation = initiation
        self._sends_mu_law = self._hears_mu_law = False
        self.rate = self._heard_rate = 16_000
        self._first_fresh = -1
        self._last_played = -1

    def opening(self) -> Iterable[Message]:
        return [self._initiation]

    def audio(self, pcm: Pcm) -> Message:
        return {"user_audio_chunk": to_base64(pcm, mu_law=self._sends_mu_law)}

    def read(self, message: bytes | str) -> Iterator[Event]:
        document = object_in(message)
        match document.get("type"):
            case "conversation_initiation_metadata":
                metadata = document["conversation_initiation_metadata_event"]
                self._sends_mu_law, self.rate = _format(metadata.get("user_input_audio_format") or "pcm_16000")
                self._hears_mu_law, self._heard_rate = _format(metadata["agent_output_audio_format"])
                self.is_ready = True
                yield Note("call_id", str(metadata.get("conversation_id")))
            case "audio":
                yield from self._heard(document["audio_event"])
            case "interruption":
                event_id = int(document["interruption_event"]["event_id"])
                self._first_fresh = event_id + (event_id == self._last_played)
                yield self.clear()
            case "ping":
                yield Answer({"type": "pong", "event_id": document["ping_event"]["event_id"]})
            case "agent_response":
                yield Note("agent_transcript", str(document["agent_response_event"]["agent_response"]))
            case "user_transcript":
                yield Note("caller_transcript", str(document["user_transcription_event"]["user_transcript"]))
            case "client_tool_call":
                call = document["client_tool_call"]
                result = {"tool_call_id": call["tool_call_id"], "result": NO_TOOLS, "is_error": True}
                yield ClientToolCall(str(call.get("tool_name")), {"type": "client_tool_result", **result})
            case "error":
                yield self._failure(document["error_event"])

    def _failure(self, error: dict[str, Any]) -> Event:
        """The socket may stay open after its model or voice has failed, or close with 1000."""
        said = str(error.get("message") or error.get("reason") or error.get("error_type"))
        self.hang_up_codes = ()
        if error.get("error_type") in _TOOL_ERRORS:
            return Note("error", said)
        return Ending("connection_lost", f"ElevenLabs said: {said}")

    def _heard(self, event: dict[str, Any]) -> Iterator[Event]:
        """Its SDKs disagree on audio with the interruption's own id. It is stale if that id had begun to play."""
        if int(event["event_id"]) >= self._first_fresh:
            self._last_played = int(event["event_id"])
            text = event["audio_base_64"]
            yield mu_law_in(text) if self._hears_mu_law else self.base64_pcm_in(text, self._heard_rate)


def _format(name: str) -> tuple[bool, int]:
    if not re.fullmatch(r"pcm_[0-9]{4,5}|ulaw_8000", name):
        raise ValueError(f'the audio format "{name}" is not PCM or mu-law')
    return name.startswith("ulaw"), checked_rate(int(name.partition("_")[2]))


@reads_a_reply
async def dial(target: ElevenLabsTarget, dialling: Dialling) -> Leg:
    api = Endpoint(target.base_url, {"xi-api-key": target.key}, target.ring_timeout_s)
    signing = api.at("v1", "convai", "conversation", "get-signed-url")
    reply = await signing.request("The request to ElevenLabs", "GET", params={"agent_id": target.address})
    url = reply.require("signed_url")
    initiation = {"type": "conversation_initiation_client_data", "dynamic_variables": target.variables}
    dialect = ElevenLabs(deep_merged(initiation, target.body))
    issued = [value for value in secrets_in(url) if value != target.address]
    return WebSocketLeg(Endpoint(url, {}, target.ring_timeout_s), dialect, credentials=issued)
