"""Builds the caller's side of one call, a frame at a time: the noise bed, with lines laid over it."""

import random
from collections import deque
from weakref import WeakValueDictionary

import numpy as np

from simulator.audio.samples import Samples, Signal
from simulator.caller.script import Script, Sound

_loaded: WeakValueDictionary[str, Signal] = WeakValueDictionary()


def _load(sound: Sound) -> tuple[Signal, np.float32]:
    signal = _loaded.get(sound.path)
    if signal is None:
        signal = _loaded[sound.path] = np.load(sound.path)
    return signal, np.float32(sound.gain)


class Mixer:
    def __init__(self, script: Script, seed: int) -> None:
        """Reads from the disk, so it is not built on the tick."""
        self._lines = {step: _load(sound) for step, sound in script.lines.items()}
        self._bed = _load(script.bed) if script.bed else None
        self._bed_offset = random.Random(seed).randrange(len(self._bed[0])) if self._bed else 0
        self._playing: deque[tuple[Samples, int]] = deque()

    def play(self, step: int, at: Samples) -> None:
        self._playing.append((at, step))

    def mix_into(self, frame: Signal, position: Samples) -> None:
        """The frame starts out silent."""
        if self._bed:
            bed, gain = self._bed
            piece = bed[self._bed_offset : self._bed_offset + len(frame)]
            if len(piece) < len(frame):
                piece = np.concatenate([piece, bed[: len(frame) - len(piece)]])
            np.multiply(piece, gain, out=frame)
            self._bed_offset = (self._bed_offset + len(frame)) % len(bed)
        for start, step in tuple(self._playing):
            line, gain = self._lines[step]
            piece = line[max(0, position - start) : max(0, position + len(frame) - start)]
            frame[max(0, start - position) :][: len(piece)] += piece * gain
            if start + len(line) <= position + len(frame):
                self._playing.remove((start, step))
