"""A control call repeats a failed revision without the overlap, to show whether the interruption caused it."""

import shutil
from contextlib import suppress
from pathlib import Path

from simulator.runs.plan.plan import PlannedCall
from simulator.runs.results.folder import call_path
from simulator.runs.results.result import CallResult, Control
from simulator.spec.scenario.steps import Line
from simulator.tape.tape import CONTROL_RECORDING_FILE, CONTROL_TAPE_FILE, RECORDING_FILE, TAPE_FILE


def control_for(call: PlannedCall, result: CallResult) -> PlannedCall | None:
    failed = [call.scenario.steps[each.step] for each in result.revisions if each.has_failed_in_overlap]
    is_wanted = any(isinstance(step, Line) and step.revises and step.revises.control for step in failed)
    return call.control() if is_wanted else None


def with_control(result: CallResult, control: PlannedCall, scored: CallResult, run_folder: Path) -> CallResult:
    """Moves the control's files beside those of the call that it repeats, to be stored and deleted with them."""
    own, beside, recording = run_folder / control.path, call_path(result.id), None
    with suppress(OSError):
        (own / RECORDING_FILE).replace(run_folder / beside / CONTROL_RECORDING_FILE)
        recording = (beside / CONTROL_RECORDING_FILE).as_posix()
        (own / TAPE_FILE).replace(run_folder / beside / CONTROL_TAPE_FILE)
    shutil.rmtree(own, ignore_errors=True)
    return result.model_copy(update={"control": Control.of(scored, recording)})
