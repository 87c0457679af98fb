"""The probe that stops the agent with a wordless sound, and times how long it then waits."""

import math
from collections.abc import Iterator
from statistics import median

from simulator.experiments.design import Placed
from simulator.experiments.probes import names
from simulator.experiments.probes.barge_in import AfterTheDeafPeriod
from simulator.experiments.probes.probe import TRIALS_IN_A_CALL, CallDraft
from simulator.experiments.probes.waits import TimedSilence
from simulator.experiments.readings import lines_in, ms, reply_at
from simulator.experiments.records import CurvePoint, ProbeResult
from simulator.languages.model import ExperimentLines
from simulator.scoring.records import Event
from simulator.spec.scenario.steps import SHORTEST_BURST_MS, TURN_GAP_MS

_SAME_LENGTH_MS = 150
_LIKE_A_REPLY_MS, _LIKE_A_REPLY_SHARE = 150, 0.25


class Resume(AfterTheDeafPeriod, TimedSilence):
    kind = names.RESUME
    first_ms, longest_ms, margin_ms = 10_000, 10_000, 700

    def write(self, call: CallDraft, lines: ExperimentLines) -> None:
        """The sound ends about when the agent stops, so the wait is the same from either."""
        length_ms = (self.stopping.fastest_ms + SHORTEST_BURST_MS) * (1.5 if self._was_ignored else 1)
        for _ in range(TRIALS_IN_A_CALL if self.calls else 3):
            call.ask()
            call.add_trial(length_ms, self.murmur(lines.wordless, length_ms))
            call.steps.append({"wait": ms(max(100, self.silence_ms - TURN_GAP_MS))})

    def waits(self) -> Iterator[CurvePoint]:
        for call, _, cue in self.trials:
            if not (stop := self.stop_for(call, cue)):
                continue
            score, since = call.score, cue.end_ms or 0
            resumed = next((each.start_ms for each in reply_at(score, cue.step).speech if each.start_ms > stop), None)
            until = next((each.start_ms or 0 for each in lines_in(score) if each.step > cue.step), score.duration_ms)
            x = round((resumed or until) - since)
            yield CurvePoint(x=x, happened=resumed is not None, call=call.id, at_ms=cue.start_ms or 0)

    def measure(self) -> ProbeResult:
        result = super().measure()
        if self._was_ignored and not self.points:
            tries, note = len(self.trials), "A wordless sound never stopped it, so it had nothing to resume."
            return ProbeResult(unit=self.kind.unit, outcome="not_found", tries=tries, note=note)
        if result.value is not None and self._only_replies(result.value):
            note = f"It is not heard to resume. It speaks after {result.value:.0f} ms, as it would to answer a line."
            points = [each.model_copy(update={"happened": False}) for each in result.points]
            return ProbeResult(unit=self.kind.unit, outcome="not_found", tries=len(points), note=note, points=points)
        return result

    @property
    def is_settled(self) -> bool:
        if not self.is_ready:
            return True
        if self.result.outcome == "not_found" and self.result.note:
            return self.result.tries > TRIALS_IN_A_CALL
        return super().is_settled

    @property
    def _was_ignored(self) -> bool:
        return sum(self.stop_for(call, cue) is False for call, _, cue in self.trials) > len(self.trials) / 2

    def _only_replies(self, wait_ms: float) -> bool:
        """It takes as long as for a reply, and what follows is not plainly the rest of the same turn."""
        replies = (reply_at(call.score, cue.step).latency_ms for call, _, cue in self.trials)
        usual_ms = median([self.usual.latency_ms, *filter(None, replies)])
        goes_on = any(each.resumes_in_a_word for call in self.calls for each in call.score.agent_speech)
        goes_on |= sum(self._says_the_rest(call, cue) for call, _, cue in self.trials) > len(self.points) / 2
        return not goes_on and abs(wait_ms - usual_ms) <= max(_LIKE_A_REPLY_MS, _LIKE_A_REPLY_SHARE * usual_ms)

    def _says_the_rest(self, call: Placed, cue: Event) -> bool:
        """Whether the parts before and after its stop add up to one of its usual replies."""
        stop, reply = self.stop_for(call, cue), reply_at(call.score, cue.step)
        silences = (end - start for start, end in reply.pauses if stop and start >= stop - _SAME_LENGTH_MS)
        spoken_ms = reply.length_ms - next(silences, math.inf)
        return any(abs(spoken_ms - each.length_ms) < _SAME_LENGTH_MS for each in self.usual.replies)
