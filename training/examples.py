"""Endings whose truth is known: whole phrases, and the same phrases cut or faded, over all kinds of line."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from simulator.audio.edges import edge_threshold, sounds
from simulator.audio.ending_features import AFTER_MS, BEFORE_MS, EndingShape, Vector, ending_shape, features
from simulator.audio.files import packaged_file, read_mono, resample
from simulator.audio.g711 import PCMU
from simulator.audio.levels import SILENT_POWER, audible_spans, block_power, gain, power_ratio, smoothed
from simulator.audio.pitch import RATE
from simulator.audio.samples import Signal, to_pcm, to_signal

MS = RATE // 1000
KINDS = ("natural", "natural", "cut", "fade")


@dataclass(frozen=True)
class Example:
    kind: str
    is_noisy: bool
    features: Vector


@cache
def _ambience(name: str) -> Signal:
    signal = read_mono(packaged_file("livekit-agents", f"livekit/agents/resources/{name}-ambience.ogg"), RATE)
    return signal / signal.std()


class _Line:
    """One agent's way of trimming its clips, its level and colour, and the noise behind it."""

    def __init__(self, choices: random.Random) -> None:
        self._choices = choices
        self._speed = choices.uniform(0.85, 1.18)
        self._tilt = choices.uniform(-0.7, 0.7)
        self._peak = gain(choices.uniform(-26, -3))
        self._trim_db = choices.uniform(32, 50) if choices.random() < 0.55 else None
        self._trim_db = 35.0 if choices.random() < 0.15 else self._trim_db
        self._trims_by_level = choices.random() < 0.6
        self._is_companded = choices.random() < 0.7
        self.noise = choices.choice([None, None, None, "hiss", "hiss", "office", "office", "city"])
        self._noise_db = choices.uniform(30, 58) if self.noise == "hiss" else choices.uniform(20, 40)

    def shape(self, utterance: Signal, kind: str) -> EndingShape | None:
        speech = resample(utterance, RATE * self._speed, RATE)
        speech = speech + np.float32(self._tilt) * np.roll(speech, 1)
        speech *= self._peak / np.abs(speech).max()
        ended = self._ended(speech) if kind == "natural" else self._stopped(speech, kind)
        if ended is None:
            return None
        signal = self._carried(np.pad(ended[-2500 * MS :], (BEFORE_MS * MS, 500 * MS)))
        power = block_power(signal, RATE)
        level = smoothed(power)
        floor = max(float(np.percentile(level[:700], 70)), SILENT_POWER)
        heard = sounds(power, level, edge_threshold(float(level.max()), floor))
        ends = [
            min(sound.end, len(level) - 400)
            for sound in heard
            if sound.end >= BEFORE_MS and sound.start < len(level) - 500
        ]
        if not ends:
            return None
        return ending_shape(signal[(ends[-1] - BEFORE_MS) * MS : (ends[-1] + AFTER_MS) * MS], RATE, floor)

    def _ended(self, speech: Signal) -> Signal | None:
        phrases = [phrase for phrase in audible_spans(speech, RATE, 200) if phrase.length > 250 * MS]
        if not phrases:
            return None
        speech = speech[: self._choices.choice(phrases).end + 190 * MS]
        if self._trim_db is None:
            return speech
        if self._trims_by_level:
            level = smoothed(block_power(speech, RATE))
            return speech[: (np.flatnonzero(level > level.max() / power_ratio(self._trim_db))[-1] + 1) * MS]
        return speech[: np.flatnonzero(np.abs(speech) > self._peak * gain(-self._trim_db))[-1] + 1]

    def _stopped(self, speech: Signal, kind: str) -> Signal | None:
        phrases = [phrase for phrase in audible_spans(speech, RATE, 200) if phrase.length > 900 * MS]
        if not phrases:
            return None
        phrase = self._choices.choice(phrases)
        end = self._choices.randrange(phrase.start + 250 * MS, phrase.end - 350 * MS)
        speech = speech[:end].copy()
        if kind == "fade":
            length = min(round(self._choices.triangular(5, 450, 60) * MS), end - phrase.start - 150 * MS)
            ramp = np.linspace(1, 0, length)
            curves = [ramp, ramp, np.sin(ramp * np.pi / 2), np.sin(ramp * np.pi / 2) ** 2, 1000 ** (ramp - 1)]
            speech[-length:] *= self._choices.choice(curves)
        return speech

    def _carried(self, signal: Signal) -> Signal:
        if self.noise:
            generator = np.random.default_rng(self._choices.getrandbits(32))
            noise = generator.standard_normal(len(signal))
            if self.noise != "hiss":
                noise = _ambience(self.noise).take(generator.integers(10**6) + np.arange(len(signal)), mode="wrap")
            signal = signal + (noise * self._peak * gain(-self._noise_db - 5)).astype(np.float32)
        return to_signal(PCMU.decode(PCMU.encode(to_pcm(signal)).tobytes())) if self._is_companded else signal


def examples_of(voice: list[Signal], count: int, seed: int) -> Iterator[Example]:
    choices = random.Random(seed)
    for _ in range(count // len(KINDS)):
        line = _Line(choices)
        usual = line.shape(choices.choice(voice), "natural") if choices.random() < 0.7 else None
        for kind in KINDS:
            if shape := line.shape(choices.choice(voice), kind):
                yield Example(kind, line.noise in ("office", "city"), features(shape, usual))
