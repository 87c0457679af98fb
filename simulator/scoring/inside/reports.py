"""All that the agent reported, on the tape's clock."""

from collections.abc import Iterator
from dataclasses import replace

from simulator.scoring.conversation import Conversation, once_for_each_call
from simulator.scoring.inside.clock import clock_of
from simulator.tape.inside import Inside, ToolSource

_MISFIT = "the times of the agent's spans do not fit this call"


def reports_of(talk: Conversation) -> Inside:
    return _reports(talk)[0]


@once_for_each_call
def _reports(talk: Conversation) -> Iterator[Inside]:
    inside, trace, clock = Inside(), talk.tape.trace, clock_of(talk)
    inside.add(talk.tape.inside)
    if trace:
        own = trace.inside
        # Spans that do not fit may be another call's, and so must neither pass nor fail a check.
        gap = trace.gap or (_MISFIT if trace.export_leads and not clock else "")
        sources = own.tool_sources or ([ToolSource("spans", False)] if gap else [])
        inside.tool_sources += [replace(each, gap=each.gap or gap) for each in sources]
        inside.transcript_advice = inside.transcript_advice or own.transcript_advice
        if not (inside.transcripts or any(note.kind == "caller_transcript" for _, note in talk.tape.notes)):
            inside.transcript_gap = inside.transcript_gap or own.transcript_gap or gap
    if trace and clock:
        for call in trace.inside.tool_calls:
            start, end = call.start - clock.offset, None if call.end is None else call.end - clock.offset
            inside.tool_calls.append(replace(call, start=start, end=end, uncertainty=clock.uncertainty))
        inside.transcripts += [replace(each, at=each.at - clock.offset) for each in trace.inside.transcripts]
    yield inside
