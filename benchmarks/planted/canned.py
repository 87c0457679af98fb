"""A recogniser, a model and a voice that cost almost no CPU and take a steady time, so that many calls fit at once.

PLANTED_VOICE  The folder that `render` has filled.
"""

import os
import re
import time
from collections.abc import Mapping
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.planted.race import Race
from examples import front_desk
from examples.bookings import Reply

_HEARING_S, _SPEAKING_S = 0.1, 0.05
_BREATH_S = 0.25
_REPLIES = (  # each has two sentences, and lasts about 5 s
    "We have nine airy rooms near the river. All of them come with a warm meal in the morning.",
    "You only need to give me your name. Then I will hold a room for you until the evening.",
    "Our garden is open all year round. Many of our guests enjoy a long walk there after dinner.",
    "The railway is ten minutes away. We can always arrange a driver when you are arriving.",
    "You may change your mind any time. There is no charge if you let us know a day before.",
    "The dining room opens early on Sunday. Families usually ring ahead for a window table.",
    "Every room has a view of the valley. The larger ones also have a balcony and a fireplace.",
)
IDLE_PROMPT = "Are you still there on the line?"
_SENTENCES = [each for text in (front_desk.GREETING, IDLE_PROMPT, *_REPLIES) for each in re.split(r"(?<=\.) ", text)]

_FRAME_S, _HOP_S = 0.032, 0.01
_BAND_EDGES_HZ = (100, 500, 1000, 1550, 2350, 3500)
# Measured on the default caller: 1.3 for a cough, 2.5 for "uh-huh", 4.2 for "ummm", and 5.4 to 7.7 for a sentence.
_SPEECH_VARIES_BY_DB = 4.7
_LONGEST_HUM_S = 1.5  # noise flattens the spectrum, and the recogniser must not be what fails in noise


def has_words(pcm: bytes, rate: int) -> bool:
    """The shape of the spectrum keeps changing in speech, and hardly does in a cough or a hum."""
    size = round(_FRAME_S * rate)
    signal = np.pad(np.frombuffer(pcm, np.int16), (0, size))
    power = np.abs(np.fft.rfft(sliding_window_view(signal, size)[:: round(_HOP_S * rate)] * np.hanning(size))) ** 2
    loud = power[power.sum(axis=1) >= power.sum(axis=1).max() / 100]
    edges = [round(hz * _FRAME_S) for hz in _BAND_EDGES_HZ]
    bands = 10 * np.log10(np.add.reduceat(loud, edges, axis=1)[:, :-1] + 1)
    varies_by = (bands - bands.mean(axis=1, keepdims=True)).std(axis=0).mean()
    return bool(varies_by >= _SPEECH_VARIES_BY_DB or len(loud) * _HOP_S > _LONGEST_HUM_S)


def hear(pcm: bytes, rate: int) -> str:
    time.sleep(_HEARING_S)
    return "Tell me more about that." if has_words(pcm, rate) else ""


def render(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for place, sentence in enumerate(_SENTENCES):
        (folder / f"{place}.pcm").write_bytes(front_desk.speak(sentence))


@cache
def _clip(sentence: str) -> bytes:
    audio = (Path(os.environ["PLANTED_VOICE"]) / f"{_SENTENCES.index(sentence)}.pcm").read_bytes()
    is_the_last = any(text.endswith(sentence) for text in (front_desk.GREETING, IDLE_PROMPT, *_REPLIES))
    return audio + bytes(0 if is_the_last else 2 * round(_BREATH_S * front_desk.SPEAKING_RATE))


def speak(text: str) -> bytes:
    """Pipecat asks for a whole reply, and LiveKit for each sentence."""
    time.sleep(_SPEAKING_S)
    return b"".join(map(_clip, re.split(r"(?<=\.) ", text.strip())))


class Replies:
    """In place of the examples' booking."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        self.race = Race(headers.get("X-Ringtest-Call", ""))
        self._replies = cycle(_REPLIES)

    def hear(self, _: str) -> None:
        pass

    def reply(self) -> Reply:
        return Reply("" if self.race.is_mute else next(self._replies))


def settings_from_the_environment(*names: str) -> dict[str, float]:
    """`stop_secs` is PLANTED_STOP_SECS. One that is not set is left out, so it keeps the framework's default."""
    return {name: float(value) for name in names if (value := os.environ.get(f"PLANTED_{name.upper()}"))}


def plant() -> None:
    """Replaces the examples' recogniser and voice."""
    vars(front_desk).update(hear=hear, speak=speak)
