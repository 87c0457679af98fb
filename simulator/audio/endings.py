"""Did a phrase end by itself, or was it stopped?

A cut from full level is plain. A fade, or a cut on a weak sound, differs from a natural ending only in many small
ways, which a small network weighs. training/endings.py makes it. The limits lean towards `natural` on purpose,
since a missed stop is only unmeasured.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from simulator.audio.ending_features import EndingShape, Vector, features
from simulator.audio.phrase import PhraseEnding

MODEL_FILE = Path(__file__).with_name("endings.json")
SURE, LIKELY = 0.99, 0.9

Layers = list[tuple[Vector, Vector]]


@cache
def load_model() -> Layers:
    return [(np.array(layer["weights"]), np.array(layer["bias"])) for layer in json.loads(MODEL_FILE.read_bytes())]


def stop_probability(values: Vector, layers: Layers) -> Vector:
    for weights, bias in layers[:-1]:
        values = np.maximum(values @ weights + bias, 0)
    log_odds = (values @ layers[-1][0] + layers[-1][1])[..., 0]
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def chance_of_a_stop(shape: EndingShape, usual: EndingShape | None = None) -> float:
    return float(stop_probability(features(shape, usual), load_model()))


def judge_ending(shape: EndingShape, usual: EndingShape | None) -> PhraseEnding:
    if shape.final_db > -12 and shape.drop_db > 25:
        return "cut"
    chance = chance_of_a_stop(shape, usual)
    return "cut" if chance > SURE else "abrupt" if chance > LIKELY else "natural"
