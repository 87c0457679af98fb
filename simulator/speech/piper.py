"""Piper's voices. Piper is GPL, so this module runs only in the rendering process."""

import json
import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from simulator.audio.samples import Signal
from simulator.spec.errors import InputError
from simulator.spec.loading.file_names import is_text
from simulator.spec.scenario.persona import PIPER_VOICE
from simulator.speech.downloads import files_from_hub
from simulator.speech.splitting import MAX_PHONEMES

if TYPE_CHECKING:
    from piper import PiperVoice

VOICES_REPOSITORY = "rhasspy/piper-voices"

# Some voices fall apart on a very short line: en_US-norman-medium takes 2.6 s over "Yes."
_LONGEST_LEAD_S, _LONGEST_PHONEME_S = 0.8, 0.16
_MAX_WORD_PHONEMES = 150  # eSpeak drops the end of a word that is a little longer


def synthesise(text: str, voice_name: str, stretch: float) -> tuple[list[Signal], int]:
    """One signal for each sentence, and their sample rate. The same arguments give the same audio."""
    config = _load(voice_name).config
    # A phoneme lasts at least one frame, so the length follows only about two thirds of the scale.
    length_scale = config.length_scale * max(0.2, 1 + (stretch - 1) * (1.5 if stretch < 1 else 1.15))
    sentences = []
    for phonemes in _phonemes_by_sentence(text, voice_name):
        sentences.append(_sentence(phonemes, voice_name, length_scale))
        seconds = len(sentences[-1]) / config.sample_rate
        if seconds > (_LONGEST_LEAD_S + _LONGEST_PHONEME_S * len(phonemes)) * max(1, length_scale):
            raise InputError(f'the voice {voice_name} only babbles for "{text}". Reword it, or choose another voice.')
    return sentences, config.sample_rate


def fits(text: str, voice_name: str) -> bool:
    """Whether it can be said whole, and in little memory."""
    sentences = _phonemes_by_sentence(text, voice_name)
    words = (word for phonemes in sentences for word in "".join(phonemes).split())
    if _load(voice_name).config.phoneme_type == "espeak" and any(len(word) > _MAX_WORD_PHONEMES for word in words):
        return False
    return all(len(phonemes) <= MAX_PHONEMES for phonemes in sentences)


def _phonemes_by_sentence(text: str, voice_name: str) -> list[tuple[str, ...]]:
    try:
        return [tuple(phonemes) for phonemes in _load(voice_name).phonemize(text) if phonemes]
    except ImportError as error:
        raise InputError(f"the voice {voice_name} needs a package that is not installed: {error}") from None


@lru_cache(maxsize=100)  # a SIP call's lines are wanted at two rates. Whole lines could fill gigabytes.
def _sentence(phonemes: tuple[str, ...], voice_name: str, length_scale: float) -> Signal:
    from piper import SynthesisConfig

    voice = _load(voice_name)
    config = SynthesisConfig(length_scale=length_scale, noise_scale=0, noise_w_scale=0)
    audio = voice.phoneme_ids_to_audio(voice.phonemes_to_ids(list(phonemes)), config)
    return np.clip(np.asarray(audio, np.float32), -1, 1)


def warm_up(voice_name: str) -> None:
    if PIPER_VOICE.fullmatch(voice_name) or voice_name.endswith(".onnx"):
        synthesise("Good morning to you.", voice_name, 1)


@lru_cache(maxsize=3)
def _load(name: str) -> "PiperVoice":
    import onnxruntime
    from piper import PiperConfig, PiperVoice

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # live calls need those cores
    model = Path(name) if name.endswith(".onnx") else find_model(name)
    try:
        config = PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes()))
        source = str(model) if is_text(str(model)) else model.read_bytes()  # onnxruntime takes only a UTF-8 path
        return PiperVoice(onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"]), config)
    except Exception as error:  # onnxruntime's errors share no base class
        raise InputError(f"{model}: is not a Piper voice with its .onnx.json beside it: {error}") from None


def find_model(name: str) -> Path:
    folder = os.environ.get("RINGTEST_VOICES")
    if folder and (model := Path(folder, f"{name}.onnx")).is_file():
        return model
    parts = PIPER_VOICE.fullmatch(name)
    assert parts is not None
    model_file = f"{parts['language']}/{parts['locale']}/{parts['name']}/{parts['quality']}/{name}.onnx"
    if_offline = f"put {name}.onnx and {name}.onnx.json in a folder, and set RINGTEST_VOICES to it"
    files = (f"{model_file}.json", model_file)
    return files_from_hub(VOICES_REPOSITORY, files, f'the voice "{name}"', if_offline) / f"{name}.onnx"
