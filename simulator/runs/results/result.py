"""The result document: the same from --json, in result.json and over HTTP."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from simulator.analysis.recordings.sides import AgentChannel
from simulator.atomic_write import replacing
from simulator.experiments.design import Design, ExperimentSpec, Placed
from simulator.experiments.records import Difference, LooseEnd, MetricAdvice, ProbeResult, RaceWindow, Sweep, Trade
from simulator.runs.groups.records import CallerGroup
from simulator.scoring.inside.summary import LatencyParts
from simulator.scoring.records import Finding, RevisionResult, Sample, Score, Speech, Verdict
from simulator.scoring.rules.cues.record import CueRecord
from simulator.scoring.statistics import Distribution, Summaries
from simulator.spec.scenario.groups import GroupRules
from simulator.suites import SuiteTable
from simulator.tape.tape import EndReason

RESULT_FILE = "result.json"
CALLS_FILE = "calls.jsonl"
MAX_CALLS_IN_DOCUMENT = 1_000

Status = Literal["queued", "running", "finished", "cancelled"]
Wait = Literal["a worker", "its speech to be rendered", "a free line"]

EXIT_CODES: dict[Verdict | None, int] = {"pass": 0, "fail": 1, "error": 3, "inconclusive": 3, None: 3}


DeliveryStatus = Literal["pending", "retrying", "delivered", "failed", "skipped"]


class Delivery(BaseModel):
    status: DeliveryStatus = "pending"
    attempts: int = 0
    error: str | None = None  # or why it was skipped
    remote_id: str | None = None  # what the receiver calls it
    scores: dict[str, float] = {}
    awaits_scores: bool = False
    unscored: dict[str, str] = {}  # why the backend gave a metric no number, once it has finished with it


class Decision(BaseModel):
    decision: Literal["confirmed", "overruled", "withdrawn"]
    note: str = Field("", max_length=2000)
    by: str = Field("", max_length=100)


class Ruling(Decision):
    finding: int = Field(ge=0)  # its place among the call's findings
    ruled_at: AwareDatetime


class Control(BaseModel):
    """The same call once more, with each revision said in its own turn. It changes no verdict and no metric."""

    recording: str | None  # relative like its call's
    revisions: list[RevisionResult]
    agent_speech: list[Speech]
    findings: list[Finding]

    @classmethod
    def of(cls, score: Score, recording: str | None) -> "Control":
        return cls.model_validate(dict(score) | {"recording": recording})

    def has_kept(self, step: int) -> bool | None:
        """None if it was not measured."""
        return next((each.outcome == "kept" for each in self.revisions if each.step == step and each.outcome), None)


class OtherAttempt(BaseModel):
    """What still counts of one that is not the call's result."""

    id: str
    cue_record: CueRecord
    lower_bounds: list[Sample]


class Redial(BaseModel):
    """An attempt after which the call was placed again, and why."""

    id: str
    decided_by: str | None
    end_reason: EndReason
    findings: list[Finding]


class Identity(BaseModel):
    """What is known of a call before it is dialled."""

    id: str
    scenario: str
    persona: str
    language: str | None = None  # of the caller
    noise: str | None = None  # behind the caller, as "cafe at 15 dB"
    voice: str | None = None  # of the caller
    tags: dict[str, str] = {}  # the groups that it counts in. It has none if its persona has no tags.
    params: dict[str, str] = {}
    seed: int
    attempt: int = 1  # above 1 if earlier ones were inconclusive
    design: Design | None = None  # what an experiment placed it for

    @property
    def pooled_with(self) -> tuple[str, int]:
        """Calls of one scenario to one target pool what they show of its cues."""
        if self.design is None:
            return self.scenario, 0
        return self.scenario if self.design.is_pooled else self.id, self.design.target


class _Placing(Identity):
    dialled_at: datetime | None = None
    answered_at: datetime | None = None
    ended_at: datetime
    recording: str | None  # relative to the run's folder, and to its URL


class CallResult(Score, _Placing):
    other_attempts: list[OtherAttempt] = []
    redials: list[Redial] = []
    saved_scenario: str | None = None  # an improvised call as rules, relative like its recording
    control: Control | None = None
    deliveries: dict[str, Delivery] = {}
    backend_scores: dict[str, float] = {}
    rulings: list[Ruling] = []  # those that stand, at most one on a finding
    past_rulings: list[Ruling] = []  # those that were replaced or withdrawn, and the withdrawals

    @property
    def files(self) -> list[str]:
        return [path for path in (self.recording, self.saved_scenario, self.control and self.control.recording) if path]

    @property
    def cue_records(self) -> list[CueRecord]:
        return [*(each.cue_record for each in self.other_attempts), *filter(None, [self.cue_record])]

    @property
    def as_another_attempt(self) -> OtherAttempt | None:
        bounds = [each for each in self.samples if each.is_lower_bound]
        return OtherAttempt(id=self.id, cue_record=self.cue_record, lower_bounds=bounds) if self.cue_record else None

    @property
    def all_samples(self) -> list[Sample]:
        """To drop an attempt whose turn ended before the agent could stop would flatter a slow one."""
        return [*self.samples, *(bound for each in self.other_attempts for bound in each.lower_bounds)]

    @property
    def misses(self) -> int:
        return sum(finding.blame == "agent" for finding in self.findings)

    def root_of(self, place: int) -> int:
        """The place of the fault that a finding follows from, or else its own."""
        cause = self.findings[place].caused_by
        return place if cause is None else cause

    def note_delivery(self, backend: str, delivery: Delivery) -> None:
        self.deliveries = dict(sorted((self.deliveries | {backend: delivery}).items()))
        scores: dict[str, float] = {}
        for name, each in self.deliveries.items():
            scores |= {f"{name}.{score}" if score in scores else score: value for score, value in each.scores.items()}
        self.backend_scores = scores


