"""The beep with which a voicemail starts to record."""

from dataclasses import replace

import numpy as np

from simulator.audio.dsp.levels import active_level_db, gain
from simulator.audio.samples import Samples, samples_in
from simulator.speech.cache import stored_clip
from simulator.speech.lines import RenderedLine

_HZ, _BEEP_MS, _RAMP_MS = 1000, 400, 5


def beep_length(after_ms: float | None, rate: int) -> Samples:
    """With the silence before it."""
    return 0 if after_ms is None else samples_in(after_ms, rate) + samples_in(_BEEP_MS, rate)


def with_beep(line: RenderedLine, after_ms: float, rate: int) -> RenderedLine:
    """The beep is as loud as the words."""
    at = np.arange(samples_in(_BEEP_MS, rate))
    ramp = np.minimum(1, np.minimum(at + 1, at[::-1] + 1) / samples_in(_RAMP_MS, rate))
    beep = np.sqrt(2) * gain(active_level_db(line.signal, rate)) * ramp * np.sin(2 * np.pi * _HZ * at / rate)
    whole = np.concatenate([line.signal, np.zeros(samples_in(after_ms, rate)), beep], dtype=np.float32)
    path, signal = stored_clip(whole)
    return replace(line, path=path, signal=signal)
