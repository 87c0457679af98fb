"""A run's findings, gathered by what they are about, the worst first."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, get_args

from more_itertools import map_reduce
from pydantic import BaseModel

from simulator.report.causes import Moment
from simulator.report.experiments.wording import has_broken
from simulator.report.titles import title_of
from simulator.runs.results.breaches import breaches_of
from simulator.runs.results.result import CallResult, Change, Ruling, RunResult, ThresholdResult
from simulator.scoring.records import Finding

Severity = Literal["fail", "error", "inconclusive", "note"]

_SEVERITIES: tuple[Severity, ...] = get_args(Severity)
_SHOWN_OF_A_KIND = 20
_MAX_KINDS = 300


class Found(Moment):
    index: int  # among its call's findings
    message: str
    ruling: Ruling | None
    consequences: list[str]  # the findings that only follow from it


class FindingGroup(BaseModel):
    scenario: str
    metric: str | None
    title: str
    severity: Severity
    blame: str
    count: int
    findings: list[Found]


def _classified(result: RunResult) -> Iterator[tuple[CallResult, int, Severity]]:
    """Each finding, with how bad it is. Of an experiment, only why calls broke."""
    if result.experiment:
        for call in filter(has_broken, result.calls):
            for index in range(len(call.findings)):
                yield call, index, "error" if call.verdict == "error" else "inconclusive"
        return
    broken = {(each.scenario, each.metric) for each in result.thresholds if each.verdict == "fail"}
    judged = {(each.scenario, each.metric) for each in result.thresholds if each.rule.startswith("rate")}
    for call in result.calls:
        for index, finding in enumerate(call.findings):
            keys = {(None, finding.metric), (call.scenario, finding.metric)}
            severity: Severity = "note"
            if keys & broken or (finding.is_fault and call.verdict == "fail" and not keys & judged):
                severity = "fail"
            elif call.verdict in ("error", "inconclusive") and (finding.blame != "agent" or not finding.metric):
                severity = call.verdict
            elif finding.is_fault and keys & judged:  # a rate threshold allows it
                severity = "note"
            elif call.verdict == "fail" and (finding.is_fault or not any(each.is_fault for each in call.findings)):
                severity = "fail" if finding.blame == "agent" else "note"
            yield call, index, severity


def _roots(result: RunResult) -> Iterator[tuple[CallResult, int, Severity]]:
    """Leaves out what only follows from a fault. That fault is then as bad as the worst of them."""
    for _, found in groupby(_classified(result), lambda each: id(each[0])):
        own = list(found)
        severities = map_reduce(own, lambda each: each[0].root_of(each[1]), lambda each: each[2])
        for call, index, _ in own:
            if index in severities:
                yield call, index, min(severities[index], key=_SEVERITIES.index)


def finding_groups(result: RunResult) -> list[FindingGroup]:
    kinds: dict[tuple[str, str | None, str, Severity, str], list[tuple[CallResult, int]]] = {}
    for call, index, severity in _roots(result):
        finding = call.findings[index]
        key = call.scenario, finding.metric, title_of(call, finding), severity, finding.blame
        kinds.setdefault(key, []).append((call, index))
    groups, broken = [], [each for each in result.thresholds if each.verdict == "fail"]
    lower_bounds = {(each.scenario, each.metric) for each in broken if ">" in each.rule}
    for (scenario, metric, title, severity, blame), found in kinds.items():
        is_less_worse = bool({(None, metric), (scenario, metric)} & lower_bounds)
        found.sort(key=lambda pair: _size_of(pair[0], pair[0].findings[pair[1]]), reverse=not is_less_worse)
        shown = [_found(call, index) for call, index in found[:_SHOWN_OF_A_KIND]]
        kind = {"scenario": scenario, "metric": metric, "title": title, "severity": severity, "blame": blame}
        groups.append(FindingGroup(**kind, count=len(found), findings=shown))
    return sorted(groups, key=lambda each: (_SEVERITIES.index(each.severity), -each.count))[:_MAX_KINDS]


def _found(call: CallResult, index: int) -> Found:
    finding = call.findings[index]
    return Found(
        call=call.id,
        at_ms=finding.at_ms,
        index=index,
        message=finding.message,
        ruling=next((each for each in call.rulings if each.finding == index), None),
        consequences=[each.message for each in call.findings if each.caused_by == index],
    )


def _size_of(call: CallResult, finding: Finding) -> float:
    same = (each for each in call.samples if (each.metric, each.at_ms) == (finding.metric, finding.at_ms))
    return next((math.inf if each.value is None else each.value for each in same), 0)


def worst_moment(result: RunResult, limit: ThresholdResult | Change) -> Moment | None:
    """Of a limit that failed. One on a median or a mean has no finding to link to."""
    return next((Moment(call=each.call, at_ms=each.at_ms) for each in breaches_of(result, limit)), None)
