"""JUnit XML: a suite for each scenario, with a case for each call and each threshold, or one for an experiment."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from more_itertools import map_reduce

from simulator.report.causes import Cause, causes_of
from simulator.report.experiments.cases import cases_of
from simulator.report.inside import explain_call, explain_latency, explain_threshold
from simulator.report.reasons import describe_cause
from simulator.report.remedies import remedy_for_a_doubt
from simulator.report.text import (
    call_number,
    describe_breach,
    describe_change,
    describe_finding,
    describe_params,
    printable,
    threshold_value_with_unit,
)
from simulator.report.titles import title_of_a_breach
from simulator.runs.results.breaches import Breach, breaches_by_call, status_of
from simulator.runs.results.result import CallResult, RunResult, ThresholdResult

# What could not be measured is an error, so that no CI shows it as green.
_TAGS = {"fail": "failure", "error": "error", "inconclusive": "error"}
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(result: RunResult) -> bytes:
    root = Element("testsuites", name=f"ringtest {result.id}")
    (_add_experiment if result.experiment else _add_scenarios)(root, result)
    for element in (root, *root):
        for attribute, tag in _COUNTS.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    del root.attrib["skipped"]  # the junit-10 schema allows it on a suite alone
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def _add_experiment(root: Element, result: RunResult) -> None:
    assert result.experiment
    suite = SubElement(root, "testsuite", name=result.experiment.kind)
    for name, verdict, lines in cases_of(result):
        tag = "skipped" if verdict == "inconclusive" and result.verdict == "pass" else _TAGS.get(verdict)
        case = _add_case(suite, name, tag, lines)
        if not tag:
            SubElement(case, "system-out").text = printable("\n".join(lines))


def _add_scenarios(root: Element, result: RunResult) -> None:
    breaches = breaches_by_call(result)
    calls = map_reduce(result.calls, lambda call: call.scenario)
    causes = causes_of(result)
    for scenario in result.scenarios:
        suite = SubElement(root, "testsuite", name=printable(scenario.name))
        for call in calls.get(scenario.name, ()):
            _add_call(suite, call, breaches.get(call.id, []))
        _add_thresholds(suite, result, scenario.name, causes)
        if scenario.terms.groups and result.groups:
            found = [describe_cause(each) for each in causes if (each.kind, each.scenario) == ("group", scenario.name)]
            _add_case(suite, "no group of callers is failed", "failure" if found else None, found)
        if scenario.reason:
            _add_case(suite, "enough was measured", "error", [scenario.reason])
    whole_run = Element("testsuite", name="whole run")
    _add_thresholds(whole_run, result, None, causes)
    if comparison := result.baseline:
        outcome = "worse" if comparison.verdict == "fail" else "too_few"
        changes = [describe_change(change) for change in comparison.changes if change.outcome == outcome]
        _add_case(whole_run, "no worse than the baseline", _TAGS.get(comparison.verdict), changes)
    if load := result.load:
        _add_case(whole_run, "the load was reached", "error" if load.reason else None, [load.reason or load.summary])
    if result.error or result.status != "finished":
        _add_case(whole_run, "the run finished", "error", [result.error or f"The run is {result.status}."])
    if len(whole_run):
        root.append(whole_run)


def _add_call(suite: Element, call: CallResult, breaches: list[Breach]) -> None:
    status = status_of(call, breaches)
    # The scenario's own case says when there are too many inconclusive calls.
    tag = {"pass": None, "inconclusive": "skipped", "error": "error"}.get(status, "failure")
    findings = sorted(
        call.findings, key=lambda each: (each.caused_by is not None, not each.is_fault, each.blame != "agent")
    )
    lines = [describe_finding(finding, call) for finding in findings]
    if status in ("broke_threshold", "worse_than_baseline"):
        told = {(each.metric, each.at_ms) for each in findings}
        untold = [each for each in breaches if (each.sample.metric, each.at_ms) not in told]
        lines = [f"{title_of_a_breach(breaches[0])}. {describe_breach(breaches[0])}", *lines]
        lines += [describe_breach(each) for each in untold if each is not breaches[0]]
    if status == "error":
        lines += filter(None, [remedy_for_a_doubt(call)])
    if tag and (explained := explain_call(call)):
        lines += ["Inside the agent:", *explained]
    case = _add_case(suite, f"call {call_number(call.id)} {describe_params(call.params)}".strip(), tag, lines)
    case.set("time", f"{call.duration_ms / 1000:.3f}")
    SubElement(case, "system-out").text = f"seed {call.seed}, recording {call.recording or 'none'}"


def _add_thresholds(suite: Element, result: RunResult, scenario: str | None, causes: list[Cause]) -> None:
    for threshold in result.thresholds:
        if threshold.scenario == scenario:
            name = f"{threshold.metric}: {threshold.rule}"
            lines = [f"{name} (measured: {threshold_value_with_unit(threshold)})", *filter(None, [threshold.reason])]
            lines += (f"The cause: {describe_cause(each)}" for each in causes if _is_behind(each, threshold))
            lines += [*explain_latency(result, threshold), *explain_threshold(result, threshold, beside_calls=False)]
            _add_case(suite, name, _TAGS.get(threshold.verdict), lines)


def _is_behind(cause: Cause, threshold: ThresholdResult) -> bool:
    return cause.kind == "fault" and threshold in cause.thresholds if threshold.count else cause.kind == "unreachable"


def _add_case(suite: Element, name: str, tag: str | None, lines: list[str]) -> Element:
    case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=printable(name))
    if tag:
        SubElement(case, tag, message=printable(lines[0] if lines else tag)).text = printable("\n".join(lines))
    return case
