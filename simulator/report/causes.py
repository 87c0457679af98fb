"""Why a run did not pass: one cause for each fault, the most telling first. Every kind of report leads with these."""

from collections.abc import Iterator
from typing import Literal

from more_itertools import map_reduce
from pydantic import BaseModel

from simulator.report.experiments.cases import cases_of
from simulator.report.text import describe_change, describe_threshold
from simulator.report.titles import title_of, title_of_a_doubt, title_of_a_limit
from simulator.runs.results.breaches import breaches_of
from simulator.runs.results.result import RunResult, ThresholdResult
from simulator.scoring.records import Verdict

CauseKind = Literal["run", "unreachable", "fault", "threshold", "baseline", "load", "doubt", "experiment"]


class Moment(BaseModel):
    call: str
    at_ms: float


class Cause(BaseModel):
    kind: CauseKind
    verdict: Verdict
    scenario: str | None = None  # None if it is of the whole run, or the same in every scenario
    about: str  # names it from run to run: a metric, how the calls ended, or a kind of doubt
    title: str  # such as "Did not stop when interrupted"
    detail: str  # what happened in its worst call, or the figure against its limit
    calls: list[str] = []  # the ids of those that show it, the worst first
    of_calls: int = 0  # how many could have shown it
    worst: Moment | None = None  # where to listen
    thresholds: list[ThresholdResult] = []  # that failed because of it
    consequences: list[str] = []  # the other checks of its worst call that failed only because of it
    what_to_do: str | None = None  # names no flag, so that it suits a web page too


def causes_of(result: RunResult) -> list[Cause]:
    """None for a run that passed."""
    return [] if result.verdict == "pass" else list(_causes(result))


def _causes(result: RunResult) -> Iterator[Cause]:
    if result.error:
        yield Cause(kind="run", verdict="error", about="not dialled", title="The run stopped", detail=result.error)
    if result.experiment:
        for case in cases_of(result):
            if case.verdict != "pass":
                yield Cause(
                    kind="experiment", verdict=case.verdict, about=case.name, title=case.name, detail=case.lines[0]
                )
        return
    for verdict in ("fail", "error", "inconclusive"):
        found = [(call, each) for call in result.calls if call.verdict == verdict for each in call.findings]
        for (scenario, title), own in map_reduce(found, lambda pair: (pair[0].scenario, title_of(*pair))).items():
            call, finding = own[0]
            is_unreachable = call.end_reason in ("unreachable", "rejected", "no_answer")
            yield Cause(
                kind="fault" if verdict == "fail" else "unreachable" if is_unreachable else "doubt",
                verdict=call.verdict,
                scenario=scenario,
                about=finding.metric or call.end_reason,
                title=title if verdict == "fail" else title_of_a_doubt(call),
                detail=finding.message,
                calls=list(dict.fromkeys(each.id for each, _ in own)),
                of_calls=sum(each.scenario == scenario for each in result.calls),
                worst=Moment(call=call.id, at_ms=finding.at_ms) if call.recording else None,
            )
    for limit in (*result.thresholds, *(result.baseline.changes if result.baseline else ())):
        if breaches := breaches_of(result, limit):
            is_threshold = isinstance(limit, ThresholdResult)
            yield Cause(
                kind="threshold" if is_threshold else "baseline",
                verdict="fail",
                scenario=limit.scenario,
                about=limit.metric,
                title=title_of_a_limit(limit),
                detail=describe_threshold(limit) if isinstance(limit, ThresholdResult) else describe_change(limit),
                calls=[each.call for each in breaches],
                of_calls=sum(limit.scenario in (None, each.scenario) for each in result.calls),
                worst=Moment(call=breaches[0].call, at_ms=breaches[0].at_ms),
                thresholds=[limit] if isinstance(limit, ThresholdResult) else [],
            )
