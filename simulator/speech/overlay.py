"""What else is heard during a caller's own line: a sound, somebody else, or the caller turning away to speak."""

import numpy as np

from simulator.audio.dsp.levels import gain
from simulator.audio.samples import Span, samples_in
from simulator.languages import language_for
from simulator.spec.config.models import Models
from simulator.spec.errors import InputError
from simulator.spec.scenario.kokoro_voices import KOKORO_VOICE
from simulator.spec.scenario.persona import Persona
from simulator.spec.scenario.steps import Distraction, Overlay
from simulator.speech import sounds
from simulator.speech.cache import stored_clip
from simulator.speech.lines import RenderedLine, voiced_line

_AFTER_MS = 1000.0
_ANOTHER_PITCH = 4  # semitones


def distraction_clip(other: Distraction, persona: Persona, rate: int, models: Models | None) -> RenderedLine:
    if other.sound:
        return sounds.distraction(other.sound, rate, persona.language_code)
    return voiced_line(other.words, speaker_of(other, persona), rate, models)


def speaker_of(other: Distraction, persona: Persona) -> Persona:
    return persona if other.aside else _bystander_of(persona)


def with_overlay(
    line: RenderedLine, meanwhile: Overlay, persona: Persona, rate: int, models: Models | None
) -> RenderedLine:
    clip = distraction_clip(meanwhile, persona, rate, models)
    other, signal, pauses = clip.signal * np.float32(gain(meanwhile.gain_db)), line.signal, line.pauses
    if meanwhile.aside:
        first, start = pauses[0], pauses[0].end
        signal = np.concatenate([signal[:start], other, signal[first.start :]])
        pauses = (first, *(pause.shifted(first.length + len(other)) for pause in pauses))
    else:
        start = samples_in(_AFTER_MS if meanwhile.after is None else meanwhile.after, rate)
        if (beyond := start + len(other) - len(signal)) > 0:
            raise InputError(
                f'"{meanwhile.text}" would end {beyond / rate:.1f} s after the line that it is "meanwhile" in. '
                'Lower its "after", or lengthen the line.'
            )
        signal = signal + np.pad(other, (start, -beyond))
    return RenderedLine(*stored_clip(signal), pauses, Span(start, start + len(other)))


def _bystander_of(persona: Persona) -> Persona:
    """Where the language lists no other voice, it is the caller's own at another pitch."""
    voices = language_for(persona.language_code).bystander_voices if persona.language_code else ()
    is_kokoro = KOKORO_VOICE.fullmatch  # a large model, which no other caller should need for this
    usable = (voice for voice in voices if is_kokoro(persona.voice) or not is_kokoro(voice))
    if other := next((voice for voice in usable if voice != persona.voice), None):
        return Persona(voice=other)
    shift = -_ANOTHER_PITCH if persona.pitch_semitones >= 0 else _ANOTHER_PITCH
    return persona.model_copy(update={"pitch_semitones": persona.pitch_semitones + shift, "gain_db": 0.0})
