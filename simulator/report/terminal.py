"""The closing tables. All text from users and agents goes in as Text, so it is never read as markup."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from simulator.report.text import describe_finding, printable, threshold_value
from simulator.runs.result import RESULT_FILE, CallResult, RunResult
from simulator.scoring.records import Verdict
from simulator.scoring.statistics import Distribution, Rate

_COLOURS: dict[Verdict, str] = {"pass": "green", "fail": "red", "error": "magenta", "inconclusive": "yellow"}
_MAX_CALLS_SHOWN = 10


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def verdict_label(verdict: Verdict) -> Text:
    return Text(verdict.upper(), f"bold {_COLOURS[verdict]}")


def print_result(console: Console, result: RunResult, folder: Path) -> None:
    for part in (
        *_metric_tables(result),
        *_verdict_tables(result),
        *_findings(result.calls),
        *_deliveries(result.calls),
    ):
        console.print()
        console.print(part, soft_wrap=isinstance(part, Text))
    counts = Counter(call.verdict for call in result.calls)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in _COLOURS if verdict in counts) or "none placed"
    cancelled = " The run was cancelled." if result.status == "cancelled" else ""
    console.print()
    for scenario in result.scenarios:
        if scenario.reason:
            console.print(plain(f"{scenario.name}: {scenario.reason}", "yellow"))
    summary = plain(f"  Calls: {tally}. Seed {result.seed}.{cancelled}")
    console.print(Text.assemble(verdict_label(result.verdict or "inconclusive"), summary))
    if result.calls:
        console.print(plain(f"Results: {folder / RESULT_FILE}", "dim"), soft_wrap=True)


def table(*headings: str, text_columns: int = 1) -> Table:
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        made.add_column(heading, justify="left" if index < text_columns else "right", overflow="fold")
    return made


def _metric_tables(result: RunResult) -> Iterator[Table]:
    times = table("Timing (ms)", "count", "min", "p50", "p90", "p95", "max")
    rates = table("Rate", "count", "rate", "95% interval")
    for name, summary in result.metrics.items():
        if isinstance(summary, Distribution):
            figures = (summary.min, summary.p50, summary.p90, summary.p95, summary.max)
            times.add_row(name, str(summary.count), *("never" if ms is None else f"{ms:.0f}" for ms in figures))
        elif isinstance(summary, Rate):
            low, high = summary.interval
            rates.add_row(name, str(summary.count), f"{summary.rate:.0%}", f"{low:.0%} to {high:.0%}")
    return (each for each in (times, rates) if each.rows)


def _verdict_tables(result: RunResult) -> Iterator[Table]:
    thresholds = table("Scenario", "Threshold", "measured", "", text_columns=2)
    for threshold in result.thresholds:
        rule = plain(f"{threshold.metric}: {threshold.rule}")
        scenario = plain(threshold.scenario or "(whole run)")
        thresholds.add_row(scenario, rule, threshold_value(threshold), verdict_label(threshold.verdict))
    scenarios = table("Scenario", "")
    for each in result.scenarios if len(result.scenarios) > 1 else ():
        scenarios.add_row(plain(each.name), verdict_label(each.verdict))
    return (each for each in (thresholds, scenarios) if each.rows)


def _findings(calls: Sequence[CallResult]) -> Iterator[RenderableType]:
    troubled = sorted((call for call in calls if call.findings), key=lambda call: call.verdict != "fail")
    for call in troubled[:_MAX_CALLS_SHOWN]:
        heading = plain(f"  {call.scenario}, seed {call.seed}, {call.end_reason.replace('_', ' ')}")
        lines = [Text.assemble(verdict_label(call.verdict), heading)]
        lines += [plain(f"  {describe_finding(finding)}") for finding in call.findings]
        if call.recording:
            lines.append(plain(f"  {call.recording}", "dim"))
        yield Text("\n").join(lines)
    if len(troubled) > _MAX_CALLS_SHOWN:
        yield Text(f"{len(troubled) - _MAX_CALLS_SHOWN} more calls have findings, in the results.")


def _deliveries(calls: Sequence[CallResult]) -> Iterator[Text]:
    outcomes = Counter((name, delivery.error) for call in calls for name, delivery in call.deliveries.items())
    for (name, error), count in outcomes.items():
        share = f"{count} of {len(calls)} calls"
        if error:
            yield plain(f'Backend "{name}" did not get {share}: {error}', "red")
        else:
            yield plain(f'Backend "{name}" got {share}.')
