"""Piper's voices. Piper is GPL, so this module runs only in the rendering process."""

import json
import re
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from simulator.audio.samples import Signal
from simulator.spec.errors import InputError
from simulator.spec.readers import named_file, text_of_error
from simulator.spec.scenario.persona import PIPER_VOICE
from simulator.speech.cache import file_identity
from simulator.speech.downloads import HubFiles, files_from_hub
from simulator.speech.interfaces import Voice, VoiceAudio
from simulator.speech.local_models import in_voices_folder, onnx_session
from simulator.speech.splitting import MAX_PHONEMES

if TYPE_CHECKING:
    from piper import PiperVoice
    from piper.phonemize_espeak import EspeakPhonemizer

_REPOSITORY, _COMMIT = "rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413"
# The built-in personas' voices at that commit: cat NAME.onnx.json NAME.onnx | sha256sum
_SHA256 = {
    "en_GB-cori-high": "6475166d5cc383be2596c007edbc207a7b780d9f615806e5ba808a331d1306db",
    "en_US-john-medium": "83b142726a1d9f844f3b5a24b1c08d34c6f67de656d03e7d9c280d1d221f85df",
    "en_US-kristin-medium": "94a927a8bfd246fac4c66808f939d6a86dcb055ffa884f490e577f0d4ceead4d",
    "en_US-ljspeech-medium": "dc7fda91dc5f8cf5940c32384d7d2e30b1387c1ca48c201e8991e084efdc4302",
}

# Some voices fall apart on a very short line: en_US-norman-medium takes 2.6 s over "Yes."
_LONGEST_LEAD_S, _LONGEST_PHONEME_S = 0.8, 0.16
_MAX_WORD_PHONEMES = 150  # eSpeak drops the end of a word that is a little longer


class Piper(Voice):
    """`name` is a voice of Piper's repository or of RINGTEST_VOICES, or the path of an .onnx file."""

    sets_speed = True

    def say(self, text: str, speed: float) -> VoiceAudio:
        return synthesise(text, self.name, stretch=1 / speed, speaker=self._speaker())

    def fits(self, text: str) -> bool:
        """Whether the text can be said whole, and in little memory."""
        sentences = _phonemes_by_sentence(text, self.name)
        words = (word for phonemes in sentences for word in "".join(phonemes).split())
        if _load(self.name).config.phoneme_type == "espeak" and any(len(word) > _MAX_WORD_PHONEMES for word in words):
            return False
        return all(len(phonemes) <= MAX_PHONEMES for phonemes in sentences)

    def revision(self) -> str:
        own = _own_model(self.name)
        return str([file_identity(file) for file in (str(own), f"{own}.json")]) if own else _COMMIT

    def prepare(self) -> None:
        for phonemes in _phonemes_by_sentence("Good morning to you.", self.name):
            _sentence(phonemes, self.name, 1, self._speaker())  # the first takes longest

    def _speaker(self) -> int | None:
        """A name wins over a position, since some voices name their speakers by numbers."""
        if (wanted := self.options.get("speaker")) is None:
            return None
        config, wanted = _load(self.name).config, str(wanted)
        if config.num_speakers == 1:
            raise InputError(f'the voice {self.name} has only one speaker. Remove the persona\'s "speaker".')
        if wanted in config.speaker_id_map:
            return config.speaker_id_map[wanted]
        if re.fullmatch("[0-9]+", wanted) and int(wanted) < config.num_speakers:
            return int(wanted)
        names = ", ".join(islice(config.speaker_id_map, 3))
        advice = f"Give a name from its .onnx.json, such as {names}, or a number from 0 to {config.num_speakers - 1}."
        raise InputError(f'the voice {self.name} has no speaker "{wanted}". {advice}')


def synthesise(text: str, voice_name: str, stretch: float, speaker: int | None = None) -> VoiceAudio:
    """The same arguments give the same audio."""
    config = _load(voice_name).config
    # A phoneme lasts at least one frame, so the length follows only about two thirds of the scale.
    length_scale = config.length_scale * max(0.2, 1 + (stretch - 1) * (1.5 if stretch < 1 else 1.15))
    sentences = []
    for phonemes in _phonemes_by_sentence(text, voice_name):
        sentences.append(_sentence(phonemes, voice_name, length_scale, speaker))
        seconds = len(sentences[-1]) / config.sample_rate
        if seconds > (_LONGEST_LEAD_S + _LONGEST_PHONEME_S * len(phonemes)) * max(1, length_scale):
            raise InputError(f'the voice {voice_name} only babbles for "{text}". Reword it, or choose another voice.')
    return VoiceAudio(sentences, config.sample_rate)


def espeak_phonemes(text: str, language: str, voice_name: str) -> list[str]:
    """Each sentence in IPA, from the eSpeak that comes with Piper."""
    try:
        sentences = _espeak().phonemize(language, text)
    except RuntimeError:
        raise InputError(f'the voice {voice_name} cannot speak "{language}", which eSpeak does not know') from None
    return ["".join(phonemes).replace("c\u0327", "\u00e7") for phonemes in sentences if phonemes]


@cache
def _espeak() -> "EspeakPhonemizer":
    from piper.phonemize_espeak import EspeakPhonemizer

    return EspeakPhonemizer()


def _phonemes_by_sentence(text: str, voice_name: str) -> list[tuple[str, ...]]:
    try:
        return [tuple(phonemes) for phonemes in _load(voice_name).phonemize(text) if phonemes]
    except ImportError as error:
        why = text_of_error(error)
        raise InputError(f"the voice {voice_name} needs a package that is not installed: {why}") from None


@lru_cache(maxsize=100)  # a SIP call's lines are wanted at two rates. Whole lines could fill gigabytes.
def _sentence(phonemes: tuple[str, ...], voice_name: str, length_scale: float, speaker: int | None) -> Signal:
    from piper import SynthesisConfig

    voice = _load(voice_name)
    config = SynthesisConfig(speaker_id=speaker, length_scale=length_scale, noise_scale=0, noise_w_scale=0)
    audio = voice.phoneme_ids_to_audio(voice.phonemes_to_ids(list(phonemes)), config)
    return np.clip(np.asarray(audio, np.float32), -1, 1)


@lru_cache(maxsize=3)
def _load(name: str) -> "PiperVoice":
    from piper import PiperConfig, PiperVoice

    model = find_model(name)
    try:
        config = PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes()))
        return PiperVoice(onnx_session(model), config)
    except Exception as error:  # onnxruntime's errors share no base class
        why = text_of_error(error, model)
        raise InputError(f"{named_file(model)}: is not a Piper voice with its .onnx.json beside it: {why}") from None


def find_model(name: str) -> Path:
    if own := _own_model(name):
        return own
    if not (parts := PIPER_VOICE.fullmatch(name)):
        raise InputError(f'"{name}" is not a Piper voice. Write one like en_US-john-medium.')
    model_file = f"{parts['language']}/{parts['locale']}/{parts['name']}/{parts['quality']}/{name}.onnx"
    if_offline = f"put {name}.onnx and {name}.onnx.json in a folder, and set RINGTEST_VOICES to it"
    model = HubFiles(_REPOSITORY, _COMMIT, (f"{model_file}.json", model_file), _SHA256.get(name))
    return files_from_hub(model, f'the voice "{name}"', if_offline) / f"{name}.onnx"


def _own_model(name: str) -> Path | None:
    return Path(name) if name.endswith(".onnx") else in_voices_folder(f"{name}.onnx")
