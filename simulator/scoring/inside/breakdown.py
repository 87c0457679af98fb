"""Splits an audible latency among the stages that it waited for. The audio alone gives the total."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import get_args

from simulator.audio.samples import Samples, Span
from simulator.scoring.conversation import Conversation
from simulator.scoring.inside.stages import stages_of
from simulator.scoring.inside.tool_calls import tool_calls_of
from simulator.scoring.metrics import replies
from simulator.scoring.records import LatencyPart, Sample, StageResult
from simulator.tape.trace import Stage, StageSpan

_REPLIES = (replies.response_latency_ms, replies.meaningful_latency_ms, replies.recovery_latency_ms)
SPLIT_METRICS = tuple(metric.name for metric in (replies.greeting_latency_ms, *_REPLIES))

_JITTER_MS = 20
_MOST_STAGES = 200  # in one latency. The work grows with the square.


def with_breakdowns(talk: Conversation, samples: Iterable[Sample]) -> list[Sample]:
    return [
        each.model_copy(update={"breakdown": parts}) if (parts := _breakdown(talk, each)) else each for each in samples
    ]


def stage_results(talk: Conversation) -> list[StageResult]:
    ms, call = talk.timeline.ms, Span(0, talk.tape.length)
    shown = (each for each in stages_of(talk) if call.overlap(Span(each.start, each.end)))
    return [
        StageResult(stage=each.stage, start_ms=ms(max(0, each.start)), end_ms=ms(min(call.end, each.end)))
        for each in shown
    ]


def _breakdown(talk: Conversation, sample: Sample) -> dict[LatencyPart, float] | None:
    """None for a reply that never came or came early, and for one in which the agent reported no stage."""
    if sample.metric not in SPLIT_METRICS or sample.value is None or sample.value <= 0 or sample.is_lower_bound:
        return None
    timeline = talk.timeline
    wait = Span(timeline.samples(sample.at_ms), timeline.samples(sample.at_ms + sample.value))
    # A span from before the agent last began to speak is left over from that turn, or holds a whole connection.
    since = spoke.start if (spoke := timeline.phrase_before(wait.start)) else None
    stages = [each for each in stages_of(talk) if each.end > wait.start and each.start < wait.end]
    stages = [each for each in stages if since is None or each.start > since or each.stage == "stt"]
    if not stages or len(stages) > _MOST_STAGES:
        return None
    path = _critical_path(talk, stages, wait)
    edges = sorted({*wait, *(edge for _, span in path for edge in span if wait.start < edge < wait.end)})
    # In tenths of a millisecond, as the sample is, so that rounding loses nothing.
    total = round(sample.value * 10)
    tenths: dict[LatencyPart, int] = dict.fromkeys(get_args(Stage), 0)
    for start, end in pairwise(edges):
        if stage := next((stage for stage, span in path if span.start <= start < span.end), None):
            before, after = (round((edge - wait.start) * total / wait.length) for edge in (start, end))
            tenths[stage] += after - before
    tenths["unexplained"] = total - sum(tenths.values())
    return {part: count / 10 for part, count in tenths.items()}


def _critical_path(talk: Conversation, stages: Sequence[StageSpan], wait: Span) -> list[tuple[Stage, Span]]:
    """A moment belongs to the first of these that holds it."""
    jitter = talk.timeline.samples(_JITTER_MS)
    voice = _voice_of(talk, stages, wait)
    spoken = wait.end if voice is None else voice.start
    # Whatever else runs while the caller's turn is open costs nothing.
    path: list[tuple[Stage, Span]] = [
        (each.stage, Span(each.start, each.end))
        for kind in ("endpointing", "stt")
        for each in stages
        if each.stage == kind and each.end <= wait.end + jitter
    ]
    if voice:
        path.append(("tts", Span(voice.start, voice.end if voice.first_byte is None else voice.first_byte)))
    work = [each for each in stages if each.stage == "llm"]
    running: list[StageSpan] = []
    for call in tool_calls_of(talk):
        if call.end is not None and call.end <= spoken + jitter:
            work.append(StageSpan("tool", call.start, call.end))
        elif call.start >= wait.start:  # the agent spoke without its result, and may have waited a while for it
            running.append(StageSpan("tool", call.start, spoken if call.end is not None else call.start))
    # A tool takes over from the model that called it, and the next model call from the tool.
    latest_first = [*sorted(work, key=lambda each: -each.start), *running]
    return [*path, *((each.stage, Span(each.start, min(each.end, spoken))) for each in latest_first)]


def _voice_of(talk: Conversation, stages: Sequence[StageSpan], wait: Span) -> StageSpan | None:
    """The synthesis that the audible speech began with: not a filler's, a dropped draft's or the next sentence's."""
    jitter = talk.timeline.samples(_JITTER_MS)

    def ready(voice: StageSpan) -> Samples:
        return voice.start if voice.first_byte is None else voice.first_byte

    voices = [each for each in stages if each.stage == "tts" and ready(each) <= wait.end + jitter]
    if not voices:
        return None
    last = max(each.start for each in voices)
    asked = max((each.start for each in stages if each.stage == "llm" and each.start <= last), default=wait.start)
    voices = [each for each in voices if each.start >= min(asked, last)]
    filler = talk.timeline.phrase_before(wait.end - jitter)
    if filler and filler.start > wait.start:
        voices = [each for each in voices if each.start > filler.start] or voices
    return min(voices, key=lambda each: each.start)
