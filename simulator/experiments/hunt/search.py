"""A hunt: one plain call to learn the agent's moments, then a sweep of cues, which pauses to follow up each failure."""

import math
from collections.abc import Sequence
from functools import cached_property

from simulator.experiments.design import NextCall, Placed, Standing
from simulator.experiments.hunt.lead import Lead
from simulator.experiments.hunt.scenarios import SURVEY, CallMaker
from simulator.experiments.hunt.sweep import Sweeper
from simulator.experiments.hunt.symptoms import failures_in
from simulator.experiments.hunt.terrain import Terrain
from simulator.experiments.hunt.trials import Shot, shots_in
from simulator.experiments.readings import is_fit
from simulator.experiments.records import Conclusion, RaceWindow, Sweep
from simulator.scoring.records import Verdict
from simulator.spec.scenario.scenario import Scenario

_SWEEP = "sweep"
_SURVEYS = 2
_CALLS_IN_A_ROUND = 3
_MOST_KEPT_BACK, _SHARE_KEPT_BACK = 30, 0.4  # of the budget, to follow up a failure that is found late


def next_calls(standing: Standing, sources: Sequence[Scenario]) -> list[NextCall]:
    maker, terrain = CallMaker(sources[0]), _terrain(standing)
    surveys = sum(call.design.purpose == SURVEY for call in standing.calls)
    if surveys < _SURVEYS and (terrain is None or (terrain.habits and surveys == len(standing.calls))):
        return [maker.survey()]
    if terrain is None:
        return []
    hunt, budget = _Hunt(standing, terrain), standing.brief.budget
    for lead in hunt.leads:
        if wanted := lead.follow_ups(standing.calls_left):
            return [maker.with_cues(each.recipe, terrain, each.purpose, lead.first.id, each.without) for each in wanted]
    kept_back = round(min(_MOST_KEPT_BACK, _SHARE_KEPT_BACK * budget))
    free = standing.calls_left - (kept_back // 2 if hunt.windows else kept_back)
    count = min(free, max(_CALLS_IN_A_ROUND, standing.concurrency))
    recipes = hunt.sweeper(hunt.swept).next_recipes(count, max(1, budget - kept_back - surveys), hunt.most_lines)
    return [maker.with_cues(each, terrain, _SWEEP) for each in recipes]


def conclude(standing: Standing) -> Conclusion:
    if (terrain := _terrain(standing)) is None:
        said = (each.message for call in standing.calls[-1:] for each in call.score.findings)
        why = "The agent was not heard to answer two lines of a call with no cue, so there was nothing to search."
        return Conclusion("inconclusive", f"{why} {next(said, '')}".strip())
    hunt = _Hunt(standing, terrain)
    sweeps = hunt.sweeper([*hunt.swept, *(shot for lead in hunt.leads for shot in lead.shots)]).sweeps()
    loose = [lead for lead in hunt.leads if lead.window is None and not hunt.is_accounted_for(lead)]
    verdict, summary = _verdict(hunt, sweeps, [lead for lead in loose if not lead.was_a_one_off])
    found = Conclusion(verdict, summary, windows=hunt.windows, sweeps=sweeps)
    found.loose_ends = [lead.loose_end for lead in loose]
    if terrain.habits:
        found.warnings.append(f"The hunt passed over this, since it happens with no cue: {terrain.habits[0].message}")
    if all(each.text is None for each in terrain.survey.score.agent_speech):
        found.warnings.append("With no transcript, the hunt cannot tell whether the agent answers twice.")
    return found


def _verdict(hunt: "_Hunt", sweeps: Sequence[Sweep], unsettled: Sequence[Lead]) -> tuple[Verdict, str]:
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
    for_any = max(each.could_miss_for_any_cue_ms for each in sweeps)
    for_one = max(each.could_miss_ms for each in sweeps)
    return "pass", (
        f"No window in {len(hunt.swept)} tries. It could have missed one that is narrower than {for_any:.0f} ms, "
        f"or than {for_one:.0f} ms if only one kind of cue opens it."
    )


def _terrain(standing: Standing) -> Terrain | None:
    surveys = (Terrain(call) for call in standing.calls if call.design.purpose == SURVEY and is_fit(call.score))
    best = max(surveys, key=lambda each: (len(each.turns), -len(each.habits)), default=None)
    return best if best and best.sites else None


class _Hunt:
    def __init__(self, standing: Standing, terrain: Terrain) -> None:
        self._calls, self._terrain = standing.calls, terrain
        self.sweep_calls = [call for call in standing.calls if call.design.purpose == _SWEEP]
        self.swept = [shot for call in self.sweep_calls for shot in shots_in(call, terrain)]

    def sweeper(self, shots: Sequence[Shot]) -> Sweeper:
        return Sweeper(self._terrain, self.sweep_calls, shots, self.windows)

    @cached_property
    def leads(self) -> list[Lead]:
        """In the order found. Of two cues that share a failure, the later is the likelier cause."""
        leads: list[Lead] = []
        for call in self.sweep_calls:
            failed = [shot for shot in self.swept if shot.call is call and shot.failure]
            for shot in sorted(failed, key=lambda each: (each.failure and each.failure.at_ms, -each.aim.step)):
                following = [each for each in self._calls if each.design.follows == shot.id]
                sharing = [each for each in failed if each.failure == shot.failure]
                is_known = any(lead.explains(each) or _awaits(lead, each) for lead in leads for each in sharing)
                if following or not is_known:
                    leads.append(Lead(shot, following, self.swept, self._terrain))
        return leads

    @cached_property
    def windows(self) -> list[RaceWindow]:
        return [lead.window for lead in self.leads if lead.window]

    def is_accounted_for(self, lead: Lead) -> bool:
        """By the agent's ordinary goodbye, or by a window that was found later."""
        sharing = [each for each in self.swept if each.call is lead.first.call and each.failure == lead.failure]
        is_in_a_window = any(other.window and other.explains(each) for other in self.leads for each in sharing)
        return is_in_a_window or (lead.failure.symptom == "hangs_up" and bool(lead.failed_controls))

    @cached_property
    def most_lines(self) -> float:
        """Some agents end the call after so many turns, with a cue or without."""
        plain = [self._terrain.survey, *(call for lead in self.leads for call in lead.failed_controls)]
        return min((_lines_answered(call) for call in plain if _was_hung_up_on(call)), default=math.inf)


def _awaits(lead: Lead, shot: Shot) -> bool:
    """A failure is not listed twice while the first cue that may have caused it is still being followed up."""
    return lead.first is shot and bool(lead.follow_ups(1))


def _was_hung_up_on(call: Placed) -> bool:
    return any(each.symptom == "hangs_up" for each in failures_in(call.score))


def _lines_answered(call: Placed) -> int:
    return sum(each.outcome == "answered" or each.kind == "interrupt" for each in call.score.events)
