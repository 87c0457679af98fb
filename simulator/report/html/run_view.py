"""What the page of a run shows."""

from more_itertools import map_reduce
from pydantic import BaseModel

from simulator.report.causes import Cause, Moment, causes_of
from simulator.report.groups import GroupTable, group_table
from simulator.report.html.call_rows import CallRow, call_rows
from simulator.report.html.experiment_view import ExperimentView, experiment_view
from simulator.report.html.figures import Figures, figures_of
from simulator.report.html.findings import FindingGroup, finding_groups, worst_moment
from simulator.report.text import (
    describe_advice,
    describe_cell,
    describe_change,
    describe_move,
    describe_statuses,
    describe_threshold,
    threshold_value_with_unit,
)
from simulator.runs.results.result import Change, RunResult, ThresholdResult
from simulator.runs.results.rulings import ExportedRuling, exported, history_of
from simulator.scoring.metrics import all_metrics

_MAX_SCENARIOS_DRAWN = 100
_MAX_CAUSES = 100


class ShownCause(Cause):
    limits: list[str]  # a sentence for each threshold and change that it took in, unless that is its detail


class ShownThreshold(ThresholdResult):
    measured: str
    worst: Moment | None


class ShownChange(Change):
    words: str
    worst: Moment | None


class RunView(BaseModel):
    run: RunResult  # less its calls
    tally: str  # such as "10 calls: 7 broke a threshold, 3 passed"
    causes: list[ShownCause]
    thresholds: list[ShownThreshold]
    groups: list[FindingGroup]
    by_group: GroupTable | None
    figures: Figures
    figures_by_scenario: dict[str, Figures]
    changes: list[ShownChange]  # from the baseline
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
    rows = call_rows(result)
    changes = [
        ShownChange(**dict(each), words=describe_change(each), worst=worst_moment(result, each))
        for each in (result.baseline.changes if result.baseline else ())
    ]
    return RunView(
        run=result.model_copy(update={"calls": []}),
        tally=describe_statuses(row.status for row in rows),
        causes=[_shown_cause(each) for each in causes_of(result)[:_MAX_CAUSES]],
        thresholds=thresholds,
        groups=finding_groups(result),
        by_group=group_table(result),
        figures=figures,
        figures_by_scenario={name: figures_of(calls) for name, calls in drawn.items()},
        changes=changes,
        cells=[[list(map(describe_cell, row.cells)) for row in suite.rows] for suite in result.suites],
        calls=rows,
        rulings=[row for call in result.calls for row in exported(result.id, call, history_of(call))],
        meanings={name: metric.meaning for name, metric in all_metrics().items()},
        advice=describe_advice(result),
        experiment=experiment_view(result) if result.experiment else None,
    )


def _shown_cause(cause: Cause) -> ShownCause:
    limits = [words for each in cause.thresholds if (words := describe_threshold(each)) != cause.detail]
    moves = (words for each in cause.changes if (words := describe_move(each)) != cause.detail)
    limits += [f"Against the baseline, {words}" for words in moves]
    return ShownCause(**dict(cause), limits=list(dict.fromkeys(limits)))
