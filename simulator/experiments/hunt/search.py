"""A hunt: one plain call to learn the agent's moments, then a sweep of cues, which pauses to follow up each failure."""

import math
from collections.abc import Sequence
from functools import cached_property

from simulator.experiments.design import MOST_SURVEYS, SURVEY, NextCall, Placed, SearchState
from simulator.experiments.hunt.candidate import SuspectedRace
from simulator.experiments.hunt.scenarios import CallMaker
from simulator.experiments.hunt.survey import Survey
from simulator.experiments.hunt.sweep import Sweeper
from simulator.experiments.hunt.symptoms import failures_in
from simulator.experiments.hunt.trials import CueTrial, cue_trials_in
from simulator.experiments.readings import is_fit
from simulator.experiments.records import Conclusion, RaceWindow, Sweep
from simulator.scoring.records import Verdict
from simulator.spec.scenario.scenario import Scenario

_SWEEP = "sweep"
_CALLS_IN_A_ROUND = 3
_TO_REPEAT_A_FAILURE = 5  # a sweep that has found nothing and is not complete leaves only these
_MOST_KEPT_BACK, _SHARE_KEPT_BACK = 30, 0.4  # of the budget, to follow up a failure that is found late


def next_calls(state: SearchState, sources: Sequence[Scenario]) -> list[NextCall]:
    maker, survey = CallMaker(sources[0]), _survey(state)
    surveys = sum(call.design.purpose == SURVEY for call in state.calls)
    if surveys < MOST_SURVEYS and (survey is None or (survey.own_failures and surveys == len(state.calls))):
        return [maker.survey()]
    if survey is None:
        return []
    hunt, budget = _Hunt(state, survey), state.spec.budget
    for candidate in hunt.candidates:
        if wanted := candidate.follow_ups(state.calls_left):
            return [
                maker.with_cues(each.recipe, survey, each.purpose, candidate.first.id, each.without) for each in wanted
            ]
    kept_back = round(min(_MOST_KEPT_BACK, _SHARE_KEPT_BACK * budget))
    free = state.calls_left - (kept_back // 2 if hunt.windows else min(kept_back, _TO_REPEAT_A_FAILURE))
    count = min(free, max(_CALLS_IN_A_ROUND, state.concurrency))
    recipes = hunt.sweeper(hunt.own_trials).next_recipes(count, max(1, budget - kept_back - surveys), hunt.most_lines)
    return [maker.with_cues(each, survey, _SWEEP) for each in recipes]


def conclude(state: SearchState) -> Conclusion:
    if (survey := _survey(state)) is None:
        if not any(is_fit(call.score) for call in state.calls):
            return Conclusion("inconclusive", "No call was measured.")
        said = (each.message for call in state.calls[-1:] for each in call.score.findings)
        why = "The agent was not heard to answer two lines of a call with no cue, so there was nothing to search."
        return Conclusion("inconclusive", f"{why} {next(said, '')}".strip())
    hunt = _Hunt(state, survey)
    sweeps = hunt.sweeper(
        [*hunt.own_trials, *(trial for candidate in hunt.candidates for trial in candidate.trials)]
    ).sweeps()
    loose = hunt.loose
    verdict, summary = _verdict(hunt, sweeps, [candidate for candidate in loose if not candidate.was_a_one_off])
    found = Conclusion(verdict, summary, windows=hunt.windows, sweeps=sweeps)
    found.loose_ends = [candidate.loose_end for candidate in loose]
    if survey.own_failures:
        found.warnings.append(
            f"The hunt passed over this, since it happens with no cue: {survey.own_failures[0].message}"
        )
    if all(each.text is None for each in survey.call.score.agent_speech):
        found.warnings.append("With no transcript, the hunt cannot tell whether the agent answers twice.")
    return found


def _verdict(hunt: "_Hunt", sweeps: Sequence[Sweep], unsettled: Sequence[SuspectedRace]) -> tuple[Verdict, str]:
    if count := len(hunt.windows):
        return "fail", f"Found {count} window{'s' * (count > 1)} in which the agent breaks."
    if count := len(unsettled):
        return (
            "inconclusive",
            f"No window was confirmed, but {count} failure{'s' * (count > 1)} could not be ruled out.",
        )
    aimed = sum(len(call.design.aims) for call in hunt.sweep_calls)
    if len(hunt.swept) <= aimed / 2:
        return "inconclusive", f"Too little was searched: {len(hunt.swept)} of {aimed} cues were measured."
    if untried := [each.tool or each.anchor for each in sweeps if not each.tries]:
        return "inconclusive", f"No window was found, but no cue was measured at {', '.join(untried)}."
    for_any = max(each.could_miss_for_any_cue_ms for each in sweeps)
    for_one = max(each.could_miss_ms for each in sweeps)
    return "pass", (
        f"No window in {len(hunt.swept)} tries. It could have missed one that is narrower than {for_any:.0f} ms, "
        f"or than {for_one:.0f} ms if only one kind of cue opens it."
    )


def _survey(state: SearchState) -> Survey | None:
    plain = (call for call in state.calls if call.design.purpose == SURVEY and is_fit(call.score))
    surveys = (Survey(call, state.calls) for call in plain)
    best = max(surveys, key=lambda each: (len(each.turns), -len(each.own_failures)), default=None)
    return best if best and best.sites else None


class _Hunt:
    def __init__(self, state: SearchState, survey: Survey) -> None:
        self._calls, self._survey = state.calls, survey
        self.sweep_calls = [call for call in state.calls if call.design.purpose == _SWEEP]
        self.swept = [trial for call in self.sweep_calls for trial in cue_trials_in(call, survey)]

    def sweeper(self, trials: Sequence[CueTrial]) -> Sweeper:
        return Sweeper(self._survey, self.sweep_calls, trials, self.windows)

    @cached_property
    def candidates(self) -> list[SuspectedRace]:
        """In the order found. Of two cues that share a failure, the later is the likelier cause.

        A cue that fell in a tool call is first timed from that, since a tool call begins at no fixed time.
        """
        candidates: list[SuspectedRace] = []
        for call in self.sweep_calls:
            swept = (trial for trial in self.swept if trial.call is call and trial.failure)
            failed = [each for trial in swept for each in (*trial.from_tool_calls(self._survey), trial)]
            for trial in sorted(failed, key=lambda each: (each.failure and each.failure.at_ms, -each.aim.step)):
                following = [each for each in self._calls if each.design.follows == trial.id]
                sharing = [each for each in failed if each.failure == trial.failure]
                is_known = any(
                    candidate.explains(each) or _awaits(candidate, each) for candidate in candidates for each in sharing
                )
                if following or not is_known:
                    candidates.append(SuspectedRace(trial, following, self.swept, self._survey))
        return candidates

    @cached_property
    def windows(self) -> list[RaceWindow]:
        """One for each race. Of two that cover each other, the one that explains more of the sweep's failures stays.

        If that does not decide, the one that is nearer to its moment does.
        """
        confirmed, failed = [each for each in self.candidates if each.window], [e for e in self.swept if e.failure]
        distinct: list[SuspectedRace] = []
        for each in sorted(confirmed, key=lambda each: (-sum(map(each.explains, failed)), abs(each.seen.middle_ms))):
            if not any(other.covers(each) for other in distinct):
                distinct.append(each)
        return [each.window for each in confirmed if each.window and each in distinct]

    @cached_property
    def own_trials(self) -> list[CueTrial]:
        """Of the sweep, but for a cue that only shares the failure of another, which fell in a window."""
        confirmed = [each for each in self.candidates if each.window]
        inside = [trial for trial in self.swept if trial.failure and any(each.explains(trial) for each in confirmed)]
        shared = {(each.call.id, each.failure) for each in inside}
        return [each for each in self.swept if each in inside or (each.call.id, each.failure) not in shared]

    @property
    def loose(self) -> list[SuspectedRace]:
        """One for each cue, though it may have been timed from two moments."""
        loose = (each for each in self.candidates if each.window is None and not self._is_accounted_for(each))
        by_cue: dict[tuple[str, int], SuspectedRace] = {}
        for each in loose:
            if (cue := (each.first.call.id, each.first.aim.step)) not in by_cue or by_cue[cue].was_a_one_off:
                by_cue[cue] = each
        return list(by_cue.values())

    def _is_accounted_for(self, candidate: SuspectedRace) -> bool:
        """By the agent's ordinary goodbye, or by a window that was found later."""
        sharing = [
            each for each in self.swept if each.call is candidate.first.call and each.failure == candidate.failure
        ]
        is_in_a_window = any(other.window and other.explains(each) for other in self.candidates for each in sharing)
        return is_in_a_window or (candidate.failure.symptom == "hangs_up" and bool(candidate.seen.failed_with_no_cue))

    @cached_property
    def most_lines(self) -> float:
        """Some agents end the call after so many turns, with a cue or without."""
        plain = [self._survey.call, *(call for each in self.candidates for call in each.seen.failed_with_no_cue)]
        return min((_lines_answered(call) for call in plain if _was_hung_up_on(call)), default=math.inf)


def _awaits(candidate: SuspectedRace, trial: CueTrial) -> bool:
    """A failure is not listed twice while the first cue that may have caused it is still being followed up."""
    return candidate.first is trial and bool(candidate.follow_ups(1))


def _was_hung_up_on(call: Placed) -> bool:
    return any(each.symptom == "hangs_up" for each in failures_in(call.score))


def _lines_answered(call: Placed) -> int:
    return sum(each.outcome == "answered" or each.kind == "interrupt" for each in call.score.events)