def placed_in(calls: Sequence[CallResult]) -> list[Placed]:
    """An experiment's calls, as its search reads them."""
    return [Placed(call.id, call.design, call) for call in calls if call.design]


class ThresholdResult(BaseModel):
    scenario: str | None  # None for a threshold of the whole run
    metric: str
    rule: str
    value: float | None
    verdict: Verdict
    count: int
    reason: str | None = None  # why the scenario sets it
    lacks: str | None = None  # says so, if it is inconclusive because a call's language has no rule for the metric


class Criteria(BaseModel):
    """What a scenario's calls are judged by, kept so that a run can be scored again, or be a baseline."""

    planned_calls: int
    max_unmeasured: float = 0
    thresholds: dict[str, list[str]] = {}
    reasons: dict[str, str] = {}
    matrix: dict[str, list[str]] = {}
    cues: dict[int, str] = {}  # by step
    stimulus: dict[str, str] = {}
    tags: dict[str, str] = {}
    protocols: list[str] = []  # whose tables its calls belong in
    groups: GroupRules | None = None


class Change(BaseModel):
    scenario: str
    metric: str
    before: float | None  # None for a probe that was not found
    after: float | None
    outcome: Literal["unchanged", "within_noise", "too_few", "better", "worse", "changed"] = "unchanged"
    p_value: float | None = None


class Comparison(BaseModel):
    run_id: str
    verdict: Verdict
    changes: list[Change]
    not_compared: list[str]  # scenarios that the baseline lacks


class Slice(BaseModel):
    """The calls that share one value of one dimension."""

    calls: dict[Verdict, int]
    clean: int  # calls that pass with no finding against the agent, not even one that a threshold allows
    metrics: Summaries


class ScenarioResult(BaseModel):
    name: str
    verdict: Verdict
    reason: str | None  # why it is inconclusive
    metrics: Summaries
    breakdown: dict[str, dict[str, Slice]] = {}  # by dimension and value
    latency_parts: LatencyParts = {}
    terms: Criteria


class LoadProfile(BaseModel):
    concurrency: int
    ramp_s: float
    duration_s: float  # of the hold that follows the ramp


class LoadLevel(BaseModel):
    """What happened while there were from `low` to `high` calls at once."""

    low: int
    high: int
    calls: int  # that were measured, or that the agent's side failed
    failed: int
    unmeasured: int
    latency: Distribution | None  # of replies


class Knee(BaseModel):
    low: int  # the first level at which it shows
    high: int
    cause: Literal["latency", "failures"]


class Load(LoadProfile):
    reached: float  # calls at once: the mean of the hold, or the peak if there was none
    levels: list[LoadLevel]
    knee: Knee | None
    summary: str
    reason: str | None  # why it is inconclusive


class RunResult(BaseModel):
    format: Literal[1] = 1
    id: str
    status: Status
    verdict: Verdict | None = None  # None until the run has ended
    seed: int
    target: str
    labels: dict[str, str] = {}
    schedule: str | None = None  # that started it
    target_params: dict[str, str] = {}
    is_target_shortened: bool = False  # its URL had a query or a password
    server: str | None = None  # that `run --server` sent it to
    named_by: dict[str, list[str]] = {}  # by scenario, the arguments of `ringtest run` that load it
    created_at: datetime
    ended_at: datetime | None = None
    planned_calls: int
    waiting_for: Wait | None = None  # while it is queued, or a later call waits for its speech
    error: str | None = None  # why it could not go on
    warnings: list[str] = []
    agent_channel: AgentChannel | None = None  # of a recording. It has no reasons if the user named it.
    agent_file: str | None = None  # of a recording that has a file for each side
    baseline: Comparison | None = None
    load: Load | None = None
    experiment: ExperimentSpec | None = None  # the fields from here to `trades` are an experiment's
    summary: str | None = None
    probes: dict[str, ProbeResult] = {}
    windows: list[RaceWindow] = []
    sweeps: list[Sweep] = []
    loose_ends: list[LooseEnd] = []
    comparison: list[Difference] = []
    trades: list[Trade] = []
    advice: list[MetricAdvice] = []
    metrics: Summaries = {}
    latency_parts: LatencyParts = {}
    thresholds: list[ThresholdResult] = []
    scenarios: list[ScenarioResult] = []
    suites: list[SuiteTable] = []
    groups: list[CallerGroup] = []
    calls: list[CallResult] = []

    def add_error(self, why: str) -> None:
        """For an error after the verdict. It turns the verdict to "error", unless that is "fail"."""
        self.error = " ".join(filter(None, (self.error, why)))
        self.verdict = "fail" if self.verdict == "fail" else "error"

    def document(self) -> str:
        shown = self if len(self.calls) <= MAX_CALLS_IN_DOCUMENT else self.model_copy(update={"calls": []})
        return shown.model_dump_json(indent=2) + "\n"

    def save(self, folder: Path) -> None:
        if len(self.calls) > MAX_CALLS_IN_DOCUMENT:
            with replacing(folder / CALLS_FILE) as partial, partial.open("w", encoding="utf-8") as file:
                file.writelines(call.model_dump_json() + "\n" for call in self.calls)
        with replacing(folder / RESULT_FILE) as partial:
            partial.write_text(self.document(), encoding="utf-8")
