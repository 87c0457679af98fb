"""A reviewer's decision on a finding. It is kept beside the finding, and changes no verdict."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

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
    rulings: list[ExportedRuling]


def exported(run_id: str, call: CallResult) -> Iterator[ExportedRuling]:
    about = {"run_id": run_id, "call_id": call.id, "scenario": call.scenario, "call_verdict": call.verdict}
    for ruling in call.rulings:
        if ruling.finding < len(call.findings):
            yield ExportedRuling.model_validate(dict(ruling) | about | {"machine": call.findings[ruling.finding]})


def take_rulings(result: RunResult, file: Path) -> int:
    """Adds an export's rulings. Of two on one finding, the later stands. Returns how many were for this run."""
    try:
        rows = Export.model_validate_json(decode(file.read_bytes())).rulings
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", str(file))) from None
    except ValueError:
        raise InputError(Problem("is not an export of rulings", str(file))) from None
    calls, taken = {call.id: call for call in result.calls}, 0
    for row in rows:
        findings = calls[row.call_id].findings if row.call_id in calls else []
        if row.machine in findings:  # a call keeps its id when it is scored again, and its findings may move
            call, is_in_place = calls[row.call_id], findings[row.finding : row.finding + 1] == [row.machine]
            index = row.finding if is_in_place else findings.index(row.machine)
            ruling = Ruling.model_validate(dict(row) | {"finding": index})
            by_age = sorted([*call.rulings, ruling], key=lambda each: each.ruled_at)
            call.rulings, taken = list({each.finding: each for each in by_age}.values()), taken + 1
        elif row.run_id == result.id:
            raise InputError(Problem(f"rules on a finding that call {row.call_id} does not have", str(file)))
    if not taken:
        raise InputError(Problem(f"has no ruling on a finding of run {result.id}", str(file)))
    return taken
