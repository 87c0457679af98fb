"""Builds the caller's side of one call: the noise bed, with lines laid over it."""

import random
from weakref import WeakValueDictionary

import numpy as np

from simulator.audio.samples import Samples, Signal
from simulator.caller.script import Script, Sound
from simulator.tape.actions import SpokenAction

_loaded: WeakValueDictionary[str, Signal] = WeakValueDictionary()


def _load(sound: Sound) -> tuple[Signal, np.float32]:
    if sound.samples:
        return np.frombuffer(sound.samples, np.float32), np.float32(sound.gain)
    signal = _loaded.get(sound.path)
    if signal is None:
        signal = _loaded[sound.path] = np.load(sound.path)
    return signal, np.float32(sound.gain)


class Mixer:
    def __init__(self, script: Script, seed: int) -> None:
        """Reads from the disk, so it is not built on the tick."""
        self._lines = {action: _load(sound) for action, sound in script.lines.items()}
        self._bed = _load(script.bed) if script.bed else None
        self._bed_offset = random.Random(seed).randrange(len(self._bed[0])) if self._bed else 0
        # On a recording's own clock, the bed is what lay between the lines, and must stay in step with them.
        self._bed_origin = 0 if script.keeps_a_clock else None
        self._playing: list[tuple[Samples, Signal, np.float32]] = []
        self.last_line_end: Samples | None = None

    def add(self, action: SpokenAction, sound: Sound | SpokenAction) -> None:
        """A line that was made during the call, or that sounds like one of its others."""
        self._lines[action] = _load(sound) if isinstance(sound, Sound) else self._lines[sound]

    def play(self, action: SpokenAction, at: Samples) -> None:
        self._playing.append((at, *self._lines[action]))
        self.last_line_end = at + action.length

    def signal_of(self, action: SpokenAction) -> Signal:
        line, gain = self._lines[action]
        return line * gain

    def mix_into(self, block: Signal, position: Samples) -> None:
        """The block starts out silent. A stretch may be asked for again, but none that lies before this one."""
        if self._bed:
            bed, gain = self._bed
            if self._bed_origin is None:
                self._bed_origin = position - self._bed_offset
            start = (position - self._bed_origin) % len(bed)
            piece = bed[start : start + len(block)]
            if len(piece) < len(block):
                piece = bed.take(np.arange(start, start + len(block)), mode="wrap")
            np.multiply(piece, gain, out=block)
        self._playing = [each for each in self._playing if each[0] + len(each[1]) > position]
        for start, line, gain in self._playing:
            piece = line[max(0, position - start) : max(0, position + len(block) - start)]
            block[max(0, start - position) :][: len(piece)] += piece * gain
