"""Why a run did not pass, and each call's findings."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rich.text import Text

from simulator.report import inside, text
from simulator.report.causes import Cause
from simulator.report.evidence import evidence_for, show_command
from simulator.report.shown_call import heading_of
from simulator.report.terminal.call import dialogue_rows
from simulator.report.terminal.layout import BLANK, TextRow, copied_row, labelled_row, plain, row, verdict_label
from simulator.runs.results.breaches import CallStatus, breaches_by_call, without_a_finding
from simulator.runs.results.folder import call_path
from simulator.runs.results.result import RunResult
from simulator.tape.tape import LADDER_FILE

Statuses = Mapping[str, CallStatus]

_MOST_IN_FULL = 4
_MOST_CAUSES = 30
_MOST_NUMBERS = 10
_MOST_LIMITS = 5
_MOST_CALLS = 50
_LONGEST_TITLE = 200
_LONGEST_FINDING = 2000


def cause_rows(
    causes: Sequence[Cause], result: RunResult, statuses: Statuses, folder: Path, *, verbose: bool
) -> Iterator[TextRow]:
    in_full = _MOST_CAUSES if verbose else _MOST_IN_FULL
    for cause in causes[:in_full]:
        yield from _in_full(cause, result, statuses, folder)
        yield BLANK
    for cause in causes[in_full:_MOST_CAUSES]:
        yield _title(cause)
    if left := len(causes[_MOST_CAUSES:]):
        yield row(f"The report has {text.count_of(left, 'more cause')}.")
    if causes[in_full:]:
        yield BLANK


def _title(cause: Cause) -> TextRow:
    where = [cause.scenario] if cause.scenario else []
    if cause.calls and cause.of_calls > 1:
        numbers = ", ".join(f"#{text.call_number(each)}" for each in cause.calls[:_MOST_NUMBERS])
        more = ", ..." * (len(cause.calls) > _MOST_NUMBERS)
        which = "" if len(cause.calls) == cause.of_calls else f": {numbers}{more}"
        where.append(f"{len(cause.calls)} of {cause.of_calls} calls{which}")
    title = labelled_row(cause.verdict, text.one_line(cause.title, _LONGEST_TITLE), "bold")
    aside = plain(f" ({text.one_line(', '.join(where), _LONGEST_TITLE)})" if where else "")
    return title._replace(body=Text.assemble(title.body, aside))


def _in_full(cause: Cause, result: RunResult, statuses: Statuses, folder: Path) -> Iterator[TextRow]:
    call, detail, dialogue, limits, other_limits, within, control = evidence_for(cause, result)
    yield _title(cause)
    said = [line.text.removesuffix("...") for line in dialogue if line.who == "finding"]
    if not detail.startswith(tuple(said)):
        yield row(detail, indent=2)
    yield from _listed(limits, indent=2)
    if call and dialogue:
        yield TextRow(
            Text("  "), Text.assemble(plain(f"{heading_of(result, call)}  ", "dim"), verdict_label(statuses[call.id]))
        )
        yield from dialogue_rows(dialogue, indent=2)
    if cause.consequences or other_limits:
        yield row("Failed only because of it:", indent=2)
        yield from _listed([text.one_line(each, _LONGEST_TITLE) for each in cause.consequences], indent=4)
        yield from _listed(other_limits, indent=4)
    yield from _inside_rows(within)
    if control:
        yield row(text.one_line(control, _LONGEST_FINDING), indent=2)
    if cause.what_to_do:
        yield row(f"What to do: {cause.what_to_do}", indent=2)
    if call and call.sip_ladder and any(finding.blame == "network" for finding in call.findings):
        yield copied_row(f"The SIP messages: {folder / call_path(call.id) / LADDER_FILE}", "dim", 2)
    if call and call.duration_ms:
        yield copied_row(f"The whole call: {show_command(folder, call.id)}", "dim", 2)


def _listed(lines: Sequence[str], indent: int) -> Iterator[TextRow]:
    yield from (row(each, indent=indent) for each in lines[:_MOST_LIMITS])
    if left := len(lines[_MOST_LIMITS:]):
        yield row(f"The report has {left} more.", indent=indent)


def _inside_rows(lines: Sequence[str]) -> Iterator[TextRow]:
    if lines:
        yield row("Inside the agent:", "dim", 2)
        yield from (row(each, indent=4) for each in lines)


def finding_rows(result: RunResult, statuses: Statuses) -> Iterator[TextRow]:
    """The worst call of each scenario first, so that one with many calls does not crowd out the rest."""
    breaches, order = breaches_by_call(result), list(text.STATUS_LABELS)
    troubled = [call for call in result.calls if call.findings or call.id in breaches]
    troubled.sort(key=lambda call: (order.index(statuses[call.id]), not call.misses))
    firsts = {call.scenario: call.id for call in reversed(troubled)}
    troubled.sort(key=lambda call: call.id != firsts[call.scenario])
    for call in troubled[:_MOST_CALLS]:
        yield labelled_row(statuses[call.id], f"{heading_of(result, call)}, {call.end_reason.replace('_', ' ')}")
        lines = [text.describe_finding(each, call) for each in call.findings]
        own = without_a_finding(call, breaches.get(call.id, ()))
        lines += [f"{text.clock(each.at_ms)} {text.describe_breach(each)}" for each in own]
        lines += filter(None, [text.describe_control(call)])
        yield from (row(text.one_line(each, _LONGEST_FINDING), indent=2) for each in lines)
        yield from _inside_rows(inside.explain_call(call))
        yield BLANK
    if left := len(troubled[_MOST_CALLS:]):
        yield from (row(f"{left} more calls have findings, in the results."), BLANK)
