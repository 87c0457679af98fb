"""Looks for a PIN in what was stored. It shares nothing with the masking that it checks."""

import re

from simulator.audio.codecs.files import read_recording, resample
from simulator.audio.samples import to_signal
from simulator.speech.recognition import whisper

_NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def holds(content, pin):
    """Ids, times and ports hold any four digits now and then, so it must stand alone."""
    spread = r"[\s,.-]*".join(f"({digit}|{_NAMES[int(digit)]})" for digit in pin)
    return bool(re.search(rf"(?<![\w.:]){spread}(?!\w|\.\d)", content.decode(errors="replace").lower()))


def files_holding(folder, pin):
    files = (file for file in folder.rglob("*") if file.is_file() and file.suffix not in (".wav", ".sealed"))
    return [file.name for file in files if holds(file.read_bytes(), pin)]


def digits_heard_in(recording, model=None):
    """By Whisper, in each channel as a whole, and turned up to full level."""
    channels, rate = read_recording(recording)
    found = []
    for channel in channels.T:
        signal = resample(to_signal(channel), rate, 16_000)
        segments, _ = (model or whisper()).transcribe(
            signal / abs(signal).max(), language="en", temperature=0, beam_size=1, condition_on_previous_text=False
        )
        text = " ".join(segment.text for segment in segments).lower()
        for digit, name in enumerate(_NAMES):
            text = re.sub(rf"\b{name}\b", str(digit), text)
        found.append(" ".join(re.findall(r"\d\d+", re.sub(r"(?<=\d)[\s,.-]+", "", text))))
    return found
