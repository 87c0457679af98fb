"""The reference agent's own VAD, by level and pitch. If it shared the scorer's, the two would be wrong together."""

import bisect
import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from simulator.audio.dsp import pitch
from simulator.audio.dsp.levels import decibels
from simulator.audio.samples import Samples, Signal, Span, samples_in

UTTERANCE_GAP_MS = 500
WORDLESS_MS = 900  # the agent takes anything shorter for a murmur
_QUIET_LINE_DB = -66.0
_LOUDEST_THRESHOLD_DB = -24.0
_WEAK_SOUND_REACH_MS = 250
_HISTORY_FRAMES = 1000
_NEAR_DB = -28.0  # a voice at the mouthpiece has louder vowels than this
_VOICED = 0.7
_NEAR_MS = 60
_BREAK_MS = 250


@dataclass
class CallerSpeech:
    start: Samples
    end: Samples
    loud: Samples = 0  # how much of it was clearly above the noise
    has_keys: bool = False
    is_near: bool = False  # a voice at the mouthpiece, or keys
    resumed_at: Samples = 0  # after its last break
    energy: float = 0
    sounding: Samples = 0  # its length without its pauses
    was_acted_on: bool = False  # the agent stopped for it, or answered it

    @property
    def level_db(self) -> float:
        return decibels(self.energy / max(1, self.sounding))

    @property
    def length(self) -> Samples:
        return self.end - self.start


class _RecentLevels:
    """Kept in order, since numpy's percentile would cost more than all the rest of the agent."""

    def __init__(self) -> None:
        self._by_age: deque[float] = deque()
        self._by_size: list[float] = []

    def add(self, level: float) -> None:
        self._by_age.append(level)
        bisect.insort(self._by_size, level)
        if len(self._by_age) > _HISTORY_FRAMES:
            del self._by_size[bisect.bisect(self._by_size, self._by_age.popleft()) - 1]

    def percentile(self, percent: int) -> float:
        place, hundredths = divmod((len(self._by_size) - 1) * percent, 100)
        below = self._by_size[place]
        return below + (self._by_size[place + 1] - below) * hundredths / 100 if hundredths else below


class EnergyVad:
    """Exact to the sample on a quiet line. In noise it misses weak starts and ends, as real agents do."""

    def __init__(self, rate: int, *, hears_faint_voices: bool = False) -> None:
        self.utterance: CallerSpeech | None = None
        self._gap = samples_in(UTTERANCE_GAP_MS, rate)
        self._weak_reach = samples_in(_WEAK_SOUND_REACH_MS, rate)
        self._levels_db = _RecentLevels()
        self._level_db = -math.inf
        self._silent: Samples = 0  # how long the line has carried only zeros
        self._frames = 0
        self._loud_db = self._weak_db = _LOUDEST_THRESHOLD_DB
        self._last_loud: Samples = 0
        self._rate = rate
        self._recent: Signal = np.zeros(pitch.FRAME * rate // pitch.RATE, np.float32)
        self._near: Samples = 0  # of this utterance
        self._hears_the_room = True
        self._near_db = _QUIET_LINE_DB if hears_faint_voices else _NEAR_DB

    def shut_out_the_room(self) -> None:
        """From now on, only a voice at the mouthpiece is loud."""
        self._hears_the_room, self.utterance = False, None

    def hear(self, frame: Signal, position: Samples) -> None:
        energy = float(frame.dot(frame))
        level_db = self._level_db = 10 * math.log10(energy / len(frame) + 1e-10)
        self._levels_db.add(level_db)
        if self._frames % 10 == 0:
            self._set_thresholds()
        self._frames += 1
        self._silent = 0 if energy else self._silent + len(frame)
        if self._silent < len(self._recent) + len(frame):
            self._recent = np.concatenate([self._recent, frame])[len(frame) :]
        if level_db <= self._weak_db:
            return
        is_loud = level_db > self._loud_db
        last = self.utterance
        is_known = self._hears_the_room and last and last.is_near and position - last.end < self._gap // 2
        is_near = is_loud and level_db > self._near_db and not is_known and self.voicing() > _VOICED
        is_loud = is_near or (is_loud and self._hears_the_room)
        trails_on = self.utterance and level_db > self._weak_db and position - self._last_loud < self._weak_reach
        if not (is_loud or trails_on):
            return
        sounding = self._sounding_part(frame, position)
        if self.utterance is None or sounding.start - self.utterance.end > self._gap:
            self.utterance, self._near = CallerSpeech(sounding.start, 0), 0
        if sounding.start - self.utterance.end > samples_in(_BREAK_MS, self._rate):
            self.utterance.resumed_at = sounding.start
        self._near += len(frame) * is_near
        self.utterance.is_near |= self._near >= samples_in(_NEAR_MS, self._rate)
        self.utterance.end = sounding.end
        self.utterance.energy += energy
        self.utterance.sounding += sounding.length
        if is_loud:
            self.utterance.loud += len(frame)
            self._last_loud = position + len(frame)

    def hear_key(self, start: Samples, end: Samples) -> None:
        if self.utterance is None or start - self.utterance.end > self._gap:
            self.utterance = CallerSpeech(start, end)
        self.utterance.end, self.utterance.has_keys, self.utterance.is_near = end, True, True
        self.utterance.loud += end - start

    def loud_part(self, frame: Signal, position: Samples) -> Span | None:
        """Of the frame that it last heard, whether or not it has shut out the room."""
        return self._sounding_part(frame, position) if self._level_db > self._loud_db else None

    def voicing(self) -> float:
        """How periodic the latest sound is, from 0 to 1."""
        narrowband = self._recent[None, np.arange(pitch.FRAME) * self._rate // pitch.RATE]
        return float(pitch.periodicity(narrowband)[1][0])

    def _sounding_part(self, frame: Signal, position: Samples) -> Span:
        (sounding,) = (np.abs(frame) > 10 ** (self._weak_db / 20)).nonzero()
        return Span(position + int(sounding[0]), position + int(sounding[-1]) + 1)

    def _set_thresholds(self) -> None:
        lowest, low, middle = map(self._levels_db.percentile, (5, 25, 40))
        # Babble swings far more than a steady hum does, so it needs a wider margin.
        spread = min(max(middle - lowest, 2), 7) if self._frames >= 100 else 7
        self._loud_db = min(max(low + 5 + 1.7 * spread, _QUIET_LINE_DB), _LOUDEST_THRESHOLD_DB)
        self._weak_db = max(self._loud_db - 5, _QUIET_LINE_DB)
