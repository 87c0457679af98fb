"""The figures that were asked about: thresholds, the baseline, or else those that the scenario's steps exercise."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from simulator.report import text
from simulator.report.terminal.layout import TextRow, plain, row, verdict_label
from simulator.runs.results.conclude import WORST_FIRST
from simulator.runs.results.result import RunResult, ThresholdResult
from simulator.scoring.metrics import all_metrics
from simulator.scoring.statistics import Distribution, Rate

# Each has samples only if a step calls for it. The more particular come before those that any call has.
_FIGURES = (
    *("response_latency_ms", "stop_latency_ms", "dialogue_completed", "task_verified", "revision_kept"),
    *("backchannel_yield", "false_barge_in", "hold_success", "pause_takeover", "barge_in_success", "expectation"),
    *("reprompt_latency_ms", "greeting_latency_ms", "answered"),
)
_MOST_FIGURES = 3
_LONGEST_NAME = 200


def threshold_rows(result: RunResult, most: int | None = None) -> list[TextRow]:
    """If there are more than `most`, the last row counts the rest. One that no call could give a sample is left out."""
    measured = {call.scenario for call in result.calls if call.counted}
    shown = [
        each
        for each in result.thresholds
        if each.count or each.scenario in measured or (measured and not each.scenario)
    ]
    shown.sort(key=lambda each: WORST_FIRST.index(each.verdict))
    rest = shown[max(0, most - 1) :] if most is not None and len(shown) > most else []
    shown = shown[: len(shown) - len(rest)]
    cells = [(_name_of(each, result), text.threshold_value_with_unit(each)) for each in shown]
    rows = [
        TextRow(Text("  "), Text.assemble(plain(f"{line}  "), verdict_label(each.verdict)), is_copied=True)
        for line, each in zip(_aligned(cells), shown, strict=True)
    ]
    if rest:
        passed = sum(each.verdict == "pass" for each in rest)
        counted = text.count_of(len(rest), "more threshold" if shown else "threshold")
        how = "all" if passed == len(rest) else f"{passed} of them"
        rows.append(row(f"{counted}, {how} met. The report lists them.", indent=2))
    return rows


def _name_of(threshold: ThresholdResult, result: RunResult) -> str:
    whose = f"{threshold.scenario or 'whole run'}: " if len(result.scenarios) > 1 else ""
    return text.one_line(f"{whose}{threshold.metric}: {threshold.rule}", _LONGEST_NAME)


def _aligned(cells: Sequence[tuple[str, str]]) -> list[str]:
    left, right = (max((cell_len(each[side]) for each in cells), default=0) for side in (0, 1))
    return [f"{set_cell_size(name, left)}  {value:>{right}}" for name, value in cells]


def figure_rows(result: RunResult) -> list[TextRow]:
    """None if something else was asked about."""
    if result.thresholds or result.suites or result.load:
        return []
    names = [name for name in _FIGURES if name in result.metrics][:_MOST_FIGURES]
    width = max(map(len, names), default=0)
    return [row(f"{name:<{width}}  {_describe(name, result.metrics[name])}", indent=2) for name in names]


def _describe(name: str, summary: Distribution | Rate) -> str:
    if isinstance(summary, Rate):
        is_counted = all_metrics()[name].is_yes_or_no
        return f"{round(summary.rate * summary.count)} of {summary.count}" if is_counted else text.percent(summary.rate)
    median, most = ("never" if ms is None else f"{ms:z.0f} ms" for ms in (summary.p50, summary.max))
    return median if summary.count == 1 else f"median {median}, slowest {most}, of {summary.count}"


def baseline_rows(result: RunResult) -> Iterator[TextRow]:
    if comparison := result.baseline:
        worse = sum(each.outcome == "worse" for each in comparison.changes)
        yield row(f"Against run {comparison.run_id}: {worse} of {len(comparison.changes)} figures got worse.")
        if comparison.not_compared:
            names = text.one_line(", ".join(comparison.not_compared), _LONGEST_NAME)
            yield row(f"Not in the baseline, and so not compared: {names}", "yellow")


def change_rows(result: RunResult, *, with_the_worse: bool) -> Iterator[TextRow]:
    left_out = ("unchanged",) if with_the_worse else ("unchanged", "worse")
    for change in result.baseline.changes if result.baseline else ():
        if change.outcome not in left_out:
            yield row(text.describe_change(change), "red" if change.outcome == "worse" else "", 2)
