"""Levels in dB relative to full scale, and the edges that they define."""

import numpy as np
from numpy.typing import NDArray

from simulator.audio.samples import Samples, Signal, Span

EDGE_DB = 35.0  # speech begins and ends where its level crosses this far below its peak
LEVEL_WINDOW_BLOCKS = 10  # about one pitch period of a deep voice
SILENT_POWER = 1e-10
CEILING = 0.97  # of what we send: just under mu-law's largest value

Power = NDArray[np.float64]


def decibels(power: float) -> float:
    return float(10 * np.log10(max(power, SILENT_POWER)))


def power_ratio(db: float) -> float:
    return float(10 ** (db / 10))


def gain(db: float) -> float:
    return float(10 ** (db / 20))


def level_db(signal: Signal) -> float:
    return decibels(float(np.mean(np.square(signal, dtype=np.float64))))


def block_size(rate: int) -> Samples:
    """About a millisecond, which is how finely edges are placed."""
    return rate // 1000


def block_power(signal: Signal, rate: int) -> Power:
    size = block_size(rate)
    blocks = signal[: len(signal) // size * size].reshape(-1, size)
    return np.asarray(np.einsum("ij,ij->i", blocks, blocks), np.float64) / size


def smoothed(power: Power, blocks: int = LEVEL_WINDOW_BLOCKS) -> Power:
    """A centred moving average."""
    return np.convolve(power, np.full(blocks, 1 / blocks))[blocks // 2 :][: len(power)]


def runs_of(mask: NDArray[np.bool_], bridge: int = 0) -> list[Span]:
    """The stretches where the mask is true, joined across gaps shorter than `bridge`."""
    changes = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    runs: list[Span] = []
    for start, end in changes.reshape(-1, 2).tolist():
        if runs and start - runs[-1].end < bridge:
            runs[-1] = Span(runs[-1].start, end)
        else:
            runs.append(Span(start, end))
    return runs


def sharpened(run: Span, power: Power, threshold: float) -> Span:
    """Undo the smoothing, which widens a run by up to half its window at an abrupt edge."""
    above = np.flatnonzero(power[run.start : run.end] >= threshold)
    return Span(run.start + int(above[0]), run.start + int(above[-1]) + 1) if len(above) else run


def audible_spans(clean: Signal, rate: int, min_gap_ms: int) -> list[Span]:
    """Where a clean clip is within EDGE_DB of its peak."""
    size = block_size(rate)
    if len(clean) < size:
        return []
    power = block_power(clean, rate)
    level = smoothed(power)
    threshold = max(float(level.max()) / power_ratio(EDGE_DB), SILENT_POWER)
    runs = [sharpened(run, power, threshold) for run in runs_of(level >= threshold, min_gap_ms)]
    return [Span(run.start * size, run.end * size) for run in runs]


def active_level_db(speech: Signal, rate: int) -> float:
    """The level of speech while it is active, by ITU-T P.56 method B, so that pauses do not lower it."""
    time_constant_blocks, hangover_blocks, margin_db = 30, 200, 15.9
    size = block_size(rate)
    magnitude = np.abs(speech[: len(speech) // size * size]).reshape(-1, size).mean(axis=1)
    age = np.arange(10 * time_constant_blocks) / time_constant_blocks
    two_poles = age * np.exp(-age)
    envelope = np.convolve(magnitude, two_poles / two_poles.sum())[: len(magnitude)]
    padded = np.concatenate([np.zeros(hangover_blocks), envelope])
    held = np.lib.stride_tricks.sliding_window_view(padded, hangover_blocks + 1).max(axis=1)
    energy = float(block_power(speech, rate).sum())
    active_db = level_db(speech)
    for threshold_db in np.arange(-100, 0, 0.5):
        active_blocks = np.count_nonzero(held >= gain(threshold_db))
        if not active_blocks:
            break
        active_db = decibels(energy / int(active_blocks))
        if active_db - threshold_db <= margin_db:
            break
    return active_db
