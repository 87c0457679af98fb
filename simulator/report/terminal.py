"""The closing tables. All text from users and agents goes in as Text, so it is never read as markup."""

import io
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from simulator.report import inside, text
from simulator.report.experiments.cases import limits_of
from simulator.report.experiments.outline import Grid, Passage, outline_of
from simulator.report.experiments.wording import describe_spending
from simulator.report.hearing import error_rates
from simulator.runs.results.folder import REPORT_FILE, call_path
from simulator.runs.results.result import RESULT_FILE, CallResult, RunResult
from simulator.scoring.records import Finding, Verdict
from simulator.scoring.statistics import Distribution, Rate, samples_needed
from simulator.spec.scenario.threshold import Threshold
from simulator.suites import ALIGNED_FOLDER
from simulator.tape.tape import LADDER_FILE

_COLOURS: dict[Verdict, str] = {"pass": "green", "fail": "red", "error": "magenta", "inconclusive": "yellow"}
_TONES = {"plain": "bold", "bad": "bold red", "doubtful": "bold yellow"}
_MAX_CALLS_SHOWN = 10
_MAX_REASONS = 30
_MAX_FIGURES = 4
_MAX_ERROR_RATES = 8  # of personas, and of noises
_LONGEST_FINDING = 2000
_USUAL_FIGURES = ("response_latency_ms", "stop_latency_ms", "answered")
_SAMPLES_NEEDED = [samples_needed(Threshold.parse(f"{name}<1")) for name in ("min", "med", "p(90)", "p(95)", "max")]


def plain(words: str, style: str = "") -> Text:
    return Text(text.printable(words), style)


def verdict_label(verdict: Verdict) -> Text:
    return Text(verdict.upper(), f"bold {_COLOURS[verdict]}")


def print_result(console: Console, result: RunResult, folder: Path) -> None:
    if result.experiment:
        _print_experiment(console, result, folder)
    else:
        _print_run(console, result)
    _print_paths(console, result, folder)


def plain_result(result: RunResult, folder: Path) -> str:
    """What `print_result` prints, with no colour."""
    screen = io.StringIO()
    print_result(Console(file=screen, width=100, color_system=None), result, folder)
    return screen.getvalue().strip("\n")


def _print_experiment(console: Console, result: RunResult, folder: Path) -> None:
    parts = [
        _grid(part) if isinstance(part, Grid) else _passage(part, console.width) for part in outline_of(result, folder)
    ]
    parts += _advice(result, console.width)
    if limits := [_judged(each.verdict, each.lines[0], console.width) for each in limits_of(result)]:
        parts.append(Text("\n").join(limits))
    for part in parts:
        console.print()
        console.print(part, soft_wrap=isinstance(part, Text))
    console.print()
    if result.error:
        console.print(plain(result.error, "red"), soft_wrap=True)
    for warning in result.warnings:
        console.print(_wrapped(f"Warning: {warning}", console.width, style="yellow"), soft_wrap=True)
    cancelled = "The run was cancelled." if result.status == "cancelled" else None
    spent = f"{describe_spending(result)} Seed {result.seed}." if result.calls else None
    closing = " ".join(filter(None, (cancelled, result.summary, spent)))
    console.print(_judged(result.verdict or "inconclusive", closing, console.width), soft_wrap=True)


def _wrapped(words: str, width: int, indent: int = 0, style: str = "") -> Text:
    """A line that goes on is indented further, so that each item's start can be seen."""
    wrapper = textwrap.TextWrapper(width, " " * indent, " " * (indent + 2), break_long_words=False)
    wrapper.break_on_hyphens = False
    return plain(wrapper.fill(words), style)


def _judged(verdict: Verdict, words: str, width: int) -> Text:
    label = verdict_label(verdict)
    return Text.assemble(label, _wrapped(f"{label.plain}  {words}", width)[len(label) :])


def _grid(grid: Grid) -> Table:
    made = table(*grid.headings)
    for row in grid.rows:
        made.add_row(*map(plain, row))
    return made


