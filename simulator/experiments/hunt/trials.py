"""What each cue of a hunt's call led to."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from simulator.experiments.design import Aim, Placed
from simulator.experiments.hunt.survey import Survey
from simulator.experiments.hunt.symptoms import SILENCES, AgentFailure, failures_in
from simulator.experiments.readings import lines_in, reply_at, trials_in
from simulator.experiments.records import CurvePoint


@dataclass(frozen=True, eq=False)
class CueTrial:
    """A cue that was played to an agent that still answered."""

    call: Placed
    aim: Aim
    at_ms: float
    offsets: dict[str, float]  # by subject
    failure: AgentFailure | None

    @property
    def id(self) -> str:
        return f"{self.call.id}/{self.aim.step}/{self.aim.subject}"

    @property
    def offset_ms(self) -> float:
        return self.offsets[self.aim.subject]

    @property
    def correction_ms(self) -> float:
        """That would have put it where it was aimed."""
        return self.aim.correction_ms + self.aim.setting - self.offset_ms

    @property
    def point(self) -> CurvePoint:
        return CurvePoint(x=self.offset_ms, happened=bool(self.failure), call=self.call.id, at_ms=self.at_ms)

    def timed_from(self, subject: str) -> "CueTrial":
        keys = {"subject": subject, "setting": self.offsets[subject], "correction_ms": 0}
        return replace(self, aim=self.aim.model_copy(update=keys))

    def from_tool_calls(self, survey: Survey) -> Iterator["CueTrial"]:
        """The same cue, timed from each tool call that it fell in but was not aimed at."""
        for subject, offset in self.offsets.items():
            stretch = survey.stretches.get(subject)
            is_inside = stretch and stretch.tool and offset <= stretch.to_ms
            if stretch and is_inside and subject != self.aim.subject and survey.has(stretch, offset, self.aim.turn):
                yield self.timed_from(subject)


def cue_trials_in(call: Placed, survey: Survey) -> Iterator[CueTrial]:
    """A cue is blamed for what goes wrong until the agent answers the next line. So two cues may share a failure."""
    score, own_failures = call.score, survey.own_failures
    failures = [each for each in failures_in(score) if not _happens_with_no_cue(each, own_failures)]
    for aim, cue in trials_in(call):
        start, line = cue.start_ms or 0, reply_at(score, aim.step).line
        own_steps = range(line.step if line else 0, aim.step + 1)
        if any(each.symptom in SILENCES and each.step < own_steps.start for each in failures) and not any(
            line and (line.start_ms or 0) < each.start_ms < start for each in score.agent_speech
        ):
            continue  # it may have been mute already
        following = next((each.start_ms or 0 for each in lines_in(score) if each.step > aim.step), math.inf)
        cleared = next((each.start_ms for each in score.agent_speech if each.start_ms > following), math.inf)
        blamed = (
            each
            for each in failures
            if (each.step == aim.step if each.is_of_its_cue else each.until_ms >= start and each.at_ms <= cleared)
        )
        if survey.was_all_but_said(score, aim, cue):
            blamed = (each for each in blamed if not (each.is_of_its_cue and each.symptom in SILENCES))
        failure = next(blamed, None)
        is_in_doubt = any(each.blame != "agent" and each.step in own_steps for each in score.findings)
        is_last = not any(step > aim.turn for step in call.design.kept)
        offsets = survey.offsets(call, aim, cue, has_failed=failure is not None)
        trial = CueTrial(call, aim, start, offsets, failure)
        if failure and offsets and aim.subject not in offsets:  # it missed its moment, and hit another
            yield trial.timed_from("onset" if "onset" in survey.stretches else "line_end")
        elif aim.subject in offsets and (failure or ((cleared < math.inf or is_last) and not is_in_doubt)):
            yield trial


def _happens_with_no_cue(failure: AgentFailure, own_failures: list[AgentFailure]) -> bool:
    """The lines that it does not answer are left out of the hunt, so only these two can come up again."""
    return failure.symptom in ("answers_twice", "talks_over") and any(
        each.symptom == failure.symptom and not failure.is_of_its_cue for each in own_failures
    )
