"""A LiveKit call in a room that ringtest did not make. Others may be in it, and the agent may be a Pipecat bot."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from livekit import rtc

from simulator.audio.samples import Pcm
from simulator.tape.tape import Ending, LineReport
from simulator.transports.base import CallFailed
from simulator.transports.dialect import Message, as_text, events_in
from simulator.transports.rooms.buffered_audio import is_audible
from simulator.transports.rooms.livekit_wire import LiveKitWire, is_a_voice
from simulator.transports.rooms.roster import CALLER_NAME, Roster, SharedRoom, Speaker
from simulator.transports.rtvi import Rtvi

_READY_WITHIN_S = 5  # a bot with RTVI turned off never says that it is ready


class SharedLiveKitWire(LiveKitWire):
    def __init__(self, rate: int, sends_keys: bool, is_a_phone: bool, room: SharedRoom) -> None:
        super().__init__(rate, sends_keys, is_a_phone)
        self._roster, self._rtvi = Roster(room), Rtvi(room.call_ids)
        self._there_first: set[str] | None = None
        self._greeted: str | None = None
        self._is_ready = asyncio.Event()
        if not room.has_our_bot:
            self._is_ready.set()
        self._room.on("track_unmuted", lambda *_: self._choose_voice())
        self._room.on("data_received", self._on_data)

    @property
    def report(self) -> LineReport:
        return self._roster.added_to(super().report)

    async def _introduce(self) -> None:
        self._choose_voice()
        if self._roster.trouble:  # before we have a microphone in someone else's call
            raise CallFailed(Ending("rejected", self._roster.trouble))
        caller, call_ids = self._room.local_participant, self._roster.room.call_ids
        if call_ids and caller.permissions.can_update_metadata:
            await caller.set_attributes(dict(call_ids))

    async def _await_the_agent(self) -> None:
        """Pipecat publishes its track before its pipeline runs, and that time is no part of its greeting's latency."""
        await super()._await_the_agent()
        self._greet()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._is_ready.wait(), _READY_WITHIN_S if self._voice else 0)
        self._is_ready.set()
        if self._roster.trouble:
            raise CallFailed(Ending("rejected", self._roster.trouble))

    def _why_unanswered(self, timeout_s: float, if_nobody_joins: str) -> Ending:
        if self.ending or not self._has_joined:
            return super()._why_unanswered(timeout_s, if_nobody_joins)
        advice = self._roster.why_no_agent or if_nobody_joins
        return Ending("no_answer", f"No agent published audio in the room within {timeout_s:g} s. {advice}")

    def _on_track(self, track: rtc.Track, publication: rtc.TrackPublication, owner: rtc.RemoteParticipant) -> None:
        super()._on_track(track, publication, owner)
        if track in self._voices and track is not self._voice:
            self._run(self._overhear(track, owner.sid))

    def _voice_to_record(self) -> rtc.Track | None:
        present = self._room.remote_participants.values()
        if self._there_first is None:
            self._there_first = {each.sid for each in present}
        self._roster.add(*filter(None, (_speaker(each, each.sid in self._there_first) for each in present)))
        self.caveat = self._roster.caveat
        if self._roster.trouble:
            self._settled.set()
        return next((track for track, owner in self._voices.items() if self._roster.is_the_agent(owner.sid)), None)

    def _on_participant_gone(self, participant: rtc.RemoteParticipant) -> None:
        was_awaited = self._roster.has_lost_an_agent and self._may_take_over(participant)
        had_the_call = was_awaited or self._roster.is_the_agent(participant.sid)
        self._roster.on_left(participant.sid, time.monotonic())
        self._forget(participant)
        if had_the_call and not self._has_an_agent:
            self._on_agent_gone(participant.disconnect_reason)

    def _may_take_over(self, participant: rtc.RemoteParticipant) -> bool:
        return super()._may_take_over(participant) and participant.sid not in (self._there_first or ())

    def _stop(self, ending: Ending) -> None:
        super()._stop(ending)
        self._is_ready.set()

    def _on_audio(self, pcm: Pcm) -> None:
        if not self._is_ready.is_set() and is_audible(pcm):
            self._is_ready.set()
        if self._is_ready.is_set():
            super()._on_audio(pcm)

    async def _overhear(self, track: rtc.Track, participant: str) -> None:
        stream = rtc.AudioStream(track, sample_rate=self._rate, num_channels=1)
        try:
            async for event in stream:
                if self._roster.trouble or track not in self._voices:
                    break
                self._roster.hear(participant, np.frombuffer(event.frame.data, np.int16))
        finally:
            await stream.aclose()

    def _greet(self) -> None:
        """Many Pipecat bots greet only when their client is ready. Pipecat queues this until its pipeline runs."""
        if self._voice and not self._roster.trouble and self.framework is None:
            self._greeted = self._voices[self._voice].identity
            self._run(self._tell(self._rtvi.opening()))

    def _on_data(self, packet: rtc.DataPacket) -> None:
        if packet.participant and self._roster.is_the_agent(packet.participant.sid):
            for event in events_in(self._rtvi, packet.data):
                self.transcript_advice = self._rtvi.transcript_advice
                self.take(event)
                self._is_ready.set()

    async def _tell(self, messages: Iterable[Message]) -> None:
        if self._greeted and self.sends_keys:  # a token that may not publish data can send neither
            caller = self._room.local_participant
            for message in messages:
                await caller.publish_data(as_text(message), destination_identities=[self._greeted])

    async def _leave(self) -> None:
        if self._roster.room.has_our_bot and not self.ending:
            with suppress(Exception):  # the SDK raises a bare one, and we must leave whatever happens
                await asyncio.wait_for(self._tell([self._rtvi.disconnect_message()]), 1)
        await super()._leave()


def _speaker(participant: rtc.RemoteParticipant, was_there_first: bool) -> Speaker | None:
    tracks = [each.name for each in participant.track_publications.values() if is_a_voice(each) and not each.muted]
    if not tracks:
        return None
    is_an_agent = participant.kind == rtc.ParticipantKind.PARTICIPANT_KIND_AGENT
    names = (participant.identity, participant.name)
    return Speaker(participant.sid, names, was_there_first, is_an_agent, is_a_caller=CALLER_NAME in tracks)
