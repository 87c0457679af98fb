"""What is kept of the agent's spans.

Times are samples from the start of the recording, by the agent's own clock. `scoring/inside/clock.py` corrects them.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from simulator.audio.samples import Samples
from simulator.tape.inside import Inside

Stage = Literal["endpointing", "stt", "llm", "tool", "tts"]
EdgeKind = Literal["caller_started", "caller_stopped", "agent_started"]


@dataclass(frozen=True)
class StageSpan:
    stage: Stage  # never a tool, which is a `ToolCall`
    start: Samples
    end: Samples
    first_byte: Samples | None = None  # of the voice's audio


class SpeechEdge(NamedTuple):
    """When the agent thinks that one side began or stopped speaking."""

    kind: EdgeKind
    at: Samples


@dataclass
class AgentTrace:
    stages: list[StageSpan] = field(default_factory=list)
    edges: list[SpeechEdge] = field(default_factory=list)
    # For the quickest exports, largest first: the end of the last span in it, less the time of its arrival by our clock.
    export_leads: list[Samples] = field(default_factory=list)
    inside: Inside = field(default_factory=Inside)
    gap: str = ""  # why some spans may be missing: a lower-case clause that follows "but"
