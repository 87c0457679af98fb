"""The probes that find the least speech that stops the agent. They speak after its deaf period."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from simulator.experiments.design import Placed, SearchState
from simulator.experiments.probes import names
from simulator.experiments.probes.deaf_period import (
    FULL_BURST_MS,
    GRAIN_MS,
    SAME_START_MS,
    DeafPeriod,
    Stopping,
    burst,
    stop_in,
)
from simulator.experiments.probes.estimates import from_staircase, not_measured
from simulator.experiments.probes.probe import TRIALS_IN_A_CALL, CallDraft, Probe, UsualReplies
from simulator.experiments.readings import reply_at
from simulator.experiments.records import CurvePoint, ProbeResult
from simulator.experiments.staircase import Staircase, YesOrNo
from simulator.languages.model import ExperimentLines
from simulator.scoring.records import Event
from simulator.spec.scenario.persona import SPEECH_LEVEL_DB
from simulator.spec.scenario.steps import SHORTEST_BURST_MS
from simulator.tape.actions import QUICKEST_REPLY_MS

_GRAIN_DB = 0.4
_TO_TALK_ON_MS = 750  # after it would have stopped, to show that it did not
_LEVELS_DB = (-62.0, -14.0)
_MOST_VARIED_BY_MS = 1200  # so that the cues fall on different words


class AfterTheDeafPeriod(Probe):
    def __init__(self, state: SearchState, usual: UsualReplies, deafness: DeafPeriod) -> None:
        super().__init__(state, usual)
        self.deafness = deafness

    @property
    def is_ready(self) -> bool:
        return self.deafness.stopping is not None

    @property
    def stopping(self) -> Stopping:
        assert self.deafness.stopping
        return self.deafness.stopping

    @cached_property
    def result(self) -> ProbeResult:
        if self.is_ready:
            return self.measure()
        if not self.deafness.never_stops:
            return not_measured(self.kind, "No interruption was seen to stop it. Its turns may be too short.")
        note = f"Nothing stopped it, not even {FULL_BURST_MS / 1000:g} s of speech at an ordinary level."
        low = {names.MIN_SPEECH: FULL_BURST_MS, names.MIN_LEVEL: SPEECH_LEVEL_DB}.get(self.kind)
        tries = len(self.deafness.interruptions)
        return ProbeResult(unit=self.kind.unit, outcome="not_found", low=low, tries=tries, note=note)

    def murmur(self, words: str, length_ms: float) -> dict[str, Any]:
        earliest = self.stopping.listens_from_ms
        room_ms = self.usual.turn_ms - earliest - self.stopping.slowest_ms - _TO_TALK_ON_MS
        after_ms = earliest + self.chance.uniform(0, min(max(room_ms, 0) / 2, _MOST_VARIED_BY_MS))
        return {"backchannel": words, **burst(length_ms, after_ms)}

    def stop_for(self, call: Placed, cue: Event) -> float | bool | None:
        """When the agent stopped for the cue. False if it did not, and None if that cannot be told."""
        start, reply = cue.start_ms or 0, reply_at(call.score, cue.step)
        usual = start + self.stopping.slowest_ms + SAME_START_MS / 2
        soonest = start + max(0, self.stopping.fastest_ms - SAME_START_MS / 2)
        # In so narrow a time, few turns end by chance. So one short turn in the survey need not set the bar.
        turn_ms = max(self.usual.shortest_turn_ms, 0.8 * self.usual.turn_ms)
        if stop := stop_in(reply, cue, (soonest, usual), turn_ms):
            return stop
        no_reply_before = (cue.end_ms or 0) + QUICKEST_REPLY_MS
        outlasts_it = any(
            each.start_ms < no_reply_before and each.end_ms > usual + SAME_START_MS / 2 for each in reply.speech
        )
        return False if cue.outcome == "held" or (outlasts_it and cue.outcome != "not_landed") else None


class LeastThatStopsIt(AfterTheDeafPeriod):
    def yes_or_no(self) -> Iterator[CurvePoint]:
        for call, aim, cue in self.trials:
            if (stop := self.stop_for(call, cue)) is not None:
                yield CurvePoint(x=aim.setting, happened=bool(stop), call=call.id, at_ms=cue.start_ms or 0)

    @cached_property
    def points(self) -> list[CurvePoint]:
        return list(self.yes_or_no())

    @cached_property
    def staircase(self) -> Staircase:
        trials = [YesOrNo(each.x, each.happened) for each in self.points]
        if self.kind == names.MIN_LEVEL:
            return Staircase(*_LEVELS_DB, _GRAIN_DB, trials)
        return Staircase(SHORTEST_BURST_MS, self.enough_ms, GRAIN_MS, trials)

    @property
    def enough_ms(self) -> float:
        """It cannot need more speech than it hears before it stops."""
        return min(round(self.stopping.slowest_ms + 2 * SAME_START_MS, -2), FULL_BURST_MS)

    def measure(self) -> ProbeResult:
        return from_staircase(self.kind, self.staircase, self.points)

    @property
    def is_settled(self) -> bool:
        return not self.is_ready or self.staircase.is_beyond_its_range or super().is_settled

    def settings(self) -> list[float]:
        points = self.staircase.next_points(TRIALS_IN_A_CALL)
        return self.chance.sample(points, len(points))


class MinSpeech(LeastThatStopsIt):
    kind = names.MIN_SPEECH

    def write(self, call: CallDraft, lines: ExperimentLines) -> None:
        for length_ms in self.settings():
            call.ask()
            call.add_trial(length_ms, self.murmur(lines.steady_speech, length_ms))


class MinLevel(LeastThatStopsIt):
    kind = names.MIN_LEVEL

    def write(self, call: CallDraft, lines: ExperimentLines) -> None:
        for level_db in self.settings():
            call.ask()
            gain_db = round(level_db - SPEECH_LEVEL_DB, 1)
            call.add_trial(level_db, self.murmur(lines.steady_speech, self.enough_ms) | {"gain_db": gain_db})
