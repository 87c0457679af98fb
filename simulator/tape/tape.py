"""The only evidence of a call: what the caller did, on the sample clock of the recording beside it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Generic, Literal, NamedTuple, TypeGuard, cast

from pydantic import BaseModel, Field, model_validator
from typing_extensions import TypeVar

from simulator.audio.dsp.dtmf import Press
from simulator.audio.samples import Samples, Span
from simulator.audio.timeline import SpeechTimeline
from simulator.spec.scenario.history import Said
from simulator.spec.scenario.scenario import Greeting
from simulator.spec.scenario.steps import IN_SILENCE
from simulator.tape.actions import Action, CueAction, SayAction, SpokenAction
from simulator.tape.inside import Inside
from simulator.tape.migration import migrated
from simulator.tape.trace import AgentTrace

RECORDING_FILE = "recording.wav"
ENCRYPTED_FILE = "recording.encrypted"
TAPE_FILE = "tape.json"
OBSERVATIONS_FILE = "observations.json"
LADDER_FILE = "sip.txt"
CONTROL_RECORDING_FILE = "control.wav"
CONTROL_TAPE_FILE = "control-tape.json"
MAX_RECORDING_RATE = 16_000

EndReason = Literal[
    "caller_hung_up",
    "agent_hung_up",
    "transferred",
    "rejected",
    "unreachable",
    "no_answer",
    "connection_lost",
    "recording_ended",
    "time_limit",
    "cancelled",
    "worker_lost",
    "simulator_error",
]


@dataclass(frozen=True)
class Ending:
    reason: EndReason
    detail: str = ""
    transferred_to: str | None = None
    status: int | None = None  # of a refusal, in HTTP or SIP

    @property
    def is_the_agents(self) -> bool:
        return self.reason in ("agent_hung_up", "transferred")


NoteKind = Literal[
    "call_id", "connection", "hold", "keys", "clear", "agent_state", "agent_transcript", "caller_transcript", "error"
]


class Note(NamedTuple):
    """What the line reported beside the audio. No time is measured from it."""

    kind: NoteKind
    text: str = ""


# Why the caller left a dialogue. It stalled if the agent asked for a moment, and never went on.
Decision = Literal["met", "unmatched", "out_of_turns", "stalled", "silence"]


@dataclass(frozen=True)
class Spotted:
    """The word that a cue counts from."""

    word: Span
    known_at: Samples


_Kind = TypeVar("_Kind", bound=Action, default=SpokenAction, covariant=True)
_Tagged = Annotated[Action, Field(discriminator="kind")]


@dataclass(frozen=True)
class PlayedStep(Generic[_Kind]):
    """A step as it happened."""

    action: _Kind
    due: Samples | None  # None for a cue whose turn never began
    span: Span | None  # None for a cue that was not played
    due_uncertainty: Samples | None = None  # of the onset that a cue counts from
    start_uncertainty: Samples = 0  # our own clips have exact edges, and a recorded caller's speech has not
    end_uncertainty: Samples = 0
    heard: str | None = None  # the words that it acted on, as recognised live
    decision: Decision | None = None
    spotted: Spotted | None = None
    moved: Samples = 0  # from its `after`, on a later try
    tool_start: Samples | None = None  # of the tool call that a cue counts from

    @property
    def line(self) -> Span:
        """The span of a step that is known to have been played."""
        assert self.span is not None
        return self.span

    @property
    def rule(self) -> int | None:
        """Which rule of a `respond` step chose this line."""
        return self.action.rule if isinstance(self.action, SayAction) else None


def is_cue(played: PlayedStep[Action]) -> TypeGuard[PlayedStep[CueAction]]:
    return isinstance(played.action, CueAction)


def is_in_silence(cue: PlayedStep[CueAction], timeline: SpeechTimeline) -> bool:
    """Whether it is judged as a sound in the agent's silence. An exact cue, or a tool's, falls wherever it falls."""
    if cue.action.anchor == "tool" or cue.action.is_exact:
        return not (cue.span and timeline.phrase_at(cue.span.start))
    return cue.action.anchor in IN_SILENCE


def spoken_steps(steps: Iterable[PlayedStep[Action]]) -> list[PlayedStep]:
    """Lines and cues, with any cue that was not played."""
    return [cast(PlayedStep, played) for played in steps if isinstance(played.action, SpokenAction)]


@dataclass(frozen=True)
class Verification:
    """What the `verify` hook said."""

    hook: str
    passed: bool | None  # None: it gave no usable answer
    message: str


@dataclass
class Packets:
    """The agent's RTP."""

    received: int = 0
    lost: int = 0
    reordered: int = 0
    longest_gap: int = 0  # in packets
    total_jitter: Samples = 0  # the sum of RFC 3550's |D|, section 6.4.1
    is_unbroken: bool = False  # its sender left out no silence between two packets


