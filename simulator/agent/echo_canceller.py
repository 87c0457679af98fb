"""The reference agent's echo canceller. It handles one plain, delayed copy, which is all that `echo:` makes."""

from collections import deque
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from simulator.audio.samples import Pcm, Signal, samples_in, to_signal, window_of

_REACH_MS = 2200  # the longest echo, after the longest network delay
_SLIP_MS = 4
_SAME = 0.9  # correlation
_TRIES = 40  # frames of its own speech. If they bring no echo, it stops looking.
_IN_A_ROW = 4  # one vowel can match by chance, but not at one delay for long


class _EchoMatch(NamedTuple):
    offset: int
    gain: float


class EchoCanceller:
    def __init__(self, rate: int) -> None:
        self._said: Signal = np.zeros(samples_in(_REACH_MS, rate), np.float32)
        self._heard: Signal = np.zeros(samples_in(60, rate), np.float32)
        self._offset: int | None = None
        self._gain = 0.0
        self._slip = samples_in(_SLIP_MS, rate)
        self._matches: deque[Callable[[], _EchoMatch | None]] = deque(maxlen=_IN_A_ROW)
        self._tries_left = _TRIES

    def note_said(self, frame: Pcm) -> None:
        if self._tries_left or self._offset is not None:
            self._said = np.concatenate([self._said[len(frame) :], to_signal(frame)])

    def cancel(self, frame: Signal) -> Signal:
        if self._tries_left:
            self._look_for_echo(frame)
        if self._offset is None:
            return frame
        # The caller's player moves the echo by a few samples now and then.
        nearby = window_of(self._said, self._offset - self._slip, len(frame) + 2 * self._slip)
        copies = sliding_window_view(nearby * np.float32(self._gain), len(frame))
        errors = np.square(frame - copies).sum(axis=1)
        best = int(errors.argmin()) if errors.min() < frame @ frame / 10 else self._slip
        self._offset += best - self._slip
        copy = copies[best]
        rest: Signal = frame - copy
        is_only_echo = rest @ rest < copy @ copy / 10 or rest @ rest > frame @ frame  # or a lost packet
        return np.zeros_like(frame) if is_only_echo and copy.any() else rest

    def _look_for_echo(self, frame: Signal) -> None:
        heard = self._heard = np.concatenate([self._heard[len(frame) :], frame])
        if not (frame.dot(frame) and self._said.any()):
            return
        self._tries_left -= 1
        self._matches.append(cache(partial(_best_match, self._said, heard)))
        if len(self._matches) < _IN_A_ROW:
            return
        # The latest is worked out first. If it is no echo, the earlier ones need never be.
        if (latest := self._matches[-1]()) is None:
            self._matches.clear()
        elif all((each := match()) and each.offset == latest.offset for match in self._matches):
            self._offset, self._gain = latest.offset + len(heard) - len(frame), latest.gain


def _best_match(said: Signal, heard: Signal) -> _EchoMatch | None:
    size = len(said)
    products = np.fft.irfft(np.fft.rfft(said, size) * np.fft.rfft(heard, size).conj(), size)[: -len(heard)]
    total = np.concatenate([[0], np.cumsum(np.square(said, dtype=np.float64))])
    energies = total[len(heard) : -1] - total[: size - len(heard)] + 1e-6
    likeness = products / np.sqrt(energies * (heard @ heard))
    best = int(likeness.argmax())
    return _EchoMatch(best, float(products[best] / energies[best])) if likeness[best] > _SAME else None
