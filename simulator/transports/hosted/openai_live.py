"""OpenAI's full-duplex models (GPT-Live), over their WebSocket.

Such a model has no turns. It streams audio all the time, silence included, and stops by itself, so there is nothing
for the client to clear or truncate. Nor has it tools: it delegates a task to a backend, and goes on talking.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from yarl import URL

from simulator.audio.samples import Pcm
from simulator.spec.scenario.tools import StandIn, named_stand_ins
from simulator.spec.targets.hosted import OpenAiTarget
from simulator.tape.inside import ToolSource
from simulator.tape.tape import Ending, Note
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import Answer, AudioDialect, Event, Message, object_in, to_base64, tool_events_in
from simulator.transports.hosted import as_websocket, deep_merged, openai
from simulator.transports.hosted.openai_delegations import Delegations
from simulator.transports.hosted.openai_fragments import RunningTranscript
from simulator.transports.http import Endpoint, found_in
from simulator.transports.websocket.client import WebSocketLeg

_RATE = 24_000
_BACKEND_MODEL = "gpt-6-luna"
_PROMPT_TO_GREET = "The call has just been answered. Greet the caller now, before they speak, and then listen."
_ORDERLY_ENDS = ("close_requested", "remote_hangup")
_FAILURES = {
    "expired": "The session reached OpenAI's time limit.",
    "content": "OpenAI's safety filter ended the session.",
    "connection_lost": "OpenAI lost its connection to the model.",
}


class OpenAiLive(AudioDialect):
    name = "OpenAI"
    rate = _RATE
    is_ready = False
    hang_up_codes = ()  # only `session.closed` shows that a session ended in order
    transcript_advice = "GPT-Live sends one unasked, so it may have heard no words."

    def __init__(self, session: dict[str, Any], speaks_first: bool, stand_ins: Mapping[str, StandIn]) -> None:
        self.stand_ins = stand_ins
        self._session = session
        self._speaks_first = speaks_first
        self._caller, self._agent = RunningTranscript("caller_transcript"), RunningTranscript("agent_transcript")
        self._delegations = Delegations(self._caller.words_before)
        self._sent_ms = 0.0
        self._is_open = self._has_hung_up = False

    def opening(self) -> Iterable[Message]:
        return [{"type": "session.start", "session": self._session}]

    def audio(self, pcm: Pcm) -> Message:
        self._sent_ms += len(pcm) * 1000 / _RATE
        return {"type": "session.input_audio.append", "audio": to_base64(pcm)}

    def closing(self) -> Iterable[Message]:
        self._has_hung_up, self.awaits_goodbye = True, self._is_open
        return [{"type": "session.close"}] if self._is_open else []

    def read(self, message: bytes | str) -> Iterator[Event]:
        event = object_in(message)
        match event.get("type"):
            case "session.started":
                yield from self._begin(event["session"])
            case "session.output_audio.delta":
                yield self.base64_pcm_in(event["delta"], _RATE)
            case "session.output_transcript.delta":
                yield from self._agent.add(event, self._sent_ms)
            case "session.input_transcript.delta":
                yield from self._caller.add(event, self._sent_ms)
                yield from self._delegations.on_callers_words()
            case "session.delegation.created":
                yield from tool_events_in("events", self._delegations.on_created(event))
            case "response.event":
                yield from tool_events_in("events", self._delegations.on_backend_event(event))
                self.excuse = self._delegations.excuse
            case "session.closed":
                self._is_open = self.awaits_goodbye = False
                if not self._has_hung_up:
                    yield _ending_for(str(event.get("reason")))
            case "error" if not self._has_hung_up:
                yield from self._on_error(event)

    def _begin(self, session: dict[str, Any]) -> Iterator[Event]:
        self.is_ready = self._is_open = True
        yield ToolSource("events", True)
        if session.get("id"):
            yield Note("call_id", str(session["id"]))
        if self._speaks_first:
            yield Answer({"type": "session.commentary.append", "delegation_id": None, "content": _PROMPT_TO_GREET})

    def _on_error(self, event: dict[str, Any]) -> Iterator[Event]:
        """The session may outlive an error, but what follows would be scored wrongly.

        Moderation cuts speech off, which would pass for a yield. A refused answer leaves the model waiting for it.
        """
        command = found_in(event, "error", "client_event_id") or event.get("client_event_id")
        if not self._delegations.recovers_from_refusal_of(command):
            yield Ending("connection_lost", f"OpenAI said: {event['error'].get('message')}")


def _ending_for(reason: str) -> Ending:
    if reason in _ORDERLY_ENDS:  # such as by an application that has attached itself to the session
        return Ending("agent_hung_up", f"OpenAI closed the session: {reason}.")
    return Ending("connection_lost", _FAILURES.get(reason, f"OpenAI ended the session: {reason}."))


def _message(role: str, text: str) -> dict[str, Any]:
    kind = "output_text" if role == "assistant" else "input_text"
    return {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}


def _delegation_for(target: OpenAiTarget, tools: Mapping[str, StandIn]) -> dict[str, Any]:
    given = target.body.get("delegation")
    delegation: dict[str, Any] = {"type": target.backend_for(tools)}
    if delegation["type"] == "responses":
        # It is the backend that calls the tools, so it needs the rules for them.
        instructions = {"instructions": target.instructions} if target.instructions else {}
        delegation["responses"] = {"model": _BACKEND_MODEL, **instructions}
    delegation = deep_merged(delegation, given if isinstance(given, dict) else {})
    if named_stand_ins(tools) and isinstance(backend := delegation.get("responses"), dict):
        # Left to itself, Responses makes a schema strict: every argument is then required, and no other is allowed.
        delegation["responses"] = backend | {"tools": openai.with_stand_ins(backend.get("tools"), tools, strict=False)}
    return delegation


def _session_for(target: OpenAiTarget, dialling: Dialling) -> dict[str, Any]:
    session: dict[str, Any] = {
        "model": target.address,
        **({"audio": {"output": {"voice": target.voice}}} if target.voice else {}),
        **({"instructions": target.instructions} if target.instructions else {}),
    }
    # Whatever the body says, the audio is of the format that is sent and read here.
    session = deep_merged(
        deep_merged(session, target.body), {"audio": {"format": {"type": "audio/pcm", "rate": _RATE}}}
    )
    said = [_message("user" if speaker == "caller" else "assistant", text) for speaker, text in dialling.history]
    if target.speaks_first:  # OpenAI's guide asks for it here, and once more when the session has started
        said.append(_message("developer", _PROMPT_TO_GREET))
    if said and isinstance(given := session.get("input") or [], list):
        session["input"] = [*given, *said]
    return session | {"delegation": _delegation_for(target, dialling.tools)}


async def dial(target: OpenAiTarget, dialling: Dialling) -> Leg:
    """Dials any `openai:` target, in the protocol that its model speaks."""
    if not target.is_live:
        return await openai.dial(target, dialling)
    url = URL(as_websocket(target.base_url)).joinpath("live", "sessions")
    endpoint = Endpoint(str(url), {"Authorization": f"Bearer {target.key}"}, target.ring_timeout_s)
    return WebSocketLeg(endpoint, OpenAiLive(_session_for(target, dialling), target.speaks_first, dialling.tools))
