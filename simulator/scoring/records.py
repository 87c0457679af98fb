"""What scoring says about one call. Times are milliseconds into the recording."""

from typing import Literal

from pydantic import BaseModel

from simulator.audio.phrase import PhraseEnding
from simulator.scoring.rules.cues.record import CueRecord
from simulator.spec.frameworks import Framework
from simulator.spec.scenario.expectation import CheckKind
from simulator.spec.scenario.steps import Verb
from simulator.spec.secrets import Verbatim
from simulator.tape.inside import Arguments, Delegation, Source, ToolOutcome
from simulator.tape.tape import EndReason, NoteKind
from simulator.tape.trace import Stage

Verdict = Literal["pass", "fail", "error", "inconclusive"]
Outcome = Literal["answered", "unanswered", "yielded", "held", "unclear", "not_landed", "met", "unmet", "not_judged"]
Evidence = Literal["talked_on", "cut", "discarded", "unfinished", "long_pause", "repeated", "stayed_quiet"]
Answerer = Literal["voicemail", "announcement", "fax", "busy", "ringback"]
Blame = Literal["agent", "network", "simulator"]
Mark = Literal["passed", "failed", "not_measured", "not_judged"]
RevisionFailure = Literal["contextual_inertia", "interruption_amnesia", "objective_displacement"]
RevisionOutcome = Literal["kept", RevisionFailure]

LatencyPart = Stage | Literal["unexplained"]

MARKS: dict[bool | None, Mark] = {True: "passed", False: "failed", None: "not_measured"}


class Event(BaseModel):
    step: int
    kind: Verb
    text: str
    due_ms: float | None = None
    due_uncertainty_ms: float | None = None  # of the onset that a cue counts from, as it was heard live
    start_ms: float | None = None
    end_ms: float | None = None
    pauses_ms: list[tuple[float, float]] = []  # the thinking pauses in a line
    outcome: Outcome | None = None
    evidence: list[Evidence] = []  # these three are of a cue
    decided_by: Verbatim | None = None
    moved_ms: float = 0
    agent_stop_ms: float | None = None
    heard: str | None = None  # the words that the caller went by, as it recognised them during the call
    rule: int | None = None  # that chose this line, counted from 0
    word_end_ms: float | None = None  # these two are of a cue that counts from a word
    recognition_lag_ms: float | None = None
    tool_start_ms: float | None = None  # of a cue that counts from a tool call
    agent_heard: str | None = None  # its own transcript of this line. None if it reports none.

    @property
    def is_measured_cue(self) -> bool:
        has_hit_its_tool = self.tool_start_ms is not None and self.outcome == "unclear"
        return has_hit_its_tool or self.outcome in ("yielded", "held")


class Speech(BaseModel):
    start_ms: float
    end_ms: float
    text: str | None = None  # None if it was not transcribed
    ending: PhraseEnding = "natural"
    resumes_in_a_word: bool = False  # where the phrase before it was cut
    start_uncertainty_ms: float = 0
    end_uncertainty_ms: float = 0


class LineEvent(BaseModel):
    at_ms: float
    kind: NoteKind
    text: str


class ToolCallResult(BaseModel):
    name: str | None  # None if no source gave it
    args: Arguments | None
    start_ms: float
    end_ms: float | None
    source: Source  # that gave its times
    outcome: ToolOutcome | None = None
    uncertainty_ms: float = 0
    delegation: Delegation | None = None  # if it is a task that a full-duplex model handed to its backend


class StageResult(BaseModel):
    """A stretch of the agent's work, by its own spans or events. Its tool calls are not among these."""

    stage: Stage
    start_ms: float
    end_ms: float


class Key(BaseModel):
    at_ms: float
    key: str


class Rung(BaseModel):
    at_ms: float
    sent: bool
    peer: str
    message: str


class Sample(BaseModel):
    metric: Verbatim
    value: float | None  # None: it never came
    at_ms: float
    step: int | None
    uncertainty_ms: float | None = None
    is_lower_bound: bool = False  # the true value is at least this
    breakdown: dict[LatencyPart, float] | None = None  # of a latency. The parts add up to it.


class Finding(BaseModel):
    blame: Blame
    at_ms: float
    message: str
    step: int | None = None
    metric: Verbatim | None = None
    is_fault: bool = False  # it fails the call, unless a threshold sets its rate
    check: CheckKind | None = None  # of an `expect` that was not met
    caused_by: int | None = None  # the place, among its call's findings, of the fault that it only follows from


class TrialResult(BaseModel):
    name: Verbatim
    step: int
    round: int  # its step's place among those with a trial of the same protocol, from 1
    at_ms: float
    timing: Mark | None = None  # None: it has no such part. DuplexAct calls these two immediate and subsequent.
    content: Mark | None = None  # None also where it counts only after the timing has passed
    value: float | None = None  # a latency in ms, or a judge's score

    @property
    def is_measured(self) -> bool:
        return "not_measured" not in (self.timing, self.content) and (self.timing or self.content) != "not_judged"


class RevisionResult(BaseModel):
    step: int
    at_ms: float
    outcome: RevisionOutcome | None  # the judge's if it gave one, else that of the rules. None: not measured.
    by_rules: RevisionOutcome | None = None
    by_judge: RevisionOutcome | None = None
    overlapped: bool  # whether it was said over the agent's speech

    @property
    def has_failed(self) -> bool:
        return self.outcome not in ("kept", None)

    @property
    def has_failed_in_overlap(self) -> bool:
        """Only then can a control show that the interruption was the cause."""
        return self.has_failed and self.overlapped


class Judged(BaseModel):
    """What the judge said to one question."""

    step: int
    subject: str  # a rubric, a trial's name, or "revision"
    answer: Verbatim
    reason: str


class Verified(BaseModel):
    hook: Verbatim
    passed: bool | None  # None: it gave no usable answer
    message: str


class Health(BaseModel):
    send_lateness_p99_ms: float | None = None
    line_uncertainty_ms: float = 0
    line_caveat: str = ""  # what holds for any call on this line. It is among the findings too.
    caller_packets_lost: int | None = None  # these two are from the far end's RTCP
    round_trip_ms: float | None = None
    agent_clock_offset_ms: float | None = None  # by which it is ahead. None with no spans, or none that fit.
    agent_clock_uncertainty_ms: float | None = None


class Score(BaseModel):
    verdict: Verdict
    decided_by: Verbatim | None = None
    end_reason: EndReason
    counted: bool = False  # as measured, against max_unmeasured
    duration_ms: float = 0
    answered_ms: float = 0  # early media comes before it
    answered_by: Answerer | None = None  # None: an agent, as far as can be told
    framework: Framework | None = None  # of the agent. None if neither its target nor the call shows it.
    control_silence_ms: float = 0  # how long a silence would show whether a late reply was an idle prompt
    events: list[Event] = []
    agent_speech: list[Speech] = []
    agent_keys: list[Key] = []
    transferred_to: str | None = None
    line_events: list[LineEvent] = []
    tool_calls: list[ToolCallResult] = []
    stages: list[StageResult] = []
    sip_ladder: list[Rung] = []
    samples: list[Sample] = []
    findings: list[Finding] = []
    trials: list[TrialResult] = []
    revisions: list[RevisionResult] = []
    judged: list[Judged] = []
    cue_record: CueRecord | None = None
    health: Health = Health()
    verified: Verified | None = None
    blanked_ms: list[tuple[float, float]] = []  # where the recording held a secret
