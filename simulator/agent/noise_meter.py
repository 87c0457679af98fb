"""The reference agent's own estimate of how far the caller's speech is above the noise."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from simulator.agent.vad import CallerSpeech
from simulator.audio.dsp.levels import decibels
from simulator.audio.samples import Samples, Signal, samples_in

_HISTORY_FRAMES = 3000
_MARGIN_MS = 200  # noise hides the weak start and end of speech from the VAD


class NoiseMeter:
    def __init__(self, rate: int) -> None:
        self._frames: deque[tuple[Samples, float]] = deque(maxlen=_HISTORY_FRAMES)
        self._voices: deque[CallerSpeech] = deque(maxlen=100)
        self._margin = samples_in(_MARGIN_MS, rate)

    def hear(self, frame: Signal, position: Samples, utterance: CallerSpeech | None) -> None:
        self._frames.append((position, float(frame @ frame) / len(frame)))
        if utterance and utterance.is_near and not (self._voices and self._voices[-1] is utterance):
            self._voices.append(utterance)

    def snr_db(self, utterance: CallerSpeech) -> float:
        positions, powers = np.array(self._frames).T

        def around(speech: CallerSpeech, margin: Samples) -> NDArray[np.bool_]:
            return np.asarray((positions >= speech.start - margin) & (positions < speech.end + margin))

        is_noise = ~np.any([around(each, self._margin) for each in (utterance, *self._voices)], axis=0)
        noise = powers[is_noise].mean() if is_noise.any() else 0
        is_speech = around(utterance, self._margin // 3)
        return decibels(powers[is_speech].mean() - noise) - decibels(noise)
