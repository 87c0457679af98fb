"""What the page of a run shows."""

from more_itertools import map_reduce
from pydantic import BaseModel

from simulator.report.causes import Moment
from simulator.report.experiments.wording import describe_purpose, has_broken
from simulator.report.html.experiment_view import ExperimentView, experiment_view
from simulator.report.html.figures import Figures, figures_of
from simulator.report.html.findings import FindingGroup, finding_groups, worst_moment
from simulator.report.text import describe_advice, describe_cell, describe_change, threshold_value_with_unit
from simulator.runs.results.result import CallResult, RunResult, ThresholdResult
from simulator.runs.results.rulings import ExportedRuling, exported, history_of
from simulator.scoring.metrics import all_metrics
from simulator.scoring.records import Verdict

_MAX_SCENARIOS_DRAWN = 100


class ShownThreshold(ThresholdResult):
    measured: str
    worst: Moment | None


class CallRow(BaseModel):
    id: str
    scenario: str
    params: dict[str, str]
    verdict: Verdict
    end_reason: str
    duration_ms: float
    counted: bool
    misses: int
    purpose: str | None = None  # these two are of an experiment's call
    has_broken: bool = False


class RunView(BaseModel):
    run: RunResult  # less its calls
    thresholds: list[ShownThreshold]
    groups: list[FindingGroup]
    figures: Figures
    figures_by_scenario: dict[str, Figures]
    changes: list[str]  # a sentence for each of the baseline's
    cells: list[list[list[str]]]  # the words for each of the suites' tables, rows and columns
    calls: list[CallRow]
    rulings: list[ExportedRuling]  # the past ones too
    meanings: dict[str, str]
    advice: list[str]
    experiment: ExperimentView | None


def run_view(result: RunResult) -> RunView:
    measured = [] if result.experiment else result.calls  # an experiment's calls provoke the agent
    by_scenario = map_reduce(measured, lambda call: call.scenario)
    thresholds = [
        ShownThreshold(**dict(each), measured=threshold_value_with_unit(each), worst=worst_moment(result, each))
        for each in sorted(result.thresholds, key=lambda each: (each.verdict != "fail", each.verdict == "pass"))
    ]
    figures = figures_of(measured)
    figures.metrics = result.metrics or figures.metrics  # a run that has ended has its backends' scores too
    drawn = by_scenario if 1 < len(by_scenario) <= _MAX_SCENARIOS_DRAWN else {}
    return RunView(
        run=result.model_copy(update={"calls": []}),
        thresholds=thresholds,
        groups=finding_groups(result),
        figures=figures,
        figures_by_scenario={name: figures_of(calls) for name, calls in drawn.items()},
        changes=[describe_change(each) for each in result.baseline.changes] if result.baseline else [],
        cells=[[list(map(describe_cell, row.cells)) for row in suite.rows] for suite in result.suites],
        calls=[_call_row(call, result) for call in result.calls],
        rulings=[row for call in result.calls for row in exported(result.id, call, history_of(call))],
        meanings={name: metric.meaning for name, metric in all_metrics().items()},
        advice=describe_advice(result),
        experiment=experiment_view(result) if result.experiment else None,
    )


def _call_row(call: CallResult, result: RunResult) -> CallRow:
    row = CallRow.model_validate(call, from_attributes=True)
    if result.experiment:
        row.purpose, row.has_broken = describe_purpose(call, result.experiment), has_broken(call)
    return row
