"""The probe that calls from ever louder cafes. A call has one level of noise, so it is one trial."""

from functools import cached_property

from simulator.experiments.design import Placed
from simulator.experiments.probes import names
from simulator.experiments.probes.estimates import from_staircase
from simulator.experiments.probes.probe import CallDraft, Probe
from simulator.experiments.readings import is_fit, lines_in, ms
from simulator.experiments.records import CurvePoint, ProbeResult
from simulator.experiments.staircase import Staircase, YesOrNo
from simulator.languages.model import ExperimentLines
from simulator.scoring.metrics.barge_in import false_stop

_RANGE_DB = (-5.0, 35.0)
_GRAIN_DB = 0.4
_SLACK_MS = 15_000


class MinSnr(Probe):
    kind = names.MIN_SNR

    def write(self, call: CallDraft, lines: ExperimentLines) -> None:
        snr_db, timeout = self._staircase.best_point(), ms(self.usual.patience_ms)
        # An agent that keeps stopping and starting again would never give the caller a turn.
        limit_ms = _SLACK_MS + max(each.score.duration_ms for each in self.usual.calls)
        call.options = {"noise": {"bed": "cafe", "snr_db": round(snr_db, 1)}, "time_limit": ms(limit_ms)}
        call.add_trial(snr_db, {"say": lines.questions[0], "timeout": timeout})
        call.ask(timeout=timeout)

    def measure(self) -> ProbeResult:
        return from_staircase(self.kind, self._staircase, self._points)

    @property
    def is_settled(self) -> bool:
        return self._staircase.is_beyond_its_range or super().is_settled

    @cached_property
    def _points(self) -> list[CurvePoint]:
        points = []
        for call in (each for each in self.calls if is_fit(each.score)):
            (aim,), lines = call.design.aims, lines_in(call.score)
            missed = [each.start_ms or 0 for each in lines if each.outcome == "unanswered"]
            trouble = missed + ([] if any(map(_false_stops, self.usual.calls)) else _false_stops(call))
            trouble += [0] * (not lines)
            if trouble or any(each.outcome == "answered" for each in lines):
                at_ms = min(trouble or [lines[0].start_ms or 0])
                points.append(CurvePoint(x=aim.setting, happened=not trouble, call=call.id, at_ms=at_ms))
        return points

    @cached_property
    def _staircase(self) -> Staircase:
        return Staircase(*_RANGE_DB, _GRAIN_DB, [YesOrNo(each.x, each.happened) for each in self._points])


def _false_stops(call: Placed) -> list[float]:
    """They show nothing of a voice that seems to have them on a quiet line too."""
    return [each.at_ms for each in call.score.findings if each.metric == false_stop.name]
