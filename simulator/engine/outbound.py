"""The caller's side of one call, from the mixer to payloads.

It is made half a second at a time, since a call into numpy costs more than a frame's samples do.
"""

import numpy as np

from simulator.audio.dsp.levels import CEILING, gain
from simulator.audio.samples import FRAME_MS, Samples, samples_in, to_pcm, to_signal
from simulator.caller.script import Script
from simulator.caller.track import Track
from simulator.engine.mixer import Mixer
from simulator.transports.base import Wire

_FRAMES_AT_A_TIME = 25


class Outbound:
    def __init__(self, script: Script, mixer: Mixer, wire: Wire) -> None:
        self.said = Track(3 * script.rate)  # it runs ahead of the call, and that part may still be replaced
        self.delay = samples_in(script.network.delay, script.rate)
        self.payloads: list[bytes] = []  # the next one last
        self._script, self._mixer, self._wire = script, mixer, wire

    def make_more(self, position: Samples) -> None:
        """From that frame on. An echo of the agent cannot be made ahead."""
        rate, echo = self._script.rate, self._script.echo
        frames = 1 if echo else _FRAMES_AT_A_TIME
        mixed = np.zeros(frames * samples_in(FRAME_MS, rate), np.float32)
        self._mixer.mix_into(mixed, position)
        if echo:
            agent = self._wire.playout.track.read(position - samples_in(echo.delay, rate), len(mixed))
            mixed += to_signal(agent) * gain(echo.gain_db)
            if (peak := np.abs(mixed).max()) > CEILING:  # only the echo's level is not known beforehand
                mixed *= CEILING / peak
        self.said.write(position, to_pcm(mixed))
        # A delay is in the audio and not in the timing of packets, so that it is exact to the sample.
        encoded = self._wire.encoder.encode(self.said.read(position - self.delay, len(mixed))).tobytes()
        size = len(encoded) // frames
        self.payloads = [encoded[end - size : end] for end in range(len(encoded), 0, -size)]
