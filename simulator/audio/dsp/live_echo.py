"""Keeps the live listener from taking the line's echo of the caller for the agent."""

from typing import Protocol

import numpy as np

from simulator.audio.dsp.echo_removal import MAX_ECHO_DELAY_MS
from simulator.audio.dsp.levels import Power, block_power, power_ratio, smoothed
from simulator.audio.samples import Samples, Signal, samples_in

_ALIKE = 0.6
_SLACK_MS = 40  # jitter and a room both smear the echo
_MARGIN = power_ratio(5)


class SampleHistory(Protocol):
    """The last so many samples of each row."""

    def heard(self, row: int, length: Samples) -> Signal: ...

    def said(self, row: int, length: Samples) -> Signal: ...

    def spoke_within(self, row: int, length: Samples) -> bool: ...


class LiveEcho:
    """One row's echo. Until one is found it costs nothing, except while both sides seem to speak."""

    def __init__(self, rate: int, history: SampleHistory) -> None:
        self.gain = 0.0  # of power
        self._delay: Samples = 0
        self._rate = rate
        self._history = history

    def explains_the_last(self, row: int, length: Samples) -> bool:
        """Whether the last samples heard are the caller's echo. If so, its delay and gain are kept."""
        reach = samples_in(MAX_ECHO_DELAY_MS, self._rate)
        if not self._history.spoke_within(row, length + reach):
            return False
        heard, said = self._history.heard(row, length), self._history.said(row, length + reach)
        delay, correlation = _best_match(heard, said)
        if abs(correlation) < _ALIKE:
            return False
        original = said[reach - delay :][:length]
        self._delay, self.gain = delay, float(heard @ heard / (original @ original))
        return True

    def level(self, row: int, length: Samples) -> Power:
        """The most that the echo can be in each block of the last so many samples."""
        slack = samples_in(_SLACK_MS, self._rate)
        said = self._history.said(row, length + self._delay + slack)
        said = np.pad(said, (0, slack))[: length + 2 * slack]
        nearby = np.lib.stride_tricks.sliding_window_view(smoothed(block_power(said, self._rate)), 2 * _SLACK_MS + 1)
        return np.resize(nearby.max(axis=1), length // (self._rate // 1000)) * self.gain * _MARGIN


def _best_match(heard: Signal, sent: Signal) -> tuple[Samples, float]:
    """The delay that fits best, and its correlation. Both end together, and `sent` is longer by the longest delay."""
    # Differencing flattens the spectrum of speech, so that two voices of one pitch are no longer alike.
    size = 1 << len(sent).bit_length()
    size = size * 3 // 4 if size * 3 // 4 >= len(sent) else size
    both = np.zeros((2, size))  # two rows are transformed in little more time than one
    short, long = both[0, : len(heard) - 1], both[1, : len(sent) - 1]
    short[:], long[:] = np.diff(heard), np.diff(sent)
    offsets, spectra = len(long) - len(short) + 1, np.fft.rfft(both)
    products = np.fft.irfft(spectra[1] * spectra[0].conj(), size)[:offsets]
    total = np.concatenate([[0], np.cumsum(long**2)])
    energies = total[len(short) :] - total[:offsets] + 1e-7
    likeness = products / np.sqrt(energies * (short @ short + 1e-7))
    best = int(np.abs(likeness).argmax())
    return offsets - 1 - best, float(likeness[best])
