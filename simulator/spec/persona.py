"""Who is calling, and from where."""

import re
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from simulator.spec.document import Strict, key_error
from simulator.spec.errors import unknown
from simulator.spec.references import BedName, resolve_file
from simulator.spec.units import Milliseconds

PIPER_VOICE = re.compile(r"(?P<locale>(?P<language>[a-z]{2,3})_[A-Z]{2})-(?P<name>\w+)-(?P<quality>\w+)")


class Style(NamedTuple):
    """Piper has no emotion, so a style only shifts pace, pitch and level."""

    pace: float
    pitch_semitones: float
    gain_db: float


STYLES = {
    "neutral": Style(1.0, 0.0, 0.0),
    "impatient": Style(1.05, 0.5, 2.0),
    "angry": Style(1.08, 1.5, 4.0),
    "calm": Style(0.95, -0.5, -1.0),
    "hesitant": Style(0.88, 0.0, -4.0),
}


def _check_voice(voice: str, info: ValidationInfo) -> str:
    if voice.endswith(".onnx"):
        return resolve_file(voice, info)
    if not PIPER_VOICE.fullmatch(voice):
        raise ValueError(f'"{voice}" is not a Piper voice. Write a name like en_US-john-medium, or an .onnx file.')
    return voice


def _check_style(style: str) -> str:
    if style not in STYLES:
        raise ValueError(unknown("style", style, STYLES))
    return style


def _bed_alone(data: Any) -> Any:
    return {"bed": data} if isinstance(data, str) else data


class Noise(Strict):
    bed: BedName
    snr_db: float = Field(15.0, ge=-20, le=80)


NoiseOrBed = Annotated[Noise, BeforeValidator(_bed_alone)]


class Persona(Strict):
    name: str = "default"
    voice: Annotated[str, AfterValidator(_check_voice)] = "en_US-john-medium"
    language: str | None = None
    pace: float = Field(1.0, ge=0.5, le=2)
    pitch_semitones: float = Field(0.0, ge=-6, le=6)
    style: Annotated[str, AfterValidator(_check_style)] = "neutral"
    reaction: Milliseconds = 0.0
    noise: NoiseOrBed = Noise(bed="none")
    about: str = ""

    @property
    def language_code(self) -> str | None:
        """Such as "en". The agent is taken to answer in it."""
        if self.language:
            return re.split("[-_]", self.language.lower())[0]
        voice = PIPER_VOICE.match(Path(self.voice).name)
        return voice["language"] if voice else None

    @model_validator(mode="after")
    def _voice_speaks_the_language(self) -> Self:
        voice = PIPER_VOICE.fullmatch(self.voice)
        if voice and self.language_code != voice["language"]:
            raise key_error("language", f'the voice {self.voice} does not speak "{self.language}". Choose another.')
        return self
