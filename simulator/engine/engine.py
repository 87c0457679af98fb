"""Places calls from the control process: signalling here, audio in a media process."""

import asyncio
import signal
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from simulator.caller.questions import Thought
from simulator.caller.tape import Ending, SipMessage, Tape
from simulator.engine import media_process
from simulator.engine.masking import mask_credentials
from simulator.engine.messages import CallOrder, Change, Finished, Heard, Progress, Ready, Start, Stop, Tell
from simulator.processes import Child
from simulator.spec.targets import Target
from simulator.spec.targets.base import WithHeaders
from simulator.transports.base import CallFailed, Dialling, Leg, SocketWireSettings, first_of, unless_stopped
from simulator.transports.dialer import Dialer, Needs, needs_of
from simulator.transports.sip.ladder import Ladder

OnProgress = Callable[[int | None], None]
Reply = Callable[[Thought | Ending], None]  # an ending hangs up


@dataclass(frozen=True)
class Followers:
    """Those who are told how a call goes, while it does."""

    on_progress: OnProgress
    on_heard: Callable[[Heard, Reply], None]


@dataclass(frozen=True)
class _Placed:
    order: CallOrder
    followers: Followers
    tape: asyncio.Future[Tape]


class _MediaProcess:
    def __init__(self, needs: Needs) -> None:
        self.settled = asyncio.Event()  # it is ready, or it has died
        self._needs = needs
        entry = media_process.run_event_loop_tick if needs.modules else media_process.run_bare_tick
        self.child = Child(entry, self._on_message, self._on_exit)
        if needs.modules:
            self.child.send(needs.modules)
        self._calls: dict[str, _Placed] = {}

    @property
    def death(self) -> Ending:
        how = ""
        with suppress(ValueError):
            how = f" of {signal.Signals(-(self.child.exit_status or 0)).name}"
        culprit = f" It held this call alone, so {self._needs.sdk} has probably crashed." if self._needs.sdk else ""
        return Ending("worker_lost", f"ringtest's media process died{how}.{culprit}")

    def start(self, order: CallOrder, leg: Leg, followers: Followers) -> asyncio.Future[Tape]:
        placed = self._calls[order.call_id] = _Placed(order, followers, asyncio.get_running_loop().create_future())
        self.child.send(Start(order, leg.settings, len(leg.sockets)), leg.sockets)
        leg.forward_changes(lambda news: self.child.send(Change(order.call_id, news)))
        # macOS loses a socket that its sender closes while it is still in flight.
        placed.tape.add_done_callback(lambda _: leg.close_sockets())
        if not self.child.alive:
            self._on_exit()
        return placed.tape

    def _on_message(self, message: Ready | Progress | Heard | Finished) -> None:
        if isinstance(message, Ready):
            self.settled.set()
        elif isinstance(message, Progress):
            self._calls[message.call_id].followers.on_progress(message.step)
        elif isinstance(message, Heard):
            self._calls[message.call_id].followers.on_heard(message, partial(self._reply, message.call_id))
        else:
            self._calls.pop(message.call_id).tape.set_result(message.tape)

    def _reply(self, call_id: str, reply: Thought | Ending) -> None:
        if call_id in self._calls:
            self.child.send(Tell(call_id, reply) if isinstance(reply, Thought) else Stop(call_id, reply))

    def _on_exit(self) -> None:
        self.settled.set()
        while self._calls:
            _, placed = self._calls.popitem()
            placed.tape.set_result(Tape(rate=placed.order.script.rate, ending=self.death))


class Engine:
    def __init__(self) -> None:
        self.dialer = Dialer()
        self._media: dict[Needs, _MediaProcess] = {}
        self._closing: set[asyncio.Task[None]] = set()

    def warm_up(self, target: Target) -> asyncio.Event:
        """Starts the media process that the target needs. The event is set once a dial would not have to wait."""
        return self._media_for(needs_of(target)).settled

    async def place(
        self,
        target: Target,
        dialling: Dialling,
        orders: Mapping[int, CallOrder],
        stop: asyncio.Future[Ending],
        followers: Followers,
    ) -> Tape:
        """Returns a tape however the call goes. When `stop` gets a result, it hangs up with that ending.

        There is an order for each of the target's rates.
        """
        needs, order = needs_of(target), next(iter(orders.values()))
        ladder = Ladder(target.headers if isinstance(target, WithHeaders) else ())
        media = self._media_for(needs)
        if needs.sdk:
            del self._media[needs]
        try:
            await media.settled.wait()
            if not media.child.alive:
                raise CallFailed(media.death)
            time_limit_s = order.script.time_limit / order.script.rate
            leg = await unless_stopped(lambda: self.dialer.dial(target, dialling, ladder, time_limit_s), stop)
            tape = await _see_out(media, orders[leg.rate] if leg.rate else order, leg, stop, followers)
            if isinstance(leg.settings, SocketWireSettings):
                tape.sip_messages = _messages_in(ladder, leg.settings.answered_ns / 1e9 - tape.answered_at / tape.rate)
            return mask_credentials(tape, target.credentials + leg.credentials)
        except CallFailed as failure:
            tape = Tape(rate=order.script.rate, ending=failure.ending, sip_messages=_messages_in(ladder, None))
            return mask_credentials(tape, target.credentials)
        finally:
            if needs.sdk:
                self._closing.add(closing := asyncio.create_task(media.child.close()))
                closing.add_done_callback(self._closing.discard)

    async def close(self) -> None:
        await self.dialer.close()
        await asyncio.gather(*self._closing, *(media.child.close() for media in self._media.values()))
        self._media.clear()

    def _media_for(self, needs: Needs) -> _MediaProcess:
        if needs not in self._media or not self._media[needs].child.alive:
            self._media[needs] = _MediaProcess(needs)
        return self._media[needs]


def _messages_in(ladder: Ladder, origin_s: float | None) -> list[SipMessage]:
    """With no recording, times count from the first."""
    steps = ladder.steps()
    return [SipMessage(round((step.at_s - (origin_s or steps[0].at_s)) * 1000, 1), *step[1:]) for step in steps]


async def _see_out(
    media: _MediaProcess, order: CallOrder, leg: Leg, stop: asyncio.Future[Ending], followers: Followers
) -> Tape:
    finished = media.start(order, leg, followers)
    in_order = False
    try:
        await first_of(finished, leg.ended, stop)
        if not finished.done():
            media.child.send(Stop(order.call_id, (leg.ended if leg.ended.done() else stop).result()))
        tape = await asyncio.shield(finished)
        in_order = tape.ending.reason == "caller_hung_up" or tape.ending.is_the_agents
    finally:
        already_gone = await leg.hang_up(wire_closed_in_order=in_order)
    # An unanswered BYE alone proves little: its route may be wrong while the audio was fine.
    audio_had_stopped = (tape.audio_until or 0) < tape.length - tape.rate // 2
    if already_gone and audio_had_stopped and tape.ending.reason == "caller_hung_up":
        tape.ending = already_gone
    tape.early_packets = leg.early_packets
    tape.notes[:0] = [(0, note) for note in leg.notes]
    return tape
