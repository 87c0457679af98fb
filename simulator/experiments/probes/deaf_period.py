"""The probe that interrupts early and late in a turn. It also shows the other probes how this agent stops."""

import math
from functools import cached_property
from statistics import median
from typing import Any, NamedTuple

from simulator.experiments.probes import names
from simulator.experiments.probes.estimates import Gap, bounded, from_staircase, gap_between
from simulator.experiments.probes.probe import CLOSE_ENOUGH, TRIALS_IN_A_CALL, CallDraft, Probe
from simulator.experiments.readings import LineAndReply, ms, reply_at
from simulator.experiments.records import CurvePoint, ProbeResult
from simulator.experiments.staircase import Staircase, YesOrNo
from simulator.languages.model import ExperimentLines
from simulator.scoring.records import Event
from simulator.spec.scenario.steps import MIN_CUE_DELAY_MS, STOP_WITHIN_MS

FULL_BURST_MS = 2500  # enough for an agent that waits for several words

GRAIN_MS = 10
_LONGEST_DEAFNESS_MS = 5000
SAME_START_MS = 250
_VARIED_BY_MS = 400  # so that the cues fall on different words
_MORE_THAN_JITTER_MS, _BETWEEN_WORDS_MS = 180, 40
_LISTENS_BY_MS = 70  # after the earliest cue, for a deaf period that is not found
_LEAST_DELAY_MS = 40  # that shows deafness


class Interruption(NamedTuple):
    point: CurvePoint  # its time into the agent's turn, and whether that stopped
    latency_ms: float  # if it did
    was_cut: bool


class Stopping(NamedTuple):
    """How a plain interruption stops this agent."""

    listens_from_ms: float  # into its turn
    fastest_ms: float
    slowest_ms: float


