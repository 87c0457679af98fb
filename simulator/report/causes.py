"""Why a run did not pass: one cause for each fault, the most telling first. Every kind of report leads with these.

A fault takes in the checks and the limits that failed only because of it. Calls that were not measured take in the
thresholds that they left with no samples.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from more_itertools import map_reduce
from pydantic import BaseModel

from simulator.experiments.compare.samples import MISSING
from simulator.report import remedies
from simulator.report.experiments.cases import cases_of
from simulator.report.experiments.wording import has_broken
from simulator.report.groups import describe_group, title_of_a_group
from simulator.report.scope import is_a_recording
from simulator.report.text import describe_breach, describe_move, describe_threshold
from simulator.report.titles import TITLES, title_of, title_of_a_breach, title_of_a_doubt, title_of_a_limit
from simulator.runs.groups.judging import group_faults
from simulator.runs.results.breaches import Breach, Limit, breaches_of, failed_limits, fails_without
from simulator.runs.results.conclude import WORST_FIRST
from simulator.runs.results.result import CallResult, Change, RunResult, ThresholdResult
from simulator.scoring.metrics import all_metrics
from simulator.scoring.records import Finding, Sample, Verdict

CauseKind = Literal["run", "unreachable", "fault", "threshold", "baseline", "group", "load", "doubt", "experiment"]

_NEVER_CONNECTED = ("unreachable", "rejected", "no_answer")
_HAVE_THEIR_OWN_TIME = ("answered", "barge_in_success", "greeting_latency_ms")  # a latency at the same moment
_REPLY_LATENCIES = ("response_latency_ms", "meaningful_latency_ms", "recovery_latency_ms")


class Moment(BaseModel):
    call: str
    at_ms: float


class Cause(BaseModel):
    kind: CauseKind
    verdict: Verdict
    scenario: str | None = None  # None if it is of the whole run, or not of any one scenario
    about: str  # names it from run to run: a metric, how the calls ended, or a kind of doubt
    title: str  # such as "Did not stop when interrupted"
    detail: str  # what happened in its worst call, or the figure against its limit
    calls: list[str] = []  # the ids of those that show it, the worst first
    of_calls: int = 0  # how many could have shown it
    worst: Moment | None = None  # where to listen
    thresholds: list[ThresholdResult] = []  # that failed because of it
    changes: list[Change] = []  # from the baseline, which are for the worse because of it
    consequences: list[str] = []  # the other checks of its worst call that failed only because of it
    what_to_do: str | None = None  # names no flag, so that it suits a web page too

    def take_in(self, limit: Limit) -> None:
        if isinstance(limit, ThresholdResult):
            self.thresholds.append(limit)
        else:
            self.changes.append(limit)


def causes_of(result: RunResult) -> list[Cause]:
    """Empty for a run that passed, and for no other that has ended."""
    if result.verdict == "pass":
        return []
    found = list(_experiment(result)) if result.experiment else _of_calls_and_limits(result)
    placed = Counter(call.scenario for call in result.calls)
    for cause in found:
        cause.of_calls = len(result.calls) if cause.scenario is None else placed[cause.scenario]
    found.sort(key=lambda cause: (WORST_FIRST.index(cause.verdict), -len(cause.calls)))
    return [*_stopped(result), *found]


def _stopped(result: RunResult) -> Iterator[Cause]:
    if result.error:
        title = "The run could not go on" if result.calls else "No call could be placed"
        yield Cause(kind="run", verdict="error", about="not dialled", title=title, detail=result.error)
    if result.status == "cancelled":
        ended = sum(call.decided_by != "cancelled" for call in result.calls)
        detail = f"{ended} of its {result.planned_calls} calls had ended."
        yield Cause(kind="run", verdict="inconclusive", about="cancelled", title="The run was cancelled", detail=detail)


def _experiment(result: RunResult) -> Iterator[Cause]:
    *parts, whole = cases_of(result)
    broken = list(_doubts([call for call in result.calls if has_broken(call)]))
    yield from broken
    is_explained = broken and all(map(has_broken, result.calls))
    for name, verdict, lines in parts:
        if verdict != "pass" and not is_explained:
            yield Cause(kind="experiment", verdict=verdict, about=name, title=name, detail=lines[0])
    if whole.verdict != "pass" and not (is_explained or result.error or result.status != "finished"):
        title = "The experiment did not pass"
        yield Cause(kind="experiment", verdict=whole.verdict, about=whole.name, title=title, detail=whole.lines[0])


def _of_calls_and_limits(result: RunResult) -> list[Cause]:
    faults = _Faults(result)
    causes = [*faults.causes.values(), *_limits(result, faults), *_groups(result)]
    unsettled = {each.name for each in result.scenarios if each.verdict in ("error", "inconclusive")}
    # A few calls may go unmeasured in a scenario that gets its verdict, and they are no cause.
    is_open = not result.scenarios or any(
        not each.scenario and each.verdict == "inconclusive" for each in result.thresholds
    )
    doubted = [
        call
        for call in result.calls
        if call.verdict == "error" or (call.verdict == "inconclusive" and (is_open or call.scenario in unsettled))
    ]
    causes += _doubts(doubted)
    if not result.error and result.status == "finished":
        named = {call_id for cause in causes for call_id in cause.calls}
        causes += _unsettled(result, {call.scenario for call in result.calls if call.id in named})
    return causes


def _groups(result: RunResult) -> Iterator[Cause]:
    failed = {call.id for call in result.calls if call.verdict == "fail"}  # whose own cause has their dialogue
    by_title = map_reduce(group_faults(result), lambda each: (each.scenario, each.measure, title_of_a_group(each)))
    for (scenario, measure, title), own in by_title.items():
        misses = [miss for each in own for miss in each.rate.misses]
        yield Cause(
            kind="group",
            verdict="fail",
            scenario=scenario,
            about=measure,
            title=title,
            detail=" ".join(map(describe_group, own)),
            calls=list(dict.fromkeys(each.call for each in misses)),
            worst=next((Moment(**dict(each)) for each in misses if each.call not in failed), None),
            what_to_do=remedies.BY_GROUP[measure],
        )


class _Faults:
    """The faults that failed a call, or a threshold on their rate, each with the findings that follow from it."""

    def __init__(self, result: RunResult) -> None:
        self.causes: dict[tuple[object, ...], Cause] = {}
        self._of_call: dict[str, list[tuple[Finding, Cause]]] = {}
        broken = {(each.scenario, each.metric) for each in result.thresholds if each.verdict == "fail"}
        waived = {(each.scenario, each.metric) for each in result.thresholds if each.rule.startswith("rate")}
        for call in result.calls:
            findings = dict(enumerate(call.findings))
            faults = {
                at: {(None, each.metric), (call.scenario, each.metric)}
                for at, each in findings.items()
                if each.is_fault
            }
            has_failed = call.verdict == "fail"
            standing = [at for at, own in faults.items() if own & broken or (has_failed and not own & waived)]
            if has_failed and not standing:  # a result of 0.1.0, or one with no agent, marks no fault
                standing = list(faults) or [at for at, each in findings.items() if each.blame == "agent"]
            for place in dict.fromkeys(map(call.root_of, standing)):
                self._add(call, place)

    def _add(self, call: CallResult, place: int) -> None:
        root = call.findings[place]
        title, following = title_of(call, root), [each for each in call.findings if each.caused_by == place]
        key = (call.scenario, root.metric, title, root.step if root.check else None)
        if key not in self.causes:
            self.causes[key] = Cause(
                kind="fault",
                verdict="fail",
                scenario=call.scenario,
                about=root.metric or ("no agent" if call.answered_by else call.end_reason),
                title=title,
                detail=root.message,
                worst=Moment(call=call.id, at_ms=root.at_ms),
                consequences=list(dict.fromkeys(each.message for each in following if each.is_fault)),
                what_to_do=remedies.remedy_for_a_fault(call, root),
            )
        cause = self.causes[key]
        if cause.calls[-1:] != [call.id]:
            cause.calls.append(call.id)
        self._of_call.setdefault(call.id, []).extend((each, cause) for each in (root, *following))

    def behind(self, call_id: str, sample: Sample) -> Cause | None:
        """The fault that this sample only measures."""
        is_a_time = sample.metric.endswith("_ms")
        for finding, cause in self._of_call.get(call_id, ()):
            is_the_same = finding.metric == sample.metric or (is_a_time and finding.metric in _HAVE_THEIR_OWN_TIME)
            if is_the_same and finding.at_ms == sample.at_ms:
                return cause
        return None


def _limits(result: RunResult, faults: _Faults) -> list[Cause]:
    """A limit is a cause of its own only if it would fail without the faults, and times something of its own."""
    causes: list[tuple[Cause, set[tuple[str, float]]]] = []  # each with the moments that its limits time
    order, calls = {name: place for place, name in enumerate(all_metrics())}, {call.id: call for call in result.calls}
    for limit in sorted(failed_limits(result), key=lambda each: (isinstance(each, Change), order.get(each.metric, 0))):
        breaches = breaches_of(result, limit)
        behind = [cause for each in breaches if (cause := faults.behind(each.call, each.sample))]
        if behind and not fails_without(result, limit, lambda call, sample: bool(faults.behind(call, sample))):
            for cause in {id(each): each for each in behind}.values():
                cause.take_in(limit)
            continue
        own = [each for each in breaches if not faults.behind(each.call, each.sample)] or breaches
        cause, worst = _limit(limit, own, is_shared=len(own) < len(breaches)), {(each.call, each.at_ms) for each in own}
        is_a_time = cause.about.endswith("_ms")
        timed = {
            (each.call, sample.at_ms)
            for each in own
            for sample in calls[each.call].samples
            if is_a_time and sample.metric == cause.about
        }
        for earlier, moments in causes:
            if _is_the_same_fault(cause, earlier) or (is_a_time and worst and worst <= moments):
                earlier.take_in(limit)
                moments |= timed
                if cause.scenario == earlier.scenario:
                    earlier.calls = list(dict.fromkeys(earlier.calls + cause.calls))
                break
        else:
            causes.append((cause, timed))
    return [cause for cause, _ in causes]


def _is_the_same_fault(cause: Cause, earlier: Cause) -> bool:
    """An agent that is slow to reply is also slow after an interruption."""
    are_slow_replies = {cause.title, earlier.title} <= {TITLES[name][0] for name in _REPLY_LATENCIES}
    return (cause.title == earlier.title or are_slow_replies) and cause.scenario in (None, earlier.scenario)


def _limit(limit: Limit, breaches: Sequence[Breach], *, is_shared: bool) -> Cause:
    """If faults share the blame, its figure is partly theirs, so its own worst sample is given instead."""
    figure = describe_threshold(limit) if isinstance(limit, ThresholdResult) else describe_move(limit)
    metric = all_metrics().get(name := limit.metric.removesuffix(MISSING))
    is_reversed = isinstance(limit, ThresholdResult) and metric and (">" in limit.rule) != (metric.better == "higher")
    cause = Cause(
        kind="threshold" if isinstance(limit, ThresholdResult) else "baseline",
        verdict="fail",
        scenario=limit.scenario,
        about=name,
        title=title_of_a_breach(breaches[0]) if is_shared else title_of_a_limit(limit),
        detail=describe_breach(breaches[0]) if is_shared else figure,
        calls=[each.call for each in breaches],
        worst=Moment(call=breaches[0].call, at_ms=breaches[0].at_ms) if breaches else None,
        what_to_do=remedies.remedy_for_a_figure(name, breaches[0].sample) if breaches and not is_reversed else None,
    )
    cause.take_in(limit)
    return cause


def _doubts(calls: Sequence[CallResult]) -> Iterator[Cause]:
    """What befalls the line or this machine is one cause, whatever the scenario."""

    def key_of(call: CallResult) -> tuple[str | None, str]:
        is_of_the_scenario = call.decided_by not in ("call_broke", "ran_late", "line_unfit", None)
        return call.scenario if is_of_the_scenario else None, title_of_a_doubt(call)

    for (scenario, title), own in map_reduce(
        (each for each in calls if each.decided_by != "cancelled"), key_of
    ).items():
        by_message = map_reduce(own, lambda call: (finding := reason_for_doubt(call)) and finding.message)
        usual = max(by_message.values(), key=len)[0]
        finding, has_broken_off = (
            reason_for_doubt(usual),
            usual.verdict == "error" and usual.decided_by != "our_failure",
        )
        yield Cause(
            kind="unreachable" if usual.end_reason in _NEVER_CONNECTED else "doubt",
            verdict="error" if usual.verdict == "error" else "inconclusive",
            scenario=scenario,
            about=usual.end_reason if has_broken_off else usual.decided_by or "not measured",
            title=title,
            detail=finding.message if finding else "It was not measured.",
            calls=list(dict.fromkeys(each.id for each in (usual, *own))),
            worst=Moment(call=usual.id, at_ms=finding.at_ms) if finding and usual.duration_ms else None,
            what_to_do=remedies.remedy_for_a_doubt(usual),
        )


def reason_for_doubt(call: CallResult) -> Finding | None:
    """The finding that says why a call is an error, or inconclusive."""
    return min(call.findings, key=lambda each: ("simulator", "network", "agent").index(each.blame), default=None)


def _unsettled(result: RunResult, explained: set[str]) -> Iterator[Cause]:
    """What is left in doubt for a reason that no call gives. `explained` has the scenarios whose calls give one."""

    def doubt(kind: CauseKind, scenario: str | None, about: str, title: str, detail: str, to_do: str | None) -> Cause:
        words = {"about": about, "title": title, "detail": detail, "what_to_do": to_do}
        return Cause(kind=kind, verdict="inconclusive", scenario=scenario, **words)

    def is_explained(scenario: str | None) -> bool:
        return scenario in explained or (scenario is None and bool(explained))

    for each in result.scenarios:
        if each.reason and each.name not in explained:
            yield doubt("doubt", each.name, "not measured", "Too little was measured", each.reason, None)
    for limit in (each for each in result.thresholds if each.verdict == "inconclusive"):
        if limit.count or limit.lacks or not is_explained(limit.scenario):
            title = f"Could not judge {limit.metric}"
            to_do = remedies.remedy_for_a_threshold(limit, has_steps=not any(map(is_a_recording, result.calls)))
            yield doubt("threshold", limit.scenario, limit.metric, title, describe_threshold(limit), to_do)
    if (baseline := result.baseline) and baseline.verdict == "inconclusive":
        for change in (each for each in baseline.changes if each.outcome == "too_few"):
            title = f"Could not compare {change.metric} with the baseline"
            yield doubt("baseline", change.scenario, change.metric, title, describe_move(change), remedies.MORE_CALLS)
        if not (baseline.changes or explained):
            detail = "The two runs have no figure in common."
            yield doubt("baseline", None, "baseline", "Could not compare with the baseline", detail, None)
    if result.load and result.load.reason and any(call.duration_ms for call in result.calls):
        yield doubt("load", None, "load", "The load was not held", result.load.reason, None)