def _passage(passage: Passage, width: int) -> Text:
    lines = [_wrapped(passage.title, width, style=_TONES[passage.tone])]
    lines += [_wrapped(line, width, 2) for line in passage.lines]
    return Text("\n").join([*lines, *[plain(f"    {passage.command}", "cyan")] * bool(passage.command)])


def _advice(result: RunResult, width: int) -> Iterator[Text]:
    if lines := text.describe_advice(result):
        yield _passage(Passage("Settings to look at", lines), width)


def _print_run(console: Console, result: RunResult) -> None:
    if found := result.agent_channel:
        console.print(plain(f"The agent is on the {found.channel}: {', '.join(found.reasons)}."))
        console.print("If that is wrong, say so with --agent-channel.", style="dim", highlight=False)
    for part in (
        *_metric_tables(result),
        *_time_table(result),
        *_breakdowns(result),
        *_hearing_table(result),
        *_verdict_tables(result),
        *_reasons(result),
        *_worst_heard(result),
        *_changes(result),
        *_findings(result.calls, {each.name for each in result.scenarios if each.terms.protocols}),
        *_advice(result, console.width),
        *_suites(result),
        *_load(result),
        *delivery_lines(result.calls),
    ):
        console.print()
        console.print(part, soft_wrap=isinstance(part, Text))
    cancelled = " The run was cancelled." if result.status == "cancelled" else ""
    seed = f" Seed {result.seed}." if any(call.persona for call in result.calls) else ""
    console.print()
    if result.error:
        console.print(plain(result.error, "red"), soft_wrap=True)
    unsettled = [f"{scenario.name}: {scenario.reason}" for scenario in result.scenarios if scenario.reason]
    for line in unsettled[:_MAX_REASONS]:
        console.print(plain(line, "yellow"))
    if len(unsettled) > _MAX_REASONS:
        console.print(f"{len(unsettled) - _MAX_REASONS} more scenarios are inconclusive.", style="yellow")
    for warning in result.warnings:
        console.print(plain(f"Warning: {warning}", "yellow"))
    broken = sum(threshold.verdict == "fail" for threshold in result.thresholds)
    thresholds = f" Thresholds: {broken} of {len(result.thresholds)} fail." if broken else ""
    worse = " Worse than the baseline." if result.baseline and result.baseline.verdict == "fail" else ""
    summary = plain(f" {thresholds}{worse} Calls: {text.describe_verdicts(result.calls)}.{seed}{cancelled}")
    console.print(Text.assemble(verdict_label(result.verdict or "inconclusive"), summary))


def _print_paths(console: Console, result: RunResult, folder: Path) -> None:
    if result.calls or result.comparison:
        console.print(plain(f"Results: {folder / RESULT_FILE}", "dim"), soft_wrap=True)
    if result.suites and (folder / ALIGNED_FOLDER).is_dir():
        console.print(plain(f"For the data set's own scorers: {folder / ALIGNED_FOLDER}", "dim"), soft_wrap=True)
    if (folder / REPORT_FILE).exists():
        console.print(plain(f"To see and hear it: ringtest report {shlex.quote(str(folder))}", "dim"), soft_wrap=True)
    if any(each.status == "failed" for call in result.calls for each in call.deliveries.values()):
        console.print(plain(f"To send them again: ringtest deliver {shlex.quote(str(folder))}", "dim"), soft_wrap=True)


def table(*headings: str, text_columns: int = 1) -> Table:
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        made.add_column(Text(heading), justify="left" if index < text_columns else "right", overflow="fold")
    return made


def _metric_tables(result: RunResult) -> Iterator[RenderableType]:
    times, others = (table(name, "count", "min", "p50", "p90", "p95", "max") for name in ("Timing (ms)", "Figure"))
    rates = table("Rate", "count", "rate", "95% interval")
    is_thin = False
    for name, summary in result.metrics.items():
        if isinstance(summary, Rate):
            low, high = map(text.percent, summary.interval)
            rates.add_row(name, str(summary.count), text.percent(summary.rate), f"{low} to {high}")
            continue
        digits = 0 if summary.unit == "ms" else 1
        figures = (summary.min, summary.p50, summary.p90, summary.p95, summary.max)
        cells = (
            Text("never" if figure is None else f"{figure:z.{digits}f}", "dim" if summary.count < needed else "")
            for figure, needed in zip(figures, _SAMPLES_NEEDED, strict=True)
        )
        (times if summary.unit == "ms" else others).add_row(name, str(summary.count), *cells)
        is_thin |= summary.count < max(_SAMPLES_NEEDED)
    yield from (each for each in (times, others) if each.rows)
    if is_thin:
        yield Text("With fewer than 10 samples p90 is only the largest, and so is p95 with fewer than 20.", "dim")
    if rates.rows:
        yield rates


