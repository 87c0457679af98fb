"""Follows up one failure: repeat it, place a control, find its edges, remove steps, and confirm it.

Each stage is worked out afresh from the calls that follow the failure, so nothing else has to be stored.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from statistics import median
from typing import NamedTuple, cast

from simulator.experiments.design import Aim, Placed
from simulator.experiments.hunt.evidence import CONFIRMATIONS, SAME_WINDOW_MS, RaceEvidence
from simulator.experiments.hunt.scenarios import Recipe
from simulator.experiments.hunt.shrink import Shrinker
from simulator.experiments.hunt.survey import Survey
from simulator.experiments.hunt.symptoms import AgentFailure
from simulator.experiments.hunt.trials import CueTrial, cue_trials_in
from simulator.experiments.records import STIMULI, LooseEnd, RaceWindow, Stimulus

_NEARBY_MS = (0, -50, 50)  # the first failure may have been at the window's very edge
_MOST_REPEATS = 7
_MOST_FOR_EDGES = 28
_CONTROLS = 3
_MOST_CONFIRMATIONS = 10


class FollowUp(NamedTuple):
    purpose: str
    recipe: Recipe
    without: tuple[Aim, ...] = ()


class SuspectedRace:
    def __init__(self, first: CueTrial, calls: Sequence[Placed], swept: Sequence[CueTrial], survey: Survey) -> None:
        self.seen = RaceEvidence(first, calls, swept, survey)
        self.first, self.failure = first, self.seen.failure
        self._survey, self._steps = survey, Shrinker(self.seen, survey)

    def follow_ups(self, calls_left: int) -> list[FollowUp]:
        """The calls of its next stage. None once it is a window or a loose end."""
        if len(self.seen.failed("repeat", "replay")) < 2:
            return self._repeats()
        if self.seen.failed_controls or not self.seen.placed("control"):
            return self._first_controls()
        return self._for_edges(calls_left) or self._shrinking(calls_left) or self._confirmations() or self._other_cues()

    def _repeats(self) -> list[FollowUp]:
        seen, steps = self.seen, self._steps
        if not seen.placed("repeat"):
            return [self._at(self.first.offset_ms + each, "repeat", steps.own_turn) for each in _NEARBY_MS]
        if not (failed := seen.failed("repeat", "replay")):
            has_more_steps = steps.whole != steps.own_turn and not seen.placed("replay")
            return [self._at(self.first.offset_ms, "replay", steps.whole)] * 2 if has_more_steps else []
        is_worth_more = len(seen.placed("repeat", "replay")) < _MOST_REPEATS
        return [self._at(seen.offset_of(failed[0]), failed[0].call.design.purpose)] if is_worth_more else []

    def _first_controls(self) -> list[FollowUp]:
        if not (placed := self.seen.placed("control")):
            return [self._control()]
        if any(not call.design.aims for call in placed):
            return []
        kept, others = self._steps.smallest  # which may be the cause
        return [FollowUp("control", Recipe(kept, ()), (*others, self.first.aim))]

    def _for_edges(self, calls_left: int) -> list[FollowUp]:
        seen = self.seen
        if seen.placed("shrink", "confirm") or len(seen.placed("edge")) >= _MOST_FOR_EDGES:
            return []
        to_come = len(self._steps.removals) + CONFIRMATIONS + _CONTROLS - 1
        edges = [each for each in seen.edges if not (each.is_settled or self._always_fails_at(each.next_ms))]
        return [self._at(each.next_ms, "edge") for each in edges[: max(0, calls_left - to_come)]]

    def _shrinking(self, calls_left: int) -> list[FollowUp]:
        if self.seen.placed("confirm") or calls_left <= CONFIRMATIONS:
            return []
        return [self._at(self.seen.middle_ms, "shrink", each) for each in self._steps.removals[:1]]

    def _confirmations(self) -> list[FollowUp]:
        seen = self.seen
        tries, again = len(seen.placed("confirm")), self._at(seen.middle_ms, "confirm")
        if not tries:
            return [again, self._control(), again, again, self._control(), again, again]
        return [again] if seen.failed("confirm") and not seen.is_confirmed and tries < _MOST_CONFIRMATIONS else []

    def _other_cues(self) -> list[FollowUp]:
        if not self.seen.is_confirmed or self.seen.placed("other"):
            return []
        kept, (*earlier, aim) = self._at(self.seen.middle_ms, "other").recipe
        others = (aim.model_copy(update={"stimulus": each}) for each in STIMULI if each != aim.stimulus)
        return [FollowUp("other", Recipe(kept, (*earlier, each))) for each in others]

    @cached_property
    def window(self) -> RaceWindow | None:
        if not (seen := self.seen).is_confirmed:
            return None
        (low, high), failed = seen.edges, list(filter(seen.fails, seen.confirming))
        smallest = min(reversed(failed), key=lambda each: len(each.call.design.kept) + len(each.call.design.aims))
        # The smallest scenario may be too short to tell a mute agent from one that dropped a reply.
        symptoms = Counter(cast(AgentFailure, each.failure).symptom for each in seen.failed("repeat", "replay", "edge"))
        return RaceWindow(
            anchor=seen.stretch.anchor,
            tool=seen.stretch.tool,
            low_ms=low.at_ms,
            high_ms=high.at_ms,
            low_interval=(low.outer_ms, low.inner_ms),
            high_interval=(high.inner_ms, high.outer_ms),
            finding=cast(AgentFailure, smallest.failure).message,
            symptom=symptoms.most_common(1)[0][0],
            stimulus=cast(Stimulus, self.first.aim.stimulus),
            also_for=[
                cast(Stimulus, call.design.aims[-1].stimulus)
                for call in seen.placed("other")
                if any(map(seen.fails, cue_trials_in(call, self._survey)))
            ],
            failed=len(failed),
            tries=len(seen.confirming),
            controls=len(seen.controls),
            call=smallest.call.id,
            at_ms=smallest.at_ms,
        )

    @property
    def was_a_one_off(self) -> bool:
        """It was tried again in full, and never came back."""
        return len(self.seen.trial_in) >= len(_NEARBY_MS) and not self.seen.failed() and not self.follow_ups(1)

    @property
    def loose_end(self) -> LooseEnd:
        seen = self.seen
        if seen.failed_with_no_cue:
            why = "It happens with no cue too."
        elif seen.failed_controls:
            why = "It happens without this cue too, so an earlier one may be the cause."
        elif self.was_a_one_off:
            why = f"It did not happen again in {len(seen.trial_in)} repeats."
        elif self.follow_ups(1):
            why = "The hunt ended before it could be confirmed."
        else:
            why = f"It happened in {len(seen.failed())} of {len(seen.trial_in)} repeats, which may be chance."
        return LooseEnd(finding=self.failure.message, why=why, call=self.first.call.id, at_ms=self.first.at_ms)

    @property
    def trials(self) -> list[CueTrial]:
        return [each for each in self.seen.trial_in.values() if each.aim.subject == self.first.aim.subject]

    def explains(self, trial: CueTrial) -> bool:
        """Whether that failure is only more of this one."""
        is_alike = self.seen.fails(trial)
        if self.window is None:
            return is_alike and bool(self.seen.failed_with_no_cue)
        is_anywhere = is_alike and self.seen.edges[1].is_open and trial.aim.stimulus == self.first.aim.stimulus
        return self._holds(trial) or is_anywhere

    def covers(self, other: "SuspectedRace") -> bool:
        """Whether the other window is this one again, perhaps timed from another moment."""
        return self.failure.is_like(other.failure) and all(map(self._holds, other.seen.failed()))

    def _holds(self, trial: CueTrial) -> bool:
        (low, high), offset = self.seen.edges, trial.offsets.get(self.first.aim.subject)
        return offset is not None and low.at_ms - SAME_WINDOW_MS <= offset <= high.at_ms + SAME_WINDOW_MS

    def _always_fails_at(self, aimed_ms: float) -> bool:
        """No cue can come before the call does, so one that is aimed there falls short and moves no edge."""
        tries = [each for each in self.trials if each.aim.setting == aimed_ms]
        return len(tries) >= len(_NEARBY_MS) and all(map(self.seen.fails, tries))

    def _at(self, offset_ms: float, purpose: str, recipe: Recipe | None = None) -> FollowUp:
        kept, others = recipe or self._steps.smallest
        aim = self.first.aim.model_copy(update={"setting": offset_ms, "correction_ms": 0})
        is_whole = others == self._steps.whole.aims
        alike = [
            each.correction_ms
            for each in (self.first, *self.trials)
            if len(each.call.design.aims) - 1 == len(others) or (each is self.first and is_whole)
            if self._survey.placing(each.aim).get("from") == self._survey.placing(aim).get("from")
        ]
        aim.correction_ms = round(median(alike)) if len(alike) >= 3 or (alike and others) else 0
        return FollowUp(purpose, Recipe(kept, (*others, aim)))

    def _control(self) -> FollowUp:
        return FollowUp("control", self._steps.smallest, without=(self.first.aim,))
