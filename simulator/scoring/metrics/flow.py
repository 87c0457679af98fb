"""Where both sides speak, and where neither does."""

from collections.abc import Iterator

from simulator.audio.phrase import gaps_between
from simulator.audio.samples import Span
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics.definition import figure, timing
from simulator.scoring.observations import MetricReading
from simulator.scoring.vocabulary import asks_caller_to_wait


@timing("line", "Talk-over that the caller began; 0 if there was none", "Talked on over the caller for {}.")
def overlap_by_caller_ms(talk: Conversation) -> Iterator[MetricReading]:
    return _overlaps(talk, by_agent=False)


@timing("line", "Talk-over that the agent began; 0 if there was none", "Talked over the caller for {}.")
def overlap_by_agent_ms(talk: Conversation) -> Iterator[MetricReading]:
    return _overlaps(talk, by_agent=True)


def _overlaps(talk: Conversation, *, by_agent: bool) -> Iterator[MetricReading]:
    for exchange in talk.lines:
        if exchange.collided:
            continue
        line = exchange.line
        running = talk.timeline.phrase_before(line.start - 1)
        total = sum(
            part.overlap(phrase.span)
            for phrase in ([running] if running else []) + talk.timeline.beginning_in(*line)
            for part in exchange.spoken_parts
            if (phrase.start >= part.start) == by_agent
        )
        yield MetricReading(talk.timeline.ms(total), line.start, exchange.action.step)


@timing(
    "call",
    "The longest silence while the caller waited for a greeting, a reply or the rest of a turn",
    "Left {} of dead air.",
)
def dead_air_ms(talk: Conversation) -> Iterator[MetricReading]:
    tape, timeline = talk.tape, talk.timeline
    silences = [gap for turn in talk.turns for gap in gaps_between(turn)]
    opening = talk.opening
    if tape.greeting == "required" or (tape.greeting == "optional" and opening.greeting):
        silences.append(Span(opening.silent_since, opening.greeting.start if opening.greeting else opening.until))
    for line in talk.lines:
        if line.action.expects_reply and not line.collided and line.outcome != "held":
            speech = timeline.phrase_at(line.line.end) or timeline.phrase_after(line.line.end)
            until = line.signalled or (speech.start if speech else tape.length)
            silences.append(Span(line.line.end, min(until, line.listened_until)))
        for phrase in timeline.beginning_in(line.line.end, line.listened_until):
            if asks_caller_to_wait(phrase.english, talk.language):
                then = timeline.phrase_after(phrase.end)
                is_resumed = then and then.start < line.listened_until
                silences.append(Span(phrase.end, then.start if then and is_resumed else talk.undisturbed_until(line)))
    if silences:
        longest = max(silences, key=lambda silence: silence.length)
        hidden = next((line.played.end_uncertainty for line in talk.lines if line.line.end == longest.start), 0)
        yield MetricReading(timeline.ms(max(0, longest.length)), longest.start, uncertainty=hidden or None)


@timing(
    "agent turn", "The longest silence inside a turn; 0 if none reaches 200 ms", "Left a hole of {} inside its turn."
)
def inner_gap_ms(talk: Conversation) -> Iterator[MetricReading]:
    for turn in talk.turns:
        longest = max(gaps_between(turn), key=lambda gap: gap.length, default=Span(turn[0].start, turn[0].start))
        yield MetricReading(talk.timeline.ms(longest.length), longest.start)


@figure(
    "per minute",
    "call",
    "The agent's murmurs for each minute of the caller's speech",
    says="Murmured over the caller at a rate of {}.",
)
def agent_backchannels_per_min(talk: Conversation) -> Iterator[MetricReading]:
    if spoken := sum(part.length for line in talk.lines for part in line.spoken_parts):
        yield MetricReading(round(len(talk.murmurs) * 60 * talk.tape.rate / spoken, 2), talk.lines[0].line.start)
