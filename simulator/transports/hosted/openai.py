"""OpenAI's Realtime API, over its WebSocket. There the client plays the audio, so the client stops it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from yarl import URL

from simulator.audio.samples import Pcm
from simulator.spec.scenario.history import Said
from simulator.spec.scenario.tools import StandIn, named_stand_ins
from simulator.spec.targets.hosted import OpenAiTarget
from simulator.tape.inside import ToolSource, arguments_in
from simulator.tape.tape import Ending, Note
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import (
    Answer,
    AudioDialect,
    ClientToolCall,
    Event,
    Message,
    ToolResult,
    object_in,
    text_in,
    to_base64,
    tool_events_in,
)
from simulator.transports.hosted import as_websocket, deep_merged, variables_for
from simulator.transports.hosted.openai_responses import ALREADY_ACTIVE, ResponseGate
from simulator.transports.http import Endpoint, found_in
from simulator.transports.tool_log import ToolEnded, ToolStarted
from simulator.transports.websocket.client import WebSocketLeg

_RATE = 24_000  # its only rate for PCM
_TRANSCRIBER = "gpt-transcribe"
_ANY_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": True}


class OpenAiRealtime(AudioDialect):
    name = "OpenAI"
    rate = _RATE
    is_ready = False
    hang_up_codes = ()  # a model cannot hang up
    transcript_advice = (
        'ringtest turns the transcription on for a scenario with a "heard" check. To have it on in any other, '
        f"give the target body: {{audio: {{input: {{transcription: {{model: {_TRANSCRIBER}}}}}}}}}."
    )

    def __init__(
        self,
        session: dict[str, Any],
        speaks_first: bool,
        history: Sequence[Said] = (),
        stand_ins: Mapping[str, StandIn] | None = None,
    ) -> None:
        self.stand_ins = stand_ins or {}
        self._gate = ResponseGate()
        self._call_ids: set[str] = set()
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
        event = self._as_openai_has_it(object_in(message))
        self._gate.on_event(event)
        yield from self._events_of(event)
        yield from map(Answer, self._gate.requests())

    def _as_openai_has_it(self, event: dict[str, Any]) -> dict[str, Any]:
        """For another vendor's variant of the protocol."""
        return event

    def _events_of(self, event: dict[str, Any]) -> Iterator[Event]:
        match event.get("type"):
            case "session.updated" if not self.is_ready:
                yield from self._begin(event["session"])
            case "response.output_audio.delta" if event["item_id"] != self._cut_item:
                audio = self.base64_pcm_in(event["delta"], self.rate)
                self._item_ms = self._item_ms * (event["item_id"] == self._item) + len(audio.pcm) * 1000 / self.rate
                self._item = event["item_id"]
                yield audio
            case "input_audio_buffer.speech_started" if self._yields and self._item != self._cut_item:
                self._cut_item, self._cut_item_ms = self._item, self._item_ms
                yield self.clear()
            case "response.output_audio_transcript.done":
                yield Note("agent_transcript", str(event["transcript"]))
            case "conversation.item.input_audio_transcription.failed":
                self.transcript_gap = f"{self.name} failed to transcribe one of the caller's turns"
                yield Note("error", f"The transcription failed: {found_in(event, 'error', 'message')}")
            case "conversation.item.input_audio_transcription.completed":
                yield Note("caller_transcript", str(event["transcript"]))
            case "response.output_item.added" if found_in(event, "item", "type") == "mcp_call":
                yield from tool_events_in("events", mcp_events(event["item"], is_done=False))
            case "response.output_item.done":
                yield from tool_events_in("events", self._tool_events(event.get("item"), event.get("response_id")))
            case "response.done":
                yield from self._after(event["response"])
            case "error" if self.is_ready and event["error"].get("code") == ALREADY_ACTIVE:
                pass  # the gate asks again
            case "error" if not self.is_ready or event["error"].get("type") != "invalid_request_error":
                yield Ending("connection_lost", f"{self.name} said: {event['error'].get('message')}")
            case "error":
                yield Note("error", str(event["error"].get("message")))

    def _begin(self, session: dict[str, Any]) -> Iterator[Event]:
        self.is_ready = True
        detection = ((session.get("audio") or {}).get("input") or {}).get("turn_detection") or {}
        self._yields = detection.get("interrupt_response") is not False
        self._gate.server_responds = detection.get("create_response") is not False
        yield ToolSource("events", True)
        if session.get("id"):
            yield Note("call_id", str(session["id"]))
        if self._speaks_first:
            yield Answer({"type": "response.create"})

    def _after(self, response: dict[str, Any]) -> Iterator[Event]:
        status, details = response.get("status"), response.get("status_details") or {}
        if status == "failed":  # such as on a rate limit
            error = details.get("error") or {}
            yield Ending("connection_lost", f"{self.name} could not reply: {error.get('message') or error.get('code')}")
        elif details.get("reason") == "content_filter":  # the cut would pass for a yield, or count as a false stop
            yield Ending("connection_lost", f"{self.name}'s content filter cut the reply off.")
        elif status == "completed":
            for item in response.get("output") or ():
                yield from tool_events_in("events", self._tool_events(item, response.get("id")))

    def _tool_events(self, item: Any, response_id: object) -> Iterator[Event]:
        """A call counts once the model has written all of it, even if the caller then cuts the response short."""
        if item["type"] == "mcp_call":
            yield from mcp_events(item, is_done=True)
        elif item["type"] == "mcp_approval_request" and not self.excuse:
            self.excuse, events = left_waiting("model", item)
            yield from events
        elif item["type"] == "function_call" and item.get("status", "completed") == "completed":
            call_id, name = text_in(item, "call_id"), text_in(item, "name")
            if call_id not in self._call_ids:
                self._call_ids.add(call_id)
                self._gate.on_call(call_id, response_id)
                arguments = arguments_in(item.get("arguments") or {})
                yield ClientToolCall(call_id, name, arguments, partial(self._answer, call_id))

    def _answer(self, call_id: str, result: ToolResult) -> Iterator[Message]:
        item = {"type": "function_call_output", "call_id": call_id, "output": result.text}
        yield {"type": "conversation.item.create", "item": item}
        self._gate.on_result(call_id)
        yield from self._gate.requests()


