"""The probe that calls from ever louder cafes. A call has one level of noise, so it is one trial."""

from functools import cached_property

from simulator.experiments.design import Placed
from simulator.experiments.probes import names
from simulator.experiments.probes.estimates import from_staircase
from simulator.experiments.probes.probe import CallDraft, Probe
from simulator.experiments.readings import lines_in, ms
from simulator.experiments.records import CurvePoint, ProbeResult
from simulator.experiments.staircase import Staircase, YesOrNo
from simulator.languages.model import ExperimentLines
from simulator.scoring.metrics.barge_in import false_stop

_RANGE_DB = (-5.0, 35.0)
_GRAIN_DB = 0.4


class MinSnr(Probe):
    kind = names.MIN_SNR

    def write(self, call: CallDraft, lines: ExperimentLines) -> None:
        snr_db, timeout = self._staircase.best_point(), ms(self.usual.patience_ms)
        call.noise = {"bed": "cafe", "snr_db": round(snr_db, 1)}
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
        for call, aim, line in self.trials:
            missed = [each.start_ms or 0 for each in lines_in(call.score) if each.outcome == "unanswered"]
            trouble = missed + ([] if any(map(_false_stops, self.usual.calls)) else _false_stops(call))
            if trouble or any(each.outcome == "answered" for each in lines_in(call.score)):
                at_ms = min(trouble, default=line.start_ms or 0)
                points.append(CurvePoint(x=aim.setting, happened=not trouble, call=call.id, at_ms=at_ms))
        return points

    @cached_property
    def _staircase(self) -> Staircase:
        return Staircase(*_RANGE_DB, _GRAIN_DB, [YesOrNo(each.x, each.happened) for each in self._points])


def _false_stops(call: Placed) -> list[float]:
    """They show nothing of a voice that seems to have them on a quiet line too."""
    return [each.at_ms for each in call.score.findings if each.metric == false_stop.name]
