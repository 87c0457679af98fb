"""A run's findings, gathered by what they are about, the worst first."""

import math
from collections.abc import Iterator
from typing import Literal, get_args

from pydantic import BaseModel

from simulator.report.causes import Moment
from simulator.report.experiments.wording import has_broken
from simulator.runs.results.backend_scores import scores_for
from simulator.runs.results.result import CallResult, Ruling, RunResult, ThresholdResult
from simulator.scoring.records import Finding
from simulator.spec.config.backends import SCORE_PREFIX
from simulator.spec.scenario.threshold import Threshold

Severity = Literal["fail", "error", "inconclusive", "note"]

_SEVERITIES: tuple[Severity, ...] = get_args(Severity)
_SHOWN_OF_A_KIND = 20
_MAX_KINDS = 300


class Found(Moment):
    index: int  # among its call's findings
    message: str
    ruling: Ruling | None


class FindingGroup(BaseModel):
    scenario: str
    about: str  # a metric, or how the call ended
    severity: Severity
    blame: str
    count: int
    findings: list[Found]


def classified(result: RunResult) -> Iterator[tuple[CallResult, int, Severity, str]]:
    """Each finding, with how bad it is and what it is about. Of an experiment, only why calls broke."""
    if result.experiment:
        for call in filter(has_broken, result.calls):
            for index in range(len(call.findings)):
                yield call, index, "error" if call.verdict == "error" else "inconclusive", call.end_reason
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
            yield call, index, severity, finding.metric or _subject_of(call, severity)


def _subject_of(call: CallResult, severity: Severity) -> str:
    return "not measured" if severity in ("inconclusive", "note") else call.end_reason


def finding_groups(result: RunResult) -> list[FindingGroup]:
    kinds: dict[tuple[str, str, Severity, str], list[tuple[CallResult, int]]] = {}
    for call, index, severity, about in classified(result):
        kinds.setdefault((call.scenario, about, severity, call.findings[index].blame), []).append((call, index))
    groups, broken = [], [each for each in result.thresholds if each.verdict == "fail"]
    lower_bounds = {(each.scenario, each.metric) for each in broken if ">" in each.rule}
    for (scenario, about, severity, blame), found in kinds.items():
        is_less_worse = bool({(None, about), (scenario, about)} & lower_bounds)
        found.sort(key=lambda pair: _size_of(pair[0], pair[0].findings[pair[1]]), reverse=not is_less_worse)
        shown = [_found(call, index) for call, index in found[:_SHOWN_OF_A_KIND]]
        kind = {"scenario": scenario, "about": about, "severity": severity, "blame": blame}
        groups.append(FindingGroup(**kind, count=len(found), findings=shown))
    return sorted(groups, key=lambda each: (_SEVERITIES.index(each.severity), -each.count))[:_MAX_KINDS]


def _found(call: CallResult, index: int) -> Found:
    finding, ruling = call.findings[index], next((each for each in call.rulings if each.finding == index), None)
    return Found(call=call.id, at_ms=finding.at_ms, index=index, message=finding.message, ruling=ruling)


def _size_of(call: CallResult, finding: Finding) -> float:
    same = (each for each in call.samples if (each.metric, each.at_ms) == (finding.metric, finding.at_ms))
    return next((math.inf if each.value is None else each.value for each in same), 0)


def worst_moment(result: RunResult, threshold: ThresholdResult) -> Moment | None:
    """The worst sample of a failed threshold. One on a median or a mean has no finding to link to."""
    rule = Threshold.parse(threshold.rule)
    if result.experiment or threshold.verdict != "fail" or rule.statistic == "count":
        return None
    sign, moments = 1 if rule.comparison.startswith("<") else -1, list[tuple[float, str, float]]()
    for call in (call for call in result.calls if threshold.scenario in (None, call.scenario)):
        if threshold.metric.startswith(SCORE_PREFIX) and call.counted:
            moments += [(sign * score, call.id, 0) for score in scores_for(threshold.metric, call.deliveries)]
        own = (each for each in call.samples if each.metric == threshold.metric)
        moments += [(math.inf if each.value is None else sign * each.value, call.id, each.at_ms) for each in own]
    worst = max(moments, key=lambda moment: moment[0], default=None)
    return Moment(call=worst[1], at_ms=worst[2]) if worst else None
