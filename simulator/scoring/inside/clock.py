"""Finds how far the agent's clock is ahead of ours, from cause and effect.

Each thing that we saw should have a counterpart in the trace: before it if the agent caused it, after it if we did.
Each possible counterpart allows a range of offsets. The range that suits the most of them holds the true offset, as in
Marzullo's algorithm, and gives the uncertainty. Within that range, the most exact counterparts give the estimate.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median_low
from typing import Literal

from simulator.audio.samples import Samples, Span
from simulator.scoring.conversation import Conversation, once_for_each_call
from simulator.tape.inside import ToolCall
from simulator.tape.trace import AgentTrace, MomentKind

_LEAST_SHARE = 2 / 3  # of what we saw that must have a counterpart
_TURNS_BEYOND_CHANCE = 3
_MOST_OF_A_KIND = 40  # the work grows with the square, and more would add nothing
_VOICE_LAG_MS = 600  # the most by which the line and a VAD delay an edge of speech
_MESSAGE_LAG_MS = 250
_EARLY_START_MS = 100  # a VAD dates the start back by a fixed time
_EARLY_STOP_MS = 250  # and may miss a soft ending
_VAD_SPREAD_MS = 250
_JITTER_MS = 20
_SAME_DELAY_MS = 10
_USUAL_LAG_MS = 120
_LONGEST_SET_UP_MS = 3000
_LONGEST_TEAR_DOWN_MS = 60_000

# What a counterpart is worth to the estimate. `work` only lies somewhere within a latency.
_Use = Literal["heard", "spoke", "sent", "received", "work"]


@dataclass(frozen=True)
class ClockFit:
    offset: Samples  # by which the agent's clock is ahead
    uncertainty: Samples
    places_stages: bool  # False if it is too loose to say where in a latency a stage lies


@dataclass(frozen=True)
class _Sighting:
    """Something that we saw, and the times in the trace that may be its counterpart."""

    kind: str
    use: _Use
    at: Samples
    theirs: Sequence[Samples]
    allowed: Span  # where the counterpart lies by our clock, counted from `at`

    def offsets(self) -> Iterator[Span]:
        return (Span(each - self.at - self.allowed.end, each - self.at - self.allowed.start) for each in self.theirs)

    def lead_at(self, offset: Samples) -> Samples | None:
        """The offset if there were no delay, by the closest counterpart."""
        leads = (each - self.at for each in self.theirs)
        fitting = (lead for lead in leads if self.allowed.start <= lead - offset <= self.allowed.end)
        return min(fitting, key=lambda lead: abs(lead - offset), default=None)


def clock_of(talk: Conversation) -> ClockFit | None:
    """None if there are no spans, or no offset makes them fit this call."""
    return next(iter(_fits(talk)), None)


@once_for_each_call
def _fits(talk: Conversation) -> Iterator[ClockFit]:
    if not (trace := talk.tape.trace) or not trace.export_leads:
        return
    groups = [[each for each in group if each.theirs][:_MOST_OF_A_KIND] for group in _sightings(talk, trace)]
    groups = [group for group in groups if group]
    if fit := _fit(talk, trace, groups, _LEAST_SHARE):
        yield fit
        return
    # Noise moves the agent's edges of the caller's speech, or it may mean something else by them.
    rest = [group for group in groups if group[0].use != "heard"]
    if any(map(_is_telling, rest)) and (fit := _fit(talk, trace, rest, 1)) and _is_beyond_chance(talk, rest, fit):
        yield fit


def _is_beyond_chance(talk: Conversation, groups: Sequence[Sequence[_Sighting]], fit: ClockFit) -> bool:
    """The clock is right, or messages pin it down, or each of several turns was heard after the same delay."""
    usual = talk.timeline.samples(_USUAL_LAG_MS)
    onsets = (each.lead_at(fit.offset) for group in groups for each in group if each.use == "spoke")
    leads = [lead for lead in onsets if lead is not None]
    is_steady = len(leads) >= _TURNS_BEYOND_CHANCE and max(leads) - min(leads) <= usual
    has_messages = any(group[0].use == "sent" for group in groups)
    return abs(fit.offset) <= usual or has_messages or is_steady


def _is_telling(group: Sequence[_Sighting]) -> bool:
    """The end of the call says too little to show whose spans these are."""
    return group[0].kind != "call_ended"


def _share_at(offset: Samples, groups: Iterable[Sequence[_Sighting]], spread: Samples) -> float:
    """Of the sightings that could have a counterpart, since the last spans may be missing."""
    found, possible = 0, 0
    for group in groups:
        leads = [lead for each in group if (lead := each.lead_at(offset)) is not None]
        if group[0].use == "heard":  # one VAD on one line is late by much the same each time
            found += max((sum(first <= lead <= first + spread for lead in leads) for first in leads), default=0)
        else:
            found += len(leads)
        possible += min(len(group), max(len(each.theirs) for each in group))
    return found / possible if possible else 1


def _fit(talk: Conversation, trace: AgentTrace, groups: list[list[_Sighting]], share: float) -> ClockFit | None:
    samples = talk.timeline.samples
    least = trace.export_leads[0] - samples(_JITTER_MS)  # a span ends before it is received
    sightings, telling = [each for group in groups for each in group], list(filter(_is_telling, groups))
    best = _best_offsets(sightings, least)
    # The wide ranges often fit by chance, so the narrow ones must fit by themselves too.
    narrow = [group for group in telling if group[0].use == "heard"]
    tried = best[0].start + best[0].length // 2 if best else least
    if any(_share_at(tried, each, samples(_VAD_SPREAD_MS)) < share for each in (telling, narrow)):
        return None
    best = [each for each in best if each.start <= 0 <= each.end] or best if _are_apart(talk, best) else best
    if best:
        bounds = Span(best[0].start, best[-1].end)
    else:  # only that the agent's work belongs to the call
        times = [*(each.start for each in trace.inside.tool_calls), *(each.at for each in trace.inside.transcripts)]
        bounds = Span(least, max(least, min(times, default=least)) + samples(_LONGEST_SET_UP_MS))
    is_prompt = _exports_promptly(talk, trace, bounds, is_checked=bool(telling))
    possible = bounds
    if is_prompt:
        bounds = Span(bounds.start, min(bounds.end, least + samples(_MESSAGE_LAG_MS)))
    # Exports may also all be held for the same time, unless it is the right clock that makes them prompt.
    possible = bounds if bounds.start <= samples(_JITTER_MS) and bounds.end >= 0 else possible
    is_unique = is_prompt or not _are_apart(talk, best)
    offset = _estimate(talk, trace, sightings, bounds, is_prompt) if is_unique else None
    places_stages = is_unique and (offset is not None or bounds.start <= 0 <= bounds.end)
    if offset is None:
        offset = 0 if bounds.start <= 0 <= bounds.end else bounds.start + (bounds.length // 2 if telling else 0)
    offset = min(max(offset, bounds.start), bounds.end)
    return ClockFit(offset, max(offset - possible.start, possible.end - offset), places_stages)


def _sightings(talk: Conversation, trace: AgentTrace) -> Iterator[list[_Sighting]]:
    """In groups of one kind."""
    tape, samples = talk.tape, talk.timeline.samples
    jitter, voice_lag = samples(_JITTER_MS), samples(_VOICE_LAG_MS) + tape.echo_delay

    def moments(kind: MomentKind) -> list[Samples]:
        return [each.at for each in trace.moments if each.kind == kind]

    def group(kind: str, use: _Use, ours: Iterable[Samples], theirs: list[Samples], allowed: Span) -> list[_Sighting]:
        return [_Sighting(kind, use, at, theirs, allowed) for at in ours]

    waits = [Span(each.line.end, each.reply) for each in talk.lines if each.reply and each.reply > each.line.end]
    # A line that got no reply may not have been heard.
    lines = [each.line for each in talk.lines if each.reply]
    early_start, early_stop = Span(-samples(_EARLY_START_MS), voice_lag), Span(-samples(_EARLY_STOP_MS), voice_lag)
    yield group("caller_started", "heard", (line.start for line in lines), moments("caller_started"), early_start)
    yield group("caller_stopped", "heard", (line.end for line in lines), moments("caller_stopped"), early_stop)

    def within(kind: str, use: _Use, spans: Iterable[Span], theirs: list[Samples]) -> list[_Sighting]:
        slack = jitter + tape.line_uncertainty
        return [_Sighting(kind, use, end, theirs, Span(start - end + early_stop.start, slack)) for start, end in spans]

    first = talk.opening.greeting
    turns = [*([Span(first.start - samples(_LONGEST_SET_UP_MS), first.start)] if first else []), *waits]
    first_bytes = [each.first_byte for each in trace.stages if each.first_byte is not None]
    if spoke := moments("agent_started") or first_bytes:
        yield within("agent_started", "spoke", turns, spoke)
    else:
        yield within("tts", "work", turns, [each.start for each in trace.stages if each.stage == "tts"])
    yield within("llm", "work", waits, [each.start for each in trace.stages if each.stage == "llm"])
    if not any(each.stage in ("llm", "tts") for each in trace.stages):  # a speech model's transcript may come later
        yield within("stt", "work", waits, [each.end for each in trace.stages if each.stage == "stt"])

    sent, received = Span(-samples(_MESSAGE_LAG_MS), jitter), Span(-jitter, samples(_MESSAGE_LAG_MS))
    asked = [at for at, event in tape.inside.stage_events if event == "llm_started"]
    yield group("llm_started", "sent", asked, [each.start for each in trace.stages if each.stage == "llm"], sent)
    if tape.inside.stage_events:  # so the transcripts are RTVI's, which are sent at once
        heard = [at for at, note in tape.notes if note.kind == "caller_transcript"]
        ends = [each.end for each in trace.stages if each.stage == "stt"]
        yield group("transcript", "sent", heard[: len(ends) if len(ends) == len(heard) else 0], ends, sent)

    def spans_of(request: ToolCall) -> list[ToolCall]:
        return [each for each in trace.inside.tool_calls if each.name == request.name]

    # A tool may do other work before and after its request, so that these too may be far from exact.
    requests, other_work = [each for each in tape.inside.tool_calls if each.source == "stand_in"], voice_lag
    yield [
        _Sighting("request", "sent", each.start, [span.start for span in spans_of(each)], Span(-other_work, jitter))
        for each in requests
    ]
    yield [
        _Sighting("answer", "received", each.end, ends, Span(received.start, other_work))
        for each in requests
        if each.end is not None and each.outcome == "ok"
        if (ends := [span.end for span in spans_of(each) if span.end is not None and span.outcome == "ok"])
    ]
    if tape.ending.reason == "caller_hung_up":
        after = Span(-samples(_EARLY_START_MS), samples(_LONGEST_TEAR_DOWN_MS))
        yield group("call_ended", "received", [tape.length], moments("call_ended"), after)


def _best_offsets(sightings: Iterable[_Sighting], least: Samples) -> list[Span]:
    """The ranges that suit the most sightings, in order."""
    changes: list[tuple[Samples, int]] = []
    for sighting in sightings:
        covered = least
        for start, end in sorted(sighting.offsets()):
            if end > covered:
                changes += [(max(start, covered), 1), (end, -1)]
                covered = end
    most, votes, since = 0, 0, least
    best: list[Span] = []
    for at, here in groupby(sorted(changes), key=lambda change: change[0]):
        if votes > most:
            most, best = votes, []
        if votes == most > 0:
            best.append(Span(since, at))
        votes, since = votes + sum(step for _, step in here), at
    return best


def _are_apart(talk: Conversation, ranges: Sequence[Span]) -> bool:
    """Whether they pair our turns with different turns of the trace."""
    return len(ranges) > 1 and ranges[-1].start - ranges[0].end > talk.timeline.samples(_VOICE_LAG_MS)


def _exports_promptly(talk: Conversation, trace: AgentTrace, bounds: Span, *, is_checked: bool) -> bool:
    """Exports that took the same time waited for no batch, or both for the same timer."""
    samples, (best, *others) = talk.timeline.samples, trace.export_leads
    is_possible = bounds.start <= best if is_checked else best > -samples(_MESSAGE_LAG_MS)
    return is_possible and bool(others) and best - min(others[:2]) <= samples(_SAME_DELAY_MS)


def _estimate(
    talk: Conversation, trace: AgentTrace, sightings: Sequence[_Sighting], bounds: Span, is_prompt: bool
) -> Samples | None:
    """None if nothing pins the offset down within its bounds."""
    samples, middle = talk.timeline.samples, bounds.start + bounds.length // 2
    near, usual = samples(_SAME_DELAY_MS), samples(_USUAL_LAG_MS)

    def leads(*uses: _Use, kind: str | None = None) -> list[Samples]:
        chosen = (each for each in sightings if each.use in uses and kind in (None, each.kind))
        return [lead for each in chosen if (lead := each.lead_at(middle)) is not None]

    # A message is delayed by the network alone, and speech by buffers and the VAD too.
    after_messages, before_messages = max([trace.export_leads[0], *leads("sent")]), min(leads("received"), default=None)
    is_tight = before_messages is not None and before_messages - after_messages <= usual // 2
    if is_tight and (answers := leads("received", kind="answer")) and min(answers) - after_messages <= usual // 2:
        return (after_messages + min(answers)) // 2
    if is_tight or leads("sent", kind="llm_started") or leads("sent", kind="transcript"):
        return 0 if -near <= after_messages <= 0 else after_messages
    edges = (leads("heard", kind=kind) for kind in ("caller_started", "caller_stopped"))
    high = min((median_low(each) for each in edges if each), default=None)
    if is_prompt:
        # Exports may take a slower way than the audio. If the agent heard the caller on time, its clock is right.
        may_be_right = after_messages >= -near or (high is not None and high >= -near and bounds.end >= 0)
        return 0 if may_be_right and after_messages <= 0 else after_messages
    low = max(leads("spoke"), default=None)
    if low is None:
        low = _lead_of_voice_ends(talk, trace, sightings, middle, bounds.end if high is None else high + near, high)
    if high is not None and low is not None:
        guess, likely = high - min(usual, (high - low) // 2), Span(low, high)
    elif high is not None:
        guess, likely = high, Span(high - usual, high)
    elif low is not None:
        guess, likely = low, Span(low, max(low, after_messages) + usual)
    else:
        return None
    # Most clocks are right, so one that could be is left alone.
    offset = 0 if likely.start - near <= 0 <= likely.end + near else guess
    offset = offset if before_messages is None else min(offset, before_messages)
    return max(offset, after_messages, offset if low is None else min(low, offset + usual))


def _lead_of_voice_ends(
    talk: Conversation,
    trace: AgentTrace,
    sightings: Sequence[_Sighting],
    middle: Samples,
    most: Samples,
    heard: Samples | None,
) -> Samples | None:
    """A voice's span that gives no first byte may end with it, or stream on for a time that varies with the text."""
    ends = {each.start: each.end for each in trace.stages if each.stage == "tts"}
    starts = ((each.at, each.lead_at(middle)) for each in sightings if each.kind == "tts")
    leads = [ends[at + lead] - at for at, lead in starts if lead is not None]
    is_steady = len(leads) > 1 and max(leads) - min(leads) <= talk.timeline.samples(2 * _JITTER_MS)
    return max(leads) if leads and max(leads) <= most and (is_steady or heard is not None) else None