def _time_table(result: RunResult) -> Iterator[Table]:
    if rows := inside.time_table(result.latency_parts):
        made = table(*rows[0])
        for row in rows[1:]:
            made.add_row(*row, style="bold" if row is rows[-1] else None)
        yield made


def _hearing_table(result: RunResult) -> Iterator[Table]:
    made = table("Words misheard (heard_word_error)", "lines", "rate")
    for name, rates in error_rates(result.calls).items():
        for each in rates[:_MAX_ERROR_RATES]:
            made.add_row(plain(f"{name}: {each.value}"), str(each.lines), text.percent(each.rate))
        if len(rates) > _MAX_ERROR_RATES:
            made.add_row(f"and {len(rates) - _MAX_ERROR_RATES} more, no worse", style="dim")
    if made.rows:
        yield made


def _worst_heard(result: RunResult) -> Iterator[Text]:
    explained = dict.fromkeys(tuple(inside.explain_threshold(result, each)) for each in result.thresholds)
    if lines := [line for own in list(filter(None, explained))[:_MAX_CALLS_SHOWN] for line in own]:
        yield plain("\n  ".join(["The lines that the agent heard worst:", *lines]))


def _breakdowns(result: RunResult) -> Iterator[RenderableType]:
    """For each value of each dimension, the figures that the scenario has thresholds on."""
    for scenario in result.scenarios:
        dimensions = {name: slices for name, slices in scenario.breakdown.items() if len(slices) > 1}
        wanted = scenario.terms.thresholds or _USUAL_FIGURES
        metrics = [name for name in wanted if name in scenario.metrics][:_MAX_FIGURES]
        if not dimensions or not scenario.metrics:
            continue
        made = table(text.printable(scenario.name), "clean", *(name.replace("_", " ") for name in metrics))
        for name, slices in dimensions.items():
            for value, part in slices.items():
                calls = sum(part.calls.values())
                clean = Text(f"{part.clean}/{calls}", "red" if part.clean < calls else "")
                cells = (_figure(part.metrics.get(metric)) for metric in metrics)
                made.add_row(plain(f"{name}: {value}"), clean, *cells)
            made.add_section()
        yield made
    if any(len(slices) > 1 for each in result.scenarios if each.metrics for slices in each.breakdown.values()):
        yield Text("A clean call passed with no finding against the agent. Times are medians.", "dim")


def _suites(result: RunResult) -> Iterator[RenderableType]:
    for suite in result.suites:
        made = table(*suite.by, *suite.columns, text_columns=len(suite.by))
        for row in suite.rows:
            style = "bold" if row.key[-1] == "all" else None
            made.add_row(*map(plain, row.key), *map(text.describe_cell, row.cells), style=style)
        yield Group(Text(suite.title, "bold"), made)
        if suite.notes:
            yield plain("\n".join(suite.notes), "dim")


def _load(result: RunResult) -> Iterator[RenderableType]:
    if load := result.load:
        made = table(*text.LOAD_COLUMNS)
        for level in load.levels:
            is_the_knee = load.knee and load.knee.low == level.low
            made.add_row(*text.describe_level(level), style="bold red" if is_the_knee else None)
        yield made
        yield plain(load.summary, "bold")
        if load.reason:
            yield plain(load.reason, "yellow")


def _figure(summary: Distribution | Rate | None) -> str:
    if isinstance(summary, Distribution):
        return text.describe_time(summary.p50)
    return text.percent(summary.rate) if summary else "-"


def _reasons(result: RunResult) -> Iterator[Text]:
    failed = (each for each in result.thresholds if each.reason and each.verdict == "fail")
    if reasons := dict.fromkeys(f"  {each.scenario}, {each.metric}: {each.reason}" for each in failed):
        yield Text("\n").join([Text("Why those that failed are set where they are:"), *map(plain, reasons)])


