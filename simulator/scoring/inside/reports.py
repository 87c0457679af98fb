"""All that the agent reported, on the tape's clock."""

from collections.abc import Iterator
from dataclasses import replace

from simulator.scoring.conversation import Conversation, once_for_each_call
from simulator.scoring.inside.clock import clock_of
from simulator.tape.inside import Inside, ToolSource
from simulator.tape.trace import AgentTrace

_MISFIT = "the times of the agent's spans do not fit this call"
_UNPLACED = "the agent's clock is too uncertain to say which line its spans transcribe"
_SHORTEST_TURN_MS = 3000  # a line and its reply


def reports_of(talk: Conversation) -> Inside:
    return _reports(talk)[0]


@once_for_each_call
def _reports(talk: Conversation) -> Iterator[Inside]:
    inside = Inside()
    inside.add(talk.tape.inside)
    inside.reports_tools = talk.tape.inside.reports_tools
    if trace := talk.tape.trace:
        traced = _on_our_clock(talk, trace)
        if inside.transcripts or any(note.kind == "caller_transcript" for _, note in talk.tape.notes):
            traced.transcript_gap = ""  # those do not depend on the spans
        inside.add(traced)
    yield inside


def _on_our_clock(talk: Conversation, trace: AgentTrace) -> Inside:
    """Spans that do not fit may be another call's, and so must neither pass nor fail a check."""
    own, clock = trace.inside, clock_of(talk)
    gap = trace.gap or (_MISFIT if trace.export_leads and not clock else "")
    sources = own.tool_sources or ([ToolSource("spans", False)] if gap else [])
    moved = Inside(tool_sources=[replace(each, gap=each.gap or gap) for each in sources])
    moved.transcript_advice, moved.transcript_gap = own.transcript_advice, own.transcript_gap or gap
    if not clock:
        return moved
    for call in own.tool_calls:
        start, end = call.start - clock.offset, None if call.end is None else call.end - clock.offset
        moved.tool_calls.append(replace(call, start=start, end=end, uncertainty=clock.uncertainty))
    if clock.uncertainty <= talk.timeline.samples(_SHORTEST_TURN_MS):
        moved.transcripts = [replace(each, at=each.at - clock.offset) for each in own.transcripts]
    elif own.transcripts:
        moved.transcript_gap = moved.transcript_gap or _UNPLACED
    return moved
