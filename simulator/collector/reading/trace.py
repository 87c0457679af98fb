"""Turns one call's spans into its trace."""

import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice, pairwise
from statistics import median_low

from more_itertools import partition

from simulator.audio.samples import Samples, samples_since
from simulator.collector.reading.attributes import LONGEST_SPAN_S, text_in
from simulator.collector.reading.losses import sign_of_a_loss
from simulator.collector.reading.names import framework_in, has_ended, is_from_a_framework, role_of
from simulator.collector.reading.stages import ByRole, moments_in, stages_in
from simulator.collector.reading.tools import tool_calls, tool_source
from simulator.collector.spans import AgentSpan
from simulator.tape.inside import MAX_TOOL_CALLS, HeardWords
from simulator.tape.trace import AgentTrace, StageSpan, TracedMoment

_LONGEST_NS = LONGEST_SPAN_S * 1_000_000_000
_KEPT_EXPORTS = 8
_MAX_KEPT = 5_000  # of stages, of moments and of transcripts
_MAX_TRANSCRIPT_CHARACTERS = 5_000
_TRANSCRIPT_KEYS = ("lk.pii.user_transcript", "lk.user_transcript", "transcript", "stt.transcript", "text")


def read_trace(spans: Sequence[AgentSpan], origin_ns: int, rate: int, unix_lead_ns: int | None = None) -> AgentTrace:
    """`origin_ns` is sample 0 on our monotonic clock, and `unix_lead_ns` is how far our Unix time is ahead of that."""
    lead_ns = time.time_ns() - time.monotonic_ns() if unix_lead_ns is None else unix_lead_ns

    def at(unix_ns: int) -> Samples:
        return samples_since(origin_ns, unix_ns - lead_ns, rate)

    trace, (untimed, timed) = AgentTrace(), _by_possible_times(spans)
    by_role: ByRole = defaultdict(list)
    for span in timed:
        by_role[role_of(span)].append(span)
    if _has_two_calls(by_role["root"]):
        trace.gap = "the spans of more than one call came together"
        return trace
    stages, moments = list(stages_in(by_role)), list(moments_in(by_role))
    if max(len(stages), len(moments)) <= _MAX_KEPT:  # a part of them would give a wrong breakdown
        for stage, start, end, first_byte in stages:
            trace.stages.append(StageSpan(stage, at(start), at(end), None if first_byte is None else at(first_byte)))
        trace.moments = [TracedMoment(kind, at(when)) for kind, when in moments]
    if spans:
        trace.inside.framework = framework_in(spans)
        trace.inside.tool_sources.append(tool_source(spans))
    trace.inside.tool_calls += islice(tool_calls(by_role["tool"], timed, at), MAX_TOOL_CALLS + 1)
    for span in [*by_role["stt"], *by_role["user_turn"]]:
        if (text := text_in(span, *_TRANSCRIPT_KEYS)) and span.attributes.get("transcript.is_input") is not False:
            trace.inside.transcripts.append(HeardWords("spans", text[:_MAX_TRANSCRIPT_CHARACTERS], at(span.end_ns)))
    leads = {span.received_ns: at(span.end_ns) - at(span.received_ns + lead_ns) for span in _by_end(timed)}
    trace.export_leads = sorted(leads.values(), reverse=True)[:_KEPT_EXPORTS]
    if len(trace.inside.tool_calls) > MAX_TOOL_CALLS:
        del trace.inside.tool_calls[MAX_TOOL_CALLS:]
        trace.gap = f"there were over {MAX_TOOL_CALLS:,} tool calls"
    elif len(trace.inside.transcripts) > _MAX_KEPT:
        del trace.inside.transcripts[_MAX_KEPT:]
        trace.gap = f"there were over {_MAX_KEPT:,} transcripts"
    elif any(role_of(span) in ("tool", "stt", "user_turn") for span in untimed):
        trace.gap = "some of the agent's spans had impossible times"
    elif any(map(is_from_a_framework, spans)) and not has_ended(spans):
        trace.gap = "the agent's last spans never came"
    else:
        trace.gap = sign_of_a_loss(spans)
    return trace


def _by_end(spans: Sequence[AgentSpan]) -> list[AgentSpan]:
    return sorted(spans, key=lambda span: span.end_ns)


def _by_possible_times(spans: Sequence[AgentSpan]) -> tuple[list[AgentSpan], list[AgentSpan]]:
    """The impossible ones, and the rest by their starts. A clock may say anything, but its spans must agree."""

    def is_whole(span: AgentSpan) -> bool:
        return span.start_ns > 0 and 0 <= span.end_ns - span.start_ns <= _LONGEST_NS

    middle = median_low([span.end_ns for span in spans if is_whole(span)] or [0])
    untimed, timed = partition(lambda span: is_whole(span) and abs(span.end_ns - middle) <= _LONGEST_NS, spans)
    return list(untimed), sorted(timed, key=lambda span: span.start_ns)


def _has_two_calls(roots: Sequence[AgentSpan]) -> bool:
    """Whether two of a framework's sessions ran at once, in different traces. Either may be another call's."""
    sessions = [span for span in roots if is_from_a_framework(span)]
    return any(one.trace_id != next_.trace_id and next_.start_ns < one.end_ns for one, next_ in pairwise(sessions))
