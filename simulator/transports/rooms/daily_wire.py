"""A Daily room, inside a media process of its own."""

import asyncio
import json
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, Self

import daily
import numpy as np

from simulator.audio.samples import Samples, samples_since
from simulator.caller.playout import QueuePlayout
from simulator.tape.tape import Ending, LineReport, Note
from simulator.transports.base import CLOSE_WAIT_S, CallFailed, Wire
from simulator.transports.dialect import Message, events_in
from simulator.transports.rooms.roster import CALLER_NAME, Roster, SharedRoom, Speaker
from simulator.transports.rtvi import Rtvi

_NO_REASON = "Daily does not say whether a bot left or crashed"
_BUFFERED = "Times include the buffering in Daily's SDK, which ringtest cannot see. Compare them only with Daily's."
_LISTED_WITHIN_S = 1  # those who were in the room are announced as we join, just as newcomers are


class _Events(daily.EventHandler):
    """The SDK calls it on a thread of its own. Its constructor takes no arguments."""

    pass_on: Callable[..., object]

    def on_participant_joined(self, participant: Mapping[str, Any]) -> None:
        self.pass_on(DailyWire.on_participant, participant)

    def on_participant_left(self, participant: Mapping[str, Any], reason: str) -> None:
        self.pass_on(DailyWire.on_left, participant["id"], reason)

    def on_participant_updated(self, participant: Mapping[str, Any]) -> None:
        self.pass_on(DailyWire.on_participant, participant)

    def on_app_message(self, message: Any, sender: str) -> None:
        self.pass_on(DailyWire.on_message, json.dumps(message), sender)

    def on_network_connection_status_updated(self, status: Mapping[str, Any]) -> None:
        if status.get("event") == "interrupted":  # it reconnects by itself, and the audio meanwhile is lost
            self.pass_on(DailyWire.on_cut_off, f"The link to Daily broke ({status.get('connection')}).")

    def on_call_state_updated(self, state: str) -> None:
        if state == "left":
            self.pass_on(DailyWire.on_cut_off, "Daily put ringtest out of the room.")

    def on_error(self, message: str) -> None:
        self.pass_on(DailyWire.on_error, message)


