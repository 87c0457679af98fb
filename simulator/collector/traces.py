"""Sorts spans by their trace. The first call that a trace names keeps it."""

from collections import OrderedDict, deque
from collections.abc import Callable, Mapping, Sequence

from simulator.collector import limits
from simulator.collector.call import TOO_MANY_SPANS, CollectedCall
from simulator.collector.kept_spans import PackedSpan
from simulator.collector.matching import LATE_SPAN_NS, CallWindow, TraceShare, UnnamedTrace, share_of
from simulator.collector.naming import HOW_TO_NAME_SPANS
from simulator.collector.otlp import RejectedSpan
from simulator.collector.sender import Sender
from simulator.transports.base import names_a_call, trace_context_of

NOT_PLACED = f"some spans named no call, and may have been another's (to mend that, {HOW_TO_NAME_SPANS})"

_SHARED_TRACE = "one trace held the spans of several calls (start a trace for each call)"
_REMEMBERED_TRACES = 100_000
_MAX_UNNAMED_TRACES = 10_000
_REMEMBERED_AGENTS, _REMEMBERED_LAGS = 100, 20

_Key = tuple[str | None, str]  # with the sender's scope, so that one target's agent cannot claim another's trace


class Traces:
    def __init__(self, calls: Mapping[str, CollectedCall]) -> None:
        """`calls` are those that are listening, by id."""
        self._calls = calls
        self._owners: OrderedDict[_Key, str] = OrderedDict()
        self._own_traces: dict[str, str] = {}  # the id of the call that was handed each
        self._unnamed: dict[_Key, UnnamedTrace] = {}
        self._unnamed_bytes = 0
        self._lags: OrderedDict[int, deque[int]] = OrderedDict()  # of the latest exports, by agent

    def expect(self, call: CollectedCall) -> None:
        call.window.trace_ids.add(trace_id := trace_context_of(call.window.call_id)[0])
        self._own_traces[trace_id] = call.window.call_id

    def forget(self, call: CollectedCall) -> None:
        self._own_traces.pop(trace_context_of(call.window.call_id)[0], None)

    def drop_stale(self, now_ns: int) -> None:
        """Drops the traces that no listening call could own. A recent one may yet show that the last call has ended."""
        oldest_ns = min((each.window.dialled_ns for each in self._calls.values()), default=now_ns) - LATE_SPAN_NS
        for key in [key for key, trace in self._unnamed.items() if trace.last_arrival_ns < oldest_ns]:
            self._unnamed_bytes -= self._unnamed.pop(key).spans.size

    def named_by(self, sender: Sender) -> str:
        """The id of the call that a request names, "?" if that is not known here, or "" if it names none."""
        return sender.call_id or self.owner_of(sender.scope, sender.trace_id)

    def note_lags(self, least: Mapping[int, int]) -> None:
        """One export's, by agent. A span cannot arrive before it has ended, which bounds any clock's error."""
        for agent, lag_ns in least.items():
            self._lags.setdefault(agent, deque(maxlen=_REMEMBERED_LAGS)).append(lag_ns)
            self._lags.move_to_end(agent)
        while len(self._lags) > _REMEMBERED_AGENTS:
            self._lags.popitem(last=False)

    def decide(self, sender: Sender, trace_id: str, call_id: str) -> None:
        if trace_id and call_id and not self.owner_of(sender.scope, trace_id):
            self._give((sender.scope, trace_id), call_id)

    def add(self, sender: Sender, span: PackedSpan) -> bool:
        """False if a limit dropped it."""
        if owner := self.owner_of(sender.scope, span.trace_id):
            if span.call_id in ("", owner):
                return (call := self._listening(sender.scope, owner)) is None or call.add_spans(span)
            self.miss(sender.scope, _SHARED_TRACE, owner)
            self.miss(sender.scope, _SHARED_TRACE, span.call_id)
            return True
        if (trace := self._unnamed_trace(sender, span.trace_id)) is None:
            return False
        before = trace.spans.size
        has_room = self._unnamed_bytes + span.size <= limits.MAX_SPANS_BYTES * (len(self._calls) + 1)
        if not (fits := has_room and trace.add(span)):
            trace.gap = trace.gap or TOO_MANY_SPANS
        self._unnamed_bytes += trace.spans.size - before
        return fits

    def reject(self, sender: Sender, rejected: RejectedSpan) -> None:
        why = f"a span was dropped, since it {rejected.why}"
        owner = self.owner_of(sender.scope, rejected.trace_id) or rejected.call_id or self.named_by(sender)
        if owner or not rejected.trace_id:
            self.miss(sender.scope, why, owner)
        elif trace := self._unnamed_trace(sender, rejected.trace_id):
            trace.gap = trace.gap or why

    def miss(self, scope: str | None, why: str, call_id: str = "") -> None:
        """Gives a gap to that call or, with no id, to every call."""
        for each in [call_id] if call_id else self._calls:
            if call := self._listening(scope, each):
                call.miss_spans(why)

    def has_unnamed(self, call: CollectedCall, such_that: Callable[[UnnamedTrace], bool]) -> bool:
        return any(such_that(trace) and trace.could_be(call.window) for trace in self._unnamed.values())

    def share_of(self, call: CollectedCall, others: Sequence[CallWindow]) -> TraceShare:
        for trace in self._unnamed.values():
            trace.lag_ns = min([trace.lag_ns, *self._lags.get(trace.agent, ())])
        return share_of(call.window, self._unnamed.values(), others, call.spans.start_ns)

    def settle(self, call: CollectedCall, others: Sequence[CallWindow]) -> None:
        """Gives the call the traces that can only be its own."""
        share = self.share_of(call, others)
        for trace in share.own:
            self._give((trace.scope, trace.trace_id), call.window.call_id)
        if share.is_in_doubt:
            call.miss_spans(NOT_PLACED)

    def owner_of(self, scope: str | None, trace_id: str) -> str:
        return (
            self._own_traces.get(trace_id, "?") if names_a_call(trace_id) else self._owners.get((scope, trace_id), "")
        )

    def _listening(self, scope: str | None, call_id: str) -> CollectedCall | None:
        call = self._calls.get(call_id)
        return call if call and call.window.is_within(scope) else None

    def _give(self, key: _Key, call_id: str) -> None:
        self._owners[key] = call_id
        self._forget_old_owners()
        trace = self._unnamed.pop(key, UnnamedTrace(key[1], key[0]))
        self._unnamed_bytes -= trace.spans.size
        if call := self._listening(key[0], call_id):
            if len(call.window.trace_ids) <= limits.MAX_SPANS:
                call.window.trace_ids.add(trace.trace_id)
            call.miss_spans(trace.gap)
            call.add_spans(trace.spans)

    def _forget_old_owners(self) -> None:
        """Never a listening call's, or one call's flood would take another's traces from it."""
        if len(self._owners) <= _REMEMBERED_TRACES:
            return
        most = _REMEMBERED_TRACES + sum(len(call.window.trace_ids) for call in self._calls.values())
        for _ in range(len(self._owners)):
            if len(self._owners) <= most:
                break
            key, owner = self._owners.popitem(last=False)
            if (call := self._listening(key[0], owner)) and key[1] in call.window.trace_ids:
                self._owners[key] = owner

    def _unnamed_trace(self, sender: Sender, trace_id: str) -> UnnamedTrace | None:
        key = sender.scope, trace_id
        if key not in self._unnamed and len(self._unnamed) >= _MAX_UNNAMED_TRACES:
            self.miss(
                sender.scope, f"over {_MAX_UNNAMED_TRACES:,} traces named no call (to mend that, {HOW_TO_NAME_SPANS})"
            )
            return None
        trace = self._unnamed.setdefault(key, UnnamedTrace(trace_id, sender.scope))
        trace.last_arrival_ns = max(trace.last_arrival_ns, sender.arrived_ns)
        return trace
