"""Tells an agent's first words from the chime or the ringing that a page plays while it connects."""

import numpy as np

from simulator.audio.dsp.resampler import LiveResampler
from simulator.audio.samples import Pcm, to_signal
from simulator.audio.vad import silero

_WINDOWS = 3  # in a row, since the start of any sound can pass for speech


class FirstSpeech:
    def __init__(self, rate: int) -> None:
        self.at_ns: int | None = None
        self._resampler, self._detector = LiveResampler(rate, silero.RATE), silero.SileroStreams(1)
        self._unjudged = np.zeros(0, np.float32)
        self._streak = 0

    def add(self, pcm: Pcm, at_ns: int) -> None:
        if self.at_ns is not None:
            return
        self._unjudged = np.concatenate([self._unjudged, to_signal(self._resampler.convert(pcm))])
        while len(self._unjudged) >= silero.WINDOW:
            window, self._unjudged = np.split(self._unjudged, [silero.WINDOW])
            self._streak = self._streak + 1 if self._detector.judge(window[None])[0] > silero.SPEECH else 0
            if self._streak == _WINDOWS:
                self.at_ns = at_ns - _WINDOWS * silero.WINDOW_MS * 1_000_000
