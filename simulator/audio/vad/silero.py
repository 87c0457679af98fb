"""Silero's speech detector, run on many streams at once."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from simulator.audio.samples import Signal
from simulator.audio.vad.silero_network import STATE, load_network

RATE = 8000
WINDOW = 256
WINDOW_MS = 32
SPEECH = 0.5  # a probability above this starts speech
STILL_SPEECH = 0.35  # and one below this ends it

_CONTEXT = 32
_SILENT_POWER = 1e-7  # -70 dBFS, just above the idle pattern of A-law
_RESET_AFTER_WINDOWS = 30  # after a long stretch without speech, its state makes it miss the next onset
_IDLE = 0.1
_WINDOWS_AT_A_TIME = 128  # so that they stay in the processor's cache


class SileroStreams:
    """The detector's state, with one row for each stream."""

    def __init__(self, streams: int = 0) -> None:
        self._state = np.zeros((2, streams, STATE), np.float32)
        self._context = np.zeros((streams, _CONTEXT), np.float32)
        self._idle_windows = np.zeros(streams, np.int64)

    def add(self) -> None:
        self._state = np.pad(self._state, ((0, 0), (0, 1), (0, 0)))
        self._context = np.pad(self._context, ((0, 1), (0, 0)))
        self._idle_windows = np.append(self._idle_windows, 0)

    def remove(self, row: int) -> None:
        self._state = np.delete(self._state, row, axis=1)
        self._context = np.delete(self._context, row, axis=0)
        self._idle_windows = np.delete(self._idle_windows, row)

    def judge(self, windows: Signal) -> NDArray[np.float32]:
        """The probability of speech in each row's next window. Silent rows cost nothing."""
        probability = np.zeros(len(windows), np.float32)
        rows = np.flatnonzero(_is_audible(windows))
        if len(rows):
            network, state = load_network(), self._state[:, rows]
            features = network.features(np.concatenate([self._context[rows], windows[rows]], axis=1))
            probability[rows] = network.step(features, state)
            self._state[:, rows] = state
        self._context = windows[:, -_CONTEXT:].copy()
        self._idle_windows = np.where(probability < _IDLE, self._idle_windows + 1, 0)
        stale = self._idle_windows >= _RESET_AFTER_WINDOWS
        if stale.any():
            self._state[:, stale] = 0
            self._idle_windows[stale] = 0
        return probability


def speech_probability(signal: Signal) -> NDArray[np.float32]:
    """One value for each window of an 8 kHz signal, as one stream would get them."""
    padded, network = np.pad(signal, (_CONTEXT, -len(signal) % WINDOW)), load_network()
    probability = np.zeros(len(padded) // WINDOW, np.float32)
    rows = np.flatnonzero(_is_audible(padded[_CONTEXT:].reshape(-1, WINDOW)))
    state, idle_windows, next_row = np.zeros((2, 1, STATE), np.float32), 0, 0
    for first in range(0, len(rows), _WINDOWS_AT_A_TIME):
        some = rows[first : first + _WINDOWS_AT_A_TIME]
        features = network.features(sliding_window_view(padded, _CONTEXT + WINDOW)[some * WINDOW])
        for row, own in zip(some.tolist(), features[:, None], strict=True):
            idle_windows += row - next_row  # the silent ones between
            if idle_windows >= _RESET_AFTER_WINDOWS:
                state[:], idle_windows = 0, idle_windows % _RESET_AFTER_WINDOWS
            probability[row] = chance = network.step(own, state).item()
            idle_windows, next_row = idle_windows + 1 if chance < _IDLE else 0, row + 1
    return probability


def _is_audible(windows: Signal) -> NDArray[np.bool_]:
    return np.asarray(np.einsum("ij,ij->i", windows, windows) > _SILENT_POWER * WINDOW)
