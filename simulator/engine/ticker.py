"""The call batches of one media process, and the deadlines on which they tick."""

import heapq
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from simulator.audio.samples import FRAME_NS
from simulator.engine.batch import CallBatch, Outlet
from simulator.engine.live_call import LiveCall
from simulator.engine.messages import CallOrder, Command, StopCall, Tell, ToolNews, WireUpdate
from simulator.engine.mixer import Mixer
from simulator.tape.tape import Ending
from simulator.transports.base import Wire

_CATCH_UP_SPACING_NS = FRAME_NS // 2  # late frames go out at twice the pace, never in a burst
_TOO_LATE_TO_SEND_NS = 10 * FRAME_NS


@dataclass(frozen=True)
class Connected:
    order: CallOrder
    mixer: Mixer
    wire: Wire
    answered_ns: int


class Ticker:
    """Its owner calls `send` at `next_send_ns`, then `advance`. With another clock, it runs in virtual time.

    A frame that a scenario's jitter holds back falls between two ticks: the owner calls `send_held` at `next_held_ns`.
    """

    def __init__(self, clock_ns: Callable[[], int], outlet: Outlet) -> None:
        self.inbox: deque[Connected | Command] = deque()  # any thread may append
        self._clock_ns = clock_ns
        self._outlet = outlet
        self._batches: dict[int, CallBatch] = {}
        self._calls: dict[str, LiveCall] = {}
        self._held: list[tuple[int, int, str, bytes]] = []
        self._deadline_ns = self.next_send_ns = clock_ns()

    @property
    def is_idle(self) -> bool:
        return not self._batches and not self.inbox

    @property
    def calls(self) -> int:
        return len(self._calls)

    @property
    def next_held_ns(self) -> int | None:
        """None if no held frame is due before the next tick."""
        return self._held[0][0] if self._held and self._held[0][0] <= self.next_send_ns else None

    def send_held(self) -> None:
        _, position, call_id, payload = heapq.heappop(self._held)
        if call := self._calls.get(call_id):
            call.wire.send(payload, position)

    def restart_clock(self) -> None:
        self._deadline_ns = self.next_send_ns = self._clock_ns()

    def send(self) -> None:
        skip = self.lateness_ns() > _TOO_LATE_TO_SEND_NS
        spacing_ns = FRAME_NS // 40 if skip else _CATCH_UP_SPACING_NS
        self.next_send_ns = max(self._deadline_ns + FRAME_NS, self._clock_ns() + spacing_ns)
        with_news = {news.call_id for news in self._tool_news()} & self._calls.keys()
        for call in self._calls.values():
            if call.id not in with_news:
                self._send_frame(call, skip)
        while self.inbox:  # after the others, whom it would delay, and yet on this tick, since the agent is waiting
            message = self.inbox.popleft()
            if isinstance(message, Connected):
                self._send_frame(self._add(message), skip)
            elif (named := self._calls.get(message.call_id)) and isinstance(message, WireUpdate):
                named.change(message.update)
            elif named and isinstance(message, Tell):
                named.tell(message.reply)
            elif named and isinstance(message, ToolNews):
                named.follow_tool(message.tool)
            elif named and isinstance(message, StopCall):
                named.ending = named.ending or message.ending
        for call in map(self._calls.__getitem__, with_news):
            self._batches[call.rate].act_at_once(call)
            self._send_frame(call, skip)

    def advance(self) -> None:
        for news in self._tool_news():  # it is followed again on the next tick, which does no harm
            if call := self._calls.get(news.call_id):
                call.follow_tool(news.tool)
        for key, batch in list(self._batches.items()):
            batch.advance()
            if not batch.calls:
                del self._batches[key]
        if len(self._calls) != sum(len(batch.calls) for batch in self._batches.values()):
            self._calls = {call.id: call for batch in self._batches.values() for call in batch.calls}
        self._deadline_ns += FRAME_NS

    def end_every_call(self, ending: Ending) -> None:
        while self.inbox:
            if isinstance(waiting := self.inbox.popleft(), Connected):
                waiting.wire.close()
        for batch in self._batches.values():
            for call in batch.calls:
                call.ending = ending
            batch.finish_ended_calls()

    def _tool_news(self) -> list[ToolNews]:
        return [message for message in self.inbox.copy() if isinstance(message, ToolNews)]

    def _add(self, new: Connected) -> LiveCall:
        call = LiveCall(new.order, new.mixer, new.wire, new.answered_ns, self._deadline_ns)
        if call.rate not in self._batches:
            self._batches[call.rate] = CallBatch(call.rate, self._outlet)
        self._batches[call.rate].add(call)
        self._calls[call.id] = call
        return call

    def _send_frame(self, call: LiveCall, skip: bool) -> None:
        if call.impairment and not skip:
            self._hold(call, call.impairment.next_hold_ns())
        elif not skip:
            call.wire.send(call.payload, call.position)
        call.note_lateness(self.lateness_ns())

    def _hold(self, call: LiveCall, hold_ns: int | None) -> None:
        due_ns, payload = self._deadline_ns + (hold_ns or 0), call.payload
        if call.wire.is_stream:  # it cannot reorder, and a missing frame would stop the agent's clock
            due_ns = call.held_until_ns = max(due_ns, call.held_until_ns)
            payload = bytes(len(payload)) if hold_ns is None else payload
        elif hold_ns is None:
            return
        heapq.heappush(self._held, (due_ns, call.position, call.id, payload))

    def lateness_ns(self) -> int:
        return self._clock_ns() - self._deadline_ns
