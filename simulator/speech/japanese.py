"""Open JTalk's voice. It comes inside its package, which is large, and so an extra."""

import sys
from contextlib import redirect_stdout

import numpy as np

from simulator.audio.samples import FULL_SCALE, Signal
from simulator.spec.errors import InputError
from simulator.spec.persona import JAPANESE_VOICE


def synthesise(text: str, stretch: float) -> tuple[list[Signal], int]:
    """As Piper's: a list of signals, and their sample rate."""
    with redirect_stdout(sys.stderr):  # it prints its warnings, and standard output may be for the result
        try:
            import pyopenjtalk
        except ImportError:
            extra = 'needs ringtest\'s "japanese" extra: pip install pyopenjtalk-plus'
            raise InputError(f"the voice {JAPANESE_VOICE} {extra}") from None
        try:
            if not pyopenjtalk.g2p(text):
                raise InputError(f'the voice {JAPANESE_VOICE} cannot say "{text}"')
            speech, rate = pyopenjtalk.tts(text, speed=1 / stretch)
        except (RuntimeError, ValueError) as error:
            raise InputError(f'the voice {JAPANESE_VOICE} cannot say "{text}": {error}') from None
    return [np.asarray(speech / FULL_SCALE, np.float32)], rate
