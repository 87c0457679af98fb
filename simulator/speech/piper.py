"""Piper's voices. Piper is GPL, so this module runs only in the rendering process."""

import os
import sys
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from simulator.audio.samples import Signal
from simulator.spec.errors import InputError
from simulator.spec.persona import PIPER_VOICE

if TYPE_CHECKING:
    from piper import PiperVoice

VOICES_REPOSITORY = "rhasspy/piper-voices"


@lru_cache(maxsize=100)  # a SIP call's lines are wanted at two rates
def synthesise(text: str, voice_name: str, stretch: float) -> tuple[list[Signal], int]:
    """One signal for each sentence, and their sample rate. The same arguments give the same audio."""
    from piper import SynthesisConfig

    voice = _load(voice_name)
    # A phoneme lasts at least one frame, so the length follows only about two thirds of the scale.
    length_scale = voice.config.length_scale * max(0.2, 1 + (stretch - 1) * (1.5 if stretch < 1 else 1.15))
    config = SynthesisConfig(length_scale=length_scale, noise_scale=0, noise_w_scale=0, normalize_audio=False)
    sentences = [np.asarray(chunk.audio_float_array, np.float32) for chunk in voice.synthesize(text, config)]
    return sentences, voice.config.sample_rate


@lru_cache(maxsize=3)
def _load(name: str) -> "PiperVoice":
    import onnxruntime
    from piper import PiperVoice

    onnxruntime.disable_telemetry_events()
    model = Path(name) if name.endswith(".onnx") else _find_model(name)
    try:
        return PiperVoice.load(model)
    except Exception as error:  # onnxruntime's errors share no base class
        raise InputError(f"{model}: is not a Piper voice with its .onnx.json beside it: {error}") from None


def _find_model(name: str) -> Path:
    folder = os.environ.get("RINGTEST_VOICES")
    if folder and (model := Path(folder, f"{name}.onnx")).is_file():
        return model
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    parts = PIPER_VOICE.fullmatch(name)
    assert parts is not None
    model_file = f"{parts['language']}/{parts['locale']}/{parts['name']}/{parts['quality']}/{name}.onnx"
    files = (f"{model_file}.json", model_file)
    found = [try_to_load_from_cache(VOICES_REPOSITORY, file) for file in files]
    if all(isinstance(path, str) for path in found):
        return Path(str(found[-1]))
    print(f"Downloading the voice {name} from huggingface.co", file=sys.stderr)
    try:
        return [Path(hf_hub_download(VOICES_REPOSITORY, file)) for file in files][-1]
    except Exception as error:  # the hub raises its HTTP client's errors as well as its own
        raise InputError(
            f'cannot get the voice "{name}" ({type(error).__name__}). Check its name at '
            f"huggingface.co/{VOICES_REPOSITORY}. With no network, put {name}.onnx and {name}.onnx.json "
            "in a folder, and set RINGTEST_VOICES to it."
        ) from None
