"""Opus (RFC 6716), through FFmpeg's libopus. Unlike G.711 it has state, so each call has its own."""

import av
import numpy as np

from simulator.audio.dsp.resampler import LiveResampler, frame_of
from simulator.audio.samples import FRAME_MS, Pcm

CLOCK_RATE = 48_000  # of its RTP timestamps, whatever the audio's rate is (RFC 7587)
LOOK_AHEAD_MS = 6.5  # by which an encoder delays the audio inside its packets

_BITS_PER_S = 32_000
_COMPLEXITY = "5"  # as on a phone. The default of 10 takes 40% longer.


class OpusEncoder:
    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._codec = av.CodecContext.create("libopus", "w")
        self._codec.format, self._codec.layout, self._codec.sample_rate = "s16", "mono", rate
        self._codec.bit_rate = _BITS_PER_S
        self._codec.options = {"application": "voip", "frame_duration": str(FRAME_MS), "compression_level": _COMPLEXITY}

    def encode(self, frame: Pcm) -> bytes:
        (packet,) = self._codec.encode(frame_of(frame, self._rate))
        return bytes(packet)


class OpusDecoder:
    clock_rate = CLOCK_RATE

    def __init__(self, rate: int) -> None:
        self._codec = av.CodecContext.create("libopus", "r")
        self._codec.format, self._codec.layout, self._codec.sample_rate = "s16", "mono", CLOCK_RATE
        self._resampler = LiveResampler(CLOCK_RATE, rate)
        self.delay = self._resampler.delay

    def decode(self, payload: bytes) -> Pcm:
        """Raises ValueError for a packet that is not Opus."""
        try:
            frames = self._codec.decode(av.Packet(payload))
        except av.FFmpegError:
            raise ValueError("it is not Opus") from None
        pieces = [frame.to_ndarray()[0] for frame in frames]
        return self._resampler.convert(np.concatenate(pieces, dtype=np.int16) if pieces else np.zeros(0, np.int16))
