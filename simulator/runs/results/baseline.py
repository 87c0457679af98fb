"""Compares a run with an earlier one. A change fails only if it is both beyond noise and large enough to matter."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from simulator.experiments.compare.intervals import fixed_interval
from simulator.experiments.compare.samples import FALSE_ALARMS, known_samples, share_missing, unusual_uncertainty
from simulator.runs.results.folder import load_result
from simulator.runs.results.result import CallResult, Change, Comparison, Criteria, RunResult
from simulator.scoring.metrics import all_metrics
from simulator.scoring.metrics.definition import Metric
from simulator.scoring.records import Sample
from simulator.spec.errors import InputError, Problem

LEAST_SHARE = 0.1  # of a time in the baseline

# These two are in multiples of what matters. At 1, a real agent that has not changed would often be inconclusive.
_MOST_NOISE = 3
_MUST_SHOW = 5
_LEAST_SPREAD = 0.02  # of what matters. Calls that agree to the millisecond still have some noise.


@dataclass(frozen=True)
class _Pair:
    """One metric's values in both runs, by call."""

    scenario: str
    metric: Metric
    before: list[list[float]]
    after: list[list[float]]
    uncertainty: float = 0  # of the change in its mean

    @property
    def means(self) -> tuple[float, float]:
        """The turns of one call share its luck, so the call is the unit."""
        return fmean(map(fmean, self.before)), fmean(map(fmean, self.after))

    @property
    def matters(self) -> float:
        return max(self.metric.matters, 0 if self.metric.unit == "rate" else LEAST_SHARE * abs(self.means[0]))

    @property
    def is_too_close_to_tell(self) -> bool:
        before, after = self.means
        worse_by = after - before if self.metric.better == "lower" else before - after
        return worse_by - self.uncertainty < self.matters <= worse_by + self.uncertainty

    @property
    def least_spread(self) -> float:
        return max(self.matters * _LEAST_SPREAD, 1e-9)

    @property
    def shows_it_is_noise(self) -> bool:
        """A test that finds nothing says little, unless the change is small and a large one would have shown."""
        calls = list(map(fmean, self.before)), list(map(fmean, self.after))
        if (interval := fixed_interval([calls], FALSE_ALARMS, self.least_spread)) is None:
            return False
        (before, after), (low, high) = self.means, interval
        return abs(after - before) < _MOST_NOISE * self.matters and (high - low) / 2 <= _MUST_SHOW * self.matters

    @property
    def varies(self) -> bool:
        return len({value for values in self.before + self.after for value in values}) > 1


def load_baseline(folder: Path, terms: Mapping[str, Criteria]) -> RunResult:
    """Raises InputError unless the scenarios that the two runs share are the same stimuli."""
    baseline = load_result(folder, "--baseline")
    shared = [scenario for scenario in baseline.scenarios if scenario.name in terms]
    problems = []
    if not shared:
        names = ", ".join(scenario.name for scenario in baseline.scenarios) or "none"
        problems.append(f"{folder} has none of this run's scenarios, so there is nothing to compare. It has: {names}.")
    for scenario in shared:
        if differing := stimulus_changes(terms[scenario.name], scenario.terms):
            problems.append(
                f'"{scenario.name}" is not the same stimulus as in {folder}: it differs in {", ".join(differing)}. '
                "Make a new baseline with the scenario as it is now."
            )
        elif not any(call.counted for call in baseline.calls if call.scenario == scenario.name):
            problems.append(f'no call of "{scenario.name}" was measured in {folder}. Choose another baseline.')
    if problems:
        raise InputError(*(Problem(problem, "--baseline") for problem in problems))
    return baseline


def stimulus_changes(ours: Criteria, theirs: Criteria) -> list[str]:
    return [part for part in ours.stimulus | theirs.stimulus if ours.stimulus.get(part) != theirs.stimulus.get(part)]


def compare_with_baseline(result: RunResult, baseline: RunResult) -> Comparison:
    known = {scenario.name for scenario in baseline.scenarios}
    names = [scenario.name for scenario in result.scenarios]
    pairs = [pair for name in names for pair in _pairs(name, baseline.calls, result.calls)]
    # Holm's method, over every figure that chance could have moved, and not only those that it did move.
    tests = max(1, sum(pair.varies for pair in pairs))
    changes = [_change(pair, FALSE_ALARMS / tests) for pair in pairs]
    tested = sorted((c for c in changes if c.outcome == "within_noise"), key=lambda change: change.p_value or 0)
    metrics = {pair.metric.name: pair.metric for pair in pairs}
    for rank, change in enumerate(tested):
        if (change.p_value or 0) > FALSE_ALARMS / (tests - rank):
            break
        change.outcome = "worse" if _is_worse(change, metrics[change.metric]) else "better"
    is_open = not changes
    for pair, change in zip(pairs, changes, strict=True):
        if change.outcome == "within_noise" and not pair.shows_it_is_noise:
            change.outcome = "too_few"
        is_open |= change.outcome == "too_few" and (_is_worse(change, pair.metric) or pair.is_too_close_to_tell)
    return Comparison(
        run_id=baseline.id,
        verdict="fail" if any(each.outcome == "worse" for each in changes) else "inconclusive" if is_open else "pass",
        changes=changes,
        not_compared=[name for name in names if name not in known],
    )


