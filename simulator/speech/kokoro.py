"""Kokoro's voices: one model, and a small file for each voice."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simulator.audio.samples import Signal
from simulator.processes import usable_cores
from simulator.spec.errors import InputError, unknown
from simulator.spec.readers import named_file, text_of_error
from simulator.spec.scenario.kokoro_voices import PUBLISHED, own_locale
from simulator.speech.cache import cached_clip
from simulator.speech.downloads import HubFiles, files_from_hub
from simulator.speech.interfaces import Voice, VoiceAudio
from simulator.speech.kokoro_phonemes import phonemes_by_sentence
from simulator.speech.local_models import in_voices_folder, onnx_session

_REPOSITORY, _COMMIT = "onnx-community/Kokoro-82M-v1.0-ONNX", "1939ad2a8e416c0acfeecc08a694d14ef25f2231"
_TOKENIZER, _NETWORK = "tokenizer.json", "onnx/model.onnx"
_MODEL = HubFiles(
    _REPOSITORY, _COMMIT, (_TOKENIZER, _NETWORK), "679538d2dd2b3eebfdf696fe5e04bf04019fdb5ce32258b508929cd275265d5f"
)
_RATE = 24_000
_MOST_THREADS = 4  # it renders during calls, and must not use up a container's share of a large host
_STYLE_SHAPE = (510, 1, 256)  # a voice has one style for each length of sentence
_MAX_PHONEMES = 300  # it takes 510, but rushes through a sentence that is nearly so long


class _Model(NamedTuple):
    session: Any
    ids: dict[str, int]  # of the phonemes


class Kokoro(Voice):
    """`name` is a voice of Kokoro's repository, or NAME.bin in RINGTEST_VOICES."""

    sets_speed = True
    is_slow = True

    def say(self, text: str, speed: float) -> VoiceAudio:
        file, revision = _voice_file(self.name), self.revision()

        def sentence(phonemes: str) -> Signal:
            """Kept as it came, since it is slow to make, and a line is wanted at several rates and levels."""
            return cached_clip(["kokoro", phonemes, revision, speed], lambda: _sentence(phonemes, file, speed))[1]

        return VoiceAudio(list(map(sentence, self._phonemes(text))), _RATE)

    def fits(self, text: str) -> bool:
        return all(len(phonemes) <= _MAX_PHONEMES for phonemes in self._phonemes(text))

    def revision(self) -> str:
        """A folder's copy of a voice and the hub's share their clips."""
        return f"{_COMMIT} {hashlib.sha256(_styles(_voice_file(self.name)).tobytes()).hexdigest()}"

    def prepare(self) -> None:
        _styles(_voice_file(self.name))
        self._phonemes("1")
        _model()

    def _phonemes(self, text: str) -> list[str]:
        return phonemes_by_sentence(text, self._locale(), f"kokoro:{self.name}")

    def _locale(self) -> str:
        """A plain "en" keeps a British voice British, and gives a voice of another language American phonemes."""
        own = own_locale(self.name) or "en-us"
        language, _, region = (self.language or own).lower().replace("_", "-").partition("-")
        if language == "zh":  # it was trained on tone marks, which eSpeak does not write
            advice = 'Choose a Piper voice such as zh_CN-huayan-medium, or set the persona\'s "language".'
            raise InputError(f"the voice kokoro:{self.name} cannot speak Chinese in ringtest. {advice}")
        if not region and own.startswith(language):
            return own
        if language == "en":
            return "en-gb" if region in ("gb", "uk", "in", "ie", "au", "nz", "za") else "en-us"
        if language == "es" and region not in ("", "es"):
            return "es-419"
        return "pt-br" if language == "pt" and region != "pt" else language


def _sentence(phonemes: str, voice_file: Path, speed: float) -> Signal:
    session, ids = _model()
    tokens = [ids[each] for each in phonemes if each in ids]
    inputs = {
        "input_ids": np.array([[0, *tokens, 0]], np.int64),
        "style": _styles(voice_file)[max(0, len(tokens) - 1)],
        "speed": np.array([speed], np.float32),
    }
    return np.clip(np.asarray(session.run(None, inputs)[0], np.float32).ravel(), -1, 1)


def why_unknown(name: str) -> str | None:
    """It makes no request."""
    if name in PUBLISHED or in_voices_folder(f"{name}.bin"):
        return None
    return f"{unknown('Kokoro voice', name, PUBLISHED)} Or put {name}.bin in RINGTEST_VOICES."


def _voice_file(name: str) -> Path:
    if own := in_voices_folder(f"{name}.bin"):
        return own
    if why := why_unknown(name):
        raise InputError(why)
    if_offline = f"put {name}.bin in a folder, and set RINGTEST_VOICES to it"
    files = HubFiles(_REPOSITORY, _COMMIT, (f"voices/{name}.bin",), is_small=True)
    return files_from_hub(files, f'the voice "kokoro:{name}"', if_offline) / f"{name}.bin"


def _styles(file: Path) -> Signal:
    size = 4 * int(np.prod(_STYLE_SHAPE))
    if file.stat().st_size != size:
        where = f"huggingface.co/{_REPOSITORY}/tree/main/voices"
        raise InputError(f"{named_file(file)}: is not a Kokoro voice, which has {size:,} bytes. Get it from {where}.")
    return np.fromfile(file, "<f4").reshape(_STYLE_SHAPE)


@cache
def _model() -> _Model:
    own = in_voices_folder(f"kokoro/{_NETWORK}")
    if_offline = f"put its {_TOKENIZER} and {_NETWORK} in a folder named kokoro, inside RINGTEST_VOICES"
    folder = own.parents[1] if own else files_from_hub(_MODEL, "the Kokoro model", if_offline)
    try:
        session = onnx_session(folder / _NETWORK, min(_MOST_THREADS, usable_cores()))
        return _Model(session, json.loads((folder / _TOKENIZER).read_bytes())["model"]["vocab"])
    except Exception as error:  # onnxruntime's errors share no base class
        why = text_of_error(error, folder)
        raise InputError(f"{named_file(folder)}: does not hold Kokoro's {_TOKENIZER} and {_NETWORK}: {why}") from None
