"""An experiment as test cases, whose verdicts agree with the run's."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from simulator.report.experiments import wording
from simulator.report.experiments.outline import broken_calls
from simulator.runs.results.conclude import worst_verdict
from simulator.runs.results.result import RunResult
from simulator.scoring.records import Verdict

_OF_A_CHANGE: dict[str, Verdict] = {"unchanged": "pass", "changed": "fail"}


class Case(NamedTuple):
    name: str
    verdict: Verdict  # it may be inconclusive in a run that passes, which did not depend on it
    lines: list[str]  # the first says it all


def cases_of(result: RunResult) -> list[Case]:
    """The last is of the experiment as a whole, and has the run's verdict if no other case explains that."""
    parts = [*_probes(result), *limits_of(result), *_windows(result), *_differences(result)]
    verdict = result.verdict or "inconclusive"
    is_explained = verdict == worst_verdict(["pass", *(each.verdict for each in parts)])
    is_cut_short = result.error or result.status != "finished"
    if is_cut_short and (is_explained or verdict != "fail"):
        verdict = "error" if result.error or verdict == "error" else "inconclusive"
    elif is_explained:
        verdict = "pass"
    status = None if result.status == "finished" else f"The run is {result.status}."
    lines = [*filter(None, (result.error, status, result.summary)), wording.describe_spending(result)]
    lines += [*broken_calls(result), *(f"Loose end: {each.finding} {each.why}" for each in result.loose_ends)]
    return [*parts, Case("the run finished", verdict, lines)]


def limits_of(result: RunResult) -> Iterator[Case]:
    """Its thresholds, and each probe against the baseline. Each has one line."""
    for each in result.thresholds:
        name = f"{each.metric}: {each.rule}"
        yield Case(name, each.verdict, [f"{name}, and it is {wording.describe_probe(result.probes[each.metric])}."])
    for change in result.baseline.changes if result.baseline else ():
        verdict = _OF_A_CHANGE.get(change.outcome, "inconclusive")
        yield Case(f"{change.metric}: as in the baseline", verdict, [wording.describe_move(change, result)])


def _probes(result: RunResult) -> Iterator[Case]:
    for name, probe in result.probes.items():
        said = f"{name}: {wording.describe_probe(probe)}. {probe.note}".rstrip()
        verdict: Verdict = "inconclusive" if probe.outcome == "not_measured" else "pass"
        yield Case(name, verdict, [said, *(each.text for each in probe.advice)])


def _windows(result: RunResult) -> Iterator[Case]:
    """A name has no figure in it, so that CI follows one race from run to run."""
    for place, window in enumerate(result.windows, 1):
        lines = [f"{wording.window_title(window)}.", *wording.window_evidence(window)]
        lines += [each.text for each in window.advice]
        if command := wording.window_command(window, result, Path()):
            lines.append(f"To repeat it, with the file from the run's folder: {command}")
        yield Case(f"window {place}: {window.symptom} on {window.stimulus} at {window.anchor}", "fail", lines)


def _differences(result: RunResult) -> Iterator[Case]:
    for each in result.comparison:
        verdict: Verdict = "inconclusive" if each.outcome == "undecided" else "pass"
        name = f"{each.metric}: {each.a_target} against {each.b_target}"
        yield Case(name, verdict, [wording.describe_difference(each)])
