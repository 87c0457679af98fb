"""The call that is replayed, whatever it was read from, and how it is to be replayed."""

from dataclasses import dataclass, field
from typing import Literal

from simulator.analysis.recordings.sides import AgentChannel, ChannelName
from simulator.audio.samples import Samples, Signal, Span, samples_in
from simulator.audio.timeline import SpeechTimeline
from simulator.spec.config.models import Plugin
from simulator.tape.tape import PlayedStep


@dataclass(frozen=True)
class ReplayOptions:
    name: str | None = None
    agent_channel: ChannelName | None = None
    language: str | None = None
    transcribe: bool = True
    recogniser: Plugin | None = None
    start_ms: float = 0
    end_ms: float | None = None
    rules: bool = False
    original_clock: bool = False
    revoice: bool = False
    persona: str | dict[str, object] | None = None  # as the scenario is to name it
    thresholds: dict[str, list[str]] = field(default_factory=dict)

    def span(self, rate: int, length: Samples) -> Span:
        return Span(samples_in(self.start_ms, rate), length if self.end_ms is None else samples_in(self.end_ms, rate))


@dataclass(frozen=True)
class Original:
    """The call to replay. Its audio may be on disk, so only take slices of it."""

    # sides: a channel for each side. mix: both in one. times: a transcript with times. words: one without.
    evidence: Literal["sides", "mix", "times", "words"]
    length: Samples
    steps: list[PlayedStep]
    caller: SpeechTimeline
    agent: SpeechTimeline
    language: str | None = None
    caller_audio: Signal | None = None  # less the agent's echo, or the whole mix
    agent_audio: Signal | None = None  # for Whisper to weigh doubtful endings
    has_echo: bool = False  # of the agent in the caller's channel
    agent_channel: AgentChannel | None = None
    warnings: tuple[str, ...] = ()

    @property
    def rate(self) -> int:
        return self.agent.rate
