"""The calls of one process that are listening for their agents, and how long each listens after its hang-up."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import takewhile
from typing import Any, Protocol

from simulator.collector.call import CollectedCall
from simulator.collector.decoder import SpanDecoder
from simulator.collector.matching import LATE_REQUEST_NS, LATE_SPAN_NS, CallWindow, digest_of
from simulator.collector.sender import Sender
from simulator.collector.traces import NOT_PLACED, Traces
from simulator.spec.scenario.tools import StandIn
from simulator.spec.targets import Target
from simulator.transports.base import first_of

# After the hang-up: if nothing has come, if the agent's requests name no call, and at most.
QUIET_WAIT_NS, UNNAMED_WAIT_NS, LONGEST_WAIT_NS = 2_000_000_000, LATE_REQUEST_NS, LATE_SPAN_NS

_LAST_EXPORTS_NS = 3_000_000_000  # for those that had begun to arrive in time
_LOOKS_EVERY_S = 0.05
_REMEMBERED_CALLS = 5_000


class OtherProcesses(Protocol):
    async def windows_since(self, since_ns: int) -> tuple[list[CallWindow], bool]:
        """Their calls, and whether all of them answered."""

    async def has_missed_since(self, since_ns: int) -> bool:
        """Whether one of them has failed to pass a request on to this one."""


class Collector:
    def __init__(self) -> None:
        self.calls: dict[str, CollectedCall] = {}  # those that are listening
        self.traces = Traces(self.calls)
        self.decoder = SpanDecoder()
        self.elsewhere: OtherProcesses | None = None
        self.is_on_the_services_port = False
        self.arriving: Counter[Sender] = Counter()  # the exports that are being read or decoded
        # The agents that have been seen to do so, as `CallWindow.agent` names them.
        self.exports_spans: set[str] = set()
        self.names_no_call: set[str] = set()
        self._closed: deque[CallWindow] = deque(maxlen=_REMEMBERED_CALLS)

    def windows_since(self, since_ns: int) -> list[CallWindow]:
        """Of the calls that are listening, and of those whose requests or spans may have come since then."""
        # They are in the order of closing, which is at most two waits after the hang-up.
        recent = takewhile(lambda each: (each.hung_up_ns or 0) + 3 * LATE_SPAN_NS > since_ns, reversed(self._closed))
        return [*(call.window for call in self.calls.values()), *recent]

    async def close(self) -> None:
        await self.decoder.close()

    @contextmanager
    def listening(
        self,
        call_id: str,
        target: Target,
        tools: Mapping[str, StandIn],
        *,
        is_expected: bool,
        checks_tools: bool = False,
    ) -> Iterator[CollectedCall]:
        scope = digest_of(target.collector.token_value if target.collector else None)
        window = CallWindow(call_id, scope, time.monotonic_ns(), agent=digest_of(target.address))
        self.calls[call_id] = call = CollectedCall(window, tools, is_expected=is_expected)
        call.checks_tools = checks_tools
        # An agent that traces only its tools may have sent nothing yet, with a span waiting for its batch.
        call.awaits_a_batch = checks_tools and target.reports_tools and not tools
        self.traces.expect(call)
        self.traces.drop_stale(window.dialled_ns)
        try:
            yield call
        finally:
            del self.calls[call_id]
            call.closed.set_result(None)
            window.is_listening, window.hung_up_ns = False, window.hung_up_ns or time.monotonic_ns()
            self._closed.append(window)
            self.traces.forget(call)
            self.traces.drop_stale(time.monotonic_ns())

    def note_turned_away(self, sender: Sender, path: str, status: int) -> None:
        """Only for a request that names a live call, so that a stranger's cannot make a check inconclusive."""
        if call := self.calls.get(self.traces.named_by(sender)):
            why = f"the collector refused one of the agent's requests with status {status}"
            if path.startswith("/v1/traces"):
                call.miss_spans(why)
            elif not path.startswith("/v1/"):
                call.miss_tools(why)

    async def hear_out(self, call: CollectedCall, stop: asyncio.Future[Any], *, waits: bool) -> None:
        """Listens on after the hang-up, and then gives the call the spans that named no call."""
        call.window.hung_up_ns = hung_up_ns = time.monotonic_ns()
        while waits and not stop.done() and await self._expects_more(call, time.monotonic_ns() - hung_up_ns):
            await first_of(stop, timeout_s=_LOOKS_EVERY_S)
        in_time, until_ns = self._arriving_for(call), time.monotonic_ns() + _LAST_EXPORTS_NS * waits
        while (unread := in_time & self.arriving.keys()) and not stop.done() and time.monotonic_ns() < until_ns:
            await first_of(stop, timeout_s=_LOOKS_EVERY_S / 5)
        if unread:
            call.miss_spans("some spans were still arriving when the collector stopped listening")
        if self.traces.has_unnamed(call, lambda trace: trace.matters):
            others = await self._others(call) if waits or not self.elsewhere else None
            call.miss_spans(NOT_PLACED) if others is None else self.traces.settle(call, others)
        if waits and self.elsewhere and await self.elsewhere.has_missed_since(call.window.dialled_ns):
            why = "another process of the service could not pass a request on to this call's worker"
            call.miss_tools(why)
            call.miss_spans(why)
        if (stop.done() or not waits) and not call.window.has_ended:
            why = "the collector did not listen on after the hang-up"
            if call.spans:
                call.miss_spans(why)
            if waits:
                call.miss_tools(why)

    async def _expects_more(self, call: CollectedCall, waited_ns: int) -> bool:
        agent = call.window.agent
        if waited_ns >= LONGEST_WAIT_NS:
            return False
        # A late request that names no call would put the next call in doubt.
        if call.running or (agent in self.names_no_call and waited_ns < UNNAMED_WAIT_NS):
            return True
        if call.checks_tools and waited_ns < QUIET_WAIT_NS:  # a tool may run after the session's span has ended
            return True
        if call.window.has_ended or await self._has_ended_unnamed(call):
            return False
        may_export = call.awaits_a_batch or agent in self.exports_spans
        return waited_ns < QUIET_WAIT_NS or may_export or bool(self._arriving_for(call))

    async def _has_ended_unnamed(self, call: CollectedCall) -> bool:
        if not self.traces.has_unnamed(call, lambda trace: trace.has_ended):
            return False
        others = await self._others(call)
        return others is not None and any(trace.has_ended for trace in self.traces.share_of(call, others).own)

    async def _others(self, call: CollectedCall) -> list[CallWindow] | None:
        """None if a process did not answer."""
        since_ns = call.window.dialled_ns
        elsewhere, are_all_known = await self.elsewhere.windows_since(since_ns) if self.elsewhere else ([], True)
        others = [each for each in (*self.windows_since(since_ns), *elsewhere) if each is not call.window]
        return others if are_all_known else None

    def _arriving_for(self, call: CollectedCall) -> set[Sender]:
        window = call.window
        return {each for each in self.arriving if window.is_within(each.scope) and each.call_id in ("", window.call_id)}
