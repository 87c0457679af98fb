"""Places calls from the control process: signalling here, audio in a media process."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection

from simulator.caller.tape import Ending, Tape
from simulator.engine import media_process
from simulator.engine.messages import CallOrder, Finished, Progress, Ready, Start, Stop
from simulator.processes import Child
from simulator.spec.target import Target
from simulator.transports.base import CallFailed, Leg, first_of
from simulator.transports.dialer import Dialer

OnProgress = Callable[[int | None], None]

_MEDIA_DIED = Ending("worker_lost", "ringtest's media process died.")


@dataclass(frozen=True)
class _Placed:
    order: CallOrder
    on_progress: OnProgress
    tape: asyncio.Future[Tape]


class _MediaProcess:
    def __init__(self, entry: Callable[[Connection], None]) -> None:
        self.settled = asyncio.Event()  # it is ready, or it has died
        self.child = Child(entry, self._on_message, self._on_exit)
        self._calls: dict[str, _Placed] = {}

    def start(self, order: CallOrder, leg: Leg, on_progress: OnProgress) -> asyncio.Future[Tape]:
        placed = self._calls[order.call_id] = _Placed(order, on_progress, asyncio.get_running_loop().create_future())
        self.child.send(Start(order, leg.settings), leg.media_socket)
        if media_socket := leg.media_socket:
            # macOS loses a socket that its sender closes while it is still in flight.
            placed.tape.add_done_callback(lambda _: media_socket.close())
        if not self.child.alive:
            self._on_exit()
        return placed.tape

    def _on_message(self, message: Ready | Progress | Finished) -> None:
        if isinstance(message, Ready):
            self.settled.set()
        elif isinstance(message, Progress):
            self._calls[message.call_id].on_progress(message.step)
        else:
            self._calls.pop(message.call_id).tape.set_result(message.tape)

    def _on_exit(self) -> None:
        self.settled.set()
        while self._calls:
            _, placed = self._calls.popitem()
            placed.tape.set_result(Tape(rate=placed.order.script.rate, ending=_MEDIA_DIED))


class Engine:
    def __init__(self) -> None:
        self._dialer = Dialer()
        self._media: dict[Callable[[Connection], None], _MediaProcess] = {}

    def warm_up(self, target: Target) -> asyncio.Event:
        """Starts the media process that the target needs. The event is set once a dial would not have to wait."""
        return self._media_for(target).settled

    async def place(
        self, target: Target, order: CallOrder, stop: asyncio.Future[Ending], on_progress: OnProgress
    ) -> Tape:
        """Returns a tape however the call goes. When `stop` gets a result, it hangs up with that ending."""
        media = self._media_for(target)
        await media.settled.wait()
        try:
            if not media.child.alive:
                raise CallFailed(_MEDIA_DIED)
            leg = await self._dial(target, stop)
        except CallFailed as failure:
            return Tape(rate=order.script.rate, ending=failure.ending)
        finished = media.start(order, leg, on_progress)
        try:
            await first_of(finished, leg.ended, stop)
            if not finished.done():
                media.child.send(Stop(order.call_id, (leg.ended if leg.ended.done() else stop).result()))
            tape = await asyncio.shield(finished)
        finally:
            already_gone = await leg.hang_up()
        # An unanswered BYE alone proves little: its route may be wrong while the audio was fine.
        audio_had_stopped = (tape.audio_until or 0) < tape.length - tape.rate // 2
        if already_gone and audio_had_stopped and tape.ending.reason == "caller_hung_up":
            tape.ending = already_gone
        return tape

    async def close(self) -> None:
        self._dialer.close()
        while self._media:
            await self._media.popitem()[1].child.close()

    async def _dial(self, target: Target, stop: asyncio.Future[Ending]) -> Leg:
        if stop.done():
            raise CallFailed(stop.result())
        dialling = asyncio.create_task(self._dialer.dial(target))
        await first_of(dialling, stop)
        if not dialling.done():
            dialling.cancel()
            await asyncio.wait([dialling])
            if dialling.cancelled():
                raise CallFailed(stop.result())
        return dialling.result()

    def _media_for(self, target: Target) -> _MediaProcess:
        entry = media_process.run_bare_tick if target.is_sip else media_process.run_event_loop_tick
        if entry not in self._media or not self._media[entry].child.alive:
            self._media[entry] = _MediaProcess(entry)
        return self._media[entry]