def mcp_events(item: dict[str, Any], is_done: bool) -> Iterator[Event]:
    """OpenAI runs these itself."""
    yield ToolStarted("events", text_in(item, "id"), text_in(item, "name"), arguments_in(item.get("arguments")))
    if is_done and (item.get("error") or item.get("output") is not None):
        yield ToolEnded("events", text_in(item, "id"), "error" if item.get("error") else "ok")


def left_waiting(who: str, item: dict[str, Any]) -> tuple[str, list[Event]]:
    """An excuse, and events, for a request that ringtest cannot answer. What would have been called next is unknown."""
    clause = f"{who} waited for an answer to its {item['type']}, which ringtest cannot give"
    return f"The {clause}.", [Note("error", f"The {clause}."), ToolSource("events", True, gap=f"the {clause}")]


def with_stand_ins(declared: object, stand_ins: Mapping[str, StandIn], **defaults: object) -> list[object]:
    """A tool that the target declares too keeps whatever its stand-in leaves out. Any other gets the `defaults`."""
    tools = list(declared) if isinstance(declared, list) else []
    for name, stand_in in named_stand_ins(stand_ins).items():
        known = next((each for each in tools if found_in(each, "name") == name), None)
        tool = {"type": "function", "name": name, **(known or {"parameters": _ANY_ARGUMENTS, **defaults})}
        if stand_in.description:
            tool["description"] = stand_in.description
        if stand_in.parameters is not None:
            tool["parameters"] = {"type": "object", "properties": {}} | stand_in.parameters
        tools = [*(each for each in tools if each is not known), tool]
    return tools


async def dial(target: OpenAiTarget, dialling: Dialling) -> Leg:
    pcm = {"format": {"type": "audio/pcm", "rate": _RATE}}
    session: dict[str, Any] = {
        "type": "realtime",
        "output_modalities": ["audio"],
        "audio": {"input": pcm, "output": pcm | ({"voice": target.voice} if target.voice else {})},
        **({"instructions": target.instructions} if target.instructions else {}),
    }
    # Whatever the body says, the audio is of the format that is sent and read here.
    session = deep_merged(deep_merged(session, target.body), {"audio": {"input": pcm, "output": pcm}})
    if dialling.checks_heard:
        session = deep_merged({"audio": {"input": {"transcription": {"model": _TRANSCRIBER}}}}, session)
    if dialling.tools:
        session["tools"] = with_stand_ins(session.get("tools"), dialling.tools)
    if tracing := session.get("tracing"):  # it is not turned on for this, since a trace keeps the call's content
        ours = {"tracing": {"metadata": variables_for(dialling, {})}}
        session = deep_merged(ours, session | {"tracing": {} if tracing == "auto" else tracing})
    url = URL(as_websocket(target.base_url)).joinpath("realtime").with_query(model=target.address)
    endpoint = Endpoint(str(url), {"Authorization": f"Bearer {target.key}"}, target.ring_timeout_s)
    return WebSocketLeg(endpoint, OpenAiRealtime(session, target.speaks_first, dialling.history, dialling.tools))
