"""What both example agents are made of: Whisper to hear, Piper to speak, and rules in place of a language model."""

import re
from functools import cache

import numpy as np
from faster_whisper import WhisperModel

from simulator.audio.codecs.files import resample
from simulator.audio.samples import to_pcm, to_signal
from simulator.speech.piper import synthesise
from simulator.speech.whisper_files import model_folder

HEARING_RATE, SPEAKING_RATE = 16_000, 24_000
VOICE = "en_US-ljspeech-medium"

GREETING = "Hello, this is the front desk of the River Hotel. How may I help you today?"
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ROOM = (
    "On {} we have a lovely room on the river with a long balcony and a warm meal in the morning for all the family."
)
_OTHERWISE = "We are a small and lovely old hotel near the river with nine airy rooms and a warm meal every morning."
_GOODBYE = "Thank you for calling. Goodbye."


def day_in(heard: str) -> str:
    """The last one that it names, if any."""
    days: list[str] = re.findall("|".join(_DAYS), heard.title())
    return days[-1] if days else ""


def reply_to(heard: str) -> str:
    if day := day_in(heard):
        return _ROOM.format(day)
    if keys := re.search(r"DTMF: ([0-9]+)", heard):
        return f"You pressed {' '.join(keys[1])}."
    if "hear me" in heard.lower():
        return "Yes, I can hear you."
    return _GOODBYE if "bye" in heard.lower() else _OTHERWISE


def hear(pcm: bytes, rate: int) -> str:
    signal = resample(to_signal(np.frombuffer(pcm, np.int16)), rate, HEARING_RATE)
    segments, _ = _whisper().transcribe(signal, language="en", beam_size=1, temperature=0, without_timestamps=True)
    return " ".join(segment.text.strip() for segment in segments)


@cache
def speak(text: str) -> bytes:
    sentences, rate = synthesise(text, VOICE, stretch=1)
    return to_pcm(resample(np.concatenate(sentences), rate, SPEAKING_RATE)).tobytes()


def load_models() -> None:
    """Before the first call, which would otherwise wait for them."""
    _whisper()
    speak(GREETING)


@cache
def _whisper() -> WhisperModel:
    return WhisperModel(str(model_folder()), device="cpu", compute_type="int8", cpu_threads=1)
