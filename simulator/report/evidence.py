"""What is shown beside a cause as text: the dialogue around its worst moment, and the commands that lead on."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from simulator.report import inside, text
from simulator.report.causes import Cause
from simulator.report.dialogue import DialogueLine, dialogue_of, excerpt_of
from simulator.runs.results.breaches import Limit, breach_by
from simulator.runs.results.folder import REPORT_FILE
from simulator.runs.results.result import CallResult, Change, RunResult, ThresholdResult

_LONGEST_TEXT = 1000


class CauseEvidence(NamedTuple):
    call: CallResult | None  # the worst
    detail: str
    dialogue: list[DialogueLine]
    limits: list[str]  # that the cause broke, apart from the one that its detail gives
    other_limits: list[str]  # on other metrics, which a fault broke in passing
    inside: list[str]  # what the agent heard and did
    control: str | None  # what the same call showed without the overlap


def evidence_for(cause: Cause, result: RunResult) -> CauseEvidence:
    limits: list[Limit] = [*cause.thresholds, *cause.changes]
    others = [each for each in limits if cause.kind == "fault" and each.metric != cause.about]
    wanted = cause.worst.call if cause.worst else next(iter(cause.calls), None)
    call = next((each for each in result.calls if each.id == wanted), None)
    dialogue, within = [], list[str]()
    if call and cause.worst:
        dialogue = _excerpt(cause, call, cause.worst.at_ms)
    if call and cause.verdict == "fail":
        within = inside.explain_call(call)
    for threshold in cause.thresholds[:1]:
        within += inside.explain_threshold(result, threshold)
    return CauseEvidence(
        call,
        text.one_line(cause.detail, _LONGEST_TEXT),
        dialogue if any(each.is_speech for each in dialogue) else [],
        _describe_limits([each for each in limits if each not in others], cause),
        _describe_limits(others, cause),
        within,
        text.describe_control(call) if call and cause.kind == "fault" else None,
    )


def _describe_limits(limits: Sequence[Limit], cause: Cause) -> list[str]:
    thresholds = [each for each in limits if isinstance(each, ThresholdResult)]
    lines = [*map(text.describe_threshold, thresholds)]
    lines += (text.describe_move(each) for each in limits if isinstance(each, Change))
    lines += (f"Why {each.metric} has that limit: {each.reason}" for each in thresholds if each.reason)
    return [text.one_line(each, _LONGEST_TEXT) for each in dict.fromkeys(lines) if each != cause.detail]


def _excerpt(cause: Cause, call: CallResult, at_ms: float) -> list[DialogueLine]:
    """With no finding but the cause's own. A check that was not met is either that one, or told elsewhere."""
    limits: list[Limit] = [] if cause.kind == "fault" else [*cause.thresholds, *cause.changes]
    lines = dialogue_of(call, [breach for limit in limits[:1] if (breach := breach_by(call, limit))])

    def is_kept(line: DialogueLine) -> bool:
        if line.who == "finding":
            return line.at_ms == at_ms and not (cause.kind == "fault" and line.is_a_consequence)
        return not line.is_an_unmet_check

    return excerpt_of(list(filter(is_kept, lines)), at_ms)


def show_command(folder: Path, call_id: str) -> str:
    return f"ringtest show {argument_for(folder)} {shlex.quote(text.call_number(call_id))}"


def report_command(folder: Path) -> str | None:
    return f"ringtest report {argument_for(folder)}" if (folder / REPORT_FILE).exists() else None


def argument_for(folder: Path) -> str:
    return shlex.quote(f"./{folder}" if str(folder).startswith("-") else str(folder))
