"""A report of 1,000 calls: how long it takes to write, to open from disk, and to play a finding."""

import os
import shutil
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from simulator.agent.settings import Fault
from simulator.report.html.report import write_report
from simulator.runs.plan.plan import PlannedCall
from simulator.runs.results.conclude import judge_run
from simulator.runs.results.folder import call_path
from simulator.runs.results.result import RunResult
from tests.support.browser import NOTE_PLAYING, chromium, played_from
from tests.support.reports import reported_run

_CALLS, _TRIES = 1000, 7


def _agent_for(call: PlannedCall) -> dict[str, object]:
    return {
        "response_ms": 600 + 30 * call.index,
        "faults": frozenset([Fault.IGNORES_INTERRUPTS] * (call.index % 4 == 0)),
    }


def _repeated(few: RunResult, folder: Path) -> RunResult:
    """The barge-in battery's calls over and over, each with its recording."""
    result = few.model_copy(update={"calls": [], "scenarios": [], "thresholds": [], "planned_calls": _CALLS})
    for index in range(_CALLS):
        call, call_id = few.calls[index % len(few.calls)], f"many-{index + 1}"
        shutil.copytree(folder / call_path(call.id), folder / call_path(call_id), copy_function=os.link)
        result.calls.append(call.model_copy(update={"id": call_id, "recording": f"calls/{call_id}/recording.wav"}))
    terms = {each.name: each.terms.model_copy(update={"planned_calls": _CALLS}) for each in few.scenarios}
    return judge_run(result, terms, {}, None)


def main() -> None:
    with TemporaryDirectory() as name, chromium(shutil.which("chromium")) as browser:
        folder = Path(name)
        result = _repeated(reported_run(folder, ["batteries/barge-in"], agent_for=_agent_for), folder)
        began = time.monotonic()
        write_report(result, folder)
        written_s, opened_s, played_s = time.monotonic() - began, [], []
        for _ in range(_TRIES):
            with browser.new_context() as context:
                context.add_init_script(NOTE_PLAYING)
                page, began = context.new_page(), time.monotonic()
                page.goto((folder / "report.html").as_uri())
                page.locator(".heat").wait_for()
                page.evaluate("() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")
                opened_s.append(time.monotonic() - began)
                page.locator("a.finding").first.click()
                played_from(page)
                played_s.append(time.monotonic() - began - opened_s[-1])
        print("| Calls | File, MB | Written in, s | Opens in: median, s | Slowest | Click to sound: median, s |")
        print("|---" * 6 + "|")
        figures = (
            (folder / "report.html").stat().st_size / 1e6,
            written_s,
            median(opened_s),
            max(opened_s),
            median(played_s),
        )
        print(f"| {len(result.calls)} | {' | '.join(f'{each:.2f}' for each in figures)} |")


if __name__ == "__main__":
    main()
