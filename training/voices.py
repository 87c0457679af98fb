"""Whole utterances of many voices, synthetic and human, at 8 kHz."""

import random
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from simulator.audio.files import read_mono, resample
from simulator.audio.pitch import RATE
from simulator.audio.samples import Signal
from simulator.speech.piper import synthesise

_PIPER = {"en_US-ljspeech-medium": 300, "en_US-john-medium": 300, "en_US-kristin-medium": 300, "en_GB-cori-high": 60}
_FLITE = ("kal16", "awb", "rms", "slt")
_PROMPTS = Path("/usr/share/asterisk/sounds")

_OPENINGS = """I have made a note about the|Could you tell me more about the|Let me take a quick look at your|\
Would you like to change the|We will send somebody to check the|There seems to be a problem with the|\
Thanks for asking about our|Do you still need that|Sorry, I cannot find a|Most people choose the second|\
Is this about the same|Just to be sure, you said|Great, then we only need a|Which of these is the right|\
It should take six days to get the|Now we are all waiting on one more|You may well want your own|\
Our team will gladly arrange another|Maybe I can remind you later of the|Yes, everyone here really loves a""".split("|")  # noqa: SIM905
_LAST_WORDS = """ticket refund booking address package number balance deposit invoice schedule contract message password
delivery battery window kitchen upgrade discount flight seat bag map trip desk clock truck shop job club bed card code
fridge watch lunch dish month path roof glove phone room song bill mail door car chair key day pie toy show menu sofa
camera idea data price size boxes prints tests texts maps light date week stop chat boat coffee taxi hotel parcel bottle
table button lesson option garden system problem doctor order offer garage service office notice report account request
result project subject product market budget visit limit credit laptop pickup backup lock track fact gift list test part
start sport dog leg tag web tube food road slide""".split()  # noqa: SIM905


def utterances() -> dict[str, list[Signal]]:
    choices = random.Random(1)

    def sentence() -> str:
        opening = choices.choice(_OPENINGS)
        is_question = opening.split()[0] in ("Could", "Would", "Do", "Is", "Which")
        return f"{opening} {choices.choice(_LAST_WORDS)}{'?' if is_question else choices.choice('..!,')}"

    found = {
        voice: [_piper(sentence(), voice, choices.uniform(0.85, 1.15)) for _ in range(count)]
        for voice, count in _PIPER.items()
    }
    for voice in _FLITE:
        found[voice] = [_spoken_by("flite", "-voice", voice, "-t", sentence(), "-o") for _ in range(120)]
    found["espeak"] = [_spoken_by("espeak-ng", "-v", "en-us", sentence(), "-w") for _ in range(120)]
    for folder in sorted(_PROMPTS.glob("*_*_*_*")):
        files = [file for file in sorted(folder.glob("*.wav")) if not re.search("beep|tone|monkey", file.name)]
        found[folder.name] = [read_mono(file, RATE)[: 20 * RATE] for file in files if file.stat().st_size > RATE]
    return found


def _piper(text: str, voice: str, stretch: float) -> Signal:
    sentences, rate = synthesise(text, voice, stretch)
    return resample(np.concatenate(sentences), rate, RATE)


def _spoken_by(*command: str) -> Signal:
    with TemporaryDirectory() as folder:
        file = Path(folder, "spoken.wav")
        subprocess.run([*command, file], check=True)
        return read_mono(file, RATE)
