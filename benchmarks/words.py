"""How often a check on words is wrong, or in doubt. Each phrase is checked for its own words, and for a twin."""

import argparse
import json
import os
import random
import re
from collections import Counter
from pathlib import Path

from simulator.analysis.second_opinions import fits_of
from simulator.audio.codecs.files import read_mono
from simulator.audio.phrase import text_of
from simulator.audio.vad.offline import find_phrases
from simulator.scoring.checks.word_evidence import were_words_said
from simulator.scoring.checks.word_match import contains
from simulator.speech.recognition import transcribe
from tests.support.checked_phrases import RATE, Checked, checked_phrase, on_g711
from tests.support.sound import speech

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
RECORDED_EVERY = 7
OUTCOMES = {True: "met", False: "unmet", None: "inconclusive"}


def recorded_phrase(seed):
    """Two plain words of a commercial voice's sentence. They have no twin."""
    folder = Path(os.environ["RINGTEST_RECORDINGS"], "commercial-voice")
    texts, chance = json.loads((folder / "texts.json").read_text()), random.Random(seed)
    pairs = [
        (name, each["text"], pair)
        for name, each in texts.items()
        if each["language"] == "en" and len(each["text"]) < 160
        for pair in re.findall(r"\b[a-z]{3,} [a-z]{4,}\b", each["text"])
    ]
    name, text, pair = chance.choice(pairs)
    return "commercial", Checked("word", text, pair, None), read_mono(folder / name, RATE) / 2


def phrase_for(seed):
    if seed % RECORDED_EVERY == 0 and "RINGTEST_RECORDINGS" in os.environ:
        return recorded_phrase(seed)
    voice, checked = VOICES[seed // 8 % len(VOICES)], checked_phrase(seed)
    return voice, checked, speech(checked.said, voice=voice)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--phrases", type=int, default=320)
    options, counts = parser.parse_args(), Counter()
    for seed in range(options.seed, options.seed + options.phrases):
        (voice, checked, clip), snr_db = phrase_for(seed), (None, 15)[seed // 4 % 2]
        audio, line = on_g711(clip, snr_db, seed), "15 dB" if snr_db else "quiet"
        phrases = transcribe(audio, RATE, find_phrases(audio, RATE), "en")
        for was_said, wanted in ((True, checked.there), (False, checked.not_there)):
            if wanted:
                fits = fits_of(audio, RATE, phrases, wanted, "en")
                is_there = were_words_said(phrases, wanted, "en", fits).is_there
                row = (line, was_said)
                counts.update([(*row, OUTCOMES[is_there]), *[(*row, "larger")] * (len(fits) > 1)])
                counts[*row, "misread"] += contains(text_of(phrases), wanted) != was_said
                if is_there != was_said:
                    print(seed, voice, line, was_said, OUTCOMES[is_there], wanted, text_of(phrases), fits, flush=True)
    columns = (*OUTCOMES.values(), "larger", "misread")
    print(f"\nSeed {options.seed}\n")
    print("| Line | The words | Met | Unmet | Inconclusive | Larger model asked | Transcript alone was wrong |")
    print("|---" * 7 + "|")
    for line in ("quiet", "15 dB"):
        for was_said, name in ((True, "Were said"), (False, "Were changed")):
            print(f"| {line} | {name} | " + " | ".join(str(counts[line, was_said, each]) for each in columns) + " |")


if __name__ == "__main__":
    main()
