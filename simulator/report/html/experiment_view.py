"""The words on an experiment's page. Its lists are in the order of the result's own."""

from pathlib import Path

from pydantic import BaseModel

from simulator.experiments.probes.names import PROBES
from simulator.experiments.records import Difference, ProbeResult, RaceWindow
from simulator.report.experiments import wording
from simulator.report.experiments.cases import Case, limits_of
from simulator.runs.results.result import RunResult


class ProbeWords(BaseModel):
    meaning: str
    varies: str
    happens: str
    value: str
    interval: str


class WindowWords(BaseModel):
    title: str
    evidence: list[str]
    command: str | None


class DifferenceWords(BaseModel):
    a: str
    b: str
    interval: str
    outcome: str


class ExperimentView(BaseModel):
    spending: str
    limits: list[Case]
    probes: dict[str, ProbeWords]
    windows: list[WindowWords]
    sweeps: list[list[str]]
    differences: list[DifferenceWords]


def experiment_view(result: RunResult) -> ExperimentView:
    return ExperimentView(
        spending=wording.describe_spending(result),
        limits=list(limits_of(result)),
        probes={name: _probe_words(name, probe) for name, probe in result.probes.items()},
        windows=[_window_words(window, result) for window in result.windows],
        sweeps=[wording.sweep_cells(each) for each in result.sweeps],
        differences=[_difference_words(each) for each in result.comparison],
    )


def _probe_words(name: str, probe: ProbeResult) -> ProbeWords:
    kind, (value, interval) = PROBES[name], wording.probe_cells(probe)
    return ProbeWords(meaning=kind.meaning, varies=kind.varies, happens=kind.happens, value=value, interval=interval)


def _window_words(window: RaceWindow, result: RunResult) -> WindowWords:
    command = wording.window_command(window, result, Path())
    return WindowWords(title=wording.window_title(window), evidence=wording.window_evidence(window), command=command)


def _difference_words(each: Difference) -> DifferenceWords:
    a, b = (wording.amount(value, each.unit) for value in (each.a, each.b))
    return DifferenceWords(
        a=a, b=b, interval=wording.difference_interval(each), outcome=wording.difference_outcome(each)
    )
