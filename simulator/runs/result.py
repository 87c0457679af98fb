"""The result document: the same from --json, in result.json and over HTTP."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from simulator.scoring.records import Score, Verdict
from simulator.scoring.statistics import Summaries

RESULT_FILE = "result.json"
CALLS_FILE = "calls.jsonl"
MAX_CALLS_IN_DOCUMENT = 1_000

Status = Literal["queued", "running", "finished", "cancelled"]

EXIT_CODES: dict[Verdict | None, int] = {"pass": 0, "fail": 1, "error": 3, "inconclusive": 3, None: 3}


class Delivery(BaseModel):
    status: Literal["delivered", "retrying", "failed"]
    attempts: int
    error: str | None = None


class _CallIdentity(BaseModel):
    id: str
    scenario: str
    persona: str
    params: dict[str, str] = {}
    seed: int
    ended_at: datetime
    recording: str | None  # relative to the run's folder, and to its URL


class CallResult(Score, _CallIdentity):
    deliveries: dict[str, Delivery] = {}
    backend_scores: dict[str, float] = {}


class ThresholdResult(BaseModel):
    scenario: str | None  # None for a threshold of the whole run
    metric: str
    rule: str
    value: float | None
    verdict: Verdict


class ScenarioResult(BaseModel):
    name: str
    verdict: Verdict
    reason: str | None  # why it is inconclusive
    metrics: Summaries


class RunResult(BaseModel):
    format: Literal[1] = 1
    id: str
    status: Status
    verdict: Verdict | None = None  # None until the run has ended
    seed: int
    target: str
    labels: dict[str, str] = {}
    created_at: datetime
    ended_at: datetime | None = None
    planned_calls: int
    error: str | None = None  # why no call could be placed
    metrics: Summaries = {}
    thresholds: list[ThresholdResult] = []
    scenarios: list[ScenarioResult] = []
    calls: list[CallResult] = []

    def document(self) -> str:
        shown = self if len(self.calls) <= MAX_CALLS_IN_DOCUMENT else self.model_copy(update={"calls": []})
        return shown.model_dump_json(indent=2) + "\n"

    def save(self, folder: Path) -> None:
        if len(self.calls) > MAX_CALLS_IN_DOCUMENT:
            _write(folder / CALLS_FILE, "".join(call.model_dump_json() + "\n" for call in self.calls))
        _write(folder / RESULT_FILE, self.document())


def set_aside_earlier_result(folder: Path, run_id: str) -> None:
    """A folder that is used again loses nothing, and a stale result is never taken for the new run's."""
    for name in (RESULT_FILE, CALLS_FILE):
        if (earlier := folder / name).exists():
            earlier.rename(earlier.with_stem(f"{earlier.stem}-before-{run_id}"))


def _write(path: Path, text: str) -> None:
    partial = path.with_suffix(".part")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
