"""How the agent's latency and failures change with the number of calls that are up at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from simulator.experiments.compare.samples import FALSE_ALARMS, share_missing
from simulator.runs.results.baseline import has_worsened
from simulator.runs.results.result import CallResult, Knee, Load, LoadLevel, LoadProfile
from simulator.scoring.metrics.replies import response_latency_ms
from simulator.scoring.statistics import distribution

_LEVELS = 10
_REPLIES = ("response_latency_ms", "recovery_latency_ms")
_ENOUGH_OF_THE_LOAD = 0.9  # a line is idle for a moment between its calls
_ENOUGH_CALLS = 5
_WHY_IDLE = "Lines stay idle if calls are held back or refused, or if the dial rate is too low for calls this short."

_Cause = Literal["latency", "failures"]
_ByCall = list[list[float]]


@dataclass
class _Level:
    low: int
    high: int
    latencies: _ByCall = field(default_factory=list)
    failures: _ByCall = field(default_factory=list)  # 1 or 0 for each call
    unmeasured: int = 0

    def values(self, cause: _Cause) -> _ByCall:
        """A reply that never came has no place in a mean. It counts as a failure."""
        came = ([value for value in values if math.isfinite(value)] for values in self.latencies)
        return self.failures if cause == "failures" else [values for values in came if values]

    def shown(self) -> LoadLevel:
        ascending = _ascending(self.latencies)
        return LoadLevel(
            low=self.low,
            high=self.high,
            calls=len(self.failures),
            failed=self.failures.count([1]),
            unmeasured=self.unmeasured,
            latency=distribution(ascending, "ms") if ascending else None,
        )


class _Traffic:
    """How many calls were up at each moment, from their dials to their ends."""

    def __init__(self, spans: Sequence[tuple[float, float]]) -> None:
        self._starts, self._ends = np.sort(np.array(spans).reshape(-1, 2), axis=0).T
        self._at_each_start = np.arange(1, len(spans) + 1) - np.searchsorted(self._ends, self._starts, "left")
        self.peak = int(self._at_each_start.max(initial=0))
        self.first_dial, self.last_dial = (float(self._starts[at]) if spans else 0.0 for at in (0, -1))

    def at(self, moment: float) -> int:
        return int(np.searchsorted(self._starts, moment, "right") - np.searchsorted(self._ends, moment, "left"))

    def most_during(self, start: float, end: float) -> int:
        begun = slice(np.searchsorted(self._starts, start, "left"), np.searchsorted(self._starts, end, "right"))
        return int(self._at_each_start[begun].max())

    def mean_during(self, start: float, end: float) -> float:
        return float((self._ends.clip(start, end) - self._starts.clip(start, end)).sum() / (end - start))


def judge_load(profile: LoadProfile, calls: Sequence[CallResult]) -> Load:
    dialled = [(call, span) for call in calls if (span := _span_of(call))]
    traffic = _Traffic([span for _, span in dialled])
    hold_from = traffic.first_dial + profile.ramp_s
    reached = traffic.mean_during(hold_from, hold_from + profile.duration_s) if profile.duration_s else traffic.peak
    levels = _levels(dialled, traffic)
    knee, summary = _knee(levels)
    reason = None
    if reached < _ENOUGH_OF_THE_LOAD * profile.concurrency:
        how = "on average through the hold" if profile.duration_s else "at most"
        calls_up = f"{round(reached, 1):g} calls were up at once {how}"
        reason = f"{calls_up}, and {profile.concurrency} were asked for. {_WHY_IDLE}"
    return Load(
        **profile.model_dump(include=set(LoadProfile.model_fields)),
        reached=round(reached, 1),
        levels=[level.shown() for level in levels],
        knee=knee,
        summary=summary,
        reason=reason,
    )


def band(level: LoadLevel | _Level) -> str:
    return str(level.low) if level.low == level.high else f"{level.low} to {level.high}"


def _span_of(call: CallResult) -> tuple[float, float] | None:
    """`ended_at` comes after the `verify` hook, when the line has long been free."""
    if call.dialled_at is None:
        return None
    start, end = call.dialled_at.timestamp(), call.ended_at.timestamp()
    if call.answered_at:
        end = min(end, call.answered_at.timestamp() + (call.duration_ms - call.answered_ms) / 1000)
    return start, max(start, end)


def _has_failed(call: CallResult) -> bool | None:
    """None if that is not known. A miss counts even where a threshold allows it."""
    if call.verdict == "error":
        return None if any(finding.blame == "simulator" for finding in call.findings) else True
    if call.verdict == "fail" or any(finding.is_fault for finding in call.findings):
        return True
    return False if call.counted and call.decided_by != "report_missing" else None


def _levels(dialled: Sequence[tuple[CallResult, tuple[float, float]]], traffic: _Traffic) -> list[_Level]:
    """A reply counts at the load of its moment, and a call at the highest that it met."""
    count = min(_LEVELS, traffic.peak)
    levels = [_Level(traffic.peak * at // count + 1, traffic.peak * (at + 1) // count) for at in range(count)]

    def place_of(calls: int) -> int:
        return max(0, math.ceil(calls * count / traffic.peak) - 1)

    for call, span in dialled:
        level = levels[place_of(traffic.most_during(*span))]
        if (has_failed := _has_failed(call)) is None:
            level.unmeasured += 1
        else:
            level.failures.append([float(has_failed)])
        by_place: dict[int, list[float]] = {}
        for sample in call.samples:
            if sample.metric in _REPLIES and call.answered_at:
                moment = call.answered_at.timestamp() + (sample.at_ms - call.answered_ms) / 1000
                place = place_of(traffic.at(moment))
                # As the last calls end, the load is light but the agent may still be catching up.
                if moment <= traffic.last_dial or place == count - 1:
                    by_place.setdefault(place, []).append(math.inf if sample.value is None else sample.value)
        for place, values in by_place.items():
            levels[place].latencies.append(values)
    return [level for level in levels if level.latencies or level.failures or level.unmeasured]


def _knee(levels: Sequence[_Level]) -> tuple[Knee | None, str]:
    causes: tuple[_Cause, ...] = ("latency", "failures")
    for at, level in enumerate(levels):
        for cause in causes:
            # A brief slowdown is no knee, so the heavier loads together must be worse too.
            if _is_worse(levels, at, at + 1, cause) and _is_worse(levels, at, len(levels), cause):
                return Knee(low=level.low, high=level.high, cause=cause), _tell_of_knee(levels, at, cause)
    if levels and all(_is_worse(levels, len(levels) - 1, len(levels), cause) is False for cause in causes):
        return None, f"No knee up to {levels[-1].high} calls at once: replies were no slower, and no more calls failed."
    return None, "Too few calls were measured at different loads to find a knee. Use a ramp of ten call lengths."


def _lighter(levels: Sequence[_Level], at: int, cause: _Cause) -> _ByCall:
    """Latency is compared with the lightest loads alone, or a steady rise would never show."""
    values: _ByCall = []
    for level in levels[:at]:
        if cause == "failures" or len(values) < _ENOUGH_CALLS:
            values = values + level.values(cause)
    return values


def _is_worse(levels: Sequence[_Level], start: int, end: int, cause: _Cause) -> bool | None:
    """None if there are too few calls to tell."""
    before = _lighter(levels, start, cause)
    after = [each for level in levels[start:end] for each in level.values(cause)]
    if min(len(before), len(after)) < _ENOUGH_CALLS:
        return None
    metric = response_latency_ms if cause == "latency" else share_missing(response_latency_ms)
    return has_worsened(metric, before, after, FALSE_ALARMS / (2 * len(levels)))


def _tell_of_knee(levels: Sequence[_Level], at: int, cause: _Cause) -> str:
    before, after = _ascending(_lighter(levels, at, cause)), _ascending(levels[at].values(cause))
    if cause == "failures":
        change = f"{sum(after):.0f} of {len(after)} calls failed, against {sum(before):.0f} of {len(before)} below"
    else:
        slow, quick = (f"{sum(each) / len(each):.0f} ms" for each in (after, before))
        change = f"replies took {slow} on average, against {quick} at the lightest load"
    return f"The knee is at {band(levels[at])} calls at once: {change}."


def _ascending(by_call: _ByCall) -> list[float]:
    return sorted(value for values in by_call for value in values)
