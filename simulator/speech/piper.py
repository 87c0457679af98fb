"""Piper's voices. Piper is GPL, so this module runs only in the rendering process."""

import json
import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from simulator.audio.samples import Signal
from simulator.spec.errors import InputError
from simulator.spec.file_names import is_text
from simulator.spec.persona import PIPER_VOICE
from simulator.speech.downloads import files_from_hub

if TYPE_CHECKING:
    from piper import PiperVoice

VOICES_REPOSITORY = "rhasspy/piper-voices"

# Some voices fall apart on a very short line: en_US-norman-medium takes 2.6 s over "Yes."
_LONGEST_LEAD_S, _LONGEST_PHONEME_S = 0.8, 0.16


@lru_cache(maxsize=100)  # a SIP call's lines are wanted at two rates
def synthesise(text: str, voice_name: str, stretch: float) -> tuple[list[Signal], int]:
    """One signal for each sentence, and their sample rate. The same arguments give the same audio."""
    from piper import SynthesisConfig

    voice = _load(voice_name)
    # A phoneme lasts at least one frame, so the length follows only about two thirds of the scale.
    length_scale = voice.config.length_scale * max(0.2, 1 + (stretch - 1) * (1.5 if stretch < 1 else 1.15))
    config = SynthesisConfig(length_scale=length_scale, noise_scale=0, noise_w_scale=0, normalize_audio=False)
    try:
        chunks = list(voice.synthesize(text, config))
    except ImportError as error:
        raise InputError(f"the voice {voice_name} needs a package that is not installed: {error}") from None
    for chunk in chunks:
        seconds = len(chunk.audio_float_array) / chunk.sample_rate
        if seconds > (_LONGEST_LEAD_S + _LONGEST_PHONEME_S * len(chunk.phonemes)) * max(1, length_scale):
            raise InputError(f'the voice {voice_name} only babbles for "{text}". Reword it, or choose another voice.')
    return [np.asarray(chunk.audio_float_array, np.float32) for chunk in chunks], voice.config.sample_rate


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