def _changes(result: RunResult) -> Iterator[Text]:
    if comparison := result.baseline:
        moved = [change for change in comparison.changes if change.outcome != "unchanged"]
        share = f"{len(moved)} of {len(comparison.changes)}"
        heading = f"  Against run {comparison.run_id}, {share} figures moved by enough to matter."
        lines = [Text.assemble(verdict_label(comparison.verdict), plain(heading))]
        for change in moved:
            lines.append(plain(f"  {text.describe_change(change)}", "red" if change.outcome == "worse" else ""))
        lines += [plain(f"  {name} is not in the baseline.", "yellow") for name in comparison.not_compared]
        yield Text("\n").join(lines)


def _verdict_tables(result: RunResult) -> Iterator[Table]:
    thresholds = table("Scenario", "Threshold", "measured", "", text_columns=2)
    for threshold in result.thresholds:
        rule = plain(f"{threshold.metric}: {threshold.rule}")
        scenario = plain(threshold.scenario or "(whole run)")
        thresholds.add_row(scenario, rule, text.threshold_value(threshold), verdict_label(threshold.verdict))
    scenarios = table("Scenario", "")
    for each in result.scenarios if len(result.scenarios) > 1 else ():
        if not each.terms.protocols:  # a suite has its own table, and may have thousands of items
            scenarios.add_row(plain(each.name), verdict_label(each.verdict))
    return (each for each in (thresholds, scenarios) if each.rows)


def _findings(calls: Sequence[CallResult], items: set[str]) -> Iterator[RenderableType]:
    """The worst call of each scenario first, so that one with many calls does not crowd out the rest."""
    troubled = [call for call in calls if call.findings]
    troubled.sort(key=lambda call: (call.verdict != "fail", not call.misses))
    firsts = {call.scenario: call.id for call in reversed(troubled)}
    troubled.sort(key=lambda call: call.id != firsts[call.scenario])
    shown = max(_MAX_CALLS_SHOWN, len(firsts.keys() - items))
    for call in troubled[:shown]:
        seed = f" seed {call.seed}," if call.persona else ""
        heading = plain(f"  {text.describe_call(call)},{seed} {call.end_reason.replace('_', ' ')}")
        lines = [Text.assemble(verdict_label(call.verdict), heading)]
        lines += [plain(f"  {_describe_finding(finding)}") for finding in call.findings]
        if explained := inside.explain_call(call):
            lines += [Text("  Inside the agent:", "dim"), *(plain(f"    {line}") for line in explained)]
        if control := text.describe_control(call):
            lines.append(plain(f"  {control}"))
        if call.recording:
            lines.append(plain(f"  {call.recording}", "dim"))
        if call.sip_ladder and any(finding.blame == "network" for finding in call.findings):
            lines.append(plain(f"  {(call_path(call.id) / LADDER_FILE).as_posix()}", "dim"))
        yield Text("\n").join(lines)
    if len(troubled) > shown:
        yield Text(f"{len(troubled) - shown} more calls have findings, in the results.")


def _describe_finding(finding: Finding) -> str:
    """One against the agent may quote it."""
    described = text.describe_finding(finding)
    return text.one_line(described, _LONGEST_FINDING) if finding.blame == "agent" else described


def delivery_lines(calls: Sequence[CallResult]) -> Iterator[Text]:
    outcomes = Counter((name, each.status, each.error) for call in calls for name, each in call.deliveries.items())
    for (name, status, error), count in outcomes.items():
        share = f"{count} of {len(calls)} calls"
        if status == "delivered":
            yield plain(f'Backend "{name}" got {share}' + (f", and {error}" if error else "."))
        elif status == "skipped":
            yield plain(f'Backend "{name}" was not sent {share}: {error}')
        elif status == "failed":
            yield plain(f'Backend "{name}" did not get {share}: {error}', "red")
        else:
            why = error or "queued"
            yield plain(f'Backend "{name}" has yet to get {share}, and the service keeps trying: {why}', "yellow")
