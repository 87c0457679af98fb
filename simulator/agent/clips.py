"""The reference agent's rendered speech, and ways to join, cut and damage it."""

from dataclasses import dataclass

import numpy as np

from simulator.agent.settings import Finishes
from simulator.audio.codecs.files import resample
from simulator.audio.dsp.levels import block_power, block_size, power_ratio, runs_of, smoothed
from simulator.audio.samples import Pcm, Samples, samples_in, to_pcm, to_signal

# In blocks of about 1 ms.
_SHORTEST_REST, _LONGEST_WORD, _LONGEST_PHRASE = 40, 400, 1200
_BETWEEN_PHRASES = 120
_QUIET = power_ratio(-30)  # against its peak


@dataclass(frozen=True)
class AgentClips:
    rate: int
    greeting: Pcm
    replies: tuple[Pcm, ...]
    stock: dict[str, Pcm]

    def at(self, rate: int) -> "AgentClips":
        def converted(speech: Pcm) -> Pcm:
            return to_pcm(resample(to_signal(speech), self.rate, rate))

        stock = {name: converted(speech) for name, speech in self.stock.items()}
        return AgentClips(rate, converted(self.greeting), tuple(map(converted, self.replies)), stock)

    def joined(self, *parts: str | float | Pcm) -> Pcm:
        """Joins the parts. Each is a stock phrase's name, a silence in milliseconds, or speech."""
        return np.concatenate([self._speech_of(part) for part in parts])

    def with_hole(self, speech: Pcm, hole_ms: float) -> Pcm:
        at = self._moment(speech, len(speech) // 3, len(speech) * 2 // 3, loudest=False)
        return self.joined(speech[:at], hole_ms, speech[at:])

    def without_its_start(self, speech: Pcm, lost_ms: float) -> Pcm:
        """Cuts off the start, so that the speech begins in the middle of a word."""
        start = min(samples_in(lost_ms, self.rate), len(speech) // 2)
        return speech[self._moment(speech, start, start + self.rate // 2, loudest=True) :]

    def stop_in(self, speech: Pcm, decided: Samples, finishes: Finishes) -> Samples:
        """Where it falls silent after deciding to. A word ends where the level dips most, and a phrase at a pause."""
        if finishes is Finishes.NOTHING or decided <= 0:
            return decided
        size = block_size(self.rate)
        level = smoothed(block_power(to_signal(speech), self.rate), 20)
        start = decided // size + _SHORTEST_REST
        longest = _LONGEST_PHRASE if finishes is Finishes.PHRASE else _LONGEST_WORD
        quiet = runs_of(level[start:] < level.max() * _QUIET)
        least = _BETWEEN_PHRASES if finishes is Finishes.PHRASE else 1
        if gap := next((each for each in quiet if each.length >= least and each.start < longest), None):
            return (start + gap.start + min(gap.length, _BETWEEN_PHRASES) // 2) * size
        if start + longest >= len(level):
            return len(speech)
        return (start + int(np.argmin(level[start : start + longest]))) * size

    def _moment(self, speech: Pcm, start: int, end: int, *, loudest: bool) -> int:
        width = self.rate // 50
        power = np.convolve(np.square(speech[start:end], dtype=np.float64), np.ones(width), "valid")
        return start + int(power.argmax() if loudest else power.argmin()) + width // 2

    def _speech_of(self, part: str | float | Pcm) -> Pcm:
        if isinstance(part, str):
            return self.stock[part]
        return part if isinstance(part, np.ndarray) else np.zeros(samples_in(part, self.rate), np.int16)
