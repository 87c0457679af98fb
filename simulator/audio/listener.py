"""Hears many agents at once while their calls are live, and reports where speech starts and stops."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simulator.audio import silero
from simulator.audio.edges import OVER_FLOOR, SPEECH_OVER_FLOOR, edge_threshold, sounds
from simulator.audio.levels import EDGE_DB, SILENT_POWER, block_power, block_size, power_ratio, smoothed
from simulator.audio.samples import FRAME_MS, Samples, Signal, samples_in

_ONSET_WINDOWS = 2
_OFFSET_WINDOWS = 5
# An onset is defined against the phrase's peak, so it is placed again once more of the phrase is known.
_REVISE_AT_WINDOW = 12
_SEARCH_MS = 250

_STATE = np.dtype(
    [
        ("speaking", bool),
        ("streak", np.int64),  # windows in a row that contradict `speaking`
        ("age", np.int64),  # windows since the onset
        ("peak", np.float64),
        ("floor", np.float64),
    ]
)


class Edge(NamedTuple):
    row: int
    is_onset: bool  # a second onset with no offset between them corrects the first
    ago: Samples  # back from the end of the frame just heard


class Listener:
    def __init__(self, rate: int, recall: Callable[[int, Samples], Signal]) -> None:
        """`recall(row, n)` gives the last n samples that a row heard."""
        self._rate = rate
        self._recall = recall
        self._silero = silero.SileroStreams()
        self._state = np.zeros(0, _STATE)
        self._pending = np.zeros((0, 0), np.float32)
        bounds = np.linspace(0, samples_in(FRAME_MS, rate), samples_in(FRAME_MS, silero.RATE) + 1).round().astype(int)
        self._group_starts, self._group_sizes = bounds[:-1], np.diff(bounds).astype(np.float32)

    def add(self) -> None:
        self._silero.add()
        self._state = np.append(self._state, np.zeros(1, _STATE))
        self._pending = np.pad(self._pending, ((0, 1), (0, 0)))

    def remove(self, row: int) -> None:
        self._silero.remove(row)
        self._state = np.delete(self._state, row)
        self._pending = np.delete(self._pending, row, axis=0)

    def floor_power(self, row: int) -> float:
        return float(self._state["floor"][row])

    def hear(self, frames: Signal) -> list[Edge]:
        """Takes one frame for each row."""
        if self._rate != silero.RATE:  # averaging is a poor filter, but it adds no delay and Silero does not mind
            frames = np.divide(np.add.reduceat(frames, self._group_starts, axis=1), self._group_sizes, dtype=np.float32)
        self._pending = np.concatenate([self._pending, frames], axis=1)
        if self._pending.shape[1] < silero.WINDOW:
            return []
        windows, self._pending = self._pending[:, : silero.WINDOW], self._pending[:, silero.WINDOW :]
        return self._judge(windows)

    def _judge(self, windows: Signal) -> list[Edge]:
        speaking, streak, age, peak, floor = (
            self._state[name] for name in ("speaking", "streak", "age", "peak", "floor")
        )
        probability = self._silero.judge(windows)
        power = np.einsum("ij,ij->i", windows, windows) / silero.WINDOW
        audible = power > np.maximum(peak / power_ratio(EDGE_DB), floor * OVER_FLOOR)
        goes_on = (probability > silero.STILL_SPEECH) & audible
        begins = (probability > silero.SPEECH) & (power > floor * SPEECH_OVER_FLOOR)
        streak[:] = np.where(np.where(speaking, ~goes_on, begins), streak + 1, 0)
        flips = streak >= np.where(speaking, _OFFSET_WINDOWS, _ONSET_WINDOWS)
        speaking ^= flips
        streak[flips] = 0
        age[:] = np.where(flips, _ONSET_WINDOWS, age + 1)
        peak[:] = np.where(speaking, np.maximum(peak, power), 0)
        # The floor follows the background in decibels, so that one loud window barely lifts it.
        heard = np.maximum(power, SILENT_POWER)
        followed = np.where(floor > 0, floor**0.9 * heard**0.1, heard)
        floor[:] = np.where(~speaking & (probability < 0.1), np.minimum(followed, heard * 10), floor)
        revised = speaking & (age == _REVISE_AT_WINDOW)
        return [
            Edge(row, True, self._onset_ago(row)) if speaking[row] else Edge(row, False, self._ago(_OFFSET_WINDOWS))
            for row in np.flatnonzero(flips | revised).tolist()
        ]

    def _ago(self, windows: int) -> Samples:
        return int(windows * silero.WINDOW + self._pending.shape[1]) * self._rate // silero.RATE

    def _onset_ago(self, row: int) -> Samples:
        rough = self._ago(self._state["age"][row])
        search = samples_in(_SEARCH_MS, self._rate)
        size = block_size(self._rate)
        power = block_power(self._recall(row, search + rough), self._rate)
        level = smoothed(power)
        threshold = edge_threshold(float(level[search // size :].max()), self.floor_power(row))
        for sound in sounds(power, level, threshold):
            if sound.end * size > search:
                return search + rough - sound.start * size
        return rough
