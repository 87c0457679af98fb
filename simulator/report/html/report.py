"""report.html. To open quickly, it holds the calls that matter most, and the others lie beside their recordings."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import structlog

from simulator.atomic_write import replacing
from simulator.report.html.call_view import CallView, call_view
from simulator.report.html.page import WEB, page
from simulator.report.html.run_view import RunView, run_view
from simulator.report.reasons import reasons_for
from simulator.runs.results.folder import REPORT_FILE, call_path, is_saved_in
from simulator.runs.results.result import CallResult, RunResult

log = structlog.get_logger(__name__)

_BESIDE_THE_RECORDING = "view.js"  # a page on disk may load a script, and may not read a file
_ROOM_FOR_CALLS = 3_000_000


def report_page(result: RunResult, view: RunView, calls: dict[str, str], *, is_served: bool) -> str:
    kind = result.experiment.kind if result.experiment else "run"
    title = f"{(result.verdict or result.status).capitalize()}: {result.target}, {kind} {result.id}"
    reasons = reasons_for(result) or filter(None, [result.summary])
    fallback = [*reasons, "The rest of this report needs JavaScript. Download it, and open it from disk."]
    data = {"settings": json.dumps({"is_served": is_served}), "run": view.model_dump_json()}
    return page(title, (WEB / "report.js",), fallback, data | {f"call-{key}": text for key, text in calls.items()})


def worst_first(result: RunResult, view: RunView) -> list[CallResult]:
    linked = [window.call for window in result.windows]
    linked += [each.worst.call for each in view.causes if each.worst]
    linked += [each.worst.call for each in view.thresholds if each.worst]
    linked += [group.findings[0].call for group in view.groups]
    linked += [found.call for group in view.groups for found in group.findings[1:]]
    linked += [row.id for row in view.calls if row.status != "pass"]
    by_id = {call.id: call for call in result.calls}
    return [by_id[call_id] for call_id in dict.fromkeys([*linked, *by_id])]


def write_report(result: RunResult, folder: Path) -> None:
    """Raises OSError."""
    view, inside, room = run_view(result), {}, _ROOM_FOR_CALLS
    for each in _call_views(result, worst_first(result, view), folder):
        text = each.model_dump_json()
        if (room := room - len(text)) >= 0:
            inside[each.call.id] = text
        else:
            (folder / call_path(each.call.id)).mkdir(parents=True, exist_ok=True)
            (folder / call_path(each.call.id) / _BESIDE_THE_RECORDING).write_text(f"takeCall({text});\n", "utf-8")
    with replacing(folder / REPORT_FILE) as partial:
        partial.write_text(report_page(result, view, inside, is_served=False), encoding="utf-8")


def try_to_write_report(result: RunResult, folder: Path) -> None:
    """A failure is only logged, since the verdict does not depend on the report."""
    try:
        if is_saved_in(folder, result.id):  # not if it was cancelled while it rendered
            write_report(result, folder)
    except OSError as error:
        log.error("the report could not be written", folder=str(folder), error=error.strerror)
    except Exception:
        log.exception("the report could not be written", folder=str(folder))


def _call_views(result: RunResult, calls: Iterable[CallResult], folder: Path) -> Iterator[CallView]:
    for call in calls:
        with ExitStack() as files:
            recording = None
            with suppress(OSError):
                recording = files.enter_context((folder / call.recording).open("rb")) if call.recording else None
            yield call_view(result, call, recording, result.server)
