"""What experiments add to a run's result."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from pydantic import BaseModel

from simulator.scoring.records import Verdict
from simulator.spec.frameworks import Framework

Moment = Literal["greeting", "line_end", "onset", "agent_pause", "tool", "turn_end"]
Stimulus = Literal["interruption", "murmur", "sound"]
Symptom = Literal["goes_mute", "drops_reply", "answers_twice", "talks_over", "hangs_up"]
Direction = Literal["raise", "lower", "turn_on", "turn_off"]

STIMULI: tuple[Stimulus, ...] = get_args(Stimulus)


class Advice(BaseModel):
    """A setting of the agent's framework, and which way to move it: to mend a finding, or to raise a probe's value."""

    framework: Framework
    setting: str | None  # None: no setting governs it
    direction: Direction | None
    effect: str  # or why there is no setting
    text: str  # all of that, as a sentence


class MetricAdvice(BaseModel):
    """For a metric that has a finding, a failed threshold or, in a comparison, the worse value."""

    metric: str
    target: str
    advice: list[Advice]


class CurvePoint(BaseModel):
    """One trial, and where to hear it."""

    x: float  # in its probe's unit, or in ms from its moment
    happened: bool  # what the probe looks for, or the failure that a hunt does
    call: str
    at_ms: float


class ProbeResult(BaseModel):
    """`low` and `high` bound the value. A probe that was not found has only the bound that the search showed."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    tries: int = 0
    outcome: Literal["found", "not_found", "not_measured"] = "not_measured"
    unit: str
    searched: tuple[float, float] | None = None
    note: str = ""  # why it has no value, or why its interval is wide
    points: list[CurvePoint] = []
    curve: list[tuple[float, float]] = []  # the chance that it happens, by x
    advice: list[Advice] = []  # empty if the framework is not known


class RaceWindow(BaseModel):
    """Where a cue breaks the agent, in ms from `anchor` to the start of the cue."""

    anchor: Moment
    low_ms: float
    high_ms: float
    finding: str
    failed: int  # these two count the repeats that confirmed it
    tries: int
    scenario: str | None = None  # relative to the run's folder
    symptom: Symptom
    stimulus: Stimulus
    also_for: list[Stimulus] = []  # the other kinds of cue that broke it too, in one try each
    tool: str | None = None
    low_interval: tuple[float | None, float]  # None: the window reaches the end of the range that was searched
    high_interval: tuple[float, float | None]
    controls: int  # calls without the cue, in which the agent did not fail
    call: str  # that placed the smallest scenario, and failed
    at_ms: float
    advice: list[Advice] = []


class Sweep(BaseModel):
    """How closely a hunt searched one moment."""

    anchor: Moment
    tool: str | None = None
    from_ms: float
    to_ms: float
    tries: int
    could_miss_ms: float  # the widest window that one kind of cue could have missed
    could_miss_for_any_cue_ms: float = 0  # the same, for a window that every kind of cue opens
    points: dict[Stimulus, list[CurvePoint]] = {}


class LooseEnd(BaseModel):
    """A failure that a hunt saw, and could not pin on a cue."""

    finding: str
    why: str
    call: str
    at_ms: float


class Difference(BaseModel):
    """One metric on two targets. A is the first target, and B is each of the others in turn."""

    metric: str  # one that ends in ".missing" is the share of a time's samples that never came
    a: float | None  # these two are means over the calls that count. None if no call does.
    b: float | None
    interval: tuple[float, float] | None  # of b - a. None with too few calls.
    outcome: Literal["a_better", "b_better", "same", "undecided"]
    a_target: str
    b_target: str
    unit: str  # "rate" is from 0 to 1
    better: Literal["lower", "higher"]
    matters: float  # the outcome is "same" if the whole interval is closer to 0 than this
    pairs: int  # that count. If the calls are not paired, it is the calls on the side that has fewer.
    is_paired: bool = True
    note: str = ""  # why it is undecided, if not just for want of calls
    a_call: str | None = None  # these two are a typical pair, to listen to
    b_call: str | None = None


class TradePoint(BaseModel):
    """Where one target stands. None if it was not measured."""

    target: str
    x: float | None
    y: float | None


class Trade(BaseModel):
    """Two figures that one setting moves in opposite directions. For both, lower is better."""

    name: Literal["barge_in", "turn_taking"]
    x_label: str  # such as "missed interruptions"
    x_unit: str  # "rate" or "ms"
    y_label: str
    y_unit: str
    points: list[TradePoint]  # one for each target
    summary: str  # who wins on which, or what the scenarios lack


@dataclass
class Conclusion:
    verdict: Verdict
    summary: str  # a sentence or two
    probes: dict[str, ProbeResult] = field(default_factory=dict)
    windows: list[RaceWindow] = field(default_factory=list)
    sweeps: list[Sweep] = field(default_factory=list)
    loose_ends: list[LooseEnd] = field(default_factory=list)
    comparison: list[Difference] = field(default_factory=list)
    trades: list[Trade] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
