"""What scoring says about one call. Times are milliseconds into the recording."""

from typing import Literal

from pydantic import BaseModel

from simulator.caller.tape import EndReason
from simulator.spec.steps import Verb

Verdict = Literal["pass", "fail", "error", "inconclusive"]
Outcome = Literal["answered", "unanswered", "yielded", "held", "unclear", "not_landed"]
Blame = Literal["agent", "network", "simulator"]


class Event(BaseModel):
    step: int
    kind: Verb
    text: str
    due_ms: float | None
    start_ms: float | None
    end_ms: float | None
    outcome: Outcome | None
    agent_stop_ms: float | None


class Speech(BaseModel):
    start_ms: float
    end_ms: float
    text: str | None = None


class Sample(BaseModel):
    metric: str
    value: float | None  # None: it never came
    at_ms: float
    step: int | None


class Finding(BaseModel):
    blame: Blame
    at_ms: float
    message: str
    step: int | None = None
    metric: str | None = None


class Health(BaseModel):
    send_lateness_p99_ms: float | None = None


class Score(BaseModel):
    verdict: Verdict
    end_reason: EndReason
    counted: bool = False  # whether the call's samples and cues count towards the run
    duration_ms: float = 0
    events: list[Event] = []
    agent_speech: list[Speech] = []
    samples: list[Sample] = []
    findings: list[Finding] = []
    health: Health = Health()
