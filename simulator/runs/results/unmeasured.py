"""Whether enough of a scenario was measured for a verdict."""

from collections import Counter
from collections.abc import Sequence

from simulator.runs.results.result import CallResult, Criteria
from simulator.scoring.rules.verdicts import IN_DOUBT_AS_A_WHOLE


def too_little_measured(terms: Criteria, calls: Sequence[CallResult]) -> str | None:
    """A gate must not be flaky, so a few unmeasured calls or cues are let through."""
    allowed, planned = f"max_unmeasured is {terms.max_unmeasured * 100:g}%", terms.planned_calls
    counted = [call for call in calls if call.counted]
    if not counted:
        return "No call was measured."
    in_doubt = sum(call.decided_by in IN_DOUBT_AS_A_WHOLE for call in counted)
    if (unmeasured := planned - len(counted) + in_doubt) / planned > terms.max_unmeasured:
        return f"{unmeasured} of {planned} calls were not measured, and {allowed}."
    if reason := _too_few_trials(counted, terms.max_unmeasured):
        return reason
    if not (terms.cues or terms.protocols) and sum(call.verdict == "inconclusive" for call in counted) > in_doubt:
        return "Not every interruption could be measured."  # of a recording, whose cues nobody planned
    measured = measured_cues(counted)
    for step, cue in terms.cues.items():
        if not measured[step]:
            return f"The {cue} (step {step}) was never measured."
    cues = len(terms.cues) * len(counted)
    if cues and (missed := cues - sum(measured[step] for step in terms.cues)) / cues > terms.max_unmeasured:
        return f"{missed} of {cues} cues were not measured, and {allowed}."
    return None


def _too_few_trials(calls: Sequence[CallResult], allowed: float) -> str | None:
    """Trials that only lack a judge are left out, unless there are no others."""
    trials = [trial for call in calls for trial in call.trials]
    tries = [(each.name, each.is_measured) for each in trials if (each.timing or each.content) != "not_judged"]
    if trials and not tries:
        return "Its trials need a judge, and there is none."
    tries += [(f"The revision (step {each.step})", bool(each.outcome)) for call in calls for each in call.revisions]
    measured = {name for name, is_measured in tries if is_measured}
    if never := next((name for name, _ in tries if name not in measured), None):
        return f"{never} was never measured."
    if (missed := sum(not is_measured for _, is_measured in tries)) > allowed * len(tries):
        return f"{missed} of {len(tries)} trials were not measured, and max_unmeasured is {allowed * 100:g}%."
    return None


def measured_cues(calls: Sequence[CallResult]) -> Counter[int]:
    """For each step, the number of calls in which its cue was measured."""
    by_call = ({event.step for event in call.events if event.is_measured_cue} for call in calls)
    return Counter(step for steps in by_call for step in steps)
