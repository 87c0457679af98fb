"""Thresholds on the scores that backends give, written `backend.NAME`."""

from collections.abc import Iterator, Mapping, Sequence

from simulator.runs.plan.plan import Plan
from simulator.runs.results.result import CallResult, Delivery
from simulator.scoring.records import Sample
from simulator.spec.config.backends import SCORE_PREFIX, Backend
from simulator.spec.scenario.threshold import Threshold


def scores_for(metric: str, deliveries: Mapping[str, Delivery]) -> list[float]:
    """`backend.NAME` is the score of that name from every backend, and `backend.BACKEND.NAME` from one."""
    return [
        value
        for backend, delivery in deliveries.items()
        for name, value in delivery.scores.items()
        if _is_named(metric, backend, name)
    ]


def reasons_for_no_score(metric: str, deliveries: Mapping[str, Delivery]) -> list[str]:
    """From each backend that has finished with the metric, and has given it no number."""
    return [
        f'backend "{backend}" says that {why}'
        for backend, delivery in deliveries.items()
        for name, why in delivery.unscored.items()
        if _is_named(metric, backend, name)
    ]


def _is_named(metric: str, backend: str, name: str) -> bool:
    return metric.removeprefix(SCORE_PREFIX) in (name, f"{backend}.{name}")


def score_samples(call: CallResult) -> Iterator[Sample]:
    """A call that was not measured gives none, whatever a backend made of it."""
    for delivery in call.deliveries.values() if call.counted else ():
        for name, value in delivery.scores.items():
            yield Sample(metric=SCORE_PREFIX + name, value=value, at_ms=0, step=None)


def is_settled_by_a_few(rule: Threshold) -> bool:
    """Whether it stays broken, whatever the missing scores would have been."""
    return (rule.statistic, rule.comparison[0]) in (("min", ">"), ("max", "<"), ("count", "<"))


def wanted_scores(plan: Plan, scenario: str) -> list[str]:
    if plan.experiment:  # its calls go to no backend
        return []
    named = (*plan.terms[scenario].thresholds, *plan.options.thresholds)
    return [metric for metric in named if metric.startswith(SCORE_PREFIX)]


def may_yet_get_a_score(wanted: Sequence[str], deliveries: Mapping[str, Delivery]) -> bool:
    """A quick backend's score does not end the wait, since a slower one may give a worse one of that name."""
    unsent = ("pending", "retrying")
    at_work = [name for name, each in deliveries.items() if each.awaits_scores or each.status in unsent]
    for metric in wanted:
        named = [name for name in deliveries if metric.startswith(f"{SCORE_PREFIX}{name}.")]
        awaited = ({name: deliveries[name]} for name in named or deliveries if name in at_work)
        if any(not (scores_for(metric, each) or reasons_for_no_score(metric, each)) for each in awaited):
            return True
    return False


def score_timeout_s(plan: Plan, backends: Mapping[str, Backend]) -> float:
    own = [scenario.score_timeout for scenario in plan.scenarios if wanted_scores(plan, scenario.name)] or [None]
    usual = max((backend.score_timeout for backend in backends.values()), default=0)
    return max(usual if timeout is None else timeout for timeout in own) / 1000
