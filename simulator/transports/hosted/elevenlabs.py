"""ElevenLabs' agents, over their JSON WebSocket."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from simulator.audio.samples import Pcm
from simulator.spec.scenario.tools import StandIn
from simulator.spec.targets.hosted import ElevenLabsTarget
from simulator.spec.urls import secrets_in
from simulator.tape.inside import ToolOutcome, ToolSource, arguments_in
from simulator.tape.tape import Ending, Note, Tape
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import (
    Answer,
    AudioDialect,
    ClientToolCall,
    Event,
    Message,
    ToolResult,
    checked_rate,
    mu_law_in,
    object_in,
    text_in,
    to_base64,
    tool_events_in,
)
from simulator.transports.hosted import deep_merged, variables_for
from simulator.transports.hosted.call_record import CallRecord
from simulator.transports.hosted.recorded import Recorded, RecordedTool, seconds
from simulator.transports.http import Endpoint, found_in, reads_a_reply
from simulator.transports.tool_log import ToolEnded, ToolStarted
from simulator.transports.websocket.client import WebSocketLeg

_TOOL_ERRORS = ("mcp_tool_error", "mcp_https_error")  # of the agent's own tools, which it must cope with
_TOOL_EVENTS = (
    "client_tool_call",
    "mcp_tool_call",
    "agent_tool_request",
    "agent_tool_response",
    "agent_tool_response_full_payload",
)
_EVENT_ADVICE = "Add agent_tool_request and agent_tool_response to the ElevenLabs agent's client events."
_RECORD_ADVICE = "The ElevenLabs agent must keep its transcripts, and the API key must be allowed to read them."


class ElevenLabs(AudioDialect):
    name = "ElevenLabs"
    is_ready = False
    transcript_advice = "Add user_transcript to the ElevenLabs agent's client events."

    def __init__(self, initiation: dict[str, Any], stand_ins: Mapping[str, StandIn] | None = None) -> None:
        self.stand_ins = stand_ins or {}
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
                yield ToolSource("events", False, _EVENT_ADVICE, "ElevenLabs' events may leave out some tool calls")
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
            case str(kind) if kind in _TOOL_EVENTS:
                yield from tool_events_in("events", _tool_events(kind, document))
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


def _tool_events(kind: str, document: dict[str, Any]) -> Iterator[Event]:
    call = document[kind]
    call_id, name, arguments = text_in(call, "tool_call_id"), text_in(call, "tool_name"), call.get("parameters")
    if kind == "client_tool_call":
        yield ClientToolCall(call_id, name, arguments_in(arguments or {}), partial(_answer, call_id))
    elif call.get("state") != "awaiting_approval":
        # agent_tool_response is a client event of its own, which may be off.
        yield ToolStarted("events", call_id, name, arguments_in(arguments), expects_an_end=kind == "mcp_tool_call")
        if kind.startswith("agent_tool_response"):
            yield ToolEnded("events", call_id, _outcome_of(call, "is_called"))
        elif call.get("state") in ("success", "failure"):
            yield ToolEnded("events", call_id, "ok" if call["state"] == "success" else "error")


def _answer(call_id: str, result: ToolResult) -> Iterator[Message]:
    yield {"type": "client_tool_result", "tool_call_id": call_id, "result": result.text, "is_error": result.is_error}


def _outcome_of(result: dict[str, Any], was_called: str) -> ToolOutcome:
    if result.get(was_called) is False or result.get("is_blocked"):
        return "cancelled"
    return "error" if result.get("is_error") else "ok"


def recorded_in(record: dict[str, Any]) -> Recorded | None:
    """It gives only the whole second in which each turn began."""
    if record.get("status") not in ("done", "failed") or not (turns := record.get("transcript")):
        return None
    recorded = Recorded(length_s := seconds(record["metadata"]["call_duration_secs"]))
    starts = [seconds(turn["time_in_call_secs"]) for turn in turns]
    for turn, start_s, next_s in zip(turns, starts, [*starts[1:], length_s], strict=True):
        if turn["role"] == "user" and turn.get("message"):
            recorded.words.append((max(start_s + 1, (start_s + next_s + 1) / 2), text_in(turn, "message")))
        latest_s = 1 + (max(start_s, next_s) if turn.get("message") else start_s)  # it may speak first
        _add_tools(recorded, turn.get("tool_calls"), turn.get("tool_results"), start_s, latest_s)
    return recorded


def _add_tools(recorded: Recorded, calls: Any, results: Any, earliest_s: float, latest_s: float) -> None:
    for call in calls or ():
        arguments = arguments_in(call["params_as_json"] or {})
        tool = RecordedTool(text_in(call, "tool_name"), arguments, earliest_s, latest_s)
        recorded.tools.setdefault(text_in(call, "request_id"), tool)
    for result in results or ():
        end_s, caller = None, recorded.tools.get(str(result.get("request_id")))
        if caller and result.get("tool_latency_secs") is not None:
            end_s = (caller.earliest_s + caller.latest_s) / 2 + seconds(result["tool_latency_secs"])
        recorded.end_tool(result.get("request_id"), end_s, _outcome_of(result, "tool_has_been_called"))
        for step in found_in(result, "result", "steps") or ():  # a workflow's tool nodes are listed only here
            began_s = min(earliest_s, caller.earliest_s) if caller else earliest_s
            _add_tools(recorded, step.get("requests"), step.get("results"), began_s, latest_s)


async def _add_record(api: Endpoint, dialling: Dialling, tape: Tape, stop: asyncio.Future[Ending]) -> None:
    """The conversation's id comes only on the socket."""
    conversation = next((note.text for _, note in tape.notes if note.kind == "call_id"), "")
    endpoint = api.at("v1", "convai", "conversations", re.sub(r"[^\w-]", "_", conversation) or "_")
    await CallRecord("ElevenLabs", endpoint, dialling, recorded_in, _RECORD_ADVICE).add_to(tape, stop)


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
    variables = variables_for(dialling, target.variables)
    initiation = {"type": "conversation_initiation_client_data", "dynamic_variables": variables}
    dialect = ElevenLabs(deep_merged(initiation, target.body), dialling.tools)
    issued = [value for value in secrets_in(url) if value != target.address]
    leg = WebSocketLeg(Endpoint(url, {}, target.ring_timeout_s), dialect, credentials=issued)
    leg.add_record = partial(_add_record, api, dialling)
    return leg
