"""Finds the Whisper model that the language needs or the environment names, and downloads it if need be."""

import os
import sys
from pathlib import Path

from simulator.languages import language_for
from simulator.speech.downloads import HubFiles, NotOnTheHub, cached_folder, files_from_hub
from simulator.speech.whisper_conversion import OPENAI_FILES, converted

MODEL_VARIABLE = "RINGTEST_WHISPER"
LARGER_MODEL_VARIABLE = "RINGTEST_LARGER_WHISPER"
DEFAULT_LARGER_MODEL = "small"

# The commits of Systran/faster-whisper-SIZE, which is faster-whisper's own build, and of openai/whisper-SIZE.
_COMMITS = {
    "tiny": ("d90ca5fe260221311c53c58e660288d3deb8d356", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"),
    "base": ("ebe41f70d5b6dfa9166e2c581c45c9c0cfc57b66", "e37978b90ca9030d5170a5c07aadb050351a65bb"),
    "small": ("536b0662742c02347bc0e980a01041f333bce120", "973afd24965f72e36ca33b3055d56a652f456b4d"),
}
_PUBLISHED_FILES = ("config.json", "tokenizer.json", "vocabulary.txt", "model.bin")


def model_for(language: str | None) -> str:
    """The name of the model that transcribes the language."""
    return os.environ.get(MODEL_VARIABLE) or language_for(language).whisper


def larger_model(language: str | None = None) -> str | None:
    """The name of the model that is asked before the agent is blamed for what we may have misheard."""
    has_a_default = model_for(language) in ("tiny", "base")
    name = os.environ.get(LARGER_MODEL_VARIABLE) or (DEFAULT_LARGER_MODEL if has_a_default else "none")
    return None if name == "none" else name


def model_folder(name: str | None = None) -> Path:
    """The folder of that model, or of the one for English, in the format that faster-whisper loads."""
    name = name or model_for(None)
    is_larger = name == os.environ.get(LARGER_MODEL_VARIABLE) and name != model_for(None)
    variable = LARGER_MODEL_VARIABLE if is_larger else MODEL_VARIABLE
    if Path(name, "model.bin").is_file() and Path(name, "tokenizer.json").is_file():
        return Path(name)
    if Path(name, "model.safetensors").is_file():
        return converted(Path(name), name)
    if name in _COMMITS:
        return _pinned(name, variable)
    return _from_weights(HubFiles(name if "/" in name else f"openai/whisper-{name}", "main", OPENAI_FILES), variable)


def _pinned(size: str, variable: str) -> Path:
    """The published build. A mirror may carry only OpenAI's weights, and a machine that has those keeps to them."""
    published = HubFiles(f"Systran/faster-whisper-{size}", _COMMITS[size][0], _PUBLISHED_FILES)
    weights = HubFiles(f"openai/whisper-{size}", _COMMITS[size][1], OPENAI_FILES)
    if cached_folder(published) or not cached_folder(weights):
        try:
            return _downloaded(published, variable)
        except NotOnTheHub:
            print(f"The hub refuses {published.repository}, so {weights.repository} is converted.", file=sys.stderr)
    return _from_weights(weights, variable)


def _from_weights(weights: HubFiles, variable: str) -> Path:
    snapshot = _downloaded(weights, variable)
    return converted(snapshot, f"{weights.repository}@{snapshot.name[:8]}")


def _downloaded(model: HubFiles, variable: str) -> Path:
    if_offline = f"set {variable} to a folder that holds its {', '.join(model.files)}"
    return files_from_hub(model, f'the Whisper model "{model.repository}"', if_offline)