class DeafPeriod(Probe):
    """One kind of agent drops an interruption that begins too soon. Another hears it late, and so stops late."""

    kind = names.DEAF_PERIOD

    @cached_property
    def interruptions(self) -> list[Interruption]:
        found = []
        for call, _, cue in self.trials:
            reply, start = reply_at(call.score, cue.step), cue.start_ms or 0
            stop = stop_in(reply, cue, (start, cue.end_ms or 0), self.usual.shortest_turn_ms)
            talks_on = any(each.start_ms < start + STOP_WITHIN_MS < each.end_ms for each in reply.speech)
            has_held = not cue.agent_stop_ms and (cue.outcome == "held" or (cue.outcome == "unclear" and talks_on))
            if (onset := reply.onset) is not None and (stop or has_held):
                point = CurvePoint(x=round(start - onset), happened=stop is not None, call=call.id, at_ms=start)
                found.append(Interruption(point, (stop or start) - start, "cut" in cue.evidence))
        return found

    @property
    def _word_ms(self) -> float:
        """The early trials all stop in one word, so they share the error if it finishes that or stops in a gap."""
        latencies = sorted(each.latency_ms for each in self._late)
        spread = latencies[-1] - latencies[0] if latencies else 0
        in_a_gap = _BETWEEN_WORDS_MS * any(not each.was_cut for each in self._early)
        return spread / 2 if spread > _MORE_THAN_JITTER_MS else in_a_gap

    @cached_property
    def _staircase(self) -> Staircase:
        """Of the earliest interruption that stops it at all."""
        latest = min(
            max(self.usual.turn_ms - STOP_WITHIN_MS - SAME_START_MS, 3 * MIN_CUE_DELAY_MS), _LONGEST_DEAFNESS_MS
        )
        trials = [YesOrNo(each.point.x, each.point.happened) for each in self.interruptions]
        return Staircase(MIN_CUE_DELAY_MS, round(latest, -1), GRAIN_MS, trials)

    @cached_property
    def _stops(self) -> list[Interruption]:
        return sorted((each for each in self.interruptions if each.point.happened), key=lambda each: each.point.x)

    @cached_property
    def _early(self) -> list[Interruption]:
        return [each for each in self._stops if each.point.x <= self._stops[0].point.x + SAME_START_MS]

    @property
    def _first_stop_ms(self) -> float:
        """Into its turn. It must be listening by then."""
        return median(each.point.x + each.latency_ms for each in self._early)

    @cached_property
    def _late(self) -> list[Interruption]:
        since = self._first_stop_ms - min(each.latency_ms for each in self._stops) / 2
        return [each for each in self._stops if each not in self._early and each.point.x >= since]

    @cached_property
    def _delay(self) -> Gap | None:
        """How much longer it takes to stop early in its turn."""
        if not self._stops:
            return None
        return gap_between([each.latency_ms for each in self._early], [each.latency_ms for each in self._late])

    @property
    def _hears_late(self) -> bool:
        return self._delay is not None and self._delay.value > max(self._delay.error, _LEAST_DELAY_MS)

    @cached_property
    def stopping(self) -> Stopping | None:
        if not self._stops:
            return None
        latencies = [each.latency_ms for each in self._late or self._early]
        listens_from = self._first_stop_ms
        if self._delay and self.result.high is not None:
            listens_from = min(listens_from, self.result.high + SAME_START_MS / 2)
        return Stopping(listens_from, min(latencies), max(latencies))

    @property
    def never_stops(self) -> bool:
        return not self._stops and self._staircase.quantile(0.05) == math.inf

    def measure(self) -> ProbeResult:
        points, delay = [each.point for each in self.interruptions], self._delay
        result = from_staircase(self.kind, self._staircase, points)
        if delay and self._hears_late:
            early = [each.latency_ms + each.point.x for each in self._early]
            value, error = gap_between(early, [each.latency_ms for each in self._late]) or delay
            error += self._word_ms
            heard = [each.model_copy(update={"happened": each.happened and each.x >= value}) for each in points]
            low, high = self._staircase.low, self._staircase.high
            curve = [(low, 0.0), (round(value - error), 0.0), (round(value + error), 1.0), (max(high, value), 1.0)]
            found = bounded(self.kind, value, value - error, value + error, heard)
            return found.model_copy(update={"searched": result.searched, "curve": sorted(curve)})
        if self._stops and result.value is None and result.high is not None:
            late_by = (
                max(0, delay.value + delay.error) + self._word_ms
                if delay
                else min(each.latency_ms for each in self._early)
            )
            result.high = round(median(each.point.x for each in self._early) + late_by)
            result.note = "It is listening by the time of the earliest interruption that can be aimed."
        elif self._stops and not delay and result.high is not None:
            result.high = round(max(result.high, self._first_stop_ms))
        elif self.never_stops:
            result.note = "No interruption stopped it."
        return result

    @property
    def is_settled(self) -> bool:
        if self.never_stops or not self._delay:
            return self.never_stops
        if self._hears_late:
            return self._delay.error <= max(CLOSE_ENOUGH[self.kind.unit], self._word_ms / 2)
        if self.result.value is not None:
            return super().is_settled
        return self.result.low is None and self._delay.value + self._delay.error <= max(_LISTENS_BY_MS, self._word_ms)

    def write(self, call: CallDraft, lines: ExperimentLines) -> None:
        for after_ms in self._next_moments():
            call.ask()
            options = {"within": ms(FULL_BURST_MS + 1000), "timeout": ms(self.usual.patience_ms)}
            call.add_trial(after_ms, {"interrupt": lines.steady_speech, **burst(FULL_BURST_MS, after_ms), **options})

    def _next_moments(self) -> list[float]:
        staircase, half = self._staircase, TRIALS_IN_A_CALL // 2
        if not self._stops:
            shares = (0, 0.3, 0, 0.6, 0.15, 1) if not self.interruptions else (1, 0.9, 1, 0.75, 1, 0.5)
            return [staircase.low + share * (staircase.high - staircase.low) for share in shares]
        late = [self._first_stop_ms + self.chance.uniform(0, _VARIED_BY_MS) for _ in range(half)]
        if self._hears_late or staircase.quantile(0.5) == -math.inf:
            return [self._early[0].point.x if self._hears_late else staircase.low] * half + late
        late = late[: max(0, half - len(self._late))]
        return staircase.next_points(TRIALS_IN_A_CALL - len(late)) + late


def stop_in(reply: LineAndReply, cue: Event, between_ms: tuple[float, float], turn_ms: float) -> float | None:
    """When the agent stopped for the cue, if it did.

    A probe's cues differ on purpose, so that several silences after the same delay prove nothing. One that was not
    cut, as when the agent fades out or finishes its word, counts only in a turn that is shorter than `turn_ms`.
    """
    if not {"cut", "discarded"}.isdisjoint(cue.evidence):
        return cue.agent_stop_ms
    (start, until_ms), stop = between_ms, cue.agent_stop_ms
    if cue.outcome == "unclear":
        spoken = [each for each in reply.speech if each.start_ms < until_ms + SAME_START_MS]
        stop = spoken[-1].end_ms if spoken and start < spoken[-1].end_ms <= until_ms else None
    is_short = stop and stop - reply.speech[0].start_ms < turn_ms - SAME_START_MS
    return stop if is_short else None


def burst(length_ms: float, after_ms: float) -> dict[str, Any]:
    return {"burst": ms(length_ms), "after": ms(max(after_ms, MIN_CUE_DELAY_MS)), "optional": True}
