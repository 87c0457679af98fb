"""A LiveKit call, inside a media process of its own."""

import asyncio
import re
import signal
import time
from collections import deque
from collections.abc import Container, Coroutine
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from livekit import rtc
from livekit.rtc import _ffi_client

from simulator.audio.dsp import dtmf
from simulator.audio.samples import FRAME_MS, Pcm, Samples, samples_in, samples_since
from simulator.tape.tape import Ending, LineReport, Note
from simulator.transports.base import CallFailed, Wire
from simulator.transports.http import refusal
from simulator.transports.rooms.buffered_audio import BufferedAudio
from simulator.transports.rooms.roster import CALLER_NAME

# Measured by benchmarks/livekit_error.py: what the SDK adds beyond its jitter buffer, and by how much that varies.
_OWN_DELAY_MS = 15
_OWN_UNCERTAINTY_MS = 20

_CAPTURE_MS = 10  # with no queue, the SDK takes no other length
_STATS_EVERY_S = 0.1
_STATE = "lk.agent.state"
_NOT_THE_VOICE = re.compile("background|ambien", re.IGNORECASE)
_CLOSED = rtc.DisconnectReason.ROOM_CLOSED  # by the server, once a room has emptied for whatever reason
_ENDS_THE_ROOM = (rtc.DisconnectReason.ROOM_DELETED, _CLOSED)
_HANG_UPS = (rtc.DisconnectReason.PARTICIPANT_REMOVED, *_ENDS_THE_ROOM)
_UNEXPLAINED = (None, rtc.DisconnectReason.UNKNOWN_REASON, _CLOSED)
_LEFT = (*_HANG_UPS, *_UNEXPLAINED, rtc.DisconnectReason.CLIENT_INITIATED)
_PUT_OUT = " Someone joined with the same identity, so another call or the agent may be using this token."
_STAYED = (
    "The agent was still in the room. Closing its session does not end a call: "
    "delete the room, as EndCallTool and RoomOptions(delete_room_on_close=True) do."
)
_LEFT_A_PHONE = "The agent left the room, which leaves a phone caller in silence. To hang up, delete the room."
_NOTHING_CAME = (
    "The agent reported that it was speaking, but no audio arrived at all. "
    "Check that WebRTC gets through from the agent to the LiveKit server, and from there to ringtest."
)

# After a panic the SDK sends itself SIGTERM, which our children ignore. The call would go on with a silent agent.
vars(_ffi_client)["signal"] = SimpleNamespace(SIGTERM=signal.SIGKILL)


def is_a_voice(publication: rtc.TrackPublication) -> bool:
    return publication.kind == rtc.TrackKind.KIND_AUDIO and not _NOT_THE_VOICE.search(publication.name)


