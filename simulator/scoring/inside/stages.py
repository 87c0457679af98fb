"""The stages of the agent's work on the tape's clock, from its spans and from the events on the line."""

from collections.abc import Iterator
from dataclasses import replace

from simulator.audio.samples import Samples, Span
from simulator.scoring.conversation import Conversation, once_for_each_call
from simulator.scoring.inside.clock import clock_of
from simulator.tape.inside import StageEvent
from simulator.tape.trace import PIPECAT_VAD_STOP_MS, MomentKind, StageSpan

_EARLY_STOP_MS = 250  # a VAD may miss a soft ending
_LATE_STOP_MS = 600
_JITTER_MS = 20
_USAGE_LEAD_MS = 50
_TURN_DECISION_MS = 100  # a turn that ends this soon after its transcript was waiting for it


@once_for_each_call
def stages_of(talk: Conversation) -> Iterator[StageSpan]:
    """In the order of their starts. Tool calls are not among them."""
    traced = _traced(talk)
    kinds = {each.stage for each in traced}
    stages = [*traced, *(each for each in _from_events(talk) if each.stage not in kinds)]
    for line in talk.lines:
        if line.reply is not None and line.reply > line.line.end:
            stages = _with_endpointing(talk, stages, Span(line.line.end, line.reply))
    yield from sorted(stages, key=lambda each: (each.start, each.end))


def _traced(talk: Conversation) -> list[StageSpan]:
    trace, clock = talk.tape.trace, clock_of(talk)
    if not (trace and clock and clock.places_stages):
        return []
    by = clock.offset
    return [
        StageSpan(each.stage, each.start - by, each.end - by, None if each.first_byte is None else each.first_byte - by)
        for each in trace.stages
    ]


def _moments(talk: Conversation, kind: MomentKind, within: Span) -> list[Samples]:
    trace, clock = talk.tape.trace, clock_of(talk)
    if not (trace and clock and clock.places_stages):
        return []
    times = (each.at - clock.offset for each in trace.moments if each.kind == kind)
    return sorted(at for at in times if within.start <= at <= within.end)


def _events(talk: Conversation, kind: StageEvent, within: Span) -> list[Samples]:
    return [at for at, event in talk.tape.inside.stage_events if event == kind and within.start <= at <= within.end]


def _from_events(talk: Conversation) -> Iterator[StageSpan]:
    tape, samples = talk.tape, talk.timeline.samples
    speaking = [at for at, note in tape.notes if note == ("agent_state", "speaking")]
    for start, end in _between(talk, "llm_started", "llm_stopped"):
        yield StageSpan("llm", start, end)
    for start, end in _between(talk, "tts_started", "tts_stopped"):
        # A voice that sends all its audio at once has stopped a moment before the bot begins to speak.
        first_byte = next((at for at in speaking if start <= at <= end + samples(_TURN_DECISION_MS)), None)
        yield StageSpan("tts", start, max(end, first_byte or end), first_byte)
    heard = [at for at, note in tape.notes if note.kind == "caller_transcript"]
    for line in talk.lines:
        end = line.line.end
        for turn_end in _events(talk, "turn_ended", Span(end, line.reply or end))[-1:]:
            asked = min(_events(talk, "llm_started", Span(turn_end, line.reply or end)), default=turn_end)
            for at in [at for at in heard if end < at <= asked + samples(_JITTER_MS)][-1:]:
                if at > turn_end + samples(_JITTER_MS):  # the turn ended first, and the model waited for its words
                    yield StageSpan("stt", turn_end, at)
                else:
                    stopped = _speech_end(talk, Span(end, at))
                    yield StageSpan("stt", min(at, stopped + samples(PIPECAT_VAD_STOP_MS)), at)


def _speech_end(talk: Conversation, wait: Span) -> Samples:
    """As the agent has it, or else as we have."""
    samples = talk.timeline.samples
    near = Span(wait.start - samples(_EARLY_STOP_MS), min(wait.end, wait.start + samples(_LATE_STOP_MS)))
    return max(_moments(talk, "caller_stopped", near) or _events(talk, "caller_stopped", near), default=wait.start)


def _between(talk: Conversation, opening: StageEvent, closing: StageEvent) -> Iterator[Span]:
    """A stage that was interrupted may never report its end."""
    since = None
    cuts = [(at, closing) for at, note in talk.tape.notes if note == ("agent_state", "interrupted")]
    events = sorted([*talk.tape.inside.stage_events, *cuts], key=lambda event: event[0])
    for at, event in [*events, (talk.tape.length, closing)]:
        if event in (opening, closing):
            if since is not None and at >= since:
                yield Span(since, at)
            since = at if event == opening else None


def _with_endpointing(talk: Conversation, stages: list[StageSpan], wait: Span) -> list[StageSpan]:
    """Where the agent gives no span for it, endpointing is the wait before recognition, and until the turn ends."""
    samples = talk.timeline.samples
    inside = [each for each in stages if each.end > wait.start and each.start < wait.end]
    if any(each.stage == "endpointing" and each.end <= wait.end + samples(_JITTER_MS) for each in inside):
        return stages
    stopped = _speech_end(talk, wait)
    turn_end = min([*_events(talk, "turn_ended", wait)[-1:], *_moments(talk, "turn_ended", wait)[-1:]], default=None)
    until = wait.end if turn_end is None else turn_end + samples(_JITTER_MS)
    stt = max((each for each in inside if each.stage == "stt" and each.end <= until), key=_end, default=None)
    waits = []
    if turn_end is not None and (not stt or turn_end - stt.end > samples(_TURN_DECISION_MS)):
        waits = [Span(stopped, turn_end)]
    elif stt:
        # A recogniser that takes whole segments reports its usage as the VAD stops, and others with the transcript.
        usage = _events(talk, "stt_usage", Span(wait.start, stt.end - samples(_USAGE_LEAD_MS)))
        # With its metrics off, Pipecat's span holds the caller's speech and the VAD's wait.
        is_untimed = turn_end is not None and stt.start < wait.start - samples(_EARLY_STOP_MS)
        assumed = min(stt.end, stopped + samples(PIPECAT_VAD_STOP_MS)) if is_untimed else stt.start
        vad_stop = next(reversed(_events(talk, "vad_stopped", Span(wait.start, stt.end)) or usage), assumed)
        stages = [replace(each, start=vad_stop) if each is stt else each for each in stages]
        waits = [Span(stopped, vad_stop), Span(stt.end, turn_end or stt.end)]
    return [*stages, *(StageSpan("endpointing", *each) for each in waits if each.length > 0)]


def _end(stage: StageSpan) -> Samples:
    return stage.end
