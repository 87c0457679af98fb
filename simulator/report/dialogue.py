"""A call as a dialogue: what each side did, in the order of time, with the latencies and findings in place."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal

from more_itertools import map_reduce, unique_justseen
from pydantic import BaseModel

from simulator.report.hearing import compared
from simulator.report.inside import describe_parts, describe_tool_call
from simulator.report.text import clock, describe_breach, duration, one_line
from simulator.runs.results.breaches import Breach, Limit, without_a_finding
from simulator.runs.results.result import CallResult, ThresholdResult
from simulator.scoring.records import Event, Sample, Speech
from simulator.tape.tape import EndReason, NoteKind

Speaker = Literal["caller", "agent", "tool", "check", "line", "finding"]

_LONGEST_TEXT = 2000
_LONGEST_IN_AN_EXCERPT = 300
_MOST_IN_AN_EXCERPT = 8
_TURNS_AROUND = 2  # on each side of a moment
_NEW_TURN_MS = 1000  # a longer silence is worth seeing
_SAME_ONSET_MS = 250
_SPOKEN = ("say", "interrupt", "backchannel", "distract", "dtmf", "machine")
# The latencies that end at an onset of the agent's. Of two that end at the same one, the first is shown.
_LATENCIES = {
    "greeting_latency_ms": "greeted after",
    "response_latency_ms": "replied after",
    "recovery_latency_ms": "replied after",
    "meaningful_latency_ms": "real answer after",
    "reprompt_latency_ms": "prompted after",
}
_OUTCOMES = {
    "unanswered": "no reply",
    "yielded": "the agent stopped",
    "held": "the agent talked on",
    "unclear": "unclear whether the agent stopped for it",
    "not_landed": "did not land",
    "met": "met",
    "unmet": "not met",
    "not_judged": "not judged",
}
_REPORTS: dict[NoteKind, str] = {
    "call_id": "Call id: {}",
    "connection": "{}",
    "hold": "Hold {}",
    "keys": "Keys {}",
    "clear": "The agent discarded the audio that it had queued",
    "agent_state": "Agent state: {}",
    "agent_transcript": "The agent's transcript of itself: {}",
    "caller_transcript": "The agent's transcript of the caller: {}",
    "error": "Error: {}",
}
_ENDINGS: dict[EndReason, str] = {
    "caller_hung_up": "The caller hung up",
    "agent_hung_up": "The agent hung up",
    "transferred": "The agent transferred the call",
    "rejected": "The call was refused",
    "unreachable": "The agent could not be reached",
    "no_answer": "Nobody answered",
    "connection_lost": "The connection was lost",
    "recording_ended": "The recording ended",
    "time_limit": "The call reached its time limit",
    "cancelled": "The call was cancelled",
    "worker_lost": "The worker that held the call was lost",
    "simulator_error": "ringtest failed",
}
_BLAMES = {"network": "a problem of the connection", "simulator": "not held against the agent"}
_FOLLOWS = "follows from the fault at"
_TELLING = ("error", "hold", "keys", "ending", "expect", "respond", "improvise", "verify")  # kinds kept in an excerpt


class DialogueLine(BaseModel):
    at_ms: float
    end_ms: float | None = None
    who: Speaker
    kind: str  # a step's verb, a line event's kind, a finding's blame, or such as "speech", "sip" and "ending"
    text: str
    notes: list[str] = []
    latency_ms: float | None = None  # before the agent's speech, or until it stopped for a cue

    @property
    def is_speech(self) -> bool:
        return self.kind == "speech" or self.kind in _SPOKEN

    @property
    def is_a_consequence(self) -> bool:
        return self.who == "finding" and any(each.startswith(_FOLLOWS) for each in self.notes)

    @property
    def is_an_unmet_check(self) -> bool:
        has_no_answer = self.kind == "verify" and self.notes != [_OUTCOMES["met"]]
        return self.who == "check" and (has_no_answer or self.notes == [_OUTCOMES["unmet"]])

    @property
    def lead(self) -> str:
        return f"{'>' if self.who == 'finding' else ' '}{clock(self.at_ms):>7}  {self.who:<7}  "

    @property
    def aside(self) -> str:
        return f" ({'; '.join(self.notes)})" if self.notes else ""

    def __str__(self) -> str:
        return self.lead + self.text + self.aside


def dialogue_of(call: CallResult, breaches: Sequence[Breach] = ()) -> list[DialogueLine]:
    """`breaches` are the call's own. Each text is on one line, and of a bounded length."""
    lines = [*_sip(call), *_reports(call), *_steps(call), *_turns(call), *_keys(call), *_tools(call)]
    lines += [*_findings(call, breaches), *_ending(call)]
    for line in lines:
        line.text = one_line(line.text, _LONGEST_TEXT)
        line.notes = [one_line(each, _LONGEST_TEXT) for each in line.notes]
    return sorted(lines, key=lambda line: line.at_ms)


