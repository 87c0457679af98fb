"""eSpeak NG as a voice: `voice: espeak:en-us`. It needs the program espeak-ng."""

import io
import subprocess
import wave
from functools import cache

import numpy as np

from simulator import InputError
from simulator.plugins import Voice, VoiceAudio

_SLOWEST, _USUAL = 80, 160  # words a minute


class ESpeak(Voice):
    sets_speed = True

    def say(self, text: str, speed: float) -> VoiceAudio:
        words_a_minute = max(_SLOWEST, round(_USUAL * speed))
        # The text may hold a secret, so it goes by standard input. Other users can read a command line.
        output = _espeak("-v", self.name, "-s", str(words_a_minute), "-b", "1", "--stdin", "--stdout", text=text)
        with wave.open(io.BytesIO(output)) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), np.int16)
            return VoiceAudio([(samples / 32768).astype(np.float32)], file.getframerate())

    def revision(self) -> str:
        return _version()


@cache
def _version() -> str:
    return _espeak("--version").decode()


def _espeak(*arguments: str, text: str = "") -> bytes:
    try:
        done = subprocess.run(["espeak-ng", *arguments], input=text.encode(), capture_output=True, timeout=60)
    except FileNotFoundError:
        raise InputError("espeak-ng is not installed. On Debian, run: apt install espeak-ng") from None
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace"))
    return done.stdout
