"""Follows up one failure: repeat it, place a control, find its edges, remove steps, and confirm it.

Each stage is worked out afresh from the calls that follow the failure, so nothing else has to be stored.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from statistics import median, median_low
from typing import NamedTuple, cast

from simulator.experiments.design import Aim, Placed
from simulator.experiments.hunt.edges import Edge, edges_of
from simulator.experiments.hunt.scenarios import Recipe
from simulator.experiments.hunt.survey import GREETING, Survey
from simulator.experiments.hunt.symptoms import AgentFailure, failures_in
from simulator.experiments.hunt.trials import CueTrial, cue_trials_in
from simulator.experiments.readings import is_fit
from simulator.experiments.records import STIMULI, LooseEnd, RaceWindow, Stimulus
from simulator.experiments.staircase import YesOrNo

_NEARBY_MS = (0, -50, 50)  # the first failure may have been at the window's very edge
_MOST_REPEATS = 7
_MOST_FOR_EDGES = 28
_CONTROLS = 3
_CONFIRMATIONS, _MOST_CONFIRMATIONS = 5, 10
_BY_CHANCE = 0.005
_SAME_WINDOW_MS = 120


class FollowUp(NamedTuple):
    purpose: str
    recipe: Recipe
    without: tuple[Aim, ...] = ()


class SuspectedRace:
    def __init__(self, first: CueTrial, calls: Sequence[Placed], swept: Sequence[CueTrial], survey: Survey) -> None:
        """`calls` are those that follow it up, and `swept` the trials of the sweep."""
        assert first.failure
        self.first, self.failure, self.calls = first, first.failure, calls
        self._swept, self._survey, self._stretch = swept, survey, survey.stretches[first.aim.subject]
        self._trials = {
            call.id: trial
            for call in calls
            if call.design.purpose != "other"
            for trial in cue_trials_in(call, survey)
            if trial.aim.turn == first.aim.turn and first.aim.subject in trial.offsets
        }

    def follow_ups(self, calls_left: int) -> list[FollowUp]:
        """The calls of its next stage. None once it is a window or a loose end."""
        if not self._placed("repeat"):
            return [self._at(self.first.offset_ms + each, "repeat", self._least) for each in _NEARBY_MS]
        if not self._failed("repeat", "replay") and not self._placed("replay") and self._whole != self._least:
            return [self._at(self.first.offset_ms, "replay", self._whole)] * 2
        repeats = self._failed("repeat", "replay")
        if len(repeats) < 2:
            is_worth_more = repeats and len(self._placed("repeat", "replay")) < _MOST_REPEATS
            return [self._at(self._offset(repeats[0]), repeats[0].call.design.purpose)] if is_worth_more else []
        if self._failed_controls:
            kept, others = self._smallest  # which may be the cause
            is_known = any(not call.design.aims for call in self._placed("control"))
            return [] if is_known else [FollowUp("control", Recipe(kept, ()), (*others, self.first.aim))]
        if not self._placed("control"):
            return [self._control()]
        to_come = len(self._removals) + _CONFIRMATIONS + _CONTROLS - 1
        if not self._placed("shrink", "confirm") and len(self._placed("edge")) < _MOST_FOR_EDGES:
            edges = [each for each in self._edges if not (each.is_settled or self._always_fails_at(each.next_ms))]
            if edges := edges[: max(0, calls_left - to_come)]:
                return [self._at(each.next_ms, "edge") for each in edges]
        if self._removals and not self._placed("confirm") and calls_left > _CONFIRMATIONS:
            return [self._at(self._middle_ms, "shrink", self._removals[0])]
        tries, confirming = len(self._placed("confirm")), self._at(self._middle_ms, "confirm")
        if not tries:
            return [confirming, self._control(), confirming, confirming, self._control(), confirming, confirming]
        is_open = self._failed("confirm") and not self._is_confirmed and tries < _MOST_CONFIRMATIONS
        if is_open:
            return [confirming]
        kinds = [each for each in STIMULI if each != self.first.aim.stimulus and not self._placed("other")]
        kept, (*earlier, aim) = confirming.recipe
        with_another = (Recipe(kept, (*earlier, aim.model_copy(update={"stimulus": each}))) for each in kinds)
        return [FollowUp("other", each) for each in with_another if self._is_confirmed]

    @cached_property
    def window(self) -> RaceWindow | None:
        if not self._is_confirmed:
            return None
        (low, high), failed = self._edges, [each for each in self._confirming if self._fails(each)]
        sizes = [len(each.call.design.kept) + len(each.call.design.aims) for each in failed]
        smallest = [each for each, size in zip(failed, sizes, strict=True) if size == min(sizes)][-1]
        # The smallest scenario may be too short to tell a mute agent from one that dropped a reply.
        symptoms = Counter(
            cast(AgentFailure, each.failure).symptom for each in self._failed("repeat", "replay", "edge")
        )
        return RaceWindow(
            anchor=self._stretch.anchor,
            tool=self._stretch.tool,
            low_ms=low.at_ms,
            high_ms=high.at_ms,
            low_interval=(low.outer_ms, low.inner_ms),
            high_interval=(high.inner_ms, high.outer_ms),
            finding=cast(AgentFailure, smallest.failure).message,
            symptom=symptoms.most_common(1)[0][0],
            stimulus=cast(Stimulus, self.first.aim.stimulus),
            also_for=[
                cast(Stimulus, call.design.aims[-1].stimulus)
                for call in self._placed("other")
                if any(map(self._fails, cue_trials_in(call, self._survey)))
            ],
            failed=len(failed),
            tries=len(self._confirming),
            controls=len(self._controls),
            call=smallest.call.id,
            at_ms=smallest.at_ms,
        )

    @property
    def was_a_one_off(self) -> bool:
        """It was tried again in full, and never came back."""
        return len(self._trials) >= len(_NEARBY_MS) and not self._failed() and not self.follow_ups(1)

    @property
    def loose_end(self) -> LooseEnd:
        if self.failed_controls:
            why = "It happens with no cue too."
        elif self._failed_controls:
            why = "It happens without this cue too, so an earlier one may be the cause."
        elif self.was_a_one_off:
            why = f"It did not happen again in {len(self._trials)} repeats."
        elif self.follow_ups(1):
            why = "The hunt ended before it could be confirmed."
        else:
            why = f"It happened in {len(self._failed())} of {len(self._trials)} repeats, which may be chance."
        return LooseEnd(finding=self.failure.message, why=why, call=self.first.call.id, at_ms=self.first.at_ms)

    @property
    def failed_controls(self) -> list[Placed]:
        """Those that had no cue at all."""
        return [call for call in self._failed_controls if not call.design.aims]

    @cached_property
    def _failed_controls(self) -> list[Placed]:
        return [call for call in self._controls if any(map(self.failure.is_like, failures_in(call.score)))]

    @property
    def trials(self) -> list[CueTrial]:
        return [each for each in self._trials.values() if each.aim.subject == self.first.aim.subject]

    def explains(self, trial: CueTrial) -> bool:
        """Whether that failure is only more of this one."""
        is_alike = self._fails(trial)
        if self.window is None:
            return is_alike and bool(self.failed_controls)
        (low, high), offset = self._edges, trial.offsets.get(self._stretch.subject)
        is_inside = offset is not None and low.at_ms - _SAME_WINDOW_MS <= offset <= high.at_ms + _SAME_WINDOW_MS
        is_anywhere = is_alike and high.is_open and trial.aim.stimulus == self.first.aim.stimulus
        return is_inside or is_anywhere

    def _always_fails_at(self, aimed_ms: float) -> bool:
        """No cue can come before the call does, so one that is aimed there falls short and moves no edge."""
        tries = [each for each in self.trials if each.aim.setting == aimed_ms]
        return len(tries) >= len(_NEARBY_MS) and all(map(self._fails, tries))

    def _placed(self, *purposes: str) -> list[Placed]:
        return [call for call in self.calls if call.design.purpose in purposes]

    def _fails(self, trial: CueTrial) -> bool:
        return trial.failure is not None and trial.failure.is_like(self.failure)

    def _failed(self, *purposes: str) -> list[CueTrial]:
        trials = (each for each in self._trials.values() if not purposes or each.call.design.purpose in purposes)
        return list(filter(self._fails, trials))

    def _offset(self, trial: CueTrial) -> float:
        return trial.offsets[self._stretch.subject]

    @property
    def _controls(self) -> list[Placed]:
        return [call for call in self._placed("control") if is_fit(call.score)]

    @cached_property
    def _whole(self) -> Recipe:
        """The call that failed, up to the line after its cue. These three recipes leave that cue out."""
        design, turn = self.first.call.design, self.first.aim.turn
        kept = (step for step in design.kept if step <= self._survey.line_after(turn))
        return Recipe(tuple(kept), tuple(each for each in design.aims if each.turn < turn))

    @cached_property
    def _least(self) -> Recipe:
        """Most races need only their own turn."""
        aim = self.first.aim
        needs_its_place = aim.turn != GREETING and (
            self._stretch.tool or self._survey.is_foreseen(self._stretch, self.first.offset_ms, aim.turn)
        )
        return Recipe(tuple(step for step in self._whole.kept if step >= aim.turn or needs_its_place), ())

    @cached_property
    def _smallest(self) -> Recipe:
        """That is known to fail."""
        if shrunk := self._failed("shrink"):
            return self._recipe_of(shrunk[-1].call)
        return self._least if self._failed("repeat") else self._whole

    def _recipe_of(self, call: Placed) -> Recipe:
        turns = {each.turn for each in call.design.aims}
        return Recipe(tuple(call.design.kept), tuple(each for each in self._whole.aims if each.turn in turns))

    @cached_property
    def _removals(self) -> list[Recipe]:
        """The smallest with one step less, for each step that has not been tried without."""
        needed: set[tuple[str, int]] = set()
        before = self._least if self._failed("repeat") else self._whole
        for call in self._placed("shrink"):
            if (trial := self._trials.get(call.id)) and self._fails(trial):
                before = self._recipe_of(call)
            else:
                needed |= set(_parts(before)) - set(_parts(self._recipe_of(call)))
        turn, (kept, aims) = self.first.aim.turn, self._smallest
        if all(
            cast(AgentFailure, each.failure).step > each.aim.step for each in self._failed()
        ):  # only the next line shows it
            needed.add(("line", self._survey.line_after(turn)))
        without_a_cue = [
            Recipe(kept, tuple(other for other in aims if other is not each))
            for each in aims
            if ("cue", each.turn) not in needed
        ]
        has_a_cue = {turn, *(each.turn for each in aims)}
        lines = [step for step in reversed(kept) if step not in has_a_cue and ("line", step) not in needed]
        return without_a_cue + [Recipe(tuple(each for each in kept if each != step), aims) for step in lines]

    @cached_property
    def _edges(self) -> tuple[Edge, Edge]:
        aim = self.first.aim
        swept = (each for each in self._swept if each.aim.subject == aim.subject)
        alike = [
            each for each in swept if each.aim.stimulus == aim.stimulus and (not each.failure or each is self.first)
        ]
        return edges_of(
            self._stretch, [YesOrNo(self._offset(each), self._fails(each)) for each in (*alike, *self._telling)]
        )

    @property
    def _telling(self) -> list[CueTrial]:
        """A pass shows nothing if the call lacked a step that the failure needs."""
        left_out = ("shrink",) if self._failed("repeat") else ("shrink", "repeat")
        return [each for each in self._trials.values() if each.call.design.purpose not in left_out]

    @property
    def _middle_ms(self) -> float:
        low, high = self._edges
        if low.is_open or high.is_open:
            return median_low(map(self._offset, self._failed()))
        return round((low.at_ms + high.at_ms) / 2, -1)

    def _at(self, offset_ms: float, purpose: str, recipe: Recipe | None = None) -> FollowUp:
        kept, others = recipe or self._smallest
        aim = self.first.aim.model_copy(update={"setting": offset_ms, "correction_ms": 0})
        alike = [
            each.correction_ms
            for each in (self.first, *self.trials)
            if len(each.call.design.aims) - 1 == len(others) or (each is self.first and others == self._whole.aims)
            if self._survey.placing(each.aim).get("from") == self._survey.placing(aim).get("from")
        ]
        aim.correction_ms = round(median(alike)) if len(alike) >= 3 or (alike and others) else 0
        return FollowUp(purpose, Recipe(kept, (*others, aim)))

    def _control(self) -> FollowUp:
        return FollowUp("control", self._smallest, without=(self.first.aim,))

    @cached_property
    def _confirming(self) -> list[CueTrial]:
        """Those of the last stage. If the hunt ended before it, all that fell inside the window."""
        last = [each for each in self._trials.values() if each.call.design.purpose == "confirm"]
        if len(last) >= _CONFIRMATIONS - 1 or len(self._placed("confirm")) >= _CONFIRMATIONS:
            return last
        low, high = self._edges
        return [each for each in self._telling if low.at_ms <= self._offset(each) <= high.at_ms]

    @cached_property
    def _is_confirmed(self) -> bool:
        """It fails far more often in the window than the agent does anywhere else, and never in a control."""
        if len(self._failed()) < 3 or self._failed_controls or not self._controls:
            return False
        low, high = self._edges

        def is_elsewhere(trial: CueTrial) -> bool:
            offset = trial.offsets.get(self._stretch.subject, math.inf)
            is_inside = low.at_ms - _SAME_WINDOW_MS / 2 <= offset <= high.at_ms + _SAME_WINDOW_MS / 2
            return not (is_inside or (high.is_open and trial.aim.stimulus == self.first.aim.stimulus))

        others = list(filter(is_elsewhere, (*self._swept, *self._trials.values())))
        usual = (sum(map(self._fails, others)) + 1) / (len(others) + len(self._controls) + 2)
        tries, failed = len(self._confirming), sum(map(self._fails, self._confirming))
        chances = (math.comb(tries, n) * usual**n * (1 - usual) ** (tries - n) for n in range(failed, tries + 1))
        return sum(chances) <= _BY_CHANCE


def _parts(recipe: Recipe) -> Iterator[tuple[str, int]]:
    yield from (("line", step) for step in recipe.kept)
    yield from (("cue", each.turn) for each in recipe.aims)
