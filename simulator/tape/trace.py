"""What is kept of the agent's spans.

Times are samples from the start of the recording, by the agent's own clock. `scoring/inside/clock.py` corrects them.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from simulator.audio.samples import Samples
from simulator.tape.inside import Inside

PIPECAT_VAD_STOP_MS = 200  # its default. No span or default RTVI message gives the setting.

Stage = Literal["endpointing", "stt", "llm", "tool", "tts"]
# `turn_ended` is when the agent decided that the caller had finished.
MomentKind = Literal["caller_started", "caller_stopped", "turn_ended", "agent_started", "call_ended"]


@dataclass(frozen=True)
class StageSpan:
    stage: Stage  # never a tool, which is a `ToolCall`
    start: Samples
    end: Samples
    first_byte: Samples | None = None  # of the voice's audio


class TracedMoment(NamedTuple):
    """When the agent thinks that something happened on the line."""

    kind: MomentKind
    at: Samples


@dataclass
class AgentTrace:
    stages: list[StageSpan] = field(default_factory=list)
    moments: list[TracedMoment] = field(default_factory=list)
    # Of the quickest exports, largest first: the end of its last span, less the time of its arrival by our clock.
    export_leads: list[Samples] = field(default_factory=list)
    inside: Inside = field(default_factory=Inside)
    gap: str = ""  # why some spans may be missing: a lower-case clause that follows "but"
