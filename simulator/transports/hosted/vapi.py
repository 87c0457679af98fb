"""Vapi, over its WebSocket transport."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from typing import Any

from simulator.spec.targets.hosted import VapiTarget
from simulator.spec.urls import secrets_in
from simulator.tape.inside import Arguments, ToolSource, arguments_in
from simulator.tape.tape import Ending, Note
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import Event, Message, object_in, text_in, tool_events_in
from simulator.transports.hosted import deep_merged, variables_for
from simulator.transports.hosted.call_record import CallRecord
from simulator.transports.hosted.recorded import Recorded, RecordedTool, seconds
from simulator.transports.http import Endpoint, found_in, reads_a_reply
from simulator.transports.tool_log import ToolEnded, ToolStarted
from simulator.transports.websocket.client import WebSocketLeg
from simulator.transports.websocket.pcm import PlainPcm

_END_CALL = {"type": "end-call"}
_HANG_UPS = ("assistant-ended-call", "assistant-said-", "assistant-forwarded-call", "silence-timed-out")
_EVENTS = ToolSource("events", False, gap="Vapi's events may leave out some tool calls")
_RECORD_ADVICE = "The Vapi assistant must keep its transcripts, and the target needs a private API key to read them."


class Vapi(PlainPcm):
    name = "Vapi"
    transcript_advice = "Add transcript to the Vapi assistant's clientMessages."

    def closing(self) -> Iterable[Message]:
        return [_END_CALL]

    def _read_text(self, message: str) -> Iterator[Event]:
        document = object_in(message)
        kind, is_agent = str(document.get("type")), document.get("role") == "assistant"
        if kind.startswith("transcript") and document.get("transcriptType") == "final":
            yield Note("agent_transcript" if is_agent else "caller_transcript", str(document.get("transcript")))
        elif kind == "speech-update" and is_agent:
            yield Note("agent_state", "speaking" if document.get("status") == "started" else "listening")
        elif kind == "user-interrupted":  # its clients drop no audio on this, so neither do we
            yield Note("agent_state", "interrupted")
        elif kind == "tool-calls":
            yield _EVENTS
            yield from tool_events_in("events", _tool_events(document))
        elif kind == "tool-calls-result" and (call_id := found_in(document, "toolCallResult", "toolCallId")):
            result = document["toolCallResult"]
            yield _EVENTS
            yield ToolStarted("events", str(call_id), str(result.get("name") or "") or None)
            yield ToolEnded("events", str(call_id), "error" if result.get("error") else None)
        elif kind == "status-update" and document.get("status") == "ended":
            reason = str(document.get("endedReason"))
            detail = f"Vapi ended the call: {reason}."
            yield Ending("agent_hung_up" if reason.startswith(_HANG_UPS) else "connection_lost", detail)


def _tool_events(document: dict[str, Any]) -> Iterator[Event]:
    for call in document["toolCallList"]:
        # The default clientMessages have tool-calls, but not tool-calls-result.
        yield ToolStarted("events", text_in(call, "id"), *_function_of(call), expects_an_end=False)


def _function_of(call: dict[str, Any]) -> tuple[str, Arguments | None]:
    return text_in(call["function"], "name"), arguments_in(call["function"].get("arguments") or {})


def recorded_in(record: dict[str, Any]) -> Recorded | None:
    messages = found_in(record, "artifact", "messages") or record.get("messages")
    if record.get("status") != "ended" or not messages:
        return None
    recorded = Recorded(None)
    if (started := record.get("startedAt")) and (ended := record.get("endedAt")):
        recorded.length_s = (datetime.fromisoformat(ended) - datetime.fromisoformat(started)).total_seconds()
    for message in messages:
        if message["role"] == "user" and message.get("message"):
            spoken_s = seconds((message["endTime"] - message["time"]) / 1000) if message.get("endTime") else 0
            recorded.words.append((seconds(message["secondsFromStart"]) + spoken_s, text_in(message, "message")))
        elif message.get("toolCallId"):
            end_s = seconds(message["secondsFromStart"])
            recorded.end_tool(message["toolCallId"], end_s, "error" if message.get("error") else None)
        for call in message.get("toolCalls") or ():
            start_s = seconds(message["secondsFromStart"])
            recorded.tools[text_in(call, "id")] = RecordedTool(*_function_of(call), start_s, start_s)
    return recorded


@reads_a_reply
async def dial(target: VapiTarget, dialling: Dialling) -> Leg:
    audio_format = {"format": "pcm_s16le", "container": "raw", "sampleRate": target.sample_rate}
    request = {
        "assistantId": target.address,
        "transport": {"provider": "vapi.websocket", "audioFormat": audio_format},
        "assistantOverrides": {"variableValues": variables_for(dialling, target.variables)},
    }
    api = Endpoint(target.base_url, {"Authorization": f"Bearer {target.key}"}, target.ring_timeout_s)
    reply = await api.at("call").request("The request to Vapi", json=deep_merged(request, target.body))
    url, call_id = reply.require("transport", "websocketCallUrl"), reply.find("id")
    stream = Endpoint(url, {}, target.ring_timeout_s)
    leg = WebSocketLeg(stream, Vapi(target.sample_rate), call_id=call_id, credentials=secrets_in(url))
    if isinstance(control_url := reply.find("monitor", "controlUrl"), str):
        leg.end_request = partial(Endpoint(control_url, {}, 0).tell, "POST", json=_END_CALL)
    hang_ups = (*_HANG_UPS, "customer-ended-call")  # we close our end too
    record = CallRecord("Vapi", api.at("call", str(call_id)), dialling, recorded_in, _RECORD_ADVICE)
    leg.why_it_ended, leg.add_record = partial(record.why_it_ended, "endedReason", hang_ups), record.add_to
    return leg
