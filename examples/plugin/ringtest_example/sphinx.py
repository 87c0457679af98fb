"""PocketSphinx as a recogniser: `recogniser: sphinx`. Its package holds a model of US English."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from pocketsphinx import Decoder

from simulator import InputError
from simulator.plugins import Recogniser


class Sphinx(Recogniser):
    def prepare(self) -> None:
        if self.language not in (None, "en"):
            raise InputError(f'the recogniser sphinx knows only English, and not "{self.language}"')

    def transcribe(self, clips: Sequence[NDArray[np.float32]]) -> list[str]:
        self.prepare()
        return [_words_in(clip) for clip in clips]


def _words_in(clip: NDArray[np.float32]) -> str:
    decoder = _decoder()
    decoder.reinit_feat()  # else its estimate of the noise carries over, and the words depend on the clips before
    decoder.start_utt()
    decoder.process_raw((np.clip(clip, -1, 1) * 32767).astype(np.int16).tobytes(), full_utt=True)
    decoder.end_utt()
    return str(hypothesis.hypstr) if (hypothesis := decoder.hyp()) else ""


@cache
def _decoder() -> Decoder:
    """One for each process, since ringtest makes a new Sphinx for each use."""
    return Decoder(samprate=Sphinx.rate, loglevel="FATAL")
