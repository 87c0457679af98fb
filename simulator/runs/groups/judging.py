"""A run's groups, and the verdict of a scenario that has rules for them."""

from collections.abc import Iterator
from typing import NamedTuple

from simulator.runs.groups.comparison import groups_of
from simulator.runs.groups.records import EVERYONE, CallerGroup, GroupMeasure, GroupRate
from simulator.runs.results.result import RunResult, ScenarioResult
from simulator.spec.scenario.groups import GroupRules

_NO_GROUPS = "There are no groups to compare. That takes several personas, with different tags."
_NOT_COMPARED = (
    "No group could be compared with the others: that takes six voices or more, in the same conditions. "
    'Add personas, or set "none_worse: false" under "groups".'
)
_NO_HEARING = (
    "Whether the agent misheard was not measured: it reported no transcript, and was not heard to ask for a line again "
    'or to read a number back. To get its transcript, give the target a "collector".'
)


class GroupFault(NamedTuple):
    scenario: str
    group: CallerGroup
    measure: GroupMeasure
    rate: GroupRate
    limit: float | None = None  # that it is beyond. None: it is worse than the others.


def add_groups(result: RunResult) -> None:
    """Where scenarios have rules for them, the groups are of those scenarios' calls alone."""
    judged = _with_rules(result)
    names = {each.name for each in judged or result.scenarios}
    result.groups = groups_of([call for call in result.calls if call.scenario in names])
    failed = {each.scenario for each in group_faults(result)}
    for scenario in judged:
        if scenario.name in failed:
            scenario.verdict, scenario.reason = "fail", None
        elif scenario.verdict == "pass" and (reason := _why_unsettled(result.groups, scenario.terms.groups)):
            scenario.verdict, scenario.reason = "inconclusive", reason
    is_unsaid = judged and all(each.reason != _NO_HEARING for each in judged)
    if is_unsaid and result.groups and result.groups[0].calls and not result.groups[0].misheard:
        result.warnings.append(_NO_HEARING)


def group_faults(result: RunResult) -> Iterator[GroupFault]:
    for scenario in _with_rules(result):
        rules = scenario.terms.groups
        assert rules
        for group in result.groups:
            for measure, rate in group.rates.items():
                limit = rules.max_misheard if (group.tag, measure) == (EVERYONE, "misheard") else None
                if rate and limit is not None and rate.rate > limit:
                    yield GroupFault(scenario.name, group, measure, rate, limit)
                elif rate and rate.is_worse and rules.none_worse:
                    yield GroupFault(scenario.name, group, measure, rate)


def _with_rules(result: RunResult) -> list[ScenarioResult]:
    return [each for each in result.scenarios if each.terms.groups]


def _why_unsettled(groups: list[CallerGroup], rules: GroupRules | None) -> str | None:
    if not groups:
        return _NO_GROUPS
    if unmeasured := [each.name for each in groups if not (each.answered or each.cut_off)]:
        return f"Nothing was measured for {', '.join(unmeasured)}."
    needs_hearing = rules and rules.max_misheard is not None and not rules.misheard_is_optional
    if needs_hearing and not groups[0].misheard:
        return _NO_HEARING
    is_compared = any(rate and rate.p_value is not None for each in groups for rate in each.rates.values())
    return _NOT_COMPARED if rules and rules.none_worse and not is_compared else None
