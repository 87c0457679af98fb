"""G.722 at 64 kbit/s, through FFmpeg. It has state, so each call has its own."""

import av
import numpy as np

from simulator.audio.dsp.resampler import frame_of
from simulator.audio.samples import Pcm

RATE = 16_000
FILTER_DELAY = 11  # samples, in the encoder and again in the decoder


def _mono(codec: av.AudioCodecContext) -> av.AudioCodecContext:
    codec.format, codec.layout, codec.sample_rate = "s16", "mono", RATE
    return codec


class G722Encoder:
    def __init__(self) -> None:
        self._codec = _mono(av.AudioCodecContext.create("g722", "w"))

    def encode(self, frame: Pcm) -> bytes:
        return b"".join(map(bytes, self._codec.encode(frame_of(frame, RATE))))


class G722Decoder:
    def __init__(self) -> None:
        self._codec = _mono(av.AudioCodecContext.create("g722", "r"))

    def decode(self, payload: bytes) -> Pcm:
        return np.concatenate([frame.to_ndarray()[0] for frame in self._codec.decode(av.Packet(payload))])
