"""RTVI, the messages that a Pipecat bot and its client exchange beside the audio."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from simulator import __version__
from simulator.tape.inside import MAX_TOOL_CALLS, StageEvent, ToolSource, arguments_in
from simulator.tape.tape import Ending, Note
from simulator.transports.dialect import Dialect, Event, Message, Progress, object_in, text_in, tool_events_in
from simulator.transports.tool_log import ToolEnded, ToolStarted

_VERSION = (2, 1)  # the first in which keys are a list
_STATES = {"bot-started-speaking": "speaking", "bot-stopped-speaking": "listening", "bot-interrupted": "interrupted"}
_STAGE_EVENTS: dict[str, StageEvent] = {
    "vad-user-stopped-speaking": "vad_stopped",
    "user-stopped-speaking": "turn_ended",
    "bot-llm-started": "llm_started",
    "bot-llm-stopped": "llm_stopped",
    "bot-tts-started": "tts_started",
    "bot-tts-stopped": "tts_stopped",
}
_BESIDE_A_TRANSCRIPT = ("metrics", "user-input", "stt-raw-text", "user-audio-level", "bot-audio-level")
_LONGEST_TTFB_S = 60
_TOOL_MESSAGE = "llm-function-call"
_TOOL_ADVICE = (
    "Pipecat hides the names and arguments of tool calls by default. Give the bot's PipelineWorker or PipelineTask "
    'rtvi_observer_params=RTVIObserverParams(function_call_report_level={"*": RTVIFunctionCallReportLevel.FULL}).'
)


class Rtvi(Dialect):
    """It sends no `ping`: after a single one, Pipecat goes silent unless more follow."""

    transcript_advice = (
        "Pipecat sends its transcripts over RTVI. Keep RTVI on in the bot, and user_transcription_enabled "
        "in its RTVIObserverParams."
    )

    def __init__(self, call_ids: Mapping[str, str] | None = None) -> None:
        self._details = {"platform_details": dict(call_ids)} if call_ids else {}  # for a bot that got no body from us
        self._sent = 0
        self._ttfb_ns = 0  # of the message before this one
        self._tool_ids: set[str] = set()
        self._announced = 0  # tool calls whose id has not come yet

    def opening(self) -> Iterable[Message]:
        about = {"library": "ringtest", "library_version": __version__, **self._details}
        return [self._message("client-ready", {"version": "{}.{}.0".format(*_VERSION), "about": about})]

    def pressed(self, keys: Iterable[str]) -> Iterable[Message]:
        return [self._message("dtmf", {"buttons": [key]}) for key in keys]

    def disconnect_message(self) -> Message:
        """For a room, in which the bot may stay after we have left."""
        return self._message("disconnect-bot", {})

    def read(self, message: bytes | str) -> Iterator[Event]:
        try:
            document = object_in(message)
        except ValueError:  # an application may use the channel too, and no audio is lost with this
            return
        kind, data = document.get("type"), document.get("data") or {}
        ttfb_ns = self._ttfb_ns
        if kind not in _BESIDE_A_TRANSCRIPT:
            self._ttfb_ns = 0
        if kind == "signalling" and document.get("message") == {"type": "peerLeft"}:
            yield Ending("agent_hung_up")
        elif document.get("label") != "rtvi-ai":
            return
        elif kind == "bot-ready":
            version = str(data.get("version"))
            self.sends_keys = tuple(map(int, re.findall("[0-9]{1,4}", version))) >= _VERSION
            yield Note("connection", f"The bot is ready, with RTVI {version}.")
            yield self._tool_source
        elif isinstance(kind, str) and kind.startswith(_TOOL_MESSAGE):
            yield from tool_events_in("rtvi", self._tool_events(kind.removeprefix(_TOOL_MESSAGE), data))
            yield self._tool_source
        elif kind in _STATES:
            yield Note("agent_state", _STATES[kind])
        elif kind in _STAGE_EVENTS:
            yield Progress(_STAGE_EVENTS[kind])
        elif kind == "metrics":
            yield from self._metrics(data)
        elif kind == "bot-tts-text":
            yield Note("agent_transcript", str(data.get("text")))
        elif kind == "user-transcription" and data.get("final"):
            yield Note("caller_transcript", str(data.get("text")))
            # A recogniser reports its ttfb just before its transcript, and counts it from the end of the speech.
            yield from [Progress("caller_stopped", ttfb_ns)] if ttfb_ns else []
        elif kind == "error" and data.get("fatal"):
            yield Ending("connection_lost", f"The bot stopped with an error: {data.get('error')}")
        elif kind in ("error", "error-response"):
            yield Note("error", str(data.get("error")))

    @property
    def _tool_source(self) -> ToolSource:
        """It is never known to be on, since the report level DISABLED sends nothing."""
        gap = "the bot announced a tool call, and did not say whether it ran" if self._announced else ""
        return ToolSource("rtvi", False, _TOOL_ADVICE, gap)

    def _metrics(self, data: object) -> Iterator[Progress]:
        match data:
            case {"stt_usage": [_, *_]}:
                yield Progress("stt_usage")
            case {"ttfb": [{"value": float(seconds)}]} if 0 < seconds < _LONGEST_TTFB_S:
                self._ttfb_ns = round(seconds * 1e9)

    def _tool_events(self, phase: str, data: dict[str, Any]) -> Iterator[Event]:
        if phase == "-started":  # it has no id, and the tool may yet wait its turn or be dropped
            self._announced += 1
        elif phase in ("", "-in-progress", "-stopped"):  # the first is deprecated, and may come beside the others
            tool_id = text_in(data, "tool_call_id")
            name = text_in(data, "function_name") if data.get("function_name") else None
            if tool_id not in self._tool_ids:
                self._announced = max(0, self._announced - 1)
                if len(self._tool_ids) < MAX_TOOL_CALLS:
                    self._tool_ids.add(tool_id)
            args = arguments_in(data.get("arguments" if phase else "args"))
            yield ToolStarted("rtvi", tool_id, name, args, expects_an_end=bool(phase))
            if phase == "-stopped":  # a tool that failed stops like any other
                yield ToolEnded("rtvi", tool_id, "cancelled" if data.get("cancelled") else None)

    def _message(self, kind: str, data: dict[str, Any]) -> Message:
        self._sent += 1
        return {"label": "rtvi-ai", "type": kind, "id": f"ringtest-{self._sent}", "data": data}
