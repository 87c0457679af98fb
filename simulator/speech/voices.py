"""A persona's voice saying a text, at its pace and pitch."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from simulator.audio.codecs.files import resample
from simulator.audio.dsp.pitch import voiced_semitones
from simulator.audio.samples import Signal
from simulator.spec.config.models import Models, Plugin, is_secret_option
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import JAPANESE_VOICE, PLUGIN_VOICE, STYLES, Persona
from simulator.speech import japanese, piper, plugins, synthetic
from simulator.speech.cache import cached_clip, file_identity
from simulator.speech.splitting import split_for_voice

# Piper spells these out as letters, and vendors differ.
_HUM = re.compile(r"(?<![\w'-])((?i:m+[- ]?hm+|hm{2,}|m{3,})|^(?i:mm|hm)(?=\W*$))(?![\w'-])[.,!?\u2026]*")
_PLUGIN_RATE = 24_000
_USUAL_PITCH_HZ = 150.0


@dataclass(frozen=True)
class Voice:
    name: str
    pace: float
    semitones: float
    language: str | None
    plugin: Plugin | None

    @classmethod
    def of(cls, persona: Persona, models: Models) -> "Voice":
        style, vendor = STYLES[persona.style], PLUGIN_VOICE.fullmatch(persona.voice)
        return cls(
            persona.voice,
            persona.pace * style.pace,
            persona.pitch_semitones + style.pitch_semitones,
            persona.language,
            models.voice_plugin(vendor["plugin"]) if vendor else None,
        )

    @property
    def identity(self) -> object:
        """All but pace and pitch that changes how it sounds. A new key does not."""
        if self.plugin:
            options = {name: value for name, value in self.plugin.options.items() if not is_secret_option(name)}
            return [self.name, self.language, options]
        return file_identity(self.name) if self.name.endswith(".onnx") else self.name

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
            raise InputError(f'the voice {self.name} cannot say "{text}"')
        return said

    def _sentences(self, text: str, rate: int) -> list[Signal]:
        # Playing speech faster raises its pitch, so it is first made that much longer.
        speed_up = 2 ** (self.semitones / 12)
        if self.plugin:
            speech = _with_tempo(self._from_vendor(text, self.plugin), self.pace / speed_up)
            return [resample(speech, _PLUGIN_RATE * speed_up, rate)]
        said: list[Signal] = []
        for piece in split_for_voice(text, self._fits):
            if self.name == JAPANESE_VOICE:
                sentences, voice_rate = japanese.synthesise(piece, speed_up / self.pace)
            else:
                sentences, voice_rate = piper.synthesise(piece, self.name, stretch=speed_up / self.pace)
            said += [resample(sentence, voice_rate * speed_up, rate) for sentence in sentences]
        return said

    def _fits(self, text: str) -> bool:
        return japanese.fits(text) if self.name == JAPANESE_VOICE else piper.fits(text, self.name)

    def _from_vendor(self, text: str, plugin: Plugin) -> Signal:
        """Kept as it came, since a vendor charges for each request and never says a line the same way twice."""

        def request() -> Signal:
            speech, rate = plugins.synthesise(text, plugin, self.name.partition(":")[2], self.language)
            if not speech.any():
                raise InputError(f'the voice {self.name} gave only silence for "{text}"')
            return resample(speech, rate, _PLUGIN_RATE)

        return cached_clip(["vendor", text, self.identity], request)[1]

    def __hash__(self) -> int:
        return hash((self.name, self.pace, self.semitones))


@lru_cache(maxsize=20)
def _pitch_hz(voice: Voice) -> float:
    sample = "I would like to know when you are open on Monday morning and how I may find you."
    semitones = voiced_semitones(np.concatenate(voice.say(sample, 8000)), 8000)
    return float(2 ** (np.median(semitones) / 12)) if len(semitones) else _USUAL_PITCH_HZ


def _with_tempo(speech: Signal, tempo: float) -> Signal:
    """At the same pitch. FFmpeg's filter goes down to a half, so there are two of them."""
    if abs(tempo - 1) < 0.005:
        return speech
    import av

    graph = av.filter.Graph()
    source = graph.add_abuffer(
        sample_rate=_PLUGIN_RATE, format="flt", layout="mono", time_base=Fraction(1, _PLUGIN_RATE)
    )
    steps = [tempo] if tempo >= 0.5 else [tempo**0.5] * 2
    graph.link_nodes(
        source, *(graph.add("atempo", f"{step:f}") for step in steps), graph.add("abuffersink")
    ).configure()
    frame = av.AudioFrame.from_ndarray(np.pad(speech, (0, _PLUGIN_RATE // 4))[None], format="flt", layout="mono")
    frame.sample_rate = _PLUGIN_RATE
    graph.push(frame)
    graph.push(None)
    pieces = []
    while True:
        try:
            pieces.append(graph.pull().to_ndarray()[0])
        except EOFError:
            return np.concatenate(pieces).astype(np.float32)
