"""Turns one call's spans into its trace."""

import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from statistics import median_low

from simulator.audio.samples import Samples
from simulator.collector.reading.attributes import LONGEST_SPAN_S, text_in
from simulator.collector.reading.names import Role, has_ended, is_from_a_framework, role_of
from simulator.collector.reading.tools import tool_calls, tool_source
from simulator.collector.spans import AgentSpan
from simulator.tape.inside import MAX_TOOL_CALLS, HeardWords
from simulator.tape.trace import AgentTrace

_LONGEST_NS = LONGEST_SPAN_S * 1_000_000_000
_KEPT_EXPORTS = 8
_MAX_TRANSCRIPT_CHARACTERS = 5_000
_TRANSCRIPT_KEYS = ("lk.pii.user_transcript", "lk.user_transcript", "transcript", "stt.transcript", "text")


def read_trace(spans: Sequence[AgentSpan], origin_ns: int, rate: int, unix_lead_ns: int | None = None) -> AgentTrace:
    """`origin_ns` is sample 0 on our monotonic clock, and `unix_lead_ns` is how far our Unix time is ahead of that."""
    lead_ns = time.time_ns() - time.monotonic_ns() if unix_lead_ns is None else unix_lead_ns

    def at(unix_ns: int) -> Samples:
        return (unix_ns - lead_ns - origin_ns) * rate // 1_000_000_000

    trace, timed = AgentTrace(), _with_possible_times(spans)
    by_role: defaultdict[Role | None, list[AgentSpan]] = defaultdict(list)
    for span in timed:
        by_role[role_of(span)].append(span)
    if spans:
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
    elif any(map(is_from_a_framework, spans)) and not has_ended(spans):
        trace.gap = "the agent's last spans never came"
    return trace


def _by_end(spans: Sequence[AgentSpan]) -> list[AgentSpan]:
    return sorted(spans, key=lambda span: span.end_ns)


def _with_possible_times(spans: Sequence[AgentSpan]) -> list[AgentSpan]:
    """In the order of their starts. The agent's clock may say anything, but its spans must agree with each other."""
    whole = [span for span in spans if span.start_ns > 0 and 0 <= span.end_ns - span.start_ns <= _LONGEST_NS]
    middle = median_low([span.end_ns for span in whole] or [0])
    return sorted((span for span in whole if abs(span.end_ns - middle) <= _LONGEST_NS), key=lambda span: span.start_ns)
