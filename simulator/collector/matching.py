"""Which call a request or a trace belongs to, when it names none. Times are on this machine's monotonic clock.

A call is given one only if no other call could have caused it. Otherwise each that could have is told of a gap.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from simulator.collector.kept_spans import KeptSpans, PackedSpan
from simulator.collector.sender import Sender
from simulator.transports.base import names_a_call

LATE_REQUEST_NS = 5_000_000_000  # for this long after a hang-up, a tool request may still be that call's
LATE_SPAN_NS = 8_000_000_000  # and a span, since OpenTelemetry's batch exporters send every 5 s

_CLOCK_DRIFT_NS = 50_000_000


def digest_of(secret: str | None) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest() if secret else ""


@dataclass
class CallWindow:
    """When a call was up. It may be another process's."""

    call_id: str
    scope: str  # the digest of its target's collector token
    dialled_ns: int
    hung_up_ns: int | None = None
    is_listening: bool = True
    has_ended: bool = False  # the span of the agent's whole session has come
    trace_ids: set[str] = field(default_factory=set)
    agent: str = ""  # the digest of its target's address

    def is_within(self, scope: str | None) -> bool:
        return scope is None or scope == self.scope

    def was_up(self, moment_ns: int, or_within_ns: int = 0) -> bool:
        is_over = self.hung_up_ns is not None and moment_ns > self.hung_up_ns + or_within_ns
        return self.dialled_ns <= moment_ns + _CLOCK_DRIFT_NS and not is_over


def calls_for_request(sender: Sender, windows: Iterable[CallWindow]) -> list[CallWindow]:
    """The calls that a tool request could belong to. One that names a call belongs to no other."""
    reachable = [each for each in windows if each.is_within(sender.scope)]
    if sender.call_id:
        return [each for each in reachable if each.call_id == sender.call_id]
    if (named := [each for each in reachable if sender.trace_id in each.trace_ids]) or names_a_call(sender.trace_id):
        return named[:1]
    return [each for each in reachable if each.is_listening or each.was_up(sender.arrived_ns, LATE_REQUEST_NS)]


@dataclass
class UnnamedTrace:
    """Kept until a call is closed, since the span that names its call may come last."""

    trace_id: str
    scope: str | None
    spans: KeptSpans = field(default_factory=KeptSpans)
    gap: str = ""
    agent: int = 0
    lag_ns: int = 0  # added to a time on the agent's clock, it gives the latest that it can have been on ours
    last_arrival_ns: int = 0
    has_root: bool = False
    has_meaning: bool = False

    def add(self, span: PackedSpan) -> bool:
        """False if it is over the allowance."""
        self.agent, self.lag_ns = span.agent, min(self.lag_ns, span.lag_ns) if self.spans else span.lag_ns
        self.has_root |= not span.has_parent
        self.has_meaning |= span.has_meaning
        return self.spans.add(span)

    @property
    def start_ns(self) -> int:
        return self.spans.start_ns

    @property
    def has_ended(self) -> bool:
        return self.spans.has_ended

    @property
    def matters(self) -> bool:
        return self.has_meaning or bool(self.gap)

    @property
    def is_a_session(self) -> bool:
        """Whether it is a whole call's, so that it cannot be a side trace of a call whose own session has ended."""
        return self.has_ended or not self.has_root

    def could_be(self, call: CallWindow) -> bool:
        began_before_it = self.spans and self.start_ns + self.lag_ns + _CLOCK_DRIFT_NS < call.dialled_ns
        came_too_late = not call.is_listening and not call.was_up(self.last_arrival_ns, LATE_SPAN_NS)
        is_excluded = began_before_it or came_too_late or self.last_arrival_ns < call.dialled_ns
        return call.is_within(self.scope) and not is_excluded and not (call.has_ended and self.is_a_session)


@dataclass(frozen=True)
class TraceShare:
    own: list[UnnamedTrace]
    is_in_doubt: bool  # another trace that matters may be this call's too


def share_of(
    call: CallWindow, traces: Iterable[UnnamedTrace], others: Sequence[CallWindow], began_ns: int = 0
) -> TraceShare:
    """`began_ns` is the start, on the agent's clock, of the earliest span that named the call."""
    taken = {trace_id for other in others for trace_id in other.trace_ids}
    free = [trace for trace in traces if trace.trace_id not in taken and trace.matters]
    possible = [trace for trace in free if trace.could_be(call)]
    if not possible:
        return TraceShare([], is_in_doubt=False)
    late_sessions = [trace for trace in free if trace.has_ended and not trace.could_be(call)]
    ended = {owners[0].call_id for trace in late_sessions if len(owners := _owners(trace, others)) == 1}
    rivals = {
        trace.trace_id: [each for each in _owners(trace, others) if not (trace.is_a_session and each.call_id in ended)]
        for trace in possible
    }
    starts = [began_ns, *(trace.start_ns for trace in possible if not rivals[trace.trace_id])]
    began_ns = min(filter(None, starts), default=0)

    def is_own(trace: UnnamedTrace) -> bool:
        """A call that was over before this one is no rival for what began during this one, by the agent's clock."""
        is_later = 0 < began_ns <= trace.start_ns
        return all(is_later and _is_before(rival, call) for rival in rivals[trace.trace_id])

    own = list(filter(is_own, possible))
    sessions = [trace for trace in own if trace.is_a_session]
    if len(sessions) > 1 and any(trace.has_ended for trace in sessions):  # the agent has other callers too
        own = []
    return TraceShare(own, is_in_doubt=len(own) < len(possible))


def _owners(trace: UnnamedTrace, calls: Iterable[CallWindow]) -> list[CallWindow]:
    return list(filter(trace.could_be, calls))


def _is_before(earlier: CallWindow, call: CallWindow) -> bool:
    return earlier.hung_up_ns is not None and earlier.hung_up_ns <= call.dialled_ns
