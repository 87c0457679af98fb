"""Open JTalk's voice. It comes inside its package, which is large, and so an extra."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from typing import Any

import numpy as np

from simulator.audio.samples import FULL_SCALE
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import JAPANESE_VOICE
from simulator.speech.interfaces import Voice, VoiceAudio
from simulator.speech.splitting import MAX_PHONEMES

_SENTENCE = re.compile("([^\u3002\uff01\uff1f!?]+)(.?)")
_MORA = re.compile("(?:N|cl|[a-z]*?[aiueo]),?")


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


def romanised(text: str, voice: str) -> list[str]:
    """Each sentence in Open JTalk's phonemes, with spaces between the words, and with its commas and last mark."""
    sentences = []
    with _open_jtalk(text, voice) as open_jtalk:
        for sentence, mark in _SENTENCE.findall(text):
            phonemes = open_jtalk.g2p(sentence).replace("I", "i").replace("U", "u")  # capitals are whispered
            moras = iter(_MORA.findall(phonemes.replace("pau", ",").replace(" ", "")))
            words = ["".join(islice(moras, word["mora_size"])) for word in open_jtalk.run_frontend(sentence)]
            if said := " ".join(filter(None, [*words, "".join(moras)])):
                sentences.append(said + ("?" if mark in ("?", "\uff1f") else "."))
    return sentences


def _phoneme_count(text: str) -> int:
    with _open_jtalk(text) as open_jtalk:
        return len(open_jtalk.g2p(text).split())


@contextmanager
def _open_jtalk(text: str, voice: str = JAPANESE_VOICE) -> Iterator[Any]:
    with redirect_stdout(sys.stderr):  # it prints its warnings, and standard output may be for the result
        try:
            import pyopenjtalk
        except ImportError:
            extra = 'needs ringtest\'s "japanese" extra: pip install pyopenjtalk-plus'
            raise InputError(f"the voice {voice} {extra}") from None
        try:
            yield pyopenjtalk
        except (RuntimeError, ValueError) as error:
            raise InputError(f'the voice {voice} cannot say "{text}": {error}') from None
