"""A person's word on a finding. It is kept beside the finding, and changes no verdict."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from simulator.runs.result import CallResult, Ruling, RunResult
from simulator.scoring.records import Finding, Verdict
from simulator.spec.errors import InputError, Problem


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
    """From an export. Of two on one finding, the later stands. Returns how many it held for this run."""
    try:
        rows = [row for row in Export.model_validate_json(file.read_bytes()).rulings if row.run_id == result.id]
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", str(file))) from None
    except ValueError:
        raise InputError(Problem("is not an export of rulings", str(file))) from None
    if not rows:
        raise InputError(Problem(f"has no ruling on run {result.id}", str(file)))
    calls = {call.id: call for call in result.calls}
    for row in rows:
        if (call := calls.get(row.call_id)) is None or call.findings[row.finding : row.finding + 1] != [row.machine]:
            raise InputError(Problem(f"rules on a finding that call {row.call_id} does not have", str(file)))
        by_age = sorted([*call.rulings, Ruling.model_validate(dict(row))], key=lambda ruling: ruling.ruled_at)
        call.rulings = list({ruling.finding: ruling for ruling in by_age}.values())
    return len(rows)
