"""The probes that time a silence. What an agent does in a silence cannot depend on when that will end.

So a long silence shows at once the shortest that would have been enough, and each trial gives a time, not a yes or no.
"""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from statistics import median
from typing import ClassVar

from more_itertools import split_when

from simulator.experiments.probes import names
from simulator.experiments.probes.estimates import FEWEST_WAITS, from_waits
from simulator.experiments.probes.probe import TRIALS_IN_A_CALL, CallDraft, Probe
from simulator.experiments.readings import ms
from simulator.experiments.records import CurvePoint, ProbeResult
from simulator.languages.model import ExperimentLines
from simulator.scoring.records import Speech

_A_MURMUR_MS = 1000
_A_BREATH_MS = 400
_ANOTHER_KIND_MS = 1000  # between two groups of waits
_NO_FLUKE = 0.15  # of the trials


class TimedSilence(Probe):
    shortest_ms: ClassVar[float] = 0
    first_ms: ClassVar[float]
    longest_ms: ClassVar[float]
    margin_ms: ClassVar[float]  # beyond the longest wait so far

    @abstractmethod
    def waits(self) -> Iterator[CurvePoint]: ...

    @cached_property
    def points(self) -> list[CurvePoint]:
        return list(self.waits())

    def measure(self) -> ProbeResult:
        result = from_waits(self.kind, self.points, self.shortest_ms)
        if result.searched:
            result.searched = (self.shortest_ms, max(result.searched[1], self.first_ms))
        return result

    @property
    def is_settled(self) -> bool:
        if self.result.value is None:
            in_vain = [each for each in self.points if not each.happened and each.x >= 0.95 * self.longest_ms]
            return bool(in_vain) and len(self.points) >= 2
        return super().is_settled and self.result.tries >= FEWEST_WAITS

    @property
    def silence_ms(self) -> float:
        """For the next trials."""
        if not self.points:
            return self.first_ms
        came = [each.x for each in self.points if each.happened]
        if len(came) < len(self.points) / 2:
            return self.longest_ms
        return min(max(came) + self.margin_ms, self.longest_ms)


class Endpointing(TimedSilence):
    kind = names.ENDPOINTING
    first_ms, longest_ms, margin_ms = 4000, 8000, 1300

    def measure(self) -> ProbeResult:
        """A turn detector may take the same words for a whole turn one time, and wait for seconds the next."""
        waits = sorted(self.points, key=lambda each: (not each.happened, each.x))
        soonest = next(split_when(waits, lambda first, then: then.x - first.x > _ANOTHER_KIND_MS), [])
        whole = super().measure()
        if len(soonest) == len(waits) or len(soonest) < max(2, _NO_FLUKE * len(waits)):
            return whole
        result, later = from_waits(self.kind, soonest, 0), median(each.x for each in waits[len(soonest) :])
        result.note = (
            f"That was in {len(soonest)} of {len(waits)} trials. In the others it waited about {later:.0f} ms."
        )
        return result.model_copy(update={"points": self.points, "curve": whole.curve, "searched": whole.searched})

    def write(self, call: CallDraft, lines: ExperimentLines) -> None:
        for place in range(FEWEST_WAITS):
            ending = lines.after_a_pause[place % len(lines.after_a_pause)]
            line = f"{lines.before_a_pause} [pause {ms(self.silence_ms)}] {ending}"
            call.add_trial(self.silence_ms, {"say": line, "crisp": True})

    def waits(self) -> Iterator[CurvePoint]:
        for call, _, line in self.trials:
            if not line.pauses_ms or line.start_ms is None:
                continue
            (start, end), speech = line.pauses_ms[0], call.score.agent_speech
            if any(each.start_ms < start and each.end_ms > line.start_ms for each in speech):
                continue  # it was not listening in silence
            if begun := _start_of_its_turn([each for each in speech if start <= each.start_ms < end], end):
                yield CurvePoint(x=round(begun - start), happened=True, call=call.id, at_ms=line.start_ms)
            elif end <= call.score.duration_ms:
                yield CurvePoint(x=round(end - start), happened=False, call=call.id, at_ms=line.start_ms)


def _start_of_its_turn(speech: list[Speech], until: float) -> float | None:
    """It passes over an "uh-huh" that comes before more speech."""
    runs = list(split_when(speech, lambda before, after: after.start_ms - before.end_ms > _A_BREATH_MS))
    turns = (run for run in runs if run[-1].end_ms - run[0].start_ms >= _A_MURMUR_MS or run[-1].end_ms >= until)
    return next(turns, runs[0])[0].start_ms if runs else None


class IdlePrompt(TimedSilence):
    kind = names.IDLE_PROMPT
    shortest_ms = 2500  # a shorter silence may be a pause in its turn
    first_ms, longest_ms, margin_ms = 30_000, 60_000, 1000

    def write(self, call: CallDraft, lines: ExperimentLines) -> None:
        wait = {"wait": ms(max(100, self.silence_ms - self.shortest_ms)), "turn_gap": ms(self.shortest_ms)}
        for _ in range(TRIALS_IN_A_CALL if self.result.value is not None else 1):
            call.ask()
            call.add_trial(self.silence_ms, wait)

    def waits(self) -> Iterator[CurvePoint]:
        for call, _, wait in self.trials:
            score, start, end = call.score, wait.start_ms or 0, wait.end_ms or 0
            before = [each for each in score.agent_speech if each.start_ms < start]
            spoken = [each.end_ms or 0 for each in score.events if each.step < wait.step]
            if not before or before[-1].end_ms < max(spoken):
                continue  # it had not answered, so the turn was not the caller's
            since = before[-1].end_ms
            prompt = next((each.start_ms for each in score.agent_speech if start <= each.start_ms < end), None)
            has_left = score.end_reason == "agent_hung_up" and score.duration_ms <= end
            until = prompt or min(end, score.duration_ms)
            yield CurvePoint(x=round(until - since), happened=bool(prompt) or has_left, call=call.id, at_ms=since)