class DailyWire(Wire):
    is_stream = is_opus = True
    caveat = _BUFFERED
    transcript_advice = Rtvi.transcript_advice
    playout: QueuePlayout

    def __init__(self, rate: int, room: SharedRoom) -> None:
        super().__init__(QueuePlayout(rate))
        self._rate = rate
        self._rtvi = Rtvi(room.call_ids)
        self._roster = Roster(room)
        self._bot: str | None = None
        self._joined_s = math.inf
        self._first_seen_s: dict[str, float] = {}
        self._rendered: set[str] = set()
        self._is_interrupted = False
        self._arrived: deque[tuple[bytes, int]] = deque()
        self._settled = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        daily.Daily.init()
        self._events = _Events()
        self._events.pass_on = lambda method, *values: self._loop.call_soon_threadsafe(method, self, *values)
        self._client = daily.CallClient(event_handler=self._events)
        self._source = daily.CustomAudioSource(rate, 1)
        self._track = daily.CustomAudioTrack(self._source)

    async def answered(self, room_url: str, token: str | None, timeout_s: float) -> Self:
        """Returns once the bot is in the room, with its microphone on. Raises CallFailed."""

        def on_join(_: object, error: str | None) -> None:
            if error:
                self._events.pass_on(DailyWire.on_error, error)
            else:
                self._joined_s = time.monotonic()

        microphone = {"isEnabled": True, "settings": {"customTrack": {"id": self._track.id}}}
        settings = {"inputs": {"camera": {"isEnabled": False}, "microphone": microphone}}
        try:
            self._client.update_subscription_profiles({"base": {"camera": "unsubscribed", "microphone": "subscribed"}})
            self._client.set_user_name(CALLER_NAME)
            self._client.join(room_url, token, client_settings=settings, completion=on_join)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._settled.wait(), timeout_s)
            if self._roster.trouble:
                raise CallFailed(Ending("rejected", self._roster.trouble))
            if self._bot is None:
                detail = f"No bot opened a microphone in the room within {timeout_s:g} s. {self._roster.why_no_agent}"
                raise CallFailed(self.ending or Ending("no_answer", detail.strip()))
        except BaseException:
            self.close()
            raise
        return self

    @property
    def sends_keys(self) -> bool:
        return self._rtvi.sends_keys

    @property
    def report(self) -> LineReport:
        return self._roster.added_to(super().report)

    def send(self, payload: bytes, position: Samples) -> None:
        self._tell(self._rtvi.pressed(self.released_keys(position)))
        self._source.write_frames(payload, completion=lambda _: None)  # with no completion, it blocks

    def receive(self, origin_ns: int) -> None:
        while self._arrived:
            data, arrival_ns = self._arrived.popleft()
            self.playout.queue(np.frombuffer(data, "<i2"), samples_since(origin_ns, arrival_ns, self._rate))

    def close(self) -> None:
        if self._is_interrupted:
            self.on_cut_off("Daily says that the bot's audio was interrupted, and it did not come back.")
        if self._roster.room.has_our_bot:
            self._tell([self._rtvi.disconnect_message()])
        left = asyncio.Event()
        self._client.leave(completion=lambda _: self._events.pass_on(lambda _: left.set()))  # type: ignore[arg-type]
        self._leaving = asyncio.create_task(asyncio.wait([asyncio.create_task(left.wait())], timeout=CLOSE_WAIT_S))

    def stop(self, ending: Ending) -> None:
        self.end(ending)
        self._settled.set()

    def on_participant(self, participant: Mapping[str, Any]) -> None:
        """One has joined or changed."""
        who, about = participant["id"], participant.get("info", {})
        state = participant.get("media", {}).get("microphone", {}).get("state")
        if about.get("isLocal"):
            return
        first_seen_s = self._first_seen_s.setdefault(who, time.monotonic())
        if who == self._bot:
            self._is_interrupted = state == "interrupted"
        if state in (None, "off", "blocked") or who in self._rendered:
            return
        names = tuple(str(each) for each in (about.get("userName"), about.get("userId"), who) if each)
        was_there_first = first_seen_s < self._joined_s + _LISTED_WITHIN_S
        self._roster.add(Speaker(who, names, was_there_first, is_a_caller=names[0] == CALLER_NAME))
        if self._bot is None and self._roster.is_the_agent(who):
            self._bot, self.caveat = who, f"{_BUFFERED} {self._roster.caveat}".strip()
            self.note(Note("connection", f"Recording {names[0]}."))
        self._rendered.add(who)
        self._client.set_audio_renderer(who, self._on_audio, "microphone", self._rate)
        if self._bot or self._roster.trouble:
            self._settled.set()

    def on_left(self, participant: str, reason: str) -> None:
        """The SDK has two reasons, "leftCall" and "hidden", and so none for a crash."""
        self._roster.on_left(participant, time.monotonic())
        if participant == self._bot and reason == "leftCall":
            if not self.ending:  # else the bot has said goodbye itself
                self.hang_up_doubt = _NO_REASON
            self.stop(Ending("agent_hung_up"))
        elif participant == self._bot:  # a hidden one is still in the room, where it can no longer be heard
            self.on_cut_off(f"Daily says that the bot is gone, but not that it left: {reason}.")

    def on_error(self, message: str) -> None:
        """The SDK reports a join that fails as an error too, before it completes the join."""
        if self._bot or self._joined_s < math.inf:
            self.stop(Ending("connection_lost", f"Daily reported an error: {message}"))
        else:
            has_no_route = "(Connect)" in message  # the kind of its HTTP client's error
            self.stop(
                Ending("unreachable" if has_no_route else "rejected", f"Could not join the Daily room: {message}")
            )

    def on_cut_off(self, why: str) -> None:
        if self._bot:  # until then no audio is lost, and a join that fails gives its own reason
            self.stop(Ending("connection_lost", why))

    def on_message(self, message: str, sender: str) -> None:
        for event in events_in(self._rtvi, message) if sender == self._bot else ():
            self.take(event)
        if self.ending:
            self._settled.set()

    def _on_audio(self, participant: str, audio: daily.AudioData, source: str) -> None:
        if participant != self._bot:
            pcm = np.frombuffer(audio.audio_frames, "<i2")
            self._events.pass_on(lambda _: self._roster.hear(participant, pcm))
            return
        if not self.playout.received_audio and not self._arrived:  # the bot now hears app messages too
            self._events.pass_on(DailyWire._tell, self._rtvi.opening())
        if not self.ending:
            self._arrived.append((audio.audio_frames, time.monotonic_ns()))

    def _tell(self, messages: Iterable[Message]) -> None:
        for message in messages if self._bot else ():
            self._client.send_app_message(message, self._bot)