def excerpt_of(dialogue: Sequence[DialogueLine], at_ms: float) -> list[DialogueLine]:
    """The turns just before and after a moment, with the findings among them."""
    lines = [each for each in dialogue if each.is_speech or each.who == "finding" or each.kind in _TELLING]
    turns = [each.at_ms for each in lines if each.is_speech]
    here = bisect_right(turns, at_ms)
    since = turns[here - _TURNS_AROUND - 1] if here > _TURNS_AROUND else min([at_ms, *turns])
    until = turns[here + _TURNS_AROUND - 1] if here + _TURNS_AROUND <= len(turns) else float("inf")
    near = [each for each in lines if since <= each.at_ms <= until]
    nearest = sorted(near, key=lambda each: (each.at_ms != at_ms, not each.is_speech, abs(each.at_ms - at_ms)))
    kept = set(map(id, nearest[:_MOST_IN_AN_EXCERPT]))
    return [_shortened(each) for each in near if id(each) in kept]


def _shortened(line: DialogueLine) -> DialogueLine:
    """A cause has the agent's inside beside its excerpt."""
    notes = [one_line(each, _LONGEST_IN_AN_EXCERPT) for each in line.notes if not each.startswith(("heard ", "spent "))]
    return line.model_copy(update={"text": one_line(line.text, _LONGEST_IN_AN_EXCERPT), "notes": notes})


def _steps(call: CallResult) -> Iterator[DialogueLine]:
    at_ms = call.answered_ms
    for event in call.events:
        at_ms = next(each for each in (event.start_ms, event.due_ms, at_ms) if each is not None)
        if event.kind in _SPOKEN:
            yield _spoken(call, event, at_ms)
        elif event.kind == "wait":
            waited = f"[says nothing for {_length(event)}]"
            yield DialogueLine(at_ms=at_ms, end_ms=event.end_ms, who="caller", kind="wait", text=waited)
        elif event.kind != "hangup" and (event.kind == "expect" or event.outcome):
            notes = [_OUTCOMES[event.outcome] if event.outcome else "not measured"]
            notes += [f"the judge: {each.reason}" for each in call.judged if each.step == event.step]
            text = f"{event.kind} {event.text}"
            yield DialogueLine(at_ms=event.end_ms or at_ms, who="check", kind=event.kind, text=text, notes=notes)
        at_ms = event.end_ms or at_ms


def _spoken(call: CallResult, event: Event, at_ms: float) -> DialogueLine:
    outcome, stop_ms = _OUTCOMES.get(event.outcome or ""), None
    if event.agent_stop_ms is not None and event.start_ms is not None:
        stop_ms = round(event.agent_stop_ms - event.start_ms, 1)
        if event.outcome in ("yielded", "held"):
            outcome = f"{outcome} {'after' if event.outcome == 'yielded' else 'for'} {duration(stop_ms)}"
    kind = {"say": None, "dtmf": "keys"}.get(event.kind, event.kind)
    notes = [": ".join(filter(None, (kind, "not played" if event.start_ms is None else outcome)))]
    if event.moved_ms:
        notes.append(f"moved by {duration(event.moved_ms)}")
    if event.agent_heard is not None and compared(event, call.language).differs:
        notes.append(f'heard as "{event.agent_heard}"' if event.agent_heard else "heard nothing of it")
    return DialogueLine(
        at_ms=at_ms,
        end_ms=event.end_ms,
        who="caller",
        kind=event.kind,
        text=event.text or f"[speaks for {_length(event)}]",
        notes=list(filter(None, notes)),
        latency_ms=stop_ms,
    )


def _length(span: Event | Speech) -> str:
    return f"{((span.end_ms or 0) - (span.start_ms or 0)) / 1000:.1f} s"


def _turns(call: CallResult) -> Iterator[DialogueLine]:
    """The agent's phrases are joined, until the caller comes between them or it falls silent."""
    latencies = _latencies(call)
    onsets = sorted(each.start_ms for each in call.events if each.kind in _SPOKEN and each.start_ms is not None)
    turns: list[tuple[list[Speech], Sample | None, float]] = []
    for place, phrase in enumerate(call.agent_speech):
        last = turns[-1][0][-1] if turns else None
        is_same_side = last and bisect_left(onsets, last.start_ms) == bisect_left(onsets, phrase.start_ms)
        gap_ms = phrase.start_ms - last.end_ms if last and is_same_side else 0
        if is_same_side and gap_ms < _NEW_TURN_MS and place not in latencies:
            turns[-1][0].append(phrase)
        else:
            turns.append(([phrase], latencies.get(place), gap_ms))
    return (_turn(*each) for each in turns)


def _turn(phrases: Sequence[Speech], latency: Sample | None, gap_ms: float) -> DialogueLine:
    whole, notes = Speech(start_ms=phrases[0].start_ms, end_ms=phrases[-1].end_ms), []
    if latency and latency.value is not None:
        notes.append(f"{_LATENCIES[latency.metric]} {duration(latency.value)}")
        notes += [f"spent on {describe_parts(latency.breakdown)}"] if latency.breakdown else []
    elif gap_ms >= _NEW_TURN_MS:
        notes.append(f"after {duration(gap_ms)} of silence")
    notes += ["cut off"] * (phrases[-1].ending == "cut")
    has_words = any(each.text for each in phrases)
    return DialogueLine(
        at_ms=whole.start_ms,
        end_ms=whole.end_ms,
        who="agent",
        kind="speech",
        text=" ".join(each.text or "[...]" for each in phrases) if has_words else f"[speaks for {_length(whole)}]",
        notes=notes,
        latency_ms=latency.value if latency else None,
    )


