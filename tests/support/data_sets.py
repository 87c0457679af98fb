"""Folders laid out as DuplexAct's and Full-Duplex-Bench's are, with speech of our own."""

import json

import numpy as np

from simulator.audio.codecs.files import write_mono
from simulator.spec.scenario.persona import Persona
from simulator.speech.lines import voiced_line

RATE = 16_000
LEAD_S, PADDING_S = 0.7, 5.0
ASKED, CUE = "I would like a room on Friday.", "Oh no I really meant Monday morning."


def speech(text):
    return voiced_line(text, Persona(), RATE).signal


def write_sample(folder, files):
    """Each is named for its JSON, or for its audio: a text, and the silence on either side."""
    folder.mkdir(parents=True)
    for name, content in files.items():
        if name.endswith(".json"):
            (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
        else:
            text, *ends_s = content
            write_mono(folder / name, [np.pad(speech(text), [round(each * RATE) for each in ends_s])], RATE)


def write_data_sets(root):
    end_s, whole = LEAD_S + len(speech(ASKED)) / RATE, {"input.wav": (ASKED, LEAD_S, PADDING_S)}
    write_sample(
        root / "duplexact/turn_taking/take_turn_with_delay/AMI_0001",
        whole | {"metadata.json": {"dataset": "AMI", "t1_end": end_s, "t1_text": "A room {{please}}."}},
    )
    write_sample(
        root / "duplexact/respond_and_recover/respond_and_correct/s_0002",
        {"lead_in.wav": (ASKED, 0.2, 0.2), "cue.wav": (CUE, 0.1, 0.1), "metadata.json": {"cue_text": CUE}},
    )
    write_sample(
        root / "fdb/candor_turn_taking/7",
        whole | {"turn_taking.json": [{"text": "[TURN-TAKING]", "timestamp": [end_s, end_s + 0.3]}]},
    )
    return end_s
