"""A run's verdict and what went wrong, in a document whose size does not grow with the run."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

from simulator.report import text
from simulator.report.causes import Cause, CauseKind, Moment, causes_of
from simulator.report.dialogue import DialogueLine
from simulator.report.evidence import evidence_for, show_command
from simulator.report.experiments.wording import window_command
from simulator.report.scope import scope_notes
from simulator.report.terminal import delivery_lines
from simulator.runs.results.breaches import CallStatus, call_statuses
from simulator.runs.results.folder import REPORT_FILE
from simulator.runs.results.result import EXIT_CODES, RunResult
from simulator.scoring.records import Verdict

_MOST_CAUSES = 5
_MOST_ITEMS = 5
_MOST_LINES = 10
_LONGEST_TEXT = 400


class BriefCause(BaseModel):
    kind: CauseKind
    verdict: Verdict
    scenario: str | None
    about: str
    title: str
    detail: str
    call_count: int
    calls: list[str]  # their numbers, the worst first
    limits: list[str]
    consequences: list[str]
    dialogue: list[str]
    inside: list[str]
    what_to_do: str | None
    show: str | None


class Brief(BaseModel):
    verdict: Verdict
    exit_code: int
    summary: str
    call_counts: dict[CallStatus, int]
    causes: list[BriefCause]
    more_causes: int
    settings: list[str]
    warnings: list[str]
    notes: list[str]
    seed: int
    folder: str
    report: str | None


def brief_of(result: RunResult, folder: Path) -> Brief:
    causes, statuses = causes_of(result), call_statuses(result).values()
    summary = result.summary or (result.load and result.load.summary) or f"{text.describe_statuses(statuses)}."
    undelivered = (each.plain for each in delivery_lines(result.calls, only_missing=True))
    return Brief(
        verdict=result.verdict or "inconclusive",
        exit_code=EXIT_CODES[result.verdict],
        summary=_short(summary),
        call_counts={} if result.experiment else Counter(statuses),  # an experiment's calls fail on purpose
        causes=[_brief_cause(_with_its_window(each, result, folder), result, folder) for each in causes[:_MOST_CAUSES]],
        more_causes=len(causes[_MOST_CAUSES:]),
        settings=_first(text.describe_advice(result) if causes else ()),
        warnings=_first([*undelivered, *result.warnings]),
        notes=_first(scope_notes(result)),
        seed=result.seed,
        folder=text.printable(str(folder)),
        report=text.printable(str(folder / REPORT_FILE)) if (folder / REPORT_FILE).exists() else None,
    )


def _with_its_window(cause: Cause, result: RunResult, folder: Path) -> Cause:
    """A hunt's window is read in the call that placed its smallest scenario, and mended by running that again."""
    for place, window in enumerate(result.windows, 1):
        if cause.about.startswith(f"window {place}:"):
            command = window_command(window, result, folder)
            to_do = [each.text for each in window.advice[:1]] + [f"To repeat it: {command}"] * bool(command)
            worst = Moment(call=window.call, at_ms=window.at_ms)
            return cause.model_copy(
                update={"calls": [window.call], "worst": worst, "what_to_do": " ".join(to_do) or None}
            )
    return cause


def _brief_cause(cause: Cause, result: RunResult, folder: Path) -> BriefCause:
    shown = evidence_for(cause, result)
    return BriefCause(
        kind=cause.kind,
        verdict=cause.verdict,
        scenario=cause.scenario and _short(cause.scenario),
        about=_short(cause.about),
        title=_short(cause.title),
        detail=shown.detail,
        call_count=len(cause.calls),
        calls=_first(map(text.call_number, cause.calls)),
        limits=_first([*shown.limits, *shown.other_limits]),
        consequences=_first(cause.consequences),
        dialogue=_first(map(_one_line, shown.dialogue), _MOST_LINES),
        inside=_first(filter(None, (shown.control, *shown.inside)), _MOST_LINES),
        what_to_do=cause.what_to_do and text.one_line(cause.what_to_do, 2 * _LONGEST_TEXT),
        show=shown.call and text.printable(show_command(folder, shown.call.id)),
    )


def _one_line(line: DialogueLine) -> str:
    return f"{text.clock(line.at_ms)} {line.who}: {line.text}{line.aside}"


def _first(lines: Iterable[str], most: int = _MOST_ITEMS) -> list[str]:
    return [_short(each) for each in islice(lines, most)]


def _short(words: str) -> str:
    return text.one_line(words, _LONGEST_TEXT)
