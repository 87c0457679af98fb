"""Finds a copy of one signal inside another: the echo of what was sent, in what is heard."""

from typing import NamedTuple

import numpy as np

from simulator.audio.samples import Samples, Signal

MAX_ECHO_DELAY_MS = 1000


class Match(NamedTuple):
    delay: Samples
    likeness: float  # the correlation there, from -1 to 1


def best_match(heard: Signal, sent: Signal) -> Match:
    """Both end at the same moment, and `sent` is longer by the greatest delay to be tried."""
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
    return Match(offsets - 1 - best, float(likeness[best]))
