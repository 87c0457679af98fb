"""Who is calling, and from where."""

import re
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from simulator.languages import all_languages, language_for
from simulator.spec.config.models import PLUGIN_NAME
from simulator.spec.errors import unknown
from simulator.spec.loading.document import OneOrMore, Strict, key_error
from simulator.spec.loading.references import BedName, resolve_voice
from simulator.spec.scenario.kokoro_voices import KOKORO_VOICE, own_locale
from simulator.spec.units import Milliseconds, Share

PIPER_VOICE = re.compile(r"(?P<locale>(?P<language>[a-z]{2,3})_[A-Z]{2})-(?P<name>\w+)-(?P<quality>\w+)")
# Some vendors put the voice in a URL's path, so it has no slash.
PLUGIN_VOICE = re.compile(rf"(?P<plugin>{PLUGIN_NAME}):(?P<voice>\w[\w .:-]{{0,200}})")
JAPANESE_VOICE = "openjtalk"
MAX_HESITATIONS = 0.3
SPEECH_LEVEL_DB = -22.0  # active level in dBFS: about that of a phone network, with room for peaks

Habit = Literal["corrects-itself", "groups-digits", "spells-names", "trails-off"]
Phone = Literal["clear", "muffled", "distant"]
HABITS_WITH_WORDS = ("corrects-itself", "spells-names")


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
        return resolve_voice(voice, info)
    if not (voice == JAPANESE_VOICE or PIPER_VOICE.fullmatch(voice) or PLUGIN_VOICE.fullmatch(voice)):
        raise ValueError(
            f'"{voice}" is not a voice. Write a Piper voice like en_US-john-medium, a Kokoro voice like '
            f"kokoro:af_heart, an .onnx file, {JAPANESE_VOICE} for Japanese, "
            "or a livekit-agents plugin and its voice, like elevenlabs:VOICE_ID."
        )
    return voice


def _language_of(voice: str) -> str | None:
    named = PIPER_VOICE.match(voice)
    return "ja" if voice == JAPANESE_VOICE else named["language"] if named else None


def _code_for_a_name(language: str) -> str:
    """`--language` takes "Spanish" too. The language files are read only for what is no code."""
    if len(language) <= 3 or not language.isalpha():
        return language
    return next((each.code for each in all_languages() if each.name.lower() == language.lower()), language)


def _check_style(style: str) -> str:
    if style not in STYLES:
        raise ValueError(unknown("style", style, STYLES))
    return style


class Noise(Strict):
    shorthand = "bed"

    bed: BedName
    snr_db: float = Field(15.0, ge=-20, le=80)


class Persona(Strict):
    name: str = "default"
    voice: Annotated[str, AfterValidator(_check_voice)] = "en_US-john-medium"
    speaker: Annotated[str, Field(min_length=1, max_length=100, coerce_numbers_to_str=True)] | None = None
    language: Annotated[str, AfterValidator(_code_for_a_name)] | None = None
    pace: float = Field(1.0, ge=0.5, le=2)
    pitch_semitones: float = Field(0.0, ge=-6, le=6)
    gain_db: float = Field(0.0, ge=-30, le=10)
    hesitations: Share = 0.0  # the chance of one at each word
    style: Annotated[str, AfterValidator(_check_style)] = "neutral"
    reaction: Milliseconds = 0.0
    noise: Noise = Noise(bed="none")
    habits: OneOrMore[Habit] = Field(default_factory=list)
    phone: Phone = "clear"
    about: str = ""
    tags: dict[str, Annotated[str, Field(max_length=100)]] = Field(default_factory=dict, max_length=20)

    @property
    def language_code(self) -> str | None:
        """A code such as "en". The agent is assumed to answer in the same language."""
        if self.language:
            return re.split("[-_]", self.language.lower())[0]
        if (kokoro := KOKORO_VOICE.fullmatch(self.voice)) and (locale := own_locale(kokoro["name"])):
            return locale[:2]  # which "language" can change, unlike a Piper voice's
        return _language_of(Path(self.voice).name)

    @model_validator(mode="after")
    def _voice_speaks_the_language(self) -> Self:
        own = None if self.voice.endswith(".onnx") else _language_of(self.voice)
        if own and self.language_code != own:
            advice = f'Write "{own}", or choose another voice.'
            raise key_error("language", f'the voice {self.voice} does not speak "{self.language}". {advice}')
        return self

    @model_validator(mode="after")
    def _has_speakers(self) -> Self:
        name = self.voice.removeprefix("piper:")
        if self.speaker and not (name.endswith(".onnx") or PIPER_VOICE.fullmatch(name)):
            raise key_error("speaker", f"is for a Piper voice that has several, and {self.voice} is not Piper's")
        return self

    @model_validator(mode="after")
    def _has_words_for_its_habits(self) -> Self:
        habit = next((each for each in self.habits if each in HABITS_WITH_WORDS), None)
        if habit and not language_for(self.language_code).habits:
            known = ", ".join(each.code for each in all_languages() if each.habits)
            raise key_error("habits", f'{habit} needs a "language" among {known}. In another, write it into the lines.')
        return self

    @model_validator(mode="after")
    def _can_hesitate(self) -> Self:
        if self.hesitations > MAX_HESITATIONS:
            raise key_error("hesitations", f"must be at most {MAX_HESITATIONS:.0%} of the words")
        if self.hesitations and self.language_code not in (codes := [e.code for e in all_languages() if e.hesitation]):
            known = ", ".join(codes)
            raise key_error("hesitations", f'needs a "language" among {known}. In another, write them into the lines.')
        return self
