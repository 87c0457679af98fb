"""A reviewer's decision on a finding. It is kept beside the finding, and changes no verdict.

A finding's history only grows: a ruling, the one that replaces it, a withdrawal. The latest entry stands, unless it is
a withdrawal. A call holds those that stand as `rulings`, and all the others as `past_rulings`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, Field

from simulator.runs.results.result import CallResult, Ruling, RunResult
from simulator.scoring.records import Finding, Verdict
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.text_file import decode


class ExportedRuling(Ruling):
    """With what it rules on, so that it can be read alone."""

    run_id: str
    call_id: str
    scenario: str
    call_verdict: Verdict
    machine: Finding


class Export(BaseModel):
    rulings: list[ExportedRuling] = Field(description="Those that stand, at most one on a finding")
    past_rulings: list[ExportedRuling] = Field([], description="Those replaced or withdrawn, and the withdrawals")


@dataclass
class ImportOutcome:
    """What became of each entry of an export."""

    added: list[ExportedRuling] = field(default_factory=list)  # and is the latest on its finding
    superseded: list[ExportedRuling] = field(default_factory=list)  # added to the history, behind a newer one
    already_there: list[ExportedRuling] = field(default_factory=list)
    unmatched: list[ExportedRuling] = field(default_factory=list)
    of_other_runs: list[ExportedRuling] = field(default_factory=list)
    replaced: int = 0  # rulings that stood before, and are now in the history


def history_of(call: CallResult) -> list[Ruling]:
    """Every ruling and withdrawal on the call's findings, the oldest first."""
    return sorted([*call.past_rulings, *call.rulings], key=lambda each: each.ruled_at)


def _set_history(call: CallResult, history: Iterable[Ruling]) -> None:
    by_age = sorted(history, key=lambda each: each.ruled_at)
    latest = {each.finding: each for each in by_age}
    call.rulings = [each for _, each in sorted(latest.items()) if each.decision != "withdrawn"]
    call.past_rulings = [each for each in by_age if each not in call.rulings]


def exported(run_id: str, call: CallResult, rulings: Iterable[Ruling]) -> Iterator[ExportedRuling]:
    about = {"run_id": run_id, "call_id": call.id, "scenario": call.scenario, "call_verdict": call.verdict}
    for ruling in rulings:
        if ruling.finding < len(call.findings):
            yield ExportedRuling.model_validate(dict(ruling) | about | {"machine": call.findings[ruling.finding]})


def _place_of(finding: Finding, earlier_place: int, findings: Sequence[Finding]) -> int | None:
    """Findings move when a call is scored again. One is known by what was found, and not by what follows from that."""

    def what_was_found(each: Finding) -> object:
        return each.blame, each.at_ms, each.message, each.step, each.metric

    places = [place for place, each in enumerate(findings) if what_was_found(each) == what_was_found(finding)]
    return earlier_place if earlier_place in places else next(iter(places), None)


def carry_rulings_over(earlier: CallResult, scored_again: CallResult) -> CallResult:
    """Each finding that came out the same keeps its whole history. Returns `scored_again`."""
    ruled = (each for each in history_of(earlier) if each.finding < len(earlier.findings))
    places = ((each, _place_of(earlier.findings[each.finding], each.finding, scored_again.findings)) for each in ruled)
    _set_history(scored_again, (each.model_copy(update={"finding": at}) for each, at in places if at is not None))
    return scored_again


def take_rulings(result: RunResult, file: Path) -> ImportOutcome:
    """Adds an export's entries to the histories of their findings."""
    export, calls, outcome = _read_export(file), {call.id: call for call in result.calls}, ImportOutcome()
    stood = [(call, ruling) for call in result.calls for ruling in call.rulings]
    new: list[tuple[ExportedRuling, Ruling]] = []
    for row in (*export.past_rulings, *export.rulings):
        call = calls.get(row.call_id)  # a call keeps its id when its run is scored again, and the run does not
        if call is None or (place := _place_of(row.machine, row.finding, call.findings)) is None:
            (outcome.unmatched if call or row.run_id == result.id else outcome.of_other_runs).append(row)
        elif (ruling := Ruling.model_validate(dict(row) | {"finding": place})) in history_of(call):
            outcome.already_there.append(row)
        else:
            _set_history(call, [*history_of(call), ruling])
            new.append((row, ruling))
    for row, ruling in new:
        latest = [each for each in history_of(calls[row.call_id]) if each.finding == ruling.finding][-1]
        (outcome.added if ruling == latest else outcome.superseded).append(row)
    outcome.replaced = sum(ruling not in call.rulings for call, ruling in stood)
    if not (new or outcome.already_there):
        if outcome.unmatched:
            message = f"rules on a finding that call {outcome.unmatched[0].call_id} does not have"
            raise InputError(Problem(f"{message}, and on none that this run has. Nothing was kept.", str(file)))
        raise InputError(Problem(f"has no ruling on a finding of run {result.id}", str(file)))
    return outcome


def _read_export(file: Path) -> Export:
    try:
        return Export.model_validate_json(decode(file.read_bytes()))
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", str(file))) from None
    except ValueError:
        raise InputError(Problem("is not an export of rulings", str(file))) from None
