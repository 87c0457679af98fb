"""Open JTalk's voice. It comes inside its package, which is large, and so an extra."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import numpy as np

from simulator.audio.samples import FULL_SCALE
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import JAPANESE_VOICE
from simulator.speech.interfaces import Voice, VoiceAudio
from simulator.speech.splitting import MAX_PHONEMES


class OpenJTalk(Voice):
    sets_speed = True

    def say(self, text: str, speed: float) -> VoiceAudio:
        if not _phoneme_count(text):
            raise InputError(f'the voice {JAPANESE_VOICE} cannot say "{text}"')
        with _open_jtalk(text) as open_jtalk:
            speech, rate = open_jtalk.tts(text, speed=speed)
        return VoiceAudio([np.asarray(speech / FULL_SCALE, np.float32)], rate)

    def fits(self, text: str) -> bool:
        """It says a text all at once, and not sentence by sentence."""
        return _phoneme_count(text) <= MAX_PHONEMES


def _phoneme_count(text: str) -> int:
    with _open_jtalk(text) as open_jtalk:
        return len(open_jtalk.g2p(text).split())


@contextmanager
def _open_jtalk(text: str) -> Iterator[Any]:
    with redirect_stdout(sys.stderr):  # it prints its warnings, and standard output may be for the result
        try:
            import pyopenjtalk
        except ImportError:
            extra = 'needs ringtest\'s "japanese" extra: pip install pyopenjtalk-plus'
            raise InputError(f"the voice {JAPANESE_VOICE} {extra}") from None
        try:
            yield pyopenjtalk
        except (RuntimeError, ValueError) as error:
            raise InputError(f'the voice {JAPANESE_VOICE} cannot say "{text}": {error}') from None