def uncertain_changes(result: RunResult, baseline: RunResult) -> Iterator[str]:
    pairs = (pair for scenario in result.scenarios for pair in _pairs(scenario.name, baseline.calls, result.calls))
    for pair in (each for each in pairs if each.is_too_close_to_tell):
        yield (
            f"{pair.scenario}: whether {pair.metric.name} is worse than in the baseline is too close to tell, since "
            f"the change may be off by {pair.uncertainty:.0f} ms. Repeat the less certain run on a less busy machine."
        )


def least_changes_for_the_worse(baseline: RunResult) -> Iterator[Change]:
    """For each figure, the smallest change that could fail a later run."""
    for scenario in baseline.scenarios:
        pairs = {pair.metric.name: pair for pair in _pairs(scenario.name, baseline.calls, baseline.calls)}
        for name, pair in pairs.items():
            before = pair.means[0]
            after = before + pair.matters * (1 if pair.metric.better == "lower" else -1)
            yield Change(scenario=scenario.name, metric=name, before=before, after=after)
            if (missing := share_missing(pair.metric)).name not in pairs and pair.metric.unit != "rate":
                yield Change(scenario=scenario.name, metric=missing.name, before=0, after=missing.matters)


def _pairs(scenario: str, earlier: Sequence[CallResult], later: Sequence[CallResult]) -> Iterator[_Pair]:
    for metric in all_metrics().values():
        samples = [_by_call(calls, scenario, metric) for calls in (earlier, later)]
        sides = [[[each.value for each in own] for own in calls] for calls in samples]
        if not (metric.better and all(sides)):
            continue
        came = [[found for values in calls if (found := [v for v in values if v is not None])] for calls in sides]
        if all(came):
            yield _Pair(scenario, metric, came[0], came[1], sum(map(unusual_uncertainty, samples)))
        if came != sides:
            missing = ([[float(value is None) for value in values] for values in calls] for calls in sides)
            yield _Pair(scenario, share_missing(metric), next(missing), next(missing))


def has_worsened(metric: Metric, before: list[list[float]], after: list[list[float]], level: float) -> bool | None:
    """Compares values that are grouped by call. None if it is worse by enough to matter, but that may be chance."""
    change = _change(_Pair("", metric, before, after), level)
    if change.outcome == "unchanged" or not _is_worse(change, metric):
        return False
    return (change.p_value is not None and change.p_value <= level) or None


def _by_call(calls: Sequence[CallResult], scenario: str, metric: Metric) -> list[list[Sample]]:
    found = (known_samples(call.samples, metric) for call in calls if call.scenario == scenario)
    return [samples for samples in found if samples]


def _is_worse(change: Change, metric: Metric) -> bool:
    return ((change.after or 0) > (change.before or 0)) == (metric.better == "lower")


def _change(pair: _Pair, level: float) -> Change:
    metric, before, after, matters = pair.metric, pair.before, pair.after, pair.matters
    old, new = ([fmean(values) for values in calls] for calls in (before, after))
    change = Change(scenario=pair.scenario, metric=metric.name, before=round(fmean(old), 4), after=round(fmean(new), 4))
    if pair.is_too_close_to_tell:
        return change.model_copy(update={"outcome": "too_few"})
    if abs((change.after or 0) - (change.before or 0)) < matters or change.after == change.before:
        return change
    all_or_none = [[0.0] * sum(map(len, before))], [[1.0] * sum(map(len, after))]
    if min(len(old), len(new)) < 2 or (metric.is_yes_or_no and _fisher(*all_or_none) > level):
        return change.model_copy(update={"outcome": "too_few"})
    p_value = _welch(old, new, pair.least_spread)
    if metric.is_yes_or_no:  # a few calls can agree by chance, which only the counts show
        p_value = max(p_value, _fisher(before, after))
    return change.model_copy(update={"outcome": "within_noise", "p_value": p_value})


def _welch(old: list[float], new: list[float], least_spread: float) -> float:
    from scipy import stats

    figures = [figure for side in (old, new) for figure in (fmean(side), max(stdev(side), least_spread), len(side))]
    return float(stats.ttest_ind_from_stats(*figures, equal_var=False).pvalue)


def _fisher(*sides: list[list[float]]) -> float:
    from scipy import stats

    counts = [[sum(values.count(outcome) for values in calls) for outcome in (0, 1)] for calls in sides]
    return float(stats.fisher_exact(counts).pvalue)
