"""What the page of a call shows."""

import base64
import shlex
import wave
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from pydantic import BaseModel

from simulator.report.experiments.wording import describe_purpose, has_broken
from simulator.report.hearing import Compared, compared
from simulator.report.html.call_rows import Trouble, finding_of, trouble_in
from simulator.report.inside import arguments_text
from simulator.report.redials import attempts_before, describe_doubt_in_full
from simulator.report.remedies import remedy_for_a_doubt
from simulator.report.text import describe_breach, describe_control, describe_move, one_line, percent, printable
from simulator.report.titles import title_of, title_of_a_limit
from simulator.runs.results.breaches import Breach, CallStatus, breaches_by_call, status_of
from simulator.runs.results.result import CallResult, Change, RunResult
from simulator.scoring.metrics import all_metrics
from simulator.scoring.records import Sample, ToolCallResult
from simulator.tape.inside import Delegation, Source, ToolOutcome

# The metrics whose sample is a stretch that begins at its `at_ms`, with what the page calls each.
_STRETCHES = {
    "greeting_latency_ms": "greeting",
    "response_latency_ms": "response",
    "recovery_latency_ms": "recovery",
    "stop_latency_ms": "stop",
    "meaningful_latency_ms": "real answer",
    "reprompt_latency_ms": "reprompt",
    "hangup_latency_ms": "hang-up",
    "dead_air_ms": "dead air",
    "inner_gap_ms": "gap",
}
_ONLY_IF_LONG = ("dead_air_ms", "inner_gap_ms")
_HEARD = ("say", "interrupt", "backchannel", "distract", "dtmf", "machine")
_FINEST_STEP_MS = 5
_MAX_PEAKS = 60_000
_PEAKS_AT_A_TIME = 2000
_LONGEST_NAME = 200
_LONGEST_ARGUMENTS = 2000


class Waveform(BaseModel):
    step_ms: float
    caller: str  # base64 of a byte for each step: the square root of its peak, so that quiet speech shows
    agent: str


class Interval(Sample):
    label: str


class ShownToolCall(BaseModel):
    name: str | None
    args: str | None  # as JSON, since a browser would round a long number
    is_cut: bool  # its arguments are longer than that
    start_ms: float
    end_ms: float | None
    source: Source
    outcome: ToolOutcome | None
    uncertainty_ms: float
    delegation: Delegation | None


class ShownBreach(BaseModel):
    limit: str  # a sentence that names the threshold, or the change from the baseline
    title: str
    message: str
    metric: str
    at_ms: float
    finding: int | None  # that tells of it already


class CallView(BaseModel):
    call: CallResult  # less its tool calls
    status: CallStatus
    trouble: Trouble | None
    remedy: str | None  # for a call that is an error, or inconclusive
    breaches: list[ShownBreach]
    titles: list[str]  # of its findings
    redials: list[str]  # why each earlier attempt was not enough
    values: list[str]  # of its samples
    tools: list[ShownToolCall]
    hearings: dict[int, Compared]  # by place among the call's events
    waveform: Waveform | None
    intervals: list[Interval]
    overlaps: list[tuple[float, float]]
    command: str | None
    control: str | None  # what its control call showed
    purpose: str | None  # these two are of an experiment's call
    has_broken: bool


def call_view(run: RunResult, call: CallResult, recording: BinaryIO | None, server: str | None = None) -> CallView:
    """`run` need not hold its calls."""
    breaches = breaches_by_call(run.model_copy(update={"calls": [call]})).get(call.id, [])
    return CallView(
        call=call.model_copy(update={"tool_calls": []}),
        status=status_of(call, breaches),
        trouble=trouble_in(call, breaches),
        remedy=remedy_for_a_doubt(call) if call.verdict in ("error", "inconclusive") else None,
        breaches=[_shown_breach(call, each) for each in breaches],
        titles=[title_of(call, each) for each in call.findings],
        redials=[describe_doubt_in_full(each) for each in attempts_before(call)],
        values=[_value_of(each) for each in call.samples],
        tools=[_shown_tool_call(each) for each in call.tool_calls],
        hearings={
            place: compared(each, call.language)
            for place, each in enumerate(call.events)
            if each.agent_heard is not None
        },
        waveform=_waveform(recording) if recording else None,
        intervals=list(_intervals(call)),
        overlaps=list(_overlaps(call)),
        command=repeating_command(run, call, server),
        control=describe_control(call),
        purpose=describe_purpose(call, run.experiment) if run.experiment else None,
        has_broken=has_broken(call),
    )


