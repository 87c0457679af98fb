"""A persona's voice saying a text, at its pace and pitch."""

import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from simulator.audio.codecs.files import resample
from simulator.audio.dsp.pitch import voiced_semitones
from simulator.audio.samples import Signal
from simulator.spec.config.models import Models, is_secret_option
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import STYLES, Persona
from simulator.speech import plugins, synthetic
from simulator.speech.cache import cached_clip
from simulator.speech.interfaces import Voice, VoiceAudio
from simulator.speech.splitting import split_for_voice

# Piper spells these out as letters, and vendors differ.
_HUM = re.compile(r"(?<![\w'-])((?i:m+[- ]?hm+|hm{2,}|m{3,})|^(?i:mm|hm)(?=\W*$))(?![\w'-])[.,!?\u2026]*")
_STRETCH_RATE = 24_000
_USUAL_PITCH_HZ = 150.0


@dataclass(frozen=True)
class PersonaVoice:
    name: str
    pace: float
    semitones: float
    language: str | None
    voice: Voice = field(hash=False)

    @classmethod
    def of(cls, persona: Persona, models: Models) -> "PersonaVoice":
        style = STYLES[persona.style]
        return cls(
            persona.voice,
            persona.pace * style.pace,
            persona.pitch_semitones + style.pitch_semitones,
            persona.language_code,
            _voice_of(persona, models),
        )

    @property
    def identity(self) -> list[object]:
        """All but pace and pitch that changes how it sounds. A new API key does not."""
        options = {name: value for name, value in self.voice.options.items() if not is_secret_option(name)}
        with plugins.speaking(self.voice):
            revision = self.voice.revision()
        return [self.name, self.voice.language, options, *([str(revision)] if revision else [])]

    def say(self, text: str, rate: int) -> list[Signal]:
        """Its sentences and hums, each with whatever silence it came with."""
        said: list[Signal] = []
        for index, part in enumerate(_HUM.split(text)):
            if index % 2:
                hum = synthetic.hum(_pitch_hz(self), rate, assents=bool(re.match("(?i)m+[- ]?h", part)))
                said.append((0.1 * hum).astype(np.float32))
            elif re.search(r"\w", part):
                said += self._sentences(part.strip(), rate)
        if not said:
            raise self.cannot_say(text)
        return said

    def cannot_say(self, text: str) -> InputError:
        return InputError(f'the voice {self.name} cannot say "{text}"')

    def _sentences(self, text: str, rate: int) -> list[Signal]:
        # Playing speech faster raises its pitch, so it is first made that much longer.
        speed_up = 2 ** (self.semitones / 12)
        with plugins.speaking(self.voice, text):
            pieces = list(split_for_voice(text, self.voice.fits, self.language))
        spoken = (self._at_speed(piece, self.pace / speed_up) for piece in pieces)
        return [resample(each, speech.rate * speed_up, rate) for speech in spoken for each in speech.sentences]

    def _at_speed(self, text: str, speed: float) -> VoiceAudio:
        if self.voice.sets_speed:
            return plugins.synthesise(self.voice, text, speed)

        def request() -> Signal:
            sentences, rate = plugins.synthesise(self.voice, text, 1)
            if not any(each.any() for each in sentences):
                raise InputError(f'the voice {self.name} gave only silence for "{text}"')
            return resample(np.concatenate(sentences), rate, _STRETCH_RATE)

        # Kept as it came, since a vendor charges for each request and never says a line the same way twice.
        _, speech = cached_clip(["vendor", text, self.identity], request)
        return VoiceAudio([_with_tempo(speech, speed)], _STRETCH_RATE)


def prepare_voice(persona: Persona, models: Models) -> None:
    """Downloads and loads its model, if it has one."""
    voice = _voice_of(persona, models)
    with plugins.speaking(voice):
        voice.prepare()


def _voice_of(persona: Persona, models: Models) -> Voice:
    voice = plugins.voice_named(persona.voice, persona.language, models)
    return replace(voice, options={**voice.options, "speaker": persona.speaker}) if persona.speaker else voice


@lru_cache(maxsize=20)
def _pitch_hz(voice: PersonaVoice) -> float:
    sample = "I would like to know when you are open on Monday morning and how I may find you."
    semitones = voiced_semitones(np.concatenate(voice.say(sample, 8000)), 8000)
    return float(2 ** (np.median(semitones) / 12)) if len(semitones) else _USUAL_PITCH_HZ


def _with_tempo(speech: Signal, tempo: float) -> Signal:
    """Time-stretches at the same pitch. FFmpeg's atempo goes down only to 0.5, so a slower tempo takes two."""
    if abs(tempo - 1) < 0.005:
        return speech
    import av

    graph = av.filter.Graph()
    time_base = Fraction(1, _STRETCH_RATE)
    source = graph.add_abuffer(sample_rate=_STRETCH_RATE, format="flt", layout="mono", time_base=time_base)
    steps = [tempo] if tempo >= 0.5 else [tempo**0.5] * 2
    filters = [graph.add("atempo", f"{step:f}") for step in steps]
    graph.link_nodes(source, *filters, graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(np.pad(speech, (0, _STRETCH_RATE // 4))[None], format="flt", layout="mono")
    frame.sample_rate = _STRETCH_RATE
    graph.push(frame)
    graph.push(None)
    pieces = []
    while True:
        try:
            pieces.append(graph.pull().to_ndarray()[0])
        except EOFError:
            return np.concatenate(pieces).astype(np.float32)
