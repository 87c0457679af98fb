"""Wording that every kind of report shares."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from more_itertools import map_reduce

from simulator.experiments.compare.samples import MISSING
from simulator.runs.results.breaches import Breach, CallStatus
from simulator.runs.results.load import band
from simulator.runs.results.result import CallResult, Change, LoadLevel, RunResult, ThresholdResult
from simulator.scoring.metrics import all_metrics
from simulator.scoring.records import Finding
from simulator.spec.config.backends import SCORE_PREFIX
from simulator.spec.scenario.threshold import Threshold
from simulator.suites import Cell

_EXACT_COUNTS = 10_000  # a rate is stored with four decimals
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Control characters could drive a terminal, and XML cannot hold them. Bidi controls reorder what follows."""
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str, longest: int) -> str:
    """For the agent's text, in which a line break could pass for a line of ours."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= longest else f"{line[:longest]}..."


def percent(share: float) -> str:
    """One miss in a thousand must not read as 100%."""
    whole = f"{share:.0%}"
    return ">99%" if whole == "100%" and share < 1 else "<1%" if whole == "0%" and share > 0 else whole


def count_of(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def describe_time(ms: float | None) -> str:
    return "never" if ms is None else f"{ms:z.0f}"


def duration(ms: float) -> str:
    return f"{ms:z.0f} ms" if abs(ms) < 999.5 else f"{ms / 1000:.2f} s"


def clock(ms: float) -> str:
    minutes, tenths = divmod(abs(rounded := round(ms / 100)), 600)
    return f"{'-' * (rounded < 0)}{minutes}:{tenths / 10:04.1f}"


STATUS_LABELS: dict[CallStatus, str] = {
    "fail": "FAIL",
    "broke_threshold": "BROKE A THRESHOLD",
    "worse_than_baseline": "WORSE THAN BASELINE",
    "error": "ERROR",
    "inconclusive": "INCONCLUSIVE",
    "pass": "PASS",
}
_STATUS_WORDS: dict[CallStatus, str] = {
    "fail": "failed",
    "broke_threshold": "broke a threshold",
    "worse_than_baseline": "worse than the baseline",
    "error": "ended in an error",
    "inconclusive": "inconclusive",
    "pass": "passed",
}


def describe_statuses(statuses: Iterable[CallStatus]) -> str:
    """Such as "10 calls: 7 broke a threshold, 3 passed"."""
    counts = Counter(statuses)
    parts = ", ".join(f"{counts[status]} {words}" for status, words in _STATUS_WORDS.items() if status in counts)
    return f"{count_of(counts.total(), 'call')}: {parts}" if counts else "No call was placed"


def describe_call(call: CallResult) -> str:
    return f"{call.scenario} {describe_params(call.params)}".strip()


def call_number(call_id: str) -> str:
    return call_id.rpartition("-")[2]


def describe_advice(result: RunResult) -> list[str]:
    """Only the likeliest setting for each metric, and each setting once. The result has the others."""
    metrics = map_reduce(
        (each for each in result.advice if each.advice),
        lambda each: (f" on {each.target}" * bool(result.comparison), each.advice[0].text),
        lambda each: each.metric,
    )
    return [f"{', '.join(names)}{where}: {advice}" for (where, advice), names in metrics.items()]


def describe_params(params: Mapping[str, str]) -> str:
    return f"[{'; '.join(f'{name}={value}' for name, value in params.items())}]" if params else ""


def describe_finding(finding: Finding, call: CallResult | None = None) -> str:
    """`call` is the one that has it."""
    return f"{clock(finding.at_ms)} {finding.blame}: {finding.message} {describe_origin(finding, call)}".rstrip()


def describe_origin(finding: Finding, call: CallResult | None = None) -> str:
    """Empty unless it only follows from another fault."""
    if finding.caused_by is None:
        return ""
    fault = f"the fault at {clock(call.findings[finding.caused_by].at_ms)}" if call else "another fault"
    return f"(This follows from {fault}.)"


def describe_cell(cell: Cell | None) -> str:
    if cell is None:
        return ""
    value, unmarked = cell.value or 0, {"not judged": cell.not_judged, "not measured": cell.not_measured}
    figure = {
        "rate": f"{round(value * cell.count)}/{cell.count} ({percent(value)})",
        "ms": "never" if cell.value is None else f"{value:z.0f} ms",
        "score": f"{value:.1f} of 5",
        "count": f"{value:g}",
    }[cell.unit]
    alone = not cell.count and sum(map(bool, unmarked.values())) == 1
    others = [words if alone else f"{count} {words}" for words, count in unmarked.items() if count]
    return ", ".join([figure] * bool(cell.count) + others) or "-"


LOAD_COLUMNS = ("Calls at once", "Calls", "Failed", "Not measured", "Replies", "p50, ms", "p90, ms")


def describe_level(level: LoadLevel) -> list[str]:
    """A cell for each of LOAD_COLUMNS."""
    latency = level.latency
    times = [describe_time(latency.p50), describe_time(latency.p90)] if latency else ["-", "-"]
    counts = (level.calls, level.failed, level.unmeasured, latency.count if latency else 0)
    return [band(level), *map(str, counts), *times]


def describe_control(call: CallResult) -> str | None:
    """None for a call that had no control."""
    failed = [each.step for each in call.revisions if each.has_failed_in_overlap]
    if not (call.control and failed):
        return None
    kept = {call.control.has_kept(step) for step in failed}
    if None in kept:
        why = next((f" {each.message}" for each in call.control.findings if each.blame != "agent"), "")
        return f"Called again without the overlap, it could not be measured.{why}"
    if kept == {True}:
        return "Called again without the overlap, it kept the change. So the interruption caused this."
    return f"Called again without the overlap, it {'kept only some of the changes' if True in kept else 'failed too'}."


def describe_change(change: Change) -> str:
    meaning = {
        "unchanged": "too little to matter",
        "within_noise": "which is within the noise",
        "too_few": "but the calls are too few, or too uncertain, to tell that from noise. Repeat both runs' calls more",
        "better": "which is better",
        "worse": "which is worse",
        "changed": "which is a sure change",
    }[change.outcome]
    return f"{change.scenario}: {describe_move(change).removesuffix('.')}, {meaning}."


def describe_move(change: Change) -> str:
    """Such as "response_latency_ms went from 801 ms to 1201 ms (+400 ms)."."""
    name, metric = change.metric, all_metrics().get(change.metric)
    if name.endswith(MISSING):
        name = f"the share of {name.removesuffix(MISSING)} that never came"
    is_a_share = change.metric.endswith(MISSING) or (metric is not None and metric.unit == "rate")
    unit = "ms" if name.endswith("_ms") else "dB" if name.endswith("_db") else metric.unit if metric else ""

    def figure(value: float | None, sign: str = "") -> str:
        if value is None:
            return "not found"
        return percent(value) if is_a_share else f"{round(value, 0 if unit == 'ms' else 2):{sign}zg} {unit}".rstrip()

    is_known = not (is_a_share or change.before is None or change.after is None)
    by = f" ({figure((change.after or 0) - (change.before or 0), '+')})" if is_known else ""
    return f"{name} went from {figure(change.before)} to {figure(change.after)}{by}."


def describe_breach(breach: Breach) -> str:
    """What a call did that the run failed on."""
    limit, metric = breach.limit, all_metrics().get(breach.sample.metric)
    if metric is None or metric.unit == "rate":
        did = f"{breach.sample.metric} was {breach.value or 0:.4g} here."
    else:
        did = metric.tell(breach.value)
    if isinstance(limit, Change):
        return f"{did} Against the baseline, {describe_move(limit)}"
    return f"{did} The run broke {limit.metric}: {limit.rule}."


def describe_threshold(threshold: ThresholdResult) -> str:
    if threshold.lacks:
        return f"{threshold.metric} must have {threshold.rule}, and {threshold.lacks}."
    return f"{threshold.metric} must have {threshold.rule}. Measured: {threshold_value_with_unit(threshold)}."


def threshold_value_with_unit(threshold: ThresholdResult) -> str:
    is_a_figure = threshold.verdict != "inconclusive" and threshold.value is not None
    is_a_time = is_a_figure and threshold.metric.endswith("_ms") and not threshold.rule.startswith("count")
    metric = all_metrics().get(threshold.metric)
    if is_a_figure and metric and metric.is_yes_or_no and threshold.rule.startswith("rate"):
        share, count = threshold.value or 0, threshold.count
        return f"{round(share * count)} of {count}" if count < _EXACT_COUNTS else f"{share:.2%} of {count}"
    return (
        f"{threshold.value:z.0f} ms"
        if is_a_time and _rounds_safely(threshold)
        else threshold_value(threshold) + " ms" * is_a_time
    )


def _rounds_safely(threshold: ThresholdResult) -> bool:
    """1000.4 must not read as 1000 beside a failed max<=1000."""
    rule, value = Threshold.parse(threshold.rule), threshold.value or 0
    return rule.holds(round(value)) == rule.holds(value)


def threshold_value(threshold: ThresholdResult) -> str:
    if threshold.lacks:
        return "no rule in this language"
    if threshold.verdict == "inconclusive":
        if threshold.count and threshold.metric.endswith("_ms") and not threshold.metric.startswith(SCORE_PREFIX):
            return "too close to tell"
        return "too few samples" if threshold.count else "no samples"
    return "never came" if threshold.value is None else f"{threshold.value:g}"
