"""xAI's voice agent API. It is OpenAI's Realtime protocol, and this file has only what differs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from yarl import URL

from simulator.spec.scenario.history import Said
from simulator.spec.scenario.tools import StandIn
from simulator.spec.targets.hosted import GrokTarget, mappings_in
from simulator.tape.inside import arguments_in
from simulator.tape.tape import Ending, Note
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import Answer, Event, RevisedWords, text_in, tool_events_in
from simulator.transports.hosted import as_websocket, deep_merged
from simulator.transports.hosted.openai import OpenAiRealtime, with_stand_ins
from simulator.transports.hosted.openai_responses import ALREADY_ACTIVE
from simulator.transports.http import Endpoint, found_in
from simulator.transports.tool_log import ToolEnded, ToolStarted
from simulator.transports.websocket.client import WebSocketLeg

_TRANSCRIBER = "grok-transcribe"


class GrokRealtime(OpenAiRealtime):
    name = "xAI"
    rate = 16_000  # it takes any usual rate, and this is the call's own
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
        super().__init__(session, speaks_first, history, stand_ins)
        tools = mappings_in(session.get("tools"))
        self._functions = [each.get("name") for each in tools if each.get("type") == "function"]
        self._runs_tools_itself = len(self._functions) < len(tools)
        self._response: object = None  # the id of the one that is active
        self._cancelled: object = None

    def _as_openai_has_it(self, event: dict[str, Any]) -> dict[str, Any]:
        match event:
            case {"type": "session.updated", "session": dict(session)}:
                return event | {"session": {"audio": {"input": {"turn_detection": session.get("turn_detection")}}}}
            case {"type": "response.audio.delta"}:
                return event | {"type": "response.output_audio.delta"}
            case {"type": "response.function_call_arguments.done"}:
                item, response_id = event | {"type": "function_call"}, event.get("response_id") or self._response
                return {"type": "response.output_item.done", "item": item, "response_id": response_id}
            case {"type": "response.done", "response": {"status_details": str(why)} as response}:
                return event | {"response": dict(response) | {"status_details": {"error": {"message": why}}}}
            case {"type": "error", "error": {"message": str(why)} as error} if "already has an active response" in why:
                return event | {"error": dict(error) | {"code": ALREADY_ACTIVE}}
            case {"type": "error", "error": {"type": "invalid_event"} as error}:
                return event | {"error": dict(error) | {"type": "invalid_request_error"}}
        return event

    def _events_of(self, event: dict[str, Any]) -> Iterator[Event]:
        match event.get("type"):
            case "conversation.created":
                yield Note("call_id", text_in(event["conversation"], "id"))
            case "response.created":
                self._response, self._cancelled = found_in(event, "response", "id"), None
            case "response.done":
                if found_in(event, "response", "id") == self._response:
                    self._response = None
                yield from super()._events_of(event)
            case "input_audio_buffer.speech_started":
                yield from super()._events_of(event)
                if self._yields and self._response:  # xAI may leave it running, even one that has said nothing yet
                    self._response, self._cancelled = None, self._response
                    yield Answer({"type": "response.cancel"})
            case "response.output_audio.delta" if self._cancelled and event.get("response_id") == self._cancelled:
                pass
            case "conversation.item.input_audio_transcription.completed":
                if event.get("status") != "in_progress":  # a turn that goes on after a pause is transcribed again
                    yield RevisedWords(text_in(event, "item_id"), str(event["transcript"]))
            case "response.output_audio_transcript.done" if "transcript" not in event:
                pass
            case "response.mcp_call_arguments.done" | "response.mcp_call.completed" | "response.mcp_call.failed":
                yield from tool_events_in("events", _mcp_events(event))
            case "error" if event["error"].get("type") == "max_duration":
                self.limit_reached = "The session reached xAI's time limit."
                yield Ending("connection_lost", f"xAI said: {event['error'].get('message')}")
            case "error" if self.is_ready and _is_a_late_stop(str(event["error"].get("message")).lower()):
                pass
            case _:
                yield from super()._events_of(event)

    def _tool_events(self, item: Any, response_id: object) -> Iterator[Event]:
        """xAI reports its own searches as function calls, and wants no result for them."""
        if item["type"] == "function_call" and self._runs_tools_itself and item["name"] not in self._functions:
            arguments = arguments_in(item.get("arguments"))
            yield ToolStarted("events", text_in(item, "call_id"), text_in(item, "name"), arguments, False)
        else:
            yield from super()._tool_events(item, response_id)


def _is_a_late_stop(message: str) -> bool:
    """The reply was over before our cancel or truncate came. These errors have no code of their own."""
    return "no active response" in message or "truncat" in message


def _mcp_events(event: dict[str, Any]) -> Iterator[Event]:
    item_id = text_in(event, "item_id")
    if event["type"] == "response.mcp_call_arguments.done":
        yield ToolStarted(
            "events", item_id, event.get("name") and text_in(event, "name"), arguments_in(event.get("arguments"))
        )
    else:
        yield ToolEnded("events", item_id, "error" if event["type"].endswith("failed") else "ok")


async def dial(target: GrokTarget, dialling: Dialling) -> Leg:
    session: dict[str, Any] = {
        "turn_detection": {"type": "server_vad"},  # without it, xAI waits for the client to end each turn
        **({"voice": target.voice} if target.voice else {}),
        **({"instructions": target.instructions} if target.instructions else {}),
        **({"audio": {"input": {"transcription": {"model": _TRANSCRIBER}}}} if dialling.checks_heard else {}),
    }
    # Whatever the body says, the audio is of the format that is sent and read here.
    pcm = {"format": {"type": "audio/pcm", "rate": GrokRealtime.rate}, "transport": "json"}
    session = deep_merged(deep_merged(session, target.body), {"audio": {"input": pcm, "output": pcm}})
    if dialling.tools:
        tools = mappings_in(with_stand_ins(session.get("tools"), dialling.tools))
        session["tools"] = [{"description": each["name"]} | each if "name" in each else each for each in tools]
    url = URL(as_websocket(target.base_url)).joinpath("realtime").with_query(model=target.address)
    endpoint = Endpoint(str(url), {"Authorization": f"Bearer {target.key}"}, target.ring_timeout_s)
    return WebSocketLeg(endpoint, GrokRealtime(session, target.speaks_first, dialling.history, dialling.tools))
