"""Why a call was placed again."""

from simulator.report.causes import reason_for_doubt
from simulator.report.text import one_line
from simulator.report.titles import title_of_a_doubt
from simulator.runs.results.result import CallResult

_LONGEST_REASON = 300


def attempts_before(call: CallResult) -> list[CallResult]:
    """Each that was followed by another, as far as the call's result tells of it."""
    return [call.model_copy(update=dict(each) | {"verdict": "inconclusive"}) for each in call.redials]


def describe_doubt(attempt: CallResult) -> str:
    return one_line(describe_doubt_in_full(attempt), _LONGEST_REASON)


def describe_doubt_in_full(attempt: CallResult) -> str:
    finding = reason_for_doubt(attempt)
    return f"{title_of_a_doubt(attempt)}. {finding.message if finding else ''}".rstrip()
