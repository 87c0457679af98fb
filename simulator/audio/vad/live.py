"""Hears many agents at once while their calls are live, and reports where speech starts and stops."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simulator.audio.dsp.levels import EDGE_DB, SILENT_POWER, Power, block_power, block_size, power_ratio, smoothed
from simulator.audio.dsp.live_echo import LiveEcho, SampleHistory
from simulator.audio.phrase import PhraseEnding
from simulator.audio.samples import FRAME_MS, Samples, Signal, samples_in
from simulator.audio.vad import silero
from simulator.audio.vad.edges import OVER_FLOOR, SPEECH_OVER_FLOOR, edge_threshold, edge_uncertainty, sounds
from simulator.audio.vad.endings import AFTER_MS, BEFORE_MS, fall_of

_ONSET_WINDOWS = 2
_OFFSET_WINDOWS = 5
# An onset is defined against the phrase's peak, so it is placed again once more of the phrase is known.
_REVISE_AT_WINDOW = 12
_SEARCH_MS = 250
_BACKGROUND = 0.1  # a window less likely than this to be speech is background
_NEITHER = 0.2
# A voice in the background is both this far below the speaker and this close to the noise.
_UNDER_THE_VOICE, _FAR_OVER_FLOOR = power_ratio(12), power_ratio(18)

_STATE = np.dtype(
    [
        ("speaking", bool),
        ("streak", np.int64),  # windows in a row that contradict `speaking`
        ("age", np.int64),  # windows since the onset
        ("peak", np.float64),
        ("voice", np.float64),  # the peak of the whole call
        ("floor", np.float64),
        ("has_echo", bool),
    ]
)


class Onset(NamedTuple):
    """A second one with no offset between them corrects the first."""

    row: int
    ago: Samples  # back from the end of the frame just heard
    uncertainty: Samples


class Offset(NamedTuple):
    row: int
    ago: Samples
    ending: PhraseEnding = "natural"  # judged only for a row that asked for it


@dataclass
class _Row:
    echo: LiveEcho
    judges_endings: bool
    is_opus: bool


class LiveVad:
    def __init__(self, rate: int, history: SampleHistory) -> None:
        self._rate = rate
        self._history = history
        self._rows: list[_Row] = []
        self._search = samples_in(_SEARCH_MS, rate)
        self._silero = silero.SileroStreams()
        self._state = np.zeros(0, _STATE)
        self._pending = np.zeros((0, 0), np.float32)
        bounds = np.linspace(0, samples_in(FRAME_MS, rate), samples_in(FRAME_MS, silero.RATE) + 1).round().astype(int)
        self._group_starts, self._group_sizes = bounds[:-1], np.diff(bounds).astype(np.float32)

    def add(self, *, judges_endings: bool, is_opus: bool) -> None:
        self._rows.append(_Row(LiveEcho(self._rate, self._history), judges_endings, is_opus))
        self._silero.add()
        self._state = np.append(self._state, np.zeros(1, _STATE))
        self._pending = np.pad(self._pending, ((0, 1), (0, 0)))

    def remove(self, row: int) -> None:
        del self._rows[row]
        self._silero.remove(row)
        self._state = np.delete(self._state, row)
        self._pending = np.delete(self._pending, row, axis=0)

    def floor_power(self, row: int) -> float:
        return float(self._state["floor"][row])

    def hear(self, frames: Signal) -> list[Onset | Offset]:
        """Takes one frame for each row."""
        if self._rate != silero.RATE:  # averaging is a poor filter, but it adds no delay and Silero does not mind
            frames = np.divide(np.add.reduceat(frames, self._group_starts, axis=1), self._group_sizes, dtype=np.float32)
        self._pending = np.concatenate([self._pending, frames], axis=1)
        if self._pending.shape[1] < silero.WINDOW:
            return []
        windows, self._pending = self._pending[:, : silero.WINDOW], self._pending[:, silero.WINDOW :]
        return self._judge(windows)

    def _judge(self, windows: Signal) -> list[Onset | Offset]:
        speaking, streak, age = self._state["speaking"], self._state["streak"], self._state["age"]
        peak, floor = self._state["peak"], self._state["floor"]
        probability = self._silero.judge(windows)
        power = np.einsum("ij,ij->i", windows, windows) / silero.WINDOW
        for row in np.flatnonzero(self._state["has_echo"]).tolist():
            if power[row] < self._rows[row].echo.level(row, self._ago(1)).mean():
                probability[row] = min(probability[row], _NEITHER)
        audible = power > np.maximum(peak / power_ratio(EDGE_DB), floor * OVER_FLOOR)
        goes_on = (probability > silero.STILL_SPEECH) & audible
        stands_out = power > np.minimum(self._state["voice"] / _UNDER_THE_VOICE, floor * _FAR_OVER_FLOOR)
        begins = (probability > silero.SPEECH) & (power > floor * SPEECH_OVER_FLOOR) & stands_out
        streak[:] = np.where(np.where(speaking, ~goes_on, begins), streak + 1, 0)
        flips = streak >= np.where(speaking, _OFFSET_WINDOWS, _ONSET_WINDOWS)
        speaking ^= flips
        streak[flips] = 0
        age[:] = np.where(flips & speaking, _ONSET_WINDOWS, age + 1)
        peak[:] = np.where(speaking, np.maximum(peak, power), 0)
        np.maximum(self._state["voice"], peak, out=self._state["voice"])
        # The floor follows the background in decibels, so that one loud window barely lifts it.
        heard = np.maximum(power, SILENT_POWER)
        followed = np.where(floor > 0, floor**0.9 * heard**0.1, heard)
        floor[:] = np.where(~speaking & (probability < _BACKGROUND), np.minimum(followed, heard * 10), floor)
        due_a_look = flips | (speaking & (age % _REVISE_AT_WINDOW == 0))
        edges = (self._edge(row, bool(flips[row])) for row in np.flatnonzero(due_a_look).tolist())
        return [edge for edge in edges if edge]

    def _edge(self, row: int, has_flipped: bool) -> Onset | Offset | None:
        state = self._state[row]
        if has_flipped and state["speaking"]:
            return self._onset(row)
        recent = self._ago(min(state["age"], _REVISE_AT_WINDOW))
        if self._rows[row].echo.explains_the_last(row, recent):
            state["has_echo"], state["speaking"], state["streak"] = True, False, 0
            return Offset(row, recent + (self._search if state["age"] <= _REVISE_AT_WINDOW else 0))
        if has_flipped:
            return self._offset(row)
        return self._onset(row) if state["age"] == _REVISE_AT_WINDOW else None

    def _ago(self, windows: int) -> Samples:
        return int(windows * silero.WINDOW + self._pending.shape[1]) * self._rate // silero.RATE

    def _recent(self, row: int, length: Samples) -> tuple[Power, Power]:
        """Power and level, less what is only echo."""
        power = block_power(self._history.heard(row, length), self._rate)
        level = smoothed(power)
        if self._state["has_echo"][row]:
            is_echo = level < self._rows[row].echo.level(row, length)
            power[is_echo] = level[is_echo] = 0
        return power, level

    def _onset(self, row: int) -> Onset:
        rough, size, floor = self._ago(self._state["age"][row]), block_size(self._rate), self.floor_power(row)
        power, level = self._recent(row, self._search + rough)
        peak = max(float(level[self._search // size :].max()), SILENT_POWER)
        for sound in sounds(power, level, edge_threshold(peak, floor)):
            if sound.end * size > self._search:
                uncertainty = edge_uncertainty(level[sound.start :], peak, floor)
                return Onset(row, self._search + rough - sound.start * size, uncertainty * size)
        return Onset(row, rough, self._search)

    def _offset(self, row: int) -> Offset:
        ago, own = self._ago(_OFFSET_WINDOWS), self._rows[row]
        if not own.judges_endings:
            return Offset(row, ago)
        around = self._history.heard(row, ago + samples_in(BEFORE_MS, self._rate))
        around = around[: samples_in(BEFORE_MS + AFTER_MS, self._rate)]
        fall = fall_of(around, self._rate, self.floor_power(row), is_opus=own.is_opus, slack_ms=silero.WINDOW_MS + 8)
        return Offset(row, ago, fall.ending)
