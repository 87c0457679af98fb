"""Places calls from the control process: signalling here, audio in a media process."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from simulator.engine.media_pool import Followers, MediaChild, MediaPool
from simulator.engine.messages import CallOrder, StopCall
from simulator.engine.recorder import Recorder
from simulator.redaction.credentials import mask_credentials
from simulator.spec.targets import Target
from simulator.spec.targets.base import WithHeaders
from simulator.spec.targets.transport import MediaNeeds
from simulator.tape.tape import Ending, SipMessage, Tape
from simulator.transports.base import CallFailed, Dialling, Leg, SocketWireSettings, first_of, unless_stopped
from simulator.transports.dialer import dial, needs_of
from simulator.transports.shared import SharedResources
from simulator.transports.sip.protocol.ladder import Ladder

LOOKS_EVERY_S = 0.25  # how often the media processes' load is checked


class Engine:
    def __init__(self) -> None:
        self.shared = SharedResources()
        self._pools: dict[MediaNeeds, MediaPool] = {}
        self._closing: set[asyncio.Task[None]] = set()

    def pool_for(self, target: Target) -> MediaPool:
        return self._pool_of(needs_of(target))

    def _pool_of(self, needs: MediaNeeds) -> MediaPool:
        return self._pools.setdefault(needs, MediaPool(needs))

    async def wait_while_running_late(self) -> None:
        while any(pool.is_running_late for pool in self._pools.values()):
            await asyncio.sleep(LOOKS_EVERY_S)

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
        media = self.pool_for(target).choose()
        media.seats += 1
        try:
            await media.settled.wait()
            if not media.child.alive:
                raise CallFailed(media.death)
            time_limit_s = order.script.time_limit / order.script.rate
            dialling = replace(dialling, time_limit_s=time_limit_s, ladder=ladder, shared=self.shared)
            leg = await unless_stopped(lambda: dial(target, dialling), stop, media.died)
            followers.credentials.extend(leg.credentials)
            if leg.media and leg.media != needs:
                self._give_up_a_seat(media, needs)
                needs, media = leg.media, self._pool_of(leg.media).choose()  # it takes the call once it is ready
                media.seats += 1
            if leg.end_request:
                self.shared.watchdog.keep(dialling.call_id, leg.end_request)
            tape = await _run_to_the_end(media, orders[leg.rate] if leg.rate else order, leg, stop, followers)
            if isinstance(leg.settings, SocketWireSettings):
                tape.sip_messages = _messages_in(ladder, leg.settings.answered_ns / 1e9 - tape.answered_at / tape.rate)
            await leg.look_inside(tape, stop)
            return mask_credentials(tape, target.credentials + leg.credentials)
        except CallFailed as failure:
            early = failure.early_media
            messages = _messages_in(ladder, early.began_ns / 1e9 if early else None)
            tape = Tape(rate=order.script.rate, ending=failure.ending, sip_messages=messages)
            if early:  # it often says why the call was not answered
                tape.rate, tape.language = early.rate, order.script.language
                tape.length = tape.answered_at = len(early.pcm)
                recorder = Recorder(order.folder, early.rate, order.audio_key)
                await asyncio.to_thread(recorder.write, np.zeros_like(early.pcm), early.pcm, last=True)
            return mask_credentials(tape, target.credentials)
        finally:
            self.shared.watchdog.forget(dialling.call_id)
            self._give_up_a_seat(media, needs)

    def _give_up_a_seat(self, media: MediaChild, needs: MediaNeeds) -> None:
        media.seats -= 1
        if needs.sdk:
            self._closing.add(closing := asyncio.create_task(media.child.close()))
            closing.add_done_callback(self._closing.discard)

    async def close(self) -> None:
        await self.shared.close()
        children = [media.child for pool in self._pools.values() for media in pool.children]
        await asyncio.gather(*self._closing, *(child.close() for child in children))


def _messages_in(ladder: Ladder, origin_s: float | None) -> list[SipMessage]:
    """Times count from the start of the recording or, if there is none, from the first message."""
    steps = ladder.steps()
    return [SipMessage(round((step.at_s - (origin_s or steps[0].at_s)) * 1000, 1), *step[1:]) for step in steps]


async def _run_to_the_end(
    media: MediaChild, order: CallOrder, leg: Leg, stop: asyncio.Future[Ending], followers: Followers
) -> Tape:
    finished = media.start(order, leg, followers)
    in_order = False
    try:
        await first_of(finished, leg.ended, stop)
        if not finished.done():
            media.child.send(StopCall(order.call_id, (leg.ended if leg.ended.done() else stop).result()))
        tape = await asyncio.shield(finished)
        in_order = tape.ending.reason == "caller_hung_up" or tape.ending.is_the_agents
    finally:
        already_gone = await leg.hang_up(wire_closed_in_order=in_order)
    # An unanswered BYE alone proves little: its route may be wrong while the audio was fine.
    audio_had_stopped = (tape.audio_until or 0) < tape.length - tape.rate // 2
    if already_gone and audio_had_stopped and tape.ending.reason == "caller_hung_up":
        tape.ending = already_gone
    if tape.ending.is_the_agents and not tape.ending.transferred_to:
        await leg.explain_the_hang_up(tape)
    tape.notes[:0] = [(0, note) for note in leg.notes]
    return tape
