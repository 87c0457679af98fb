"""Builds the caller's side of one call, a frame at a time: the noise bed, with lines laid over it."""

import random
from weakref import WeakValueDictionary

import numpy as np

from simulator.audio.samples import Samples, Signal
from simulator.caller.script import Action, Script, Sound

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
        self._keeps_a_clock = script.keeps_a_clock
        self._playing: list[tuple[Samples, Signal, np.float32]] = []
        self.last_line_end: Samples | None = None

    def add(self, action: Action, sound: Sound | Action) -> None:
        """A line that was made during the call, or that sounds like one of its others."""
        self._lines[action] = _load(sound) if isinstance(sound, Sound) else self._lines[sound]

    def play(self, action: Action, at: Samples) -> None:
        self._playing.append((at, *self._lines[action]))
        self.last_line_end = at + action.length

    def signal_of(self, action: Action) -> Signal:
        line, gain = self._lines[action]
        return line * gain

    def mix_into(self, frame: Signal, position: Samples) -> None:
        """The frame starts out silent."""
        if self._bed:
            bed, gain = self._bed
            if self._keeps_a_clock:  # the bed is then what lay between the lines, and must stay in step with them
                self._bed_offset = position % len(bed)
            piece = bed[self._bed_offset : self._bed_offset + len(frame)]
            if len(piece) < len(frame):
                piece = np.concatenate([piece, bed[: len(frame) - len(piece)]])
            np.multiply(piece, gain, out=frame)
            self._bed_offset = (self._bed_offset + len(frame)) % len(bed)
        if not self._playing:
            return
        for start, line, gain in self._playing:
            piece = line[max(0, position - start) : max(0, position + len(frame) - start)]
            frame[max(0, start - position) :][: len(piece)] += piece * gain
        self._playing = [each for each in self._playing if each[0] + len(each[1]) > position + len(frame)]
