"""What qualifies a verdict: warnings, deliveries, redials, and what was not checked."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.text import Text

from simulator.report.redials import attempts_before
from simulator.report.scope import scope_notes
from simulator.report.terminal.layout import TextRow, plain, row
from simulator.report.text import count_of, one_line
from simulator.report.titles import title_of_a_doubt
from simulator.runs.results.result import CallResult, RunResult
from simulator.runs.results.thresholds import thin_percentiles

_LONGEST_NOTE = 500


def warning_rows(result: RunResult, *, verbose: bool) -> list[TextRow]:
    """A battery can have a dozen warnings of too few samples, which say no more than one."""
    warnings, thin = result.warnings, set(thin_percentiles(result.thresholds)).intersection(result.warnings)
    if len(thin) > 1 and not verbose:
        warnings = [each for each in warnings if each not in thin]
        warnings.append(f"{len(thin)} percentiles rest on too few samples. Repeat the calls more often.")
    return [row(f"Warning: {each}", "yellow") for each in warnings]


def scope_rows(result: RunResult) -> Iterator[TextRow]:
    return (row(one_line(each, _LONGEST_NOTE)) for each in scope_notes(result))


def redial_rows(calls: Sequence[CallResult]) -> Iterator[TextRow]:
    if again := [call for call in calls if call.redials]:
        reasons = Counter(title_of_a_doubt(each) for call in again for each in attempts_before(call))
        others = ", and more" * (len(reasons) > 1)
        yield row(f"{count_of(len(again), 'call')} placed again: {reasons.most_common(1)[0][0]}{others}.", "dim")


def delivery_lines(calls: Sequence[CallResult], *, only_missing: bool = False) -> Iterator[Text]:
    outcomes = Counter((name, each.status, each.error) for call in calls for name, each in call.deliveries.items())
    for (name, status, error), count in outcomes.items():
        share = f"{count} of {len(calls)} calls"
        if only_missing and status == "delivered" and not error:
            continue
        if status == "delivered":
            yield plain(f'Backend "{name}" got {share}' + (f", and {error}" if error else "."))
        elif status == "skipped":
            yield plain(f'Backend "{name}" was not sent {share}: {error}')
        elif status == "failed":
            yield plain(f'Backend "{name}" did not get {share}: {error}', "red")
        else:
            why = error or "queued"
            yield plain(f'Backend "{name}" has yet to get {share}, and the service keeps trying: {why}', "yellow")
