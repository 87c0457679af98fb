"""A run's calls, as its list and its matrix show them."""

from collections.abc import Sequence

from pydantic import BaseModel

from simulator.report.causes import reason_for_doubt
from simulator.report.experiments.wording import describe_purpose, has_broken
from simulator.report.titles import title_of, title_of_a_doubt, title_of_a_limit
from simulator.runs.results.breaches import Breach, CallStatus, breaches_by_call, status_of
from simulator.runs.results.result import CallResult, RunResult


class Trouble(BaseModel):
    """The worst thing about a call, where its page opens."""

    title: str
    at_ms: float
    finding: int | None = None


class CallRow(BaseModel):
    id: str
    scenario: str
    params: dict[str, str]
    status: CallStatus
    trouble: Trouble | None
    end_reason: str
    duration_ms: float
    has_audio: bool
    counted: bool
    misses: int
    redials: int
    purpose: str | None  # these two are of an experiment's call
    has_broken: bool


def call_rows(result: RunResult) -> list[CallRow]:
    breaches = breaches_by_call(result)
    return [
        CallRow(
            id=call.id,
            scenario=call.scenario,
            params=call.params,
            status=status_of(call, breaches.get(call.id, [])),
            trouble=trouble_in(call, breaches.get(call.id, [])),
            end_reason=call.end_reason,
            duration_ms=call.duration_ms,
            has_audio=call.recording is not None,
            counted=call.counted,
            misses=call.misses,
            redials=len(call.redials),
            purpose=describe_purpose(call, result.experiment) if result.experiment else None,
            has_broken=has_broken(call),
        )
        for call in result.calls
    ]


def trouble_in(call: CallResult, breaches: Sequence[Breach]) -> Trouble | None:
    """It is what gives the call its status. In a call that passed, it is a miss that a threshold allows."""
    if breaches and call.verdict != "fail":
        breach = breaches[0]
        place = finding_of(call, breach)
        return Trouble(title=title_of_a_limit(breach.limit), at_ms=breach.at_ms) if place is None else _at(call, place)
    if call.verdict in ("error", "inconclusive"):
        reason = reason_for_doubt(call)
        place = call.findings.index(reason) if reason else None
        return Trouble(title=title_of_a_doubt(call), at_ms=reason.at_ms if reason else 0, finding=place)
    misses = [place for place, each in enumerate(call.findings) if each.blame == "agent"]
    return _at(call, min(misses, key=lambda place: not call.findings[place].is_fault)) if misses else None


def finding_of(call: CallResult, breach: Breach) -> int | None:
    """The place of the finding that tells of the same thing. A time that never came is told by its fault."""
    for place, each in enumerate(call.findings):
        is_the_same = each.metric == breach.sample.metric or (each.is_fault and breach.value is None)
        if is_the_same and each.at_ms == breach.at_ms:
            return place
    return None


def _at(call: CallResult, place: int) -> Trouble:
    root = call.root_of(place)
    return Trouble(title=title_of(call, call.findings[root]), at_ms=call.findings[root].at_ms, finding=root)