def repeating_command(run: RunResult, call: CallResult, server: str | None = None) -> str | None:
    """None for a recording, an experiment, a scenario that was written in a request, and if it would hold a secret."""
    if run.experiment or not (named_by := run.named_by.get(call.scenario)):
        return None
    source, *options = named_by
    target = "WHOLE_TARGET_URL" if run.is_target_shortened else run.target  # the rest of it may be another agent
    words = ["ringtest", "run", f"./{source}" if source.startswith("-") else source, "--target", target]
    words += ["--seed", str(call.seed), *options]
    words += [word for name, value in call.params.items() for word in ("--var", f"{name}={value}")]
    whole_run = (each for each in run.thresholds if each.scenario is None and not each.rule.startswith("count"))
    words += [word for each in whole_run for word in ("--threshold", f"{each.metric}: {each.rule}")]
    return shlex.join(words + (["--server", server] if server else []))


def _shown_breach(call: CallResult, breach: Breach) -> ShownBreach:
    limit = breach.limit
    return ShownBreach(
        limit=(
            f"Worse than the baseline: over the run, {describe_move(limit)}"
            if isinstance(limit, Change)
            else f"Broke the threshold {limit.metric}: {limit.rule}."
        ),
        title=title_of_a_limit(limit),
        message=describe_breach(breach),
        metric=breach.sample.metric,
        at_ms=breach.at_ms,
        finding=finding_of(call, breach),
    )


def _value_of(sample: Sample) -> str:
    metric = all_metrics().get(sample.metric)
    if sample.value is None:
        return "never"
    if metric and metric.unit == "rate":
        return ("yes" if sample.value else "no") if metric.is_yes_or_no else percent(sample.value)
    unit = metric.unit if metric else ""
    return f"{'at least ' * sample.is_lower_bound}{round(sample.value, 0 if unit == 'ms' else 2):zg} {unit}".rstrip()


def _shown_tool_call(call: ToolCallResult) -> ShownToolCall:
    args = arguments_text(call)
    texts = {
        "name": call.name and one_line(call.name, _LONGEST_NAME),
        "args": args and printable(args[:_LONGEST_ARGUMENTS]),
        "is_cut": len(args or "") > _LONGEST_ARGUMENTS,
        "delegation": call.delegation and call.delegation.with_words(printable),
    }
    return ShownToolCall.model_validate(dict(call) | texts)


def _intervals(call: CallResult) -> Iterator[Interval]:
    """An interval that covers the same time as an earlier one is left out."""
    seen, order = set[tuple[float, float | None]](), list(_STRETCHES)
    timed = (each for each in call.samples if each.metric in order)
    for sample in sorted(timed, key=lambda each: order.index(each.metric)):
        stretch = (round(sample.at_ms), None if sample.value is None else round(sample.value))
        if stretch not in seen and not (sample.metric in _ONLY_IF_LONG and sample.value == 0):
            seen.add(stretch)
            yield Interval(**dict(sample), label=_STRETCHES[sample.metric] + ", at least" * sample.is_lower_bound)


def _overlaps(call: CallResult) -> Iterator[tuple[float, float]]:
    phrases = call.agent_speech
    for event in call.events:
        if event.kind in _HEARD and event.start_ms is not None and event.end_ms is not None:
            first = bisect_right(phrases, event.start_ms, key=lambda speech: speech.end_ms)
            after_last = bisect_left(phrases, event.end_ms, key=lambda speech: speech.start_ms)
            for speech in phrases[first:after_last]:
                yield max(event.start_ms, speech.start_ms), min(event.end_ms, speech.end_ms)


def _waveform(recording: BinaryIO) -> Waveform | None:
    try:
        with wave.open(recording) as file:
            if (file.getnchannels(), file.getsampwidth()) != (2, 2):
                return None
            rate, pieces = file.getframerate(), []
            step = max(1, rate * _FINEST_STEP_MS // 1000, file.getnframes() // _MAX_PEAKS)
            while len(raw := file.readframes(step * _PEAKS_AT_A_TIME)) >= 4:
                frames = np.abs(np.frombuffer(raw, "<i2", len(raw) // 4 * 2).astype(np.int32)).reshape(-1, 2)
                pieces.append(np.maximum.reduceat(frames, np.arange(0, len(frames), step)))
    except (wave.Error, EOFError):
        return None
    if not pieces:
        return None
    peaks = np.round(np.sqrt(np.concatenate(pieces) / 32768) * 255).astype(np.uint8)
    caller, agent = (base64.b64encode(side.tobytes()).decode() for side in peaks.T)
    return Waveform(step_ms=step * 1000 / rate, caller=caller, agent=agent)
