"""What the calls that follow up one failure have shown: where it fails, and whether that could be chance."""

import math
from collections.abc import Sequence
from functools import cached_property
from statistics import median_low

from simulator.experiments.design import Placed
from simulator.experiments.hunt.edges import Edge, edges_of
from simulator.experiments.hunt.survey import Survey
from simulator.experiments.hunt.symptoms import failures_in
from simulator.experiments.hunt.trials import CueTrial, cue_trials_in
from simulator.experiments.readings import is_fit
from simulator.experiments.staircase import YesOrNo

CONFIRMATIONS = 5
SAME_WINDOW_MS = 120

_BY_CHANCE = 0.005


class RaceEvidence:
    def __init__(self, first: CueTrial, calls: Sequence[Placed], swept: Sequence[CueTrial], survey: Survey) -> None:
        """`calls` are those that follow it up, and `swept` the trials of the sweep."""
        assert first.failure
        self.first, self.failure, self.stretch = first, first.failure, survey.stretches[first.aim.subject]
        self._calls, self._swept = calls, swept
        self.trial_in = {  # by call
            call.id: trial
            for call in calls
            if call.design.purpose != "other"
            for trial in cue_trials_in(call, survey)
            if trial.aim.turn == first.aim.turn and first.aim.subject in trial.offsets
        }

    def placed(self, *purposes: str) -> list[Placed]:
        return [call for call in self._calls if call.design.purpose in purposes]

    def fails(self, trial: CueTrial) -> bool:
        return trial.failure is not None and trial.failure.is_like(self.failure)

    def failed(self, *purposes: str) -> list[CueTrial]:
        trials = (each for each in self.trial_in.values() if not purposes or each.call.design.purpose in purposes)
        return list(filter(self.fails, trials))

    def offset_of(self, trial: CueTrial) -> float:
        return trial.offsets[self.stretch.subject]

    @property
    def controls(self) -> list[Placed]:
        return [call for call in self.placed("control") if is_fit(call.score)]

    @cached_property
    def failed_controls(self) -> list[Placed]:
        return [call for call in self.controls if any(map(self.failure.is_like, failures_in(call.score)))]

    @property
    def failed_with_no_cue(self) -> list[Placed]:
        return [call for call in self.failed_controls if not call.design.aims]

    @cached_property
    def edges(self) -> tuple[Edge, Edge]:
        aim = self.first.aim
        alike = (each for each in self._swept if (each.aim.subject, each.aim.stimulus) == (aim.subject, aim.stimulus))
        trials = (self.first, *(each for each in alike if not each.failure), *self._telling)
        return edges_of(self.stretch, [YesOrNo(self.offset_of(each), self.fails(each)) for each in trials])

    @property
    def middle_ms(self) -> float:
        low, high = self.edges
        if low.is_open or high.is_open:
            return median_low(map(self.offset_of, self.failed()))
        return round((low.at_ms + high.at_ms) / 2, -1)

    @cached_property
    def confirming(self) -> list[CueTrial]:
        """Those of the last stage. If the hunt ended before it, all that fell inside the window."""
        last = [each for each in self.trial_in.values() if each.call.design.purpose == "confirm"]
        if len(last) >= CONFIRMATIONS - 1 or len(self.placed("confirm")) >= CONFIRMATIONS:
            return last
        low, high = self.edges
        return [each for each in self._telling if low.at_ms <= self.offset_of(each) <= high.at_ms]

    @cached_property
    def is_confirmed(self) -> bool:
        """It fails far more often in the window than the agent does anywhere else, and never in a control."""
        if len(self.failed()) < 3 or self.failed_controls or not self.controls:
            return False
        low, high = self.edges

        def is_elsewhere(trial: CueTrial) -> bool:
            offset = trial.offsets.get(self.stretch.subject, math.inf)
            is_inside = low.at_ms - SAME_WINDOW_MS / 2 <= offset <= high.at_ms + SAME_WINDOW_MS / 2
            return not (is_inside or (high.is_open and trial.aim.stimulus == self.first.aim.stimulus))

        others = list(filter(is_elsewhere, (*self._swept, *self.trial_in.values())))
        usual = (sum(map(self.fails, others)) + 1) / (len(others) + len(self.controls) + 2)
        tries, failed = len(self.confirming), sum(map(self.fails, self.confirming))
        chances = (math.comb(tries, n) * usual**n * (1 - usual) ** (tries - n) for n in range(failed, tries + 1))
        return sum(chances) <= _BY_CHANCE

    @property
    def _telling(self) -> list[CueTrial]:
        """A pass shows nothing if the call lacked a step that the failure needs."""
        left_out = ("shrink",) if self.failed("repeat") else ("shrink", "repeat")
        return [each for each in self.trial_in.values() if each.call.design.purpose not in left_out]
