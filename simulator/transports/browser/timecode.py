"""A noise above the band of speech, which goes through the browser beside the caller's voice.

The page plays it with the agent's voice. So each stretch of the recording says which of the caller's samples the page
was hearing then, however long the browser's buffers are.
"""

import numpy as np
from numpy.typing import NDArray

from simulator.audio.dsp.levels import gain
from simulator.audio.samples import Samples, Signal

RATE = 48_000
PERIOD = 1 << 16  # 1.4 s, which is longer than any round trip that leaves a call worth measuring
BLOCK = RATE // 25  # how much audio one reading takes

_LOW, _HIGH = (hertz * PERIOD // RATE for hertz in (16_000, 19_000))  # a sound card at 44.1 kHz still passes these
_LEVEL = gain(-30)
# After a stall, Chromium's capture runs up to 1% fast or slow for a second or two. That shifts the band.
_SHIFTS = np.arange(-200, 201, 20) * PERIOD // RATE
_STEP = 8  # samples between the places that a search tries
_LEAST_MATCH = 0.6  # it is 1 at the right place, and about 0.13 at any other
_LEAST_PROMINENCE = 4.5  # of the best place over the rest. Noise alone reaches about 3.3.

_BAND = np.exp(2j * np.pi * np.random.default_rng(0).random(_HIGH - _LOW)) * _LEVEL * np.sqrt(2 / (_HIGH - _LOW))
_CODE = np.fft.ifft(np.pad(_BAND, (_LOW, PERIOD - _HIGH)), norm="forward")  # complex, so its phase does not matter
_WINDOW = np.hanning(BLOCK) / (np.hanning(BLOCK).sum() * _LEVEL**2)  # it keeps loud speech out of the band


def timecode(start: Samples, length: Samples) -> Signal:
    return _stretch(start, length).real.astype(np.float32)


def read_timecode(block: Signal, expected: Samples | None) -> Samples | None:
    """Where in its period the code is as the block starts, or None if the block does not hold it."""
    windowed = block * _WINDOW
    if expected is not None and _LEAST_MATCH < abs(np.vdot(_stretch(expected, BLOCK), windowed)) < 1 / _LEAST_MATCH:
        return expected % PERIOD
    if not block.any():
        return None
    spectrum = np.fft.rfft(windowed, PERIOD).conj()
    for shifts in ([0], _SHIFTS):
        shifted = np.stack([spectrum[_LOW + shift : _HIGH + shift] for shift in shifts])
        match = np.abs(np.fft.ifft(_BAND * shifted, PERIOD // _STEP, norm="forward"))
        if match.max() > max(_LEAST_MATCH, _LEAST_PROMINENCE * np.sqrt(np.mean(match**2))):
            return int(match.max(axis=0).argmax()) * _STEP
    return None


def _stretch(start: Samples, length: Samples) -> NDArray[np.complex128]:
    return _CODE.take(np.arange(start, start + length) % PERIOD)
