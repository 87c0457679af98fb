"""Finds the lines that are yet to be rendered, and checks their voice and their text without rendering them all."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from simulator.spec.config.models import Models
from simulator.spec.scenario.steps import split_at_pauses
from simulator.speech import plugins
from simulator.speech.cache import NotCached, leasing, only_from_the_cache
from simulator.speech.lines import VoicedText, voiced_line
from simulator.speech.splitting import split_for_voice
from simulator.speech.voices import PersonaVoice, prepare_voice


class Unrendered(NamedTuple):
    line: VoicedText
    is_slow: bool  # its voice takes about as long to render it as to say it


def check_voice(lines: Sequence[VoicedText], rates: Sequence[int], models: Models) -> list[Unrendered]:
    """The lines are all in one voice, which is not loaded if the cache has them. Raises InputError."""
    voice = PersonaVoice.of(lines[0].persona, models)
    missing = [line for line in lines if not (line.is_cacheable and _is_cached(line, rates, models))]
    for line in missing:
        _check_text(line.text, voice)
    cacheable = [line for line in missing if line.is_cacheable]
    if cacheable and not voice.voice.is_slow:  # only a request shows that a vendor takes the key and has the voice
        render_line(min(cacheable, key=lambda line: len(line.text)), rates, models)
    elif missing:
        prepare_voice(lines[0].persona, models)
    return [Unrendered(line, voice.voice.is_slow) for line in missing if line.text]


def render_line(line: VoicedText, rates: Sequence[int], models: Models) -> None:
    """Into the cache. Any other line is left for its script."""
    with leasing():
        for rate in rates if line.is_cacheable else ():
            voiced_line(line.text, line.persona, rate, models)


def _is_cached(line: VoicedText, rates: Sequence[int], models: Models) -> bool:
    try:
        with only_from_the_cache():
            for rate in rates:
                voiced_line(line.text, line.persona, rate, models)
    except NotCached:
        return False
    return True


def _check_text(text: str, voice: PersonaVoice) -> None:
    """To see whether a text fits, a local voice turns it into phonemes, which is all that needs the language."""
    for part in split_at_pauses(text)[0] if text else ():
        if not re.search(r"\w", part):
            raise voice.cannot_say(part)
        with plugins.speaking(voice.voice, part):
            list(split_for_voice(part, voice.voice.fits, voice.language))