class LiveKitWire(Wire):
    is_stream = is_opus = True
    transcript_advice = "Give the agent's session a recogniser, and leave text_output on in its RoomOptions."

    def __init__(self, rate: int, sends_keys: bool, is_a_phone: bool = False) -> None:
        self._heard = BufferedAudio(rate, _OWN_DELAY_MS)
        super().__init__(self._heard.playout)
        self._sends_keys = sends_keys
        self._is_a_phone = is_a_phone
        self._is_left_alone = self._claims_to_have_spoken = False
        self._rate = rate
        self._source = rtc.AudioSource(rate, 1, queue_size_ms=0)  # the default queue would add up to a second
        self._unsent: asyncio.Queue[bytes] = asyncio.Queue()
        self._voice: rtc.Track | None = None
        self._voices: dict[rtc.Track, rtc.RemoteParticipant] = {}  # there are two during a hand-over
        self._has_joined = False
        self._unplaced_keys: deque[tuple[int, str]] = deque(maxlen=dtmf.MAX_PRESSES)  # the agent's, as they came
        self._settled = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._room = room = rtc.Room()
        room.on("track_subscribed", self._on_track)
        room.on("track_unsubscribed", self._on_track_gone)
        room.on("participant_attributes_changed", self._on_attributes)
        room.on("connection_quality_changed", self._on_quality)
        room.on("sip_dtmf_received", lambda press: self._unplaced_keys.append((time.monotonic_ns(), press.digit)))
        room.on("participant_disconnected", self._on_participant_gone)
        room.on("disconnected", lambda reason: self._on_gone("ringtest", reason, _HANG_UPS))
        room.on("reconnecting", lambda: self._stop(Ending("connection_lost", "The link to the LiveKit server broke.")))
        room.register_text_stream_handler("lk.transcription", lambda *text: self._run(self._note_transcript(*text)))

    async def answered(self, url: str, token: str, timeout_s: float, if_nobody_joins: str) -> Self:
        """Returns once the agent's audio track is here. Raises CallFailed."""
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await self._join(url, token)
                    await self._await_the_agent()
            if self._voice is None or not self._has_joined:
                raise CallFailed(self._why_unanswered(timeout_s, if_nobody_joins))
        except BaseException:
            self.close()
            raise
        self._run(self._write())
        return self

    @property
    def sends_keys(self) -> bool:
        return self._sends_keys

    @property
    def report(self) -> LineReport:
        stayed = _STAYED if self.framework and self._voice else ""
        advice = _LEFT_A_PHONE if self._is_left_alone and not self._voice else stayed
        doubt = _NOTHING_CAME if self._claims_to_have_spoken and not self._heard.has_had_packets else ""
        return LineReport(doubt, hang_up_doubt=self.hang_up_doubt, hang_up_advice=advice)

    def send(self, payload: bytes, position: Samples) -> None:
        for key in self.released_keys(position):
            self._run(self._room.local_participant.publish_dtmf(code=dtmf.EVENT_CODES.index(key), digit=key))
        self._unsent.put_nowait(payload)

    def receive(self, origin_ns: int) -> None:
        self._heard.place(origin_ns)
        while self._unplaced_keys:
            at_ns, key = self._unplaced_keys.popleft()
            if key in tuple(dtmf.EVENT_CODES) and len(self.agent_keys) < dtmf.MAX_PRESSES:
                self.agent_keys += dtmf.presses(key, self._rate, max(0, samples_since(origin_ns, at_ns, self._rate)))
        frame = samples_in(FRAME_MS, self._rate)
        if not self.lag - 3 * frame < self._heard.lag <= self.lag:  # each change is a jump in what the caller hears
            self.lag = self._heard.lag + frame
        self.uncertainty = samples_in(_OWN_UNCERTAINTY_MS, self._rate) + self._heard.worst_error

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._leaving = asyncio.create_task(self._leave())

    async def _leave(self) -> None:
        await self._room.disconnect()

    async def _introduce(self) -> None:
        """We are in the room, and have no microphone yet."""

    async def _await_the_agent(self) -> None:
        await self._settled.wait()

    async def _join(self, url: str, token: str) -> None:
        try:
            await self._room.connect(url, token)
        except rtc.ConnectError as error:
            raise CallFailed(_ending_of(error.message)) from None
        await self._introduce()
        track = rtc.LocalAudioTrack.create_audio_track(CALLER_NAME, self._source)
        # With DTX, the agent would hear comfort noise in place of our background noise.
        options = rtc.TrackPublishOptions(source=rtc.TrackSource.SOURCE_MICROPHONE, dtx=False)
        await self._room.local_participant.publish_track(track, options)
        self._has_joined = True

    def _why_unanswered(self, timeout_s: float, if_nobody_joins: str) -> Ending:
        within = f"within {timeout_s:g} s"
        if self.ending:
            return Ending("rejected", f"The room ended before the agent had answered. {self.ending.detail}")
        if not self._has_joined:
            return Ending("unreachable", f"Could not join the room {within}. Check that WebRTC can reach the server.")
        if self._room.remote_participants:
            return Ending("no_answer", f"The agent joined the room, and published no audio {within}. See its log.")
        return Ending("no_answer", f"No agent joined the room {within}. {if_nobody_joins}".strip())

    def _on_track(self, track: rtc.Track, publication: rtc.TrackPublication, owner: rtc.RemoteParticipant) -> None:
        if is_a_voice(publication):
            self._voices[track] = owner
            self._choose_voice()
        elif track.kind == rtc.TrackKind.KIND_AUDIO:
            self.note(Note("connection", f'The track "{publication.name}" of {owner.identity} is not recorded.'))

    def _on_track_gone(self, track: rtc.Track, *_: object) -> None:
        self._voices.pop(track, None)
        self._choose_voice()

    def _voice_to_record(self) -> rtc.Track | None:
        return next(iter(self._voices), None)

    def _choose_voice(self) -> None:
        before, self._voice = self._voice, self._voice_to_record()
        if self._voice and self._voice is not before:
            owner = self._voices[self._voice]
            self.note(Note("connection", f"Recording {owner.identity}."))
            self._on_attributes(owner.attributes, owner)
            self._heard.restart()
            self._run(self._listen(self._voice))
            self._run(self._follow_the_buffer(self._voice))
            self._settled.set()

    def _on_attributes(self, changed: dict[str, str], owner: rtc.Participant) -> None:
        if _STATE in changed:
            self.framework = "livekit-agents"  # the room alone does not show it: Pipecat can join one too
            self.note(Note("agent_state", changed[_STATE]))
            self._claims_to_have_spoken |= changed[_STATE] == "speaking"

    def _on_quality(self, participant: rtc.Participant | None, quality: object) -> None:
        """The server takes much longer to remove a frozen participant."""
        if quality == rtc.ConnectionQuality.QUALITY_LOST and self._voice and participant is self._voices[self._voice]:
            self._stop(Ending("connection_lost", "The LiveKit server has lost its link to the agent."))

    def _on_participant_gone(self, participant: rtc.RemoteParticipant) -> None:
        self._forget(participant)
        if not self._has_an_agent:
            self._on_agent_gone(participant.disconnect_reason)

    def _forget(self, participant: rtc.RemoteParticipant) -> None:
        self._voices = {track: owner for track, owner in self._voices.items() if owner.sid != participant.sid}
        self._choose_voice()

    @property
    def _has_an_agent(self) -> bool:
        return self._voice is not None or any(map(self._may_take_over, self._room.remote_participants.values()))

    def _may_take_over(self, participant: rtc.RemoteParticipant) -> bool:
        return participant.kind == rtc.ParticipantKind.PARTICIPANT_KIND_AGENT

    def _on_agent_gone(self, reason: "rtc.DisconnectReason.ValueType | None") -> None:
        """LiveKit's SIP service keeps a phone call up until the room ends, or the caller is removed from it."""
        if self._is_a_phone and self._settled.is_set() and reason in _LEFT and reason not in _ENDS_THE_ROOM:
            self._is_left_alone, self.agent_is_busy = True, False
            self.note(Note("connection", "The agent left the room, and the phone call goes on."))
        else:
            self._on_gone("The agent", reason, _LEFT)

    def _on_gone(self, who: str, reason: "rtc.DisconnectReason.ValueType | None", hang_ups: Container[object]) -> None:
        why = f"{who} left the room ({rtc.DisconnectReason.Name(reason) if reason else 'no reason given'})."
        why += _PUT_OUT if reason == rtc.DisconnectReason.DUPLICATE_IDENTITY else ""
        if reason in _UNEXPLAINED and not self.ending:
            self.hang_up_doubt = "LiveKit did not say whether the agent left or crashed"
        self._stop(Ending("agent_hung_up" if reason in hang_ups else "connection_lost", why))

    def _stop(self, ending: Ending) -> None:
        self.end(ending)
        self._settled.set()

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                self._stop(Ending("connection_lost", f"LiveKit's SDK failed: {error}"))

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(finished)

    async def _write(self) -> None:
        size = samples_in(_CAPTURE_MS, self._rate)
        while True:
            for piece in np.frombuffer(await self._unsent.get(), "<i2").reshape(-1, size):
                await self._source.capture_frame(rtc.AudioFrame(piece.tobytes(), self._rate, 1, size))

    async def _listen(self, track: rtc.Track) -> None:
        stream = rtc.AudioStream(track, sample_rate=self._rate, num_channels=1)
        try:
            async for event in stream:
                if self.ending or track is not self._voice:  # the buffer makes up audio for as long as it is read
                    break
                self._on_audio(np.frombuffer(event.frame.data, np.int16))
        finally:
            await stream.aclose()

    def _on_audio(self, pcm: Pcm) -> None:
        self._heard.add(pcm, time.monotonic_ns())

    async def _follow_the_buffer(self, track: rtc.Track) -> None:
        while track is self._voice:
            await asyncio.sleep(_STATS_EVERY_S)
            with suppress(Exception):  # it raises a bare one for a track that has just gone
                for stats in await track.get_stats():
                    if stats.WhichOneof("stats") == "inbound_rtp":
                        inbound, jitter_s = stats.inbound_rtp.inbound, stats.inbound_rtp.received.jitter
                        delay_s, emitted = inbound.jitter_buffer_delay, inbound.jitter_buffer_emitted_count
                        made_up = inbound.concealed_samples - inbound.silent_concealed_samples
                        self._heard.on_totals(delay_s, emitted, made_up, jitter_s=jitter_s)

    async def _note_transcript(self, reader: rtc.TextStreamReader, sender: str) -> None:
        """The agent sends its transcript of the caller in the caller's name, and names the track if it knows it."""
        caller, attributes = self._room.local_participant, reader.info.attributes or {}
        is_ours = sender == caller.identity or attributes.get("lk.transcribed_track_id") in caller.track_publications
        is_interim = is_ours and attributes.get("lk.transcription_final") == "false"
        try:
            text = (await reader.read_all()).strip()
        except Exception:  # a stream that is cut short is no reason to end the call
            if is_ours and not is_interim:
                self.transcript_gap = "one of the agent's transcripts was cut short"
            return
        if text and not is_interim:
            self.note(Note("caller_transcript" if is_ours else "agent_transcript", text))


def _ending_of(message: str) -> Ending:
    if status := re.search(r"\b(?:error|status):? (4\d\d|5\d\d)\b", message, re.IGNORECASE):
        return refusal("Joining the room", int(status[1]), message)
    return Ending("unreachable", f"Could not join the room: {message}")
