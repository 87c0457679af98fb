"""The reference agent's rendered speech, and ways to join and damage it."""

from dataclasses import dataclass

import numpy as np

from simulator.audio.samples import Pcm, samples_in


@dataclass(frozen=True)
class AgentClips:
    rate: int
    greeting: Pcm
    replies: tuple[Pcm, ...]
    stock: dict[str, Pcm]

    def joined(self, *parts: str | float | Pcm) -> Pcm:
        """Of stock phrases by name, silences in milliseconds, and speech."""
        return np.concatenate([self._speech_of(part) for part in parts])

    def with_hole(self, speech: Pcm, hole_ms: float) -> Pcm:
        at = self._moment(speech, len(speech) // 3, len(speech) * 2 // 3, loudest=False)
        return self.joined(speech[:at], hole_ms, speech[at:])

    def without_its_start(self, speech: Pcm, lost_ms: float) -> Pcm:
        """From the middle of a word."""
        start = min(samples_in(lost_ms, self.rate), len(speech) // 2)
        return speech[self._moment(speech, start, start + self.rate // 2, loudest=True) :]

    def _moment(self, speech: Pcm, start: int, end: int, *, loudest: bool) -> int:
        width = self.rate // 50
        power = np.convolve(np.square(speech[start:end], dtype=np.float64), np.ones(width), "valid")
        return start + int(power.argmax() if loudest else power.argmin()) + width // 2

    def _speech_of(self, part: str | float | Pcm) -> Pcm:
        if isinstance(part, str):
            return self.stock[part]
        return part if isinstance(part, np.ndarray) else np.zeros(samples_in(part, self.rate), np.int16)
