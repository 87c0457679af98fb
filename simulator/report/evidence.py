"""What is shown beside a cause as text: the dialogue around its worst moment, and the commands that lead on."""

import shlex
from pathlib import Path
from typing import NamedTuple

from simulator.report import inside, text
from simulator.report.causes import Cause
from simulator.report.dialogue import DialogueLine, dialogue_of, excerpt_of
from simulator.runs.results.breaches import Limit, breach_by
from simulator.runs.results.folder import REPORT_FILE
from simulator.runs.results.result import CallResult, RunResult

_LONGEST_TEXT = 1000


class CauseEvidence(NamedTuple):
    call: CallResult | None  # the worst
    detail: str
    dialogue: list[DialogueLine]
    limits: list[str]  # that the cause broke, apart from the one that its detail gives
    inside: list[str]  # what the agent heard and did
    control: str | None  # what the same call showed without the overlap


def evidence_for(cause: Cause, result: RunResult) -> CauseEvidence:
    limits = [*map(text.describe_threshold, cause.thresholds), *map(text.describe_move, cause.changes)]
    limits = [each for each in dict.fromkeys(limits) if each != cause.detail]
    limits += dict.fromkeys(
        f"Why {each.metric} has that limit: {each.reason}" for each in cause.thresholds if each.reason
    )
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
        [text.one_line(each, _LONGEST_TEXT) for each in limits],
        within,
        text.describe_control(call) if call and cause.kind == "fault" else None,
    )


def _excerpt(cause: Cause, call: CallResult, at_ms: float) -> list[DialogueLine]:
    """Without the findings of other causes."""
    limits: list[Limit] = [] if cause.kind == "fault" else [*cause.thresholds, *cause.changes]
    own = {at_ms, *(each.at_ms for each in call.findings if each.message in cause.consequences)}
    lines = dialogue_of(call, [breach for limit in limits[:1] if (breach := breach_by(call, limit))])
    return excerpt_of([each for each in lines if each.who != "finding" or each.at_ms in own], at_ms)


def show_command(folder: Path, call_id: str) -> str:
    return f"ringtest show {argument_for(folder)} {shlex.quote(text.call_number(call_id))}"


def report_command(folder: Path) -> str | None:
    return f"ringtest report {argument_for(folder)}" if (folder / REPORT_FILE).exists() else None


def argument_for(folder: Path) -> str:
    return shlex.quote(f"./{folder}" if str(folder).startswith("-") else str(folder))