@dataclass(frozen=True)
class LineReport:
    doubt: str = ""  # why what was recorded cannot be judged, and what to do: no report adds a remedy
    excuse: str = ""  # why a fault may not be the agent's, and what to do
    silence_advice: str = ""  # for a call in which no audio came
    our_packets_lost: int | None = None  # by the far end's count
    round_trip_ms: float | None = None
    hang_up_doubt: str = ""  # why the agent's leaving may have been a crash
    hang_up_advice: str = ""  # for an agent that should have hung up, and did not
    agent_was_there: bool = False  # in the room, before the caller
    freezes: tuple[Span, ...] = ()  # where a far end that answers pings gave no sign of life


@dataclass(frozen=True)
class SipMessage:
    at_ms: float  # negative before the recording
    is_sent: bool
    peer: str
    text: str

    @property
    def summary(self) -> str:
        """Its first line. A response's also names its request."""
        first, method = self.text.partition("\n")[0][:200], re.search(r"(?im)^CSeq *: *[0-9]+ +(\w{1,20})", self.text)
        if first.startswith("SIP/2.0 "):
            return first.removeprefix("SIP/2.0 ") + (f" ({method[1]})" if method else "")
        return first.removesuffix(" SIP/2.0")


class Tape(BaseModel):
    format: Literal[2] = 2
    rate: int
    ending: Ending
    length: Samples = 0
    answered_at: Samples = 0
    greeting: Greeting = "optional"
    language: str | None = None
    history: tuple[Said, ...] = ()
    actions: tuple[_Tagged, ...] = ()
    steps: list[PlayedStep[_Tagged]] = []
    holes: list[Span] = []  # where the agent's audio was lost, or ran dry
    discards: list[Samples] = []  # where the agent had us throw away speech that it had sent ahead
    audio_until: Samples | None = None  # where the last of its audio ends; None if none ever came
    packets: Packets | None = None
    late_frames: list[Span] = []  # from when a frame was due to when it left
    send_lateness_p99_ms: float | None = None
    notes: list[tuple[Samples, Note]] = []
    is_opus: bool = False
    line_uncertainty: Samples = 0  # of when the agent's audio was heard, where a buffer hides that
    line_caveat: str = ""
    line_report: LineReport = LineReport()
    is_sip: bool = False  # no other line shows every transfer, or keys as events
    early_packets: int = 0  # of audio before the answer, on a tape whose recording lacks it
    backdrop: str = ""  # what we sent between our lines, in words
    holds: list[Span] = []  # where the agent had the call on hold
    agent_keys: list[Press] = []  # those that came as events
    sip_messages: list[SipMessage] = []
    echo_delay: Samples = 0  # the most by which our own settings hold back either side's voice
    thinking: list[Span] = []  # where the turn was ours, and we had no line yet
    control: Span | None = None  # where we stayed silent, to hear whether the agent has an idle prompt
    verification: Verification | None = None
    inside: Inside = Field(default_factory=Inside)
    trace: AgentTrace | None = None  # None if no collector listened for its spans
    origin_ns: int = Field(0, exclude=True)  # sample 0 on this machine's monotonic clock, until the tape is saved
    is_masked: bool = False  # it or its recording has lost a secret, and so cannot be scored again

    _migrate = model_validator(mode="before")(migrated)

    @property
    def spoken(self) -> list[PlayedStep]:
        """The lines and cues that were played."""
        return [played for played in spoken_steps(self.steps) if played.span]

    @property
    def line_spans(self) -> list[Span]:
        """Where the caller took the turn."""
        return [played.span for played in self.steps if played.span and played.action.takes_turn]

    @property
    def is_simulated(self) -> bool:
        """False for a recording of a real caller, whose actions are only our reading of the audio."""
        return self.ending.reason != "recording_ended"

    def agent_left_at(self, moment: Samples) -> bool:
        return moment == self.length and self.ending.is_the_agents

    def save(self, folder: Path) -> None:
        (folder / TAPE_FILE).write_text(self.model_dump_json(), encoding="utf-8")
        if self.sip_messages:
            (folder / LADDER_FILE).write_text(_ladder_of(self.sip_messages), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, name: str = TAPE_FILE) -> "Tape":
        return cls.model_validate_json((folder / name).read_bytes())


def _ladder_of(messages: list[SipMessage]) -> str:
    rungs = [f"{each.at_ms / 1000:9.3f} s  {'-->' if each.is_sent else '<--'}  {each.peer}" for each in messages]
    summary = "".join(f"{rung}  {each.summary}\n" for rung, each in zip(rungs, messages, strict=True))
    return summary + "".join(f"\n{rung.strip()}\n{each.text}\n" for rung, each in zip(rungs, messages, strict=True))
