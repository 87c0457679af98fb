"""All that the collector has gathered for one call."""

import asyncio
from collections.abc import Callable, Mapping
from itertools import count

from simulator.collector import limits
from simulator.collector.decoder import DecoderDied, SpanDecoder
from simulator.collector.kept_spans import KeptSpans, PackedSpan
from simulator.collector.matching import CallWindow
from simulator.collector.sender import HOW_TO_NAME_A_REQUEST
from simulator.spec.scenario.tools import StandIn
from simulator.tape.inside import Arguments, ToolOutcome, ToolSource
from simulator.tape.tape import Tape
from simulator.tape.trace import AgentTrace
from simulator.transports.tool_log import LoggedTool, ToolEnded, ToolEvent, ToolLog, ToolStarted

TOO_MANY_SPANS = (
    f"the agent sent more than the limit of {limits.MAX_SPANS:,} spans or {limits.MAX_SPANS_BYTES // 1_000_000} MB"
)

_ADVICE = f"To use stand-ins, have the agent send its tool calls to the collector, and {HOW_TO_NAME_A_REQUEST}."
_NO_SPANS = "No spans came either. If the agent traces its tools, check its exporter, and flush it when the call ends."


class CollectedCall:
    def __init__(self, window: CallWindow, tools: Mapping[str, StandIn], *, is_expected: bool) -> None:
        """`is_expected` says that the user has pointed the agent at the collector."""
        self.window, self.tools = window, tools
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.spans = KeptSpans()
        self.running: set[str] = set()  # the stand-ins that have not answered yet
        self.tool_gap = self.span_gap = ""
        self.checks_tools = self.awaits_a_batch = False  # each keeps it listening for longer after the hang-up
        self.tool_requests = limits.TokenBucket(limits.TOOL_REQUESTS_PER_S)
        self.exports = limits.TokenBucket(limits.EXPORTS_PER_S)
        self._is_expected = is_expected
        self._log, self._numbers = ToolLog(), count(1)
        self._tell: Callable[[LoggedTool], None] | None = None

    def tell_the_caller(self, tell: Callable[[LoggedTool], None]) -> None:
        """Once the call is answered. An agent may have called a tool before that."""
        self._tell = tell
        self._pass_on()

    def start_again(self) -> None:
        """For another dial under the same id. The agent may have begun a session for the one that it did not answer."""
        self._log, self.spans, self.window.has_ended = ToolLog(), KeptSpans(), False
        self.running.clear()

    def start_tool(self, name: str, at_ns: int) -> str:
        """The caller hears of it with its arguments."""
        self.running.add(tool_id := f"stand-in-{next(self._numbers)}")
        self._log.add(ToolStarted("stand_in", tool_id, name), at_ns)
        if self._tell:
            self._log.changed.clear()
        return tool_id

    def add_arguments(self, tool_id: str, args: Arguments | None, at_ns: int) -> None:
        if tool_id in self.running:
            self._add(ToolStarted("stand_in", tool_id, args=args), at_ns)

    def end_tool(self, tool_id: str, outcome: ToolOutcome, at_ns: int) -> None:
        if tool_id in self.running:
            self.running.remove(tool_id)
            self._add(ToolEnded("stand_in", tool_id, outcome), at_ns)

    def miss_tools(self, why: str) -> None:
        self.tool_gap = self.tool_gap or why

    def miss_spans(self, why: str) -> None:
        self.span_gap = self.span_gap or why

    def add_spans(self, spans: PackedSpan | KeptSpans) -> bool:
        """False if they are over the call's allowance."""
        fits = self.spans.add(spans) if isinstance(spans, PackedSpan) else self.spans.add_all(spans)
        self.window.has_ended = self.spans.has_ended
        if not fits:
            self.miss_spans(TOO_MANY_SPANS)
        return fits

    async def add_to(self, tape: Tape, decoder: SpanDecoder) -> bool:
        """Call it once the call is closed. Returns whether any of the agent's text was added."""
        inside = self._log.inside(tape.origin_ns, tape.rate)
        if self._is_expected or inside.tool_calls or self.tool_gap:
            advice = _ADVICE if self.spans or inside.tool_calls else f"{_ADVICE} {_NO_SPANS}"
            inside.tool_sources.insert(0, ToolSource("stand_in", False, advice, self.tool_gap, only=tuple(self.tools)))
        tape.inside.add(inside)
        if self._is_expected or self.spans or self.span_gap:
            try:
                tape.trace = await decoder.read(self.spans, tape.origin_ns, tape.rate)
            except DecoderDied:
                tape.trace = AgentTrace(gap="the process that reads spans died")
            tape.trace.gap = self.span_gap or tape.trace.gap
        return bool(inside.tool_calls or self.spans)

    def _add(self, event: ToolEvent, at_ns: int) -> None:
        if not self.closed.done():
            self._log.add(event, at_ns)
            self._pass_on()

    def _pass_on(self) -> None:
        while self._tell and self._log.changed:
            self._tell(self._log.changed.popleft())
