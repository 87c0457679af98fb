"""What the agent reported of its own inside, on the tape's clock. No audible figure is measured from it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from simulator.audio.samples import Samples
from simulator.spec.frameworks import Framework

MAX_TOOL_CALLS = 1_000  # from one source, in one call
MAX_ARGUMENT_CHARACTERS = 20_000
MAX_ARGUMENT_DEPTH = 20

# From the most exact to the least. events: a platform's own, during the call. call_record: its record afterwards.
Source = Literal["stand_in", "rtvi", "events", "spans", "call_record"]
ToolOutcome = Literal["ok", "error", "cancelled"]
# `stt_usage` is a recogniser's report of the audio that it has taken.
StageEvent = Literal[
    "caller_stopped",
    "vad_stopped",
    "stt_usage",
    "turn_ended",
    "llm_started",
    "llm_stopped",
    "tts_started",
    "tts_stopped",
]
Arguments = dict[str, Any]


@dataclass(frozen=True)
class Delegation:
    """A task that a full-duplex model handed to its backend, while it went on talking."""

    to: Literal["client", "responses", "decisions"]
    asked: str = ""  # the caller's last words before it, as the model heard them. It sends no task of its own.
    returned: str = ""

    @property
    def is_the_agents_own(self) -> bool:
        """Whether the backend is a part of the agent. Otherwise ringtest stood in for it."""
        return self.to == "responses"

    def with_words(self, change: Callable[[str], str]) -> "Delegation":
        return Delegation(self.to, change(self.asked), change(self.returned))


@dataclass(frozen=True)
class ToolCall:
    """One source's report of one tool call. It may begin before the recording, or after it."""

    source: Source
    name: str | None  # None if the source hides it
    args: Arguments | None  # None if the source hides them, or they are too large to keep
    start: Samples
    end: Samples | None = None  # None if it was still running, or the source does not say
    outcome: ToolOutcome | None = None
    id: str = ""  # the agent's own, which two sources may share
    uncertainty: Samples = 0  # of its times
    delegation: Delegation | None = None  # if it is one


@dataclass(frozen=True)
class ToolSource:
    """A source that was connected during the call. Any source that reports a tool call has shown that it is on."""

    source: Source
    is_on: bool  # so its silence means that no tool was called. False if it may be switched off at the agent's end.
    advice: str = ""  # how to turn it on, or make it give names and arguments
    gap: str = ""  # why it may have missed a tool call all the same
    only: tuple[str, ...] | None = None  # the stand-ins' names. Another tool may never send the collector a request.


@dataclass(frozen=True)
class HeardWords:
    """Some of the caller's words as the agent heard them, from a source other than the line's notes."""

    source: Source
    text: str
    at: Samples  # when the agent had them, which is after they began


@dataclass
class Inside:
    tool_calls: list[ToolCall] = field(default_factory=list)
    tool_sources: list[ToolSource] = field(default_factory=list)
    reports_tools: bool = False  # by the target's option: a source that is connected is on
    transcripts: list[HeardWords] = field(default_factory=list)
    transcript_advice: str = ""  # how to make this line report what the agent heard
    transcript_gap: str = ""  # why some of those reports may be missing
    stage_events: list[tuple[Samples, StageEvent]] = field(default_factory=list)  # as they came down the line
    framework: Framework | None = None  # by the target, or else by what the agent sent

    def add(self, other: "Inside") -> None:
        self.tool_calls += other.tool_calls
        self.tool_sources += other.tool_sources
        self.transcripts += other.transcripts
        self.stage_events += other.stage_events
        self.transcript_advice = self.transcript_advice or other.transcript_advice
        self.transcript_gap = self.transcript_gap or other.transcript_gap


def arguments_in(reported: object) -> Arguments | None:
    """Takes a JSON object, or its text. None for anything else, or for one that is over the limits."""
    try:
        text = reported if isinstance(reported, str) else json.dumps(reported)
        if len(text) > MAX_ARGUMENT_CHARACTERS:
            return None
        # JSON can hold half a character, and Python's parser takes NaN. Neither could be saved.
        whole = json.dumps(json.loads(text), ensure_ascii=False, allow_nan=False).encode(errors="replace")
    except (ValueError, TypeError, RecursionError):
        return None
    arguments = json.loads(whole)
    return arguments if isinstance(arguments, dict) and _fits(arguments, MAX_ARGUMENT_DEPTH) else None


def _fits(value: object, depth: int) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth >= 0 and all(_fits(item, depth - 1) for item in items)
