"""How often a cut is told from a natural ending, on synthetic speech through G.711."""

import random
from collections import Counter

import numpy as np

from simulator.audio.files import resample
from simulator.audio.g711 import PCMU
from simulator.audio.levels import audible_spans
from simulator.audio.phrase_finder import find_phrases
from simulator.audio.samples import Signal, to_pcm, to_signal
from simulator.speech.piper import synthesise

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")
# Not the sentences on which the limits were set.
SENTENCES = (
    "Your parcel left the depot on Tuesday.",
    "I have moved the meeting to half past three.",
    "Shall I put you through to the accounts team?",
    "That card expired at the end of last month.",
    "The doctor has a free slot this afternoon.",
    "We can refund the deposit straight away.",
    "Which address should the engineer visit?",
    "Your balance is forty two dollars and ten cents.",
    "I am sorry to hear about the broken lamp.",
    "The next flight to Boston leaves at six.",
    "Please keep the receipt for your records.",
    "Would a morning delivery suit you better?",
    "Our office is closed over the weekend.",
    "I have sent the code to your phone.",
    "The premium plan includes roadside help.",
    "Thank you for waiting while I looked into it.",
)
CUTS_PER_SENTENCE = 8
GAP = np.zeros(12_000, np.float32)


def sentence(text: str, voice: str, trimmed: bool) -> Signal:
    (signal,), rate = synthesise(text, voice, 1)
    signal = resample(signal * np.float32(0.5 / np.abs(signal).max()), rate, 8000)
    return signal[: audible_spans(signal, 8000, 5000)[0].end] if trimmed else signal


def last_ending(*turns: Signal) -> str:
    call = np.concatenate([part for turn in turns for part in (turn, GAP)])
    return find_phrases(to_signal(PCMU.decode(PCMU.encode(to_pcm(call)).tobytes())), 8000)[-1].ending


def main() -> None:
    moments = random.Random(1)
    print("| Voice's tails | The phrase | n | `cut` | `abrupt` | `natural` |\n|---|---|---|---|---|---|")
    for trimmed in (False, True):
        found: dict[str, Counter[str]] = {
            "ends by itself": Counter(),
            "is cut": Counter(),
            "fades over 150 ms": Counter(),
        }
        for voice in VOICES:
            turns = [sentence(text, voice, trimmed) for text in SENTENCES]
            for index, turn in enumerate(turns):
                earlier = (turns[index - 2], turns[index - 1])
                found["ends by itself"][last_ending(*earlier, turn)] += 1
                for _ in range(CUTS_PER_SENTENCE):
                    cut = turn[: moments.randrange(4000, len(turn) - 4000)].copy()
                    found["is cut"][last_ending(*earlier, cut)] += 1
                    cut[-1200:] *= np.linspace(1, 0, 1200)
                    found["fades over 150 ms"][last_ending(*earlier, cut)] += 1
        for truth, counts in found.items():
            shares = " | ".join(f"{counts[kind] / counts.total():.0%}" for kind in ("cut", "abrupt", "natural"))
            print(f"| {'trimmed' if trimmed else 'kept'} | {truth} | {counts.total()} | {shares} |")


if __name__ == "__main__":
    main()
