"""The rules that every experiment keeps: its budget, and what ends it early."""

from collections.abc import Sequence
from typing import Protocol

from simulator.experiments.compare import search as compare
from simulator.experiments.design import ExperimentKind, NextCall, Placed, SearchState
from simulator.experiments.hunt import search as hunt
from simulator.experiments.probes import search as probe
from simulator.experiments.records import Conclusion
from simulator.spec.scenario.scenario import Scenario

_BROKEN_IN_A_ROW = 3


class Search(Protocol):
    def next_calls(self, state: SearchState, sources: Sequence[Scenario]) -> list[NextCall]:
        """The calls that can be placed at once, all to one target. Those that matter most come first."""

    def conclude(self, state: SearchState) -> Conclusion: ...


_SEARCHES: dict[ExperimentKind, Search] = {"probe": probe, "hunt": hunt, "compare": compare}


def next_round(state: SearchState, sources: Sequence[Scenario]) -> list[NextCall]:
    """Empty once the experiment is over."""
    if state.calls_left <= 0 or _last_of_a_breakdown(state):
        return []
    return _SEARCHES[state.spec.kind].next_calls(state, sources)[: state.calls_left]


def conclusion_of(state: SearchState) -> Conclusion:
    conclusion = _SEARCHES[state.spec.kind].conclude(state)
    if broken := _last_of_a_breakdown(state):
        cause = next((each.message for each in broken.score.findings if each.blame != "agent"), "")
        target = state.spec.targets[broken.design.target]
        conclusion.summary = f"It stopped, since its calls to {target} ended in errors. {cause}".strip()
        conclusion.verdict = "fail" if conclusion.verdict == "fail" else "error"
    return conclusion


def _last_of_a_breakdown(state: SearchState) -> Placed | None:
    """The budget is not spent on a target that has never been reached, or no longer is."""
    telling = [call for call in state.calls if call.score.end_reason != "worker_lost"]  # which is no target's doing
    for target in range(len(state.spec.targets)):
        latest = [call for call in telling if call.design.target == target][-_BROKEN_IN_A_ROW:]
        if latest and all(call.score.verdict == "error" for call in latest):
            return latest[-1]
    return None
