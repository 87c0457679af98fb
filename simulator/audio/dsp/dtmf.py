"""A phone's keys: their timing, and their tones (ITU-T Q.23)."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from simulator.audio.dsp.levels import gain, power_ratio
from simulator.audio.samples import Samples, Signal, Span, samples_in

KEY_MS = 100  # like the gap, a whole number of frames, and well over the 40 ms that a receiver needs
KEY_GAP_MS = 100
EVENT_CODES = "0123456789*#ABCD"  # RFC 4733, table 3
MAX_PRESSES = 10_000  # of the agent's in one call

_PAD = "123A456B789C*0#D"
_ROWS_HZ = (697, 770, 852, 941)
_COLUMNS_HZ = (1209, 1336, 1477, 1633)
_ROW_PEAK_DB, _COLUMN_PEAK_DB = -14, -12
_WINDOW_MS, _HOP_MS = 20, 5
_LEAST_WINDOWS = 4  # which a key of 40 ms fills, and one of 25 ms does not (ITU-T Q.24)
_QUIETEST_DB = -50


class Press(NamedTuple):
    key: str
    span: Span


def presses(keys: str, rate: int, start: Samples = 0) -> list[Press]:
    held, period = samples_in(KEY_MS, rate), samples_in(KEY_MS + KEY_GAP_MS, rate)
    return [Press(key, Span(0, held).shifted(start + index * period)) for index, key in enumerate(keys)]


def tones(keys: str, rate: int) -> Signal:
    pressed = presses(keys, rate)
    signal = np.zeros(pressed[-1].span.end, np.float32)
    for key, span in pressed:
        row, column = divmod(_PAD.index(key), 4)
        radians = 2 * np.pi * np.arange(span.length) / rate
        signal[span.start : span.end] += gain(_ROW_PEAK_DB) * np.sin(_ROWS_HZ[row] * radians)
        signal[span.start : span.end] += gain(_COLUMN_PEAK_DB) * np.sin(_COLUMNS_HZ[column] * radians)
    return signal


def find_presses(signal: Signal, rate: int) -> list[Press]:
    """Stretches in which one row's tone and one column's hold nearly all the energy."""
    size, hop = samples_in(_WINDOW_MS, rate), samples_in(_HOP_MS, rate)
    if len(signal) < size:
        return []
    windows = np.lib.stride_tricks.sliding_window_view(signal, size)[::hop]
    waves = np.exp(2j * np.pi * np.outer(np.arange(size), _ROWS_HZ + _COLUMNS_HZ) / rate).astype(np.complex64)
    keys: list[int] = []
    for start in range(0, len(windows), 10_000):
        block = windows[start : start + 10_000]
        energy = np.einsum("ij,ij->i", block, block) + size * power_ratio(_QUIETEST_DB)
        shares = np.abs(block @ waves) ** 2 * 2 / size / energy[:, None]
        low, high = shares[:, :4].max(axis=1), shares[:, 4:].max(axis=1)
        is_key = (low + high > 0.7) & (np.minimum(low, high) > 0.08)
        keys += np.where(is_key, 4 * shares[:, :4].argmax(axis=1) + shares[:, 4:].argmax(axis=1), -1).tolist()
    found: list[Press] = []
    for key, run in groupby(range(len(keys)), keys.__getitem__):
        indices = list(run)
        if key >= 0 and len(indices) >= _LEAST_WINDOWS:
            found.append(Press(_PAD[key], Span(indices[0] * hop, indices[-1] * hop + size)))
    return found
