"""What the page plays, moved back to when the agent's audio reached it, and how far off that may be."""

from collections import deque

import numpy as np

from simulator.audio.codecs import opus
from simulator.audio.dsp.levels import gain
from simulator.audio.samples import FRAME_MS, FULL_SCALE, Pcm, Samples, Span, samples_in, samples_since
from simulator.transports.browser.first_speech import FirstSpeech
from simulator.transports.browser.relay import JitterBuffer
from simulator.transports.browser.round_trip import Played, RoundTrip
from simulator.transports.rooms.buffered_audio import BufferedAudio

# Delays inside Chromium that the timecode does not pass through. benchmarks/browser_error.py checks both.
WEBRTC_DELAY_MS = FRAME_MS + opus.LOOK_AHEAD_MS  # it gathers a frame of the microphone, and encodes it
WEB_AUDIO_DELAY_MS = 25  # its buffer from a microphone to Web Audio, which was measured at 17 to 33 ms
_OWN_UNCERTAINTY_MS = 25

_SOUND = gain(-40) * FULL_SCALE
_OUTAGE_PACKETS = 5  # fewer are concealed, and the jitter buffer says so


class PageAudio:
    def __init__(self, rate: int) -> None:
        self.round_trip = RoundTrip(rate)
        self._buffered = BufferedAudio(rate, WEBRTC_DELAY_MS)
        self._buffered.lag = samples_in(WEB_AUDIO_DELAY_MS, rate)  # until WebRTC reports a buffer
        self.playout = self._buffered.playout
        self.lag: Samples = 0
        self.stalls: list[Span] = []  # from when the browser held up the audio, for as long
        self.last_sound_ns = 0  # which is 0 until there has been one
        self.first_speech = FirstSpeech(rate)
        self._rate = rate
        self._unplaced: deque[Played] = deque()
        self._track: str | None = None
        self._lost = 0
        self._least = self._most = self._latest = 0  # of the round trip's delays, in samples

    @property
    def is_measured(self) -> bool:
        return bool(self.round_trip.delays)

    @property
    def last_read_ns(self) -> int:
        return self.round_trip.last_read_ns or 0

    @property
    def uncertainty(self) -> Samples:
        """The timecode cannot tell whether a change of delay was on the way in or out, so all of it counts."""
        return samples_in(_OWN_UNCERTAINTY_MS, self._rate) + self._most - self._least + self._buffered.worst_error

    def add(self, piece: Pcm, now_ns: int) -> None:
        if played := self.round_trip.loudspeaker(piece, now_ns):
            self._unplaced.append(played)
            self.first_speech.add(played.pcm, played.at_ns)
            if np.abs(played.pcm, dtype=np.int32).max() > _SOUND:
                self.last_sound_ns = now_ns

    def forget(self) -> None:
        """What the page has played so far is no part of the call."""
        self._unplaced.clear()
        self.last_sound_ns, self.first_speech = 0, FirstSpeech(self._rate)

    def begin(self, answered_ns: int) -> None:
        buffer_ns = self._buffered.lag * 1_000_000_000 // self._rate
        while self._unplaced and self._unplaced[0].at_ns - buffer_ns < answered_ns:
            self._unplaced.popleft()
        while len(self.round_trip.delays) > 1:
            self.round_trip.delays.popleft()
        self._least = self._most = self._latest = samples_since(0, self.round_trip.delays[0][1], self._rate)

    def on_buffer(self, buffer: JitterBuffer) -> None:
        if buffer.track != self._track:
            self._track, self._lost = buffer.track, 0
            self._buffered.restart()
        if (lost := buffer.lost - self._lost) >= _OUTAGE_PACKETS and self.playout.end:  # they are counted as it ends
            outage = lost * samples_in(FRAME_MS, self._rate)
            self.playout.holes.append(Span(max(0, self.playout.end - outage), self.playout.end))
        self._lost = buffer.lost
        self._buffered.on_totals(buffer.delay_s, buffer.emitted, buffer.made_up, jitter_s=buffer.jitter_s)

    def place(self, origin_ns: int) -> None:
        while self._unplaced:
            played = self._unplaced.popleft()
            self._buffered.add(played.pcm, played.at_ns)
            self._buffered.place(origin_ns)
            if not played.is_whole:
                self._add_hole(Span(self.playout.end - len(played.pcm), self.playout.end))
        while self.round_trip.delays:
            at_ns, delay_ns = self.round_trip.delays.popleft()
            at, delay = samples_since(origin_ns, at_ns, self._rate), samples_since(0, delay_ns, self._rate)
            if delay - self._latest > samples_in(FRAME_MS, self._rate):
                self.stalls.append(Span(at, at + delay - self._latest))
            self._least, self._most, self._latest = min(self._least, delay), max(self._most, delay), delay
        frame, needed = samples_in(FRAME_MS, self._rate), self._latest + self._buffered.lag
        if not self.lag - 3 * frame < needed <= self.lag:  # each change is a jump in what the caller hears
            self.lag = needed + frame

    def summary(self, link: str | None) -> str:
        def ms(length: Samples) -> str:
            return f"{length * 1000 / self._rate:.0f}"

        said = f"Chromium's own delay was {ms(self._least)} to {ms(self._most)} ms, and is taken off."
        if self._track:
            said += f" So is that of its WebRTC, which ended at {ms(self._buffered.lag)} ms."
        return f"The page called over {link}. {said}" if link else said

    def _add_hole(self, hole: Span) -> None:
        holes = self.playout.holes
        holes.append(Span(holes.pop().start, hole.end) if holes and holes[-1].end == hole.start else hole)
