"""Vapi's assistants, squads and workflows, over its WebSocket transport."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from simulator.spec.targets.hosted import VapiTarget
from simulator.spec.urls import secrets_in
from simulator.tape.inside import Arguments, ToolSource, arguments_in
from simulator.tape.tape import Ending, Note
from simulator.transports.base import CallFailed, Dialling, Leg
from simulator.transports.dialect import Event, Message, object_in, text_in, tool_events_in
from simulator.transports.hosted import deep_merged, variables_for
from simulator.transports.hosted.call_record import CallRecord
from simulator.transports.hosted.ended_reasons import NO_CREDIT, TOO_MANY_CALLS, EndedReasons
from simulator.transports.hosted.recorded import Recorded, RecordedTool, seconds
from simulator.transports.http import Endpoint, found_in, reads_a_reply
from simulator.transports.tool_log import ToolEnded, ToolStarted
from simulator.transports.websocket.client import WebSocketLeg
from simulator.transports.websocket.pcm import PlainPcm

_END_CALL = {"type": "end-call"}
_FAILED_TRANSFER = "The agent's transfer failed. Vapi cannot transfer a web call to a phone number."
REASONS = EndedReasons(
    "Vapi",
    hang_ups=("assistant-ended-call*", "assistant-said-*", "silence-timed-out", "voicemail", "*.hook-executed-say"),
    transfers=(
        "assistant-forwarded-call",
        "assistant-request-returned-forwarding-phone-number",
        "*.hook-executed-transfer",
    ),
    by_the_caller=("customer-ended-call*",),
    advice={
        "exceeded-max-duration": "Raise the assistant's maxDurationSeconds, or shorten the scenario.",
        "*-concurrency-limit-reached": TOO_MANY_CALLS,
        "call.start.error-subscription-*": NO_CREDIT,
        **dict.fromkeys(("*.error-transfer-failed", "*.error-warm-transfer-*", "call.forwarding.*"), _FAILED_TRANSFER),
        "pipeline-error-*": "A model, voice or transcriber failed. Check any key that you gave Vapi for it.",
        "manually-canceled": "Someone stopped it through Vapi's API or dashboard.",
    },
)
_EVENTS = ToolSource("events", False, gap="Vapi's events may leave out some tool calls")
_RECORD_ADVICE = "The Vapi assistant must keep its transcripts, and the target needs a private API key to read them."
_HANDOFF_GAP = "after a handoff, Vapi's record has only what the last assistant was told"
_HANDOFF_ADVICE = "Turn on artifactPlan.fullMessageHistoryEnabled in Vapi."
_FULL_HISTORY = ("artifactPlan", "fullMessageHistoryEnabled")
# By the target's prefix: how the keys of the request begin, and what to check if Vapi does not know the id.
_KINDS = {
    "vapi": ("assistant", 'If the id is a squad\'s, write "vapi-squad:" before it.'),
    "vapi-squad": ("squad", 'If the id is an assistant\'s, write "vapi:" before it.'),
    "vapi-workflow": ("workflow", "Vapi's docs say that workflows do not run after 2026-08-18. Move it to a squad."),
}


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
            # With no reason it is like any other close, and the record is asked.
            reason = document.get("endedReason")
            yield REASONS.ending(str(reason), *_details_in(document)) if reason else Ending("agent_hung_up")
        elif kind == "assistant.started" and (name := found_in(document, "newAssistant", "name")):
            yield Note("connection", f'The assistant "{name}" has the call.')
        elif kind == "workflow.node.started" and (name := found_in(document, "node", "name")):
            yield Note("connection", f'The workflow is at "{name}".')


def _details_in(document: dict[str, Any]) -> tuple[object, object]:
    """A transfer's destination, and what more Vapi says of the ending."""
    destination = found_in(document, "destination", "number") or found_in(document, "destination", "sipUri")
    return destination, document.get("endedMessage")


def _tool_events(document: dict[str, Any]) -> Iterator[Event]:
    for call in document["toolCallList"]:
        # The default clientMessages have tool-calls, but not tool-calls-result.
        yield ToolStarted("events", text_in(call, "id"), *_function_of(call), expects_an_end=False)


def _function_of(call: dict[str, Any]) -> tuple[str, Arguments | None]:
    return text_in(call["function"], "name"), arguments_in(call["function"].get("arguments") or {})


def recorded_in(record: dict[str, Any], *, has_full_history: bool = False) -> Recorded | None:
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
    # A workflow also keeps each node's messages. A tool call that is in both has one id.
    nodes = found_in(record, "artifact", "nodes") or ()
    for message in [*(each for node in nodes for each in node.get("messages") or ()), *messages]:
        if message.get("toolCallId"):
            end_s = seconds(message["secondsFromStart"])
            recorded.end_tool(message["toolCallId"], end_s, "error" if message.get("error") else None)
        for call in message.get("toolCalls") or ():
            start_s = seconds(message["secondsFromStart"])
            recorded.tools[text_in(call, "id")] = RecordedTool(*_function_of(call), start_s, start_s)
    activations = len(found_in(record, "artifact", "assistantActivations") or ())
    may_have_handed_off = activations > 1 or (not activations and record.get("squadId"))
    if may_have_handed_off and not (has_full_history or found_in(record, *_FULL_HISTORY)):
        recorded.gap, recorded.advice = _HANDOFF_GAP, _HANDOFF_ADVICE
    return recorded


@reads_a_reply
async def dial(target: VapiTarget, dialling: Dialling) -> Leg:
    audio_format = {"format": "pcm_s16le", "container": "raw", "sampleRate": target.sample_rate}
    kind, advice = _KINDS[target.kind]
    overrides: dict[str, Any] = {"variableValues": variables_for(dialling, target.variables)}
    if kind == "squad" and (dialling.checks_tools or dialling.checks_heard):
        overrides["artifactPlan"] = {"fullMessageHistoryEnabled": True}
    transport = {"provider": "vapi.websocket", "audioFormat": audio_format}
    ours = {f"{kind}Id": target.address, f"{kind}Overrides": overrides, "transport": transport}
    request = deep_merged(ours, target.body)
    api = Endpoint(target.base_url, {"Authorization": f"Bearer {target.key}"}, target.ring_timeout_s)
    try:
        reply = await api.at("call").request("The request to Vapi", json=request)
    except CallFailed as failure:
        refused = failure.ending
        if refused.status in (400, 404) and kind in refused.detail.lower():
            raise CallFailed(replace(refused, detail=f"{refused.detail.rstrip('.')}. {advice}")) from None
        raise
    url, call_id = reply.require("transport", "websocketCallUrl"), reply.find("id")
    stream = Endpoint(url, {}, target.ring_timeout_s)
    leg = WebSocketLeg(stream, Vapi(target.sample_rate), call_id=call_id, credentials=secrets_in(url))
    if isinstance(control_url := reply.find("monitor", "controlUrl"), str):
        leg.end_request = partial(Endpoint(control_url, {}, 0).tell, "POST", json=_END_CALL)
    read = partial(recorded_in, has_full_history=found_in(request, f"{kind}Overrides", *_FULL_HISTORY) is True)
    record = CallRecord("Vapi", api.at("call", str(call_id)), dialling, read, _RECORD_ADVICE)
    leg.why_it_ended, leg.add_record = partial(record.why_it_ended, REASONS, "endedReason", _details_in), record.add_to
    return leg
