"""Resampling for live audio. soxr is kept for files, since its stream holds back tens of milliseconds."""

import av
import numpy as np

from simulator.audio.samples import Pcm, Samples


def frame_of(pcm: Pcm, rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(pcm)[None], format="s16", layout="mono")
    frame.sample_rate = rate
    return frame


class LiveResampler:
    """Each piece comes out as long as it went in, `delay` samples late: 1 ms at 16 kHz."""

    def __init__(self, from_rate: int, to_rate: int) -> None:
        self.from_rate = from_rate
        self._resampler = av.AudioResampler("s16", "mono", to_rate) if from_rate != to_rate else None
        self.delay: Samples = to_rate // 50 - len(self.convert(np.zeros(from_rate // 50, np.int16)))

    def convert(self, pcm: Pcm) -> Pcm:
        if self._resampler is None or not len(pcm):
            return pcm
        pieces = [frame.to_ndarray()[0] for frame in self._resampler.resample(frame_of(pcm, self.from_rate))]
        return np.concatenate(pieces, dtype=np.int16) if pieces else pcm[:0]
