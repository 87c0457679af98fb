"""The tables of a run's figures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from simulator.report import inside, text
from simulator.report.groups import group_table
from simulator.report.hearing import error_rates
from simulator.report.terminal.layout import plain, table, verdict_label
from simulator.runs.results.breaches import breaches_by_call, scenario_statuses
from simulator.runs.results.result import RunResult, ScenarioResult, Slice
from simulator.scoring.metrics.hearing import heard_word_error
from simulator.scoring.statistics import Distribution, Rate, samples_needed
from simulator.spec.scenario.threshold import Threshold

_MAX_FIGURES = 4
_MAX_BREAKDOWNS = 3
_MAX_ERROR_RATES = 8  # of personas, and of noises
_AGAINST_THE_AGENT = ("fail", "broke_threshold", "worse_than_baseline")
_USUAL_FIGURES = ("response_latency_ms", "stop_latency_ms", "answered")
_SAMPLES_NEEDED = [samples_needed(Threshold.parse(f"{name}<1")) for name in ("min", "med", "p(90)", "p(95)", "max")]


def every_table(result: RunResult) -> Iterator[RenderableType]:
    yield from _metric_tables(result)
    yield from _time_table(result)
    yield from _breakdowns(result, result.scenarios)
    yield from _hearing_table(result, result.scenarios)
    yield from _scenario_table(result)
    yield from asked_tables(result)


def asked_tables(result: RunResult) -> Iterator[RenderableType]:
    """A suite, a load run and a run over tagged personas are placed for their tables."""
    yield from _groups(result)
    yield from _suites(result)
    yield from _load(result)


def telling_tables(result: RunResult) -> Iterator[RenderableType]:
    """For a run that did not pass: those that narrow a failure down."""
    failed = {each.metric for each in result.thresholds if each.verdict == "fail"}
    if failed & result.latency_parts.keys():
        yield from _time_table(result)
    red = {name for name, status in scenario_statuses(result).items() if status in _AGAINST_THE_AGENT}
    red -= {each.name for each in result.scenarios if each.terms.groups and result.groups}  # which has its own table
    scenarios = [each for each in result.scenarios if each.name in red and _dimensions_of(each)][:_MAX_BREAKDOWNS]
    yield from _breakdowns(result, scenarios)
    if heard_word_error.name in failed:
        yield from _hearing_table(result, scenarios)
    yield from asked_tables(result)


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


def _hearing_table(result: RunResult, beside: Sequence[ScenarioResult]) -> Iterator[Table]:
    """Without the rates that the breakdown of one of those scenarios shows."""
    shown = {name for each in beside if heard_word_error.name in _columns_of(each) for name in _dimensions_of(each)}
    made = table("Words misheard (heard_word_error)", "lines", "rate")
    for name, rates in error_rates(result.calls).items():
        if name in shown:
            continue
        for each in rates[:_MAX_ERROR_RATES]:
            made.add_row(plain(f"{name}: {each.value}"), str(each.lines), text.percent(each.rate))
        if len(rates) > _MAX_ERROR_RATES:
            made.add_row(f"and {len(rates) - _MAX_ERROR_RATES} more, no worse", style="dim")
    if made.rows:
        yield made


def _breakdowns(result: RunResult, scenarios: Sequence[ScenarioResult]) -> Iterator[RenderableType]:
    """For each value of each dimension, the figures that the scenario has thresholds on."""
    breaches = breaches_by_call(result)
    # These count as clean in the result, where each call stands by itself.
    beyond = [call for call in result.calls if call.id in breaches and call.verdict == "pass" and not call.misses]
    marked = Counter((call.scenario, *each) for call in beyond for each in call.params.items())
    for scenario in scenarios:
        dimensions, metrics = _dimensions_of(scenario), _columns_of(scenario)
        if not dimensions or not scenario.metrics:
            continue
        made = table(text.printable(scenario.name), "clean", *(name.replace("_", " ") for name in metrics))
        for name, slices in dimensions.items():
            for value, part in slices.items():
                calls, good = sum(part.calls.values()), part.clean - marked[scenario.name, name, value]
                clean = Text(f"{good}/{calls}", "red" if good < calls else "")
                cells = (_figure(part.metrics.get(metric)) for metric in metrics)
                made.add_row(plain(f"{name}: {value}"), clean, *cells)
            made.add_section()
        yield made
    if any(_dimensions_of(each) for each in scenarios if each.metrics):
        yield Text(
            "A clean call passed, has no finding against the agent, and broke no limit. Times are medians.", "dim"
        )


def _dimensions_of(scenario: ScenarioResult) -> dict[str, dict[str, Slice]]:
    return {name: slices for name, slices in scenario.breakdown.items() if len(slices) > 1}


def _columns_of(scenario: ScenarioResult) -> list[str]:
    return [name for name in scenario.terms.thresholds or _USUAL_FIGURES if name in scenario.metrics][:_MAX_FIGURES]


def _scenario_table(result: RunResult) -> Iterator[Table]:
    made, statuses = table("Scenario", ""), scenario_statuses(result)
    for each in result.scenarios if len(result.scenarios) > 1 else ():
        if not each.terms.protocols:  # a suite has its own table, and may have thousands of items
            made.add_row(plain(each.name), verdict_label(statuses[each.name]))
    if made.rows:
        yield made


def _groups(result: RunResult) -> Iterator[RenderableType]:
    if shown := group_table(result):
        made = table(*shown.columns)
        made.padding = (0, 1, 0, 0)  # so that it fits 80 columns
        for _, rows in groupby(shown.rows, lambda each: each.tag):
            for row in rows:
                cells = (Text(c.words, "bold red" if c.is_worse else "" if c.is_measured else "dim") for c in row.cells)
                made.add_row(plain(row.name), str(row.voices), *cells)
            made.add_section()
        yield Group(made, plain("\n".join(shown.notes), "dim"))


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
