"""Fits the network of simulator/audio/endings.py and writes its weights: `make endings-model`.

Two voices are held out of the fit, so that the table it prints is of speech that the network never heard.
"""

import json
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from simulator.audio.endings import LIKELY, MODEL_FILE, SURE, Layers, stop_probability
from training.examples import Example, examples_of
from training.voices import utterances

HELD_OUT = ("en_GB-cori-high", "fr_CA_f_June")
WORK = Path("build", "training")

_Kept = TypeVar("_Kept")


def kept(name: str, make: Callable[[], _Kept]) -> _Kept:
    """Speech and examples take minutes to make, and fitting takes seconds."""
    file = WORK / f"{name}.pickle"
    if not file.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps(make()))
    found: _Kept = pickle.loads(file.read_bytes())
    return found


def fit(examples: list[Example]) -> Layers:
    values = np.array([example.features for example in examples])
    scaler = StandardScaler().fit(values)
    network = MLPClassifier((64, 32), alpha=0.03, batch_size=256, early_stopping=True, random_state=1)
    network.fit(scaler.transform(values), [example.kind != "natural" for example in examples])
    first = network.coefs_[0] / scaler.scale_[:, None]
    layers = [(first, network.intercepts_[0] - scaler.mean_ @ first)]
    return layers + list(zip(network.coefs_[1:], network.intercepts_[1:], strict=True))


def report(voice: str, examples: list[Example], layers: Layers) -> None:
    for is_noisy in (False, True):
        cells = []
        for kind in ("natural", "cut", "fade"):
            chosen = [example.features for example in examples if (example.kind, example.is_noisy) == (kind, is_noisy)]
            chance = stop_probability(np.array(chosen), layers)
            cells.append(f"{np.mean(chance > SURE):.1%} / {np.mean(chance > LIKELY):.1%}")
        print(f"| {voice} | {'ambience' if is_noisy else 'quiet'} | {' | '.join(cells)} |")


def main() -> None:
    examples = {}
    for seed, (name, voice) in enumerate(kept("voices", utterances).items()):
        count = 4000 if name in HELD_OUT else 14_000 if name.endswith("medium") else 6000
        examples[name] = kept(name, lambda: list(examples_of(voice, count, seed)))  # noqa: B023
    layers = fit([example for name in examples if name not in HELD_OUT for example in examples[name]])
    rounded = np.vectorize(lambda value: float(f"{value:.4g}") if abs(value) > 1e-6 else 0.0)
    stored = [{"weights": rounded(weights).tolist(), "bias": rounded(bias).tolist()} for weights, bias in layers]
    MODEL_FILE.write_text(json.dumps(stored, separators=(",", ":")) + "\n")
    print("| Voice | Line | Natural: sure / likely a stop | Cut | Fade |\n|---|---|---|---|---|")
    for name in HELD_OUT:
        report(name, examples[name], layers)


if __name__ == "__main__":
    main()
