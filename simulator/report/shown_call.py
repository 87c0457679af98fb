"""One call of a run, as `ringtest show` gives it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel

from simulator.report import text
from simulator.report.causes import causes_of
from simulator.report.dialogue import DialogueLine, dialogue_of
from simulator.report.evidence import argument_for
from simulator.report.experiments.wording import describe_purpose, has_broken
from simulator.report.redials import attempts_before, describe_doubt
from simulator.report.scope import describe_agents_side
from simulator.runs.execute.redial import ATTEMPT_FILE
from simulator.runs.results.breaches import CallStatus, breaches_by_call, status_of
from simulator.runs.results.folder import call_path
from simulator.runs.results.result import CallResult, RunResult
from simulator.spec.errors import InputError, Problem

_LONGEST_TEXT = 500
_MOST_OTHERS = 10


class ShownCall(BaseModel):
    """A call as a dialogue. `str()` gives it as text."""

    id: str
    number: str
    status: CallStatus | None  # None in an experiment, whose calls fail on purpose
    heading: str
    notes: list[str]  # such as why it was placed again
    dialogue: list[DialogueLine]
    recording: str | None
    call_count: int  # of its run
    others: list[str]  # the numbers of the next calls that are worth reading

    def __str__(self) -> str:
        label = f"{text.STATUS_LABELS[self.status]}  " if self.status else ""
        return "\n".join([label + self.heading, *self.notes, "", *map(str, self.dialogue)])


def shown_call(result: RunResult, folder: Path, wanted: str | None) -> ShownCall:
    """`wanted` is a call's number or id. Raises InputError if the run has no such call."""
    if not result.calls:
        raise InputError(Problem(f"the run in {folder} has no calls. {result.error or ''}".strip(), "show"))
    telling = _worth_reading(result)
    if wanted is None:
        final = call = telling[0] if telling else result.calls[0]
    else:
        final, call = _find(result, folder, wanted)
    breaches = breaches_by_call(result).get(call.id, [])
    notes = list(_notes(result, final, call, folder))
    return ShownCall(
        id=call.id,
        number=text.call_number(call.id),
        status=None if result.experiment else status_of(call, breaches),
        heading=heading_of(result, call),
        notes=[text.one_line(each, _LONGEST_TEXT) for each in notes],
        dialogue=dialogue_of(call, breaches),
        recording=call.recording and text.printable(str(folder / call.recording)),
        call_count=len(result.calls),
        others=[text.call_number(each.id) for each in telling if each is not final][:_MOST_OTHERS],
    )


def heading_of(result: RunResult, call: CallResult) -> str:
    about = describe_purpose(call, result.experiment) if result.experiment else text.describe_call(call)
    seed = f", seed {call.seed}" if call.persona else ""
    return text.one_line(f"Call {text.call_number(call.id)}: {about}{seed}", _LONGEST_TEXT)


def _worth_reading(result: RunResult) -> list[CallResult]:
    """The worst call of each cause comes first, so that one cause does not crowd out the rest."""
    causes, by_id = causes_of(result), {call.id: call for call in result.calls}
    ids = [each.call for each in result.windows] + [each.call for each in result.loose_ends]
    ids += [each.calls[0] for each in causes if each.calls] + [call_id for each in causes for call_id in each.calls]
    if result.experiment:
        ids += [call.id for call in result.calls if has_broken(call)]
    else:
        troubled = (call for call in result.calls if call.findings or call.redials)
        ids += [call.id for call in sorted(troubled, key=lambda call: (not call.misses, not call.findings))]
    return [by_id[each] for each in dict.fromkeys(ids) if each in by_id]


def _find(result: RunResult, folder: Path, wanted: str) -> tuple[CallResult, CallResult]:
    """The call, and the attempt that was asked for. Call 3 is its result, and 3.1 is its first attempt."""
    prefix = result.calls[0].id.rpartition("-")[0]  # which is not the run's id, once that is scored again
    number, _, attempt = wanted.removeprefix(f"{prefix}-").partition(".")
    call = next((each for each in result.calls if each.id == wanted or _number_of(each.id) == number), None)
    if call is None:
        raise InputError(Problem(f'the run has no call "{wanted}". {_describe_numbers(result.calls)}', "show"))
    attempt = attempt or "1"  # the first attempt's id has no suffix
    if wanted in (call.id, number) or attempt == str(call.attempt):
        return call, call
    if attempt.isdecimal() and len(attempt) < 4 and (other := _saved_attempt(call, int(attempt), folder)):
        return call, other
    raise InputError(Problem(f'{folder} has no attempt "{attempt}" of call {number}. Name it as {number}.', "show"))


def _saved_attempt(call: CallResult, attempt: int, folder: Path) -> CallResult | None:
    """None for the call's own result, and in a run that was fetched from a service."""
    attempt_id = f"{call.id.rpartition('-')[0]}-{_number_of(call.id)}" + f".{attempt}" * (attempt != 1)
    try:
        return CallResult.model_validate_json((folder / call_path(attempt_id) / ATTEMPT_FILE).read_bytes())
    except (OSError, ValueError):
        return None


def _number_of(call_id: str) -> str:
    return text.call_number(call_id).partition(".")[0]


def _describe_numbers(calls: Sequence[CallResult]) -> str:
    first, last = _number_of(calls[0].id), _number_of(calls[-1].id)
    return f"Its only call is {first}." if len(calls) == 1 else f"Its calls are numbered {first} to {last}."


def _notes(result: RunResult, final: CallResult, call: CallResult, folder: Path) -> Iterator[str]:
    if call.noise or call.persona not in ("", "default"):
        yield f"Caller: {call.persona}" + (f", in {call.noise}." if call.noise else ".")
    if side := describe_agents_side(result):
        yield side
    for number in range(1, max(final.attempt, len(final.redials) + 1)):
        saved = _saved_attempt(final, number, folder)
        if attempt := next(iter(attempts_before(final)[number - 1 :]), saved):
            name = f" ({_number_of(final.id)}.{number})" if saved else ""
            yield f"Placed again after attempt {number}{name}: {describe_doubt(attempt)}"
    if final.redials or final.attempt > 1:
        counts = "counts" if call is final else f"does not count. Attempt {final.attempt} does"
        yield f"This is attempt {call.attempt}, which {counts}."
    if control := text.describe_control(call):
        yield control
    if call.agent_speech and all(each.text is None for each in call.agent_speech):
        yield "The agent was not transcribed." + f" To do that: ringtest score {argument_for(folder)}" * bool(
            call.recording
        )