def _latencies(call: CallResult) -> dict[int, Sample]:
    """By the place of the phrase that each ends at."""
    starts, found = [each.start_ms for each in call.agent_speech], dict[int, Sample]()
    for sample in (each for name in _LATENCIES for each in call.samples if each.metric == name):
        if sample.value is not None and not sample.is_lower_bound and starts:
            end_ms = sample.at_ms + sample.value
            after = bisect_left(starts, end_ms)
            off_ms, place = min((abs(starts[at] - end_ms), at) for at in (after - 1, after) if 0 <= at < len(starts))
            if off_ms <= _SAME_ONSET_MS:
                found.setdefault(place, sample)
    return found


def _keys(call: CallResult) -> Iterator[DialogueLine]:
    return (
        DialogueLine(at_ms=each.at_ms, who="agent", kind="keys", text=f"[presses {each.key}]")
        for each in call.agent_keys
    )


def _tools(call: CallResult) -> Iterator[DialogueLine]:
    for each in call.tool_calls:
        text = describe_tool_call(each, call)
        yield DialogueLine(at_ms=each.start_ms, end_ms=each.end_ms, who="tool", kind="tool", text=text)


def _reports(call: CallResult) -> Iterator[DialogueLine]:
    for each in call.line_events:
        yield DialogueLine(at_ms=each.at_ms, who="line", kind=each.kind, text=_REPORTS[each.kind].format(each.text))


def _sip(call: CallResult) -> Iterator[DialogueLine]:
    """Without retransmissions and mere acknowledgements, which the call's sip.txt has."""
    rungs = (each for each in call.sip_ladder if not each.message.startswith(("ACK ", "100 ")))
    for rung in unique_justseen(rungs, lambda each: (each.sent, each.message)):
        if not rung.message.startswith("2") or rung.message.endswith(("(INVITE)", "(REFER)")):
            text = f"SIP {'sent' if rung.sent else 'received'}: {rung.message}"
            yield DialogueLine(at_ms=rung.at_ms, who="line", kind="sip", text=text)


def _findings(call: CallResult, breaches: Sequence[Breach]) -> Iterator[DialogueLine]:
    """A breach that has no finding gets a line too."""
    faulted = {each.at_ms for each in call.findings if each.is_fault}
    untold = without_a_finding(call, breaches)
    # What never came is the fault at that moment, measured.
    of_faults = map_reduce(untold, lambda each: each.at_ms if each.value is None and each.at_ms in faulted else None)
    for each in sorted(call.findings, key=lambda each: each.caused_by is not None):
        at_ms, notes = each.at_ms, [_BLAMES[each.blame]] if each.blame != "agent" and call.duration_ms else []
        if each.caused_by is not None:
            fault = call.findings[each.caused_by]
            at_ms = max(at_ms, fault.at_ms)  # a check can begin to listen before its line ends
            notes.append(f"{_FOLLOWS} {clock(fault.at_ms)}")
        if each.is_fault:
            notes += dict.fromkeys(_describe_limit(breach.limit) for breach in of_faults.pop(each.at_ms, ()))
        yield DialogueLine(at_ms=at_ms, who="finding", kind=each.blame, text=each.message, notes=notes)
    moments = {each.at_ms: each for each in reversed(of_faults.get(None, []))}
    for at_ms, breach in moments.items():  # one slow reply is beyond several limits
        kind = "threshold" if isinstance(breach.limit, ThresholdResult) else "baseline"
        yield DialogueLine(at_ms=at_ms, who="finding", kind=kind, text=describe_breach(breach))


def _describe_limit(limit: Limit) -> str:
    return f"broke {limit.metric}: {limit.rule}" if isinstance(limit, ThresholdResult) else "worse than the baseline"


def _ending(call: CallResult) -> Iterator[DialogueLine]:
    text = _ENDINGS[call.end_reason] + (f" to {call.transferred_to}" if call.transferred_to else "")
    waits = (each.value for each in call.samples if each.metric == "hangup_latency_ms" and each.value is not None)
    notes = [f"after {duration(ms)}" for ms in waits if call.end_reason == "agent_hung_up"]
    yield DialogueLine(at_ms=call.duration_ms, who="line", kind="ending", text=text, notes=notes)
    if verified := call.verified:
        outcome = {True: "met", False: "not met", None: "not measured"}[verified.passed]
        text = f"verify {verified.hook}" + (
            f": {verified.message}" if verified.message and verified.passed is not None else ""
        )
        yield DialogueLine(at_ms=call.duration_ms, who="check", kind="verify", text=text, notes=[outcome])
