"""Holds a probe to a threshold or a baseline. Both go by its interval, so a probe that was not found counts too."""

import math
from typing import Literal

from simulator.experiments.probes.names import PROBES
from simulator.experiments.records import ProbeResult
from simulator.scoring.records import Verdict
from simulator.spec.scenario.threshold import Threshold


def judge_limit(probe: ProbeResult, rule: Threshold) -> Verdict:
    at_the_ends = [rule.holds(end) for end in _bounds(probe)]
    return "pass" if all(at_the_ends) else "inconclusive" if any(at_the_ends) else "fail"


def change_in(name: str, before: ProbeResult, after: ProbeResult) -> Literal["unchanged", "too_few", "changed"]:
    if after.outcome == "not_measured":
        return "too_few"
    (old_low, old_high), (low, high) = _bounds(before), _bounds(after)
    are_apart = low > old_high or high < old_low
    if before.value is None or after.value is None:
        return "changed" if are_apart else "unchanged" if before.value == after.value else "too_few"
    matters = PROBES[name].matters
    if abs(after.value - before.value) >= matters:
        return "changed" if are_apart else "too_few"
    is_vague = max(high - low, old_high - old_low) > 4 * matters  # so two close values show nothing
    return "too_few" if is_vague else "unchanged"


def _bounds(probe: ProbeResult) -> tuple[float, float]:
    return -math.inf if probe.low is None else probe.low, math.inf if probe.high is None else probe.high
