"""The media processes of one kind, as the control process sees them: up to one for each core."""

import asyncio
import math
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from simulator.caller.questions import PolicyReply
from simulator.engine import media_process, messages
from simulator.engine.tick_load import ALWAYS_ADMITTED, Capacity
from simulator.processes import Child, usable_cores
from simulator.spec.targets.transport import MediaNeeds
from simulator.tape.tape import Ending, Tape
from simulator.transports.base import Leg
from simulator.transports.tool_log import LoggedTool
from simulator.transports.watchdog import HangUp

OnProgress = Callable[[int | None], None]
Reply = Callable[[PolicyReply | Ending], None]  # an ending hangs up
TellOfTool = Callable[[LoggedTool], None]


@dataclass(frozen=True)
class Followers:
    """Callbacks that follow a call while it is live."""

    on_progress: OnProgress
    on_heard: Callable[[messages.Heard, Reply], None] = lambda heard, reply: None
    on_answer: Callable[[TellOfTool], None] = lambda tell: None  # from then on, the caller can be told of a tool
    credentials: list[str] = field(default_factory=list, repr=False)  # gains those that are issued for the call


@dataclass
class _CallInProcess:
    order: messages.CallOrder
    leg: Leg
    followers: Followers
    tape: asyncio.Future[Tape]
    end_request: HangUp | None = None  # its wire's


class MediaChild:
    def __init__(self, needs: MediaNeeds) -> None:
        self.settled = asyncio.Event()  # it is ready, or it has died
        self.died: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self.capacity = Capacity(needs.usual_calls)
        self.seats = 0  # its calls, including those that are still being dialled
        self._needs = needs
        entry = media_process.run_event_loop_tick if needs.event_loop else media_process.run_bare_tick
        self.child = Child(entry, self._on_message, self._on_exit)
        self.child.send(needs)
        self._calls: dict[str, _CallInProcess] = {}

    @property
    def has_room(self) -> bool:
        return self.seats < self.capacity.calls

    @property
    def death(self) -> Ending:
        how = ""
        with suppress(ValueError):
            how = f" of {signal.Signals(-(self.child.exit_status or 0)).name}"
        culprit = f" It held this call alone, so {self._needs.sdk} has probably crashed." if self._needs.sdk else ""
        plugin = f" It was running {self._needs.plugin}." if self._needs.plugin else ""
        return Ending("worker_lost", f"ringtest's media process died{how}.{plugin}{culprit}")

    def start(self, order: messages.CallOrder, leg: Leg, followers: Followers) -> asyncio.Future[Tape]:
        tape: asyncio.Future[Tape] = asyncio.get_running_loop().create_future()
        self._calls[order.call_id] = _CallInProcess(order, leg, followers, tape)
        self.child.send(messages.Start(order, leg.settings, len(leg.sockets)), leg.sockets)
        leg.forward_changes(lambda update: self.child.send(messages.WireUpdate(order.call_id, update)))
        # macOS loses a socket that its sender closes while it is still in flight.
        tape.add_done_callback(lambda _: leg.close_sockets())
        if not self.child.alive:
            self._on_exit()
        return tape

    def _on_message(self, message: messages.Report) -> None:
        if isinstance(message, messages.Ready):
            self.settled.set()
        elif isinstance(message, messages.TickLoad):
            self.capacity.on_tick_load(message)
        elif isinstance(message, messages.SessionOpened):
            self._calls[message.call_id].end_request = message.end_request
        elif isinstance(message, messages.CallProgress):
            followers = self._calls[message.call_id].followers
            if message.step is None:
                followers.on_answer(partial(self._tell_of_tool, message.call_id))
            followers.on_progress(message.step)
        elif isinstance(message, messages.Heard):
            self._calls[message.call_id].followers.on_heard(message, partial(self._reply, message.call_id))
        else:
            self._calls.pop(message.call_id).tape.set_result(message.tape)

    def _reply(self, call_id: str, reply: PolicyReply | Ending) -> None:
        if call_id in self._calls:
            command = messages.StopCall(call_id, reply) if isinstance(reply, Ending) else messages.Tell(call_id, reply)
            self.child.send(command)

    def _tell_of_tool(self, call_id: str, tool: LoggedTool) -> None:
        if call_id in self._calls:
            self.child.send(messages.ToolNews(call_id, tool))

    def _on_exit(self) -> None:
        self.settled.set()
        if not self.died.done():
            self.died.set_result(self.death)
        while self._calls:
            _, placed = self._calls.popitem()
            placed.leg.end_request = placed.leg.end_request or placed.end_request
            placed.tape.set_result(Tape(rate=placed.order.script.rate, ending=self.death))


class MediaPool:
    def __init__(self, needs: MediaNeeds) -> None:
        self._needs = needs
        self._started: list[MediaChild] = []

    @property
    def children(self) -> list[MediaChild]:
        self._started = [each for each in self._started if each.child.alive]
        return self._started

    @property
    def seats(self) -> int:
        return sum(each.seats for each in self.children)

    @property
    def has_room(self) -> bool:
        may_grow = bool(self._needs.sdk) or len(self.children) < usable_cores()
        return may_grow or any(each.has_room for each in self.children)

    @property
    def is_running_late(self) -> bool:
        """Whether a process is late, and has enough calls that fewer might help."""
        return any(each.seats > ALWAYS_ADMITTED and each.capacity.is_running_late for each in self.children)

    def start_for(self, calls: int) -> list[MediaChild]:
        """A process is given half its usual calls before another is started, since each has a cost of its own."""
        wanted = 1 if self._needs.sdk else min(usable_cores(), math.ceil(2 * calls / self._needs.usual_calls))
        while len(self.children) < wanted:
            self._started.append(MediaChild(self._needs))
        return self._started

    def choose(self) -> MediaChild:
        """The process for a new call. A call in a vendor's SDK gets its own, which then leaves the pool."""
        if self._needs.sdk:
            return self._started.pop() if self.children else MediaChild(self._needs)
        with_room = [each for each in self.start_for(self.seats + 1) if each.has_room]
        if not with_room and len(self._started) < usable_cores():
            self._started.append(MediaChild(self._needs))
        return min(
            with_room or self._started,
            key=lambda each: (bool(with_room) and not each.settled.is_set(), each.seats / each.capacity.calls),
        )
