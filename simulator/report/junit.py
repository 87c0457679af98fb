"""JUnit XML: a suite for each scenario, with a case for each call and each threshold, or one for an experiment."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from simulator.report.experiments.cases import cases_of
from simulator.report.inside import explain_call, explain_latency, explain_threshold
from simulator.report.text import describe_change, describe_finding, describe_params, printable, threshold_value
from simulator.runs.results.result import RunResult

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
    for scenario in result.scenarios:
        suite = SubElement(root, "testsuite", name=printable(scenario.name))
        for call in result.calls:
            if call.scenario == scenario.name:
                # The scenario's own case says when there are too many inconclusive calls.
                tag = "skipped" if call.verdict == "inconclusive" else _TAGS.get(call.verdict)
                findings = sorted(call.findings, key=lambda finding: finding.blame != "agent")
                number = call.id.rpartition("-")[2]
                name = f"call {number} {describe_params(call.params)}".strip()
                lines = [describe_finding(finding) for finding in findings]
                if tag and (explained := explain_call(call)):
                    lines += ["Inside the agent:", *explained]
                case = _add_case(suite, name, tag, lines)
                case.set("time", f"{call.duration_ms / 1000:.3f}")
                SubElement(case, "system-out").text = f"seed {call.seed}, recording {call.recording or 'none'}"
        _add_thresholds(suite, result, scenario.name)
        if scenario.reason:
            _add_case(suite, "enough was measured", "error", [scenario.reason])
    whole_run = Element("testsuite", name="whole run")
    _add_thresholds(whole_run, result, None)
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


def _add_thresholds(suite: Element, result: RunResult, scenario: str | None) -> None:
    for threshold in result.thresholds:
        if threshold.scenario == scenario:
            name = f"{threshold.metric}: {threshold.rule}"
            lines = [f"{name} (measured: {threshold_value(threshold)})", *filter(None, [threshold.reason])]
            lines += [*explain_latency(result, threshold), *explain_threshold(result, threshold, beside_calls=False)]
            _add_case(suite, name, _TAGS.get(threshold.verdict), lines)


def _add_case(suite: Element, name: str, tag: str | None, lines: list[str]) -> Element:
    case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=printable(name))
    if tag:
        SubElement(case, tag, message=printable(lines[0] if lines else tag)).text = printable("\n".join(lines))
    return case
