"""Wording that every kind of report shares."""

import re
from collections.abc import Mapping

from simulator.runs.result import CallResult, Change, ThresholdResult
from simulator.scoring.records import Finding

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Control characters could drive a terminal, and XML cannot hold them."""
    return _UNPRINTABLE.sub("\ufffd", text)


def describe_call(call: CallResult) -> str:
    return f"{call.scenario} {describe_params(call.params)}".strip()


def describe_params(params: Mapping[str, str]) -> str:
    return f"[{'; '.join(f'{name}={value}' for name, value in params.items())}]" if params else ""


def describe_finding(finding: Finding) -> str:
    minutes, tenths = divmod(round(finding.at_ms / 100), 600)
    return f"{minutes}:{tenths / 10:04.1f} {finding.blame}: {finding.message}"


def describe_change(change: Change) -> str:
    meaning = {
        "unchanged": "too little to matter",
        "within_noise": "which is within the noise",
        "too_few": "but there are too few calls to tell that from noise. Raise --repeat on both runs",
        "better": "which is better",
        "worse": "which is worse",
    }[change.outcome]
    return f"{change.scenario}: {change.metric} went from {change.before:.4g} to {change.after:.4g}, {meaning}."


def threshold_value_with_unit(threshold: ThresholdResult) -> str:
    is_a_figure = threshold.verdict != "inconclusive" and threshold.value is not None
    is_a_time = is_a_figure and threshold.metric.endswith("_ms") and not threshold.rule.startswith("count")
    return threshold_value(threshold) + " ms" * is_a_time


def threshold_value(threshold: ThresholdResult) -> str:
    if threshold.verdict == "inconclusive":
        return "too few samples" if threshold.count else "no samples"
    return "never came" if threshold.value is None else f"{threshold.value:g}"
