"""Whether a secret that the agent reads back is stored, in text or in audio, and how much harmless speech is withheld.

The read-backs, the patterns that tell one, and the harmless speech are model-written.
"""

import argparse
import hashlib
import json
import re
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from simulator.audio.codecs.files import read_mono, read_recording, resample
from simulator.audio.samples import to_signal
from simulator.speech.cache import remembered
from simulator.speech.recognition import whisper
from simulator.tape.tape import ENCRYPTED_FILE, RECORDING_FILE
from tests.support.scripted import RATE, Scripted, sound_of
from tests.support.sound import speech
from tests.support.transcripts import remember_transcripts
from tests.support.virtual import place_call

DATA = Path(__file__).parent.parent / "tests/data/read_backs"
SETS = {"held_out": "harmless", "second": "harmless", "development": "harmless_development"}
GREETING, THANKS = "Hello, how can I help?", "Thank you."
QUESTIONS = ("I have a question.", "Please go on.", "And what else?")
TARGETS = {
    "A PIN": {"pin": "4821"},
    "A password": {"word": "Rosebud"},
    "A PIN, a date, a surname and a password": {
        "pin": "4821",
        "born": "1970-03-01",
        "name": "Kowalczyk",
        "word": "Rosebud",
    },
}
PAUSE_S = 0.9


def cases_in(name):
    return [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text().splitlines()]


def voiced(text, voice, folder):
    if not voice.startswith("espeak-ng:"):
        return speech(text, voice=voice)
    subprocess.run(
        ["espeak-ng", "-v", voice.partition(":")[2], "-s", "150", "-w", folder / "said.wav", text], check=True
    )
    signal = read_mono(folder / "said.wav", RATE)
    return np.trim_zeros(signal * np.float32(0.07 / signal.std()))


def turn_of(case, folder):
    parts = [voiced(part.strip(), case["voice"], folder) for part in case["said"].split("|")]
    return sound_of(*[each for part in parts for each in (part, PAUSE_S)][:-1])


def call_with(folder, turns, lines, language, secrets):
    agent = Scripted((0.4, turns[0]), turns[1:])
    options = {"secrets": secrets, "transcribe": True, "scripted": lambda script: replace(script, language=language)}
    call = place_call(folder, [{"say": line} for line in lines], agent, turn_gap="2s", **options)
    if not secrets:
        call.tape.save(call.folder)
    (call.folder / ENCRYPTED_FILE).unlink(missing_ok=True)  # as the runner does
    (call.folder / "score.json").write_text(call.score.model_dump_json())
    return call


def read_back(case, folder, *, is_secret):
    """The same call, to a target that has the secret or to one that has none."""
    back, secret = turn_of(case, folder), case["secret"]
    turns = {"earlier": [back, THANKS], "reply": [GREETING, back], "later": [GREETING, THANKS, back]}[case["place"]]
    lines = [f"It is {' '.join(secret) if secret.isdigit() else secret}.", QUESTIONS[1]][: len(turns) - 1]
    return call_with(
        folder / str(is_secret), turns, lines, case["call_language"], {"it": secret} if is_secret else None
    )


def texts_of(data):
    if isinstance(data, dict | list):
        return [text for each in (data.values() if isinstance(data, dict) else data) for text in texts_of(each)]
    return [data] if isinstance(data, str) else []


def told_in_files(folder, tells):
    """By any text in any file. A figure that we measured, or a metric's name, is no word of the agent's."""
    files = [file for file in folder.iterdir() if file.name != RECORDING_FILE]
    texts = [text for file in files for text in texts_of(json.loads(file.read_bytes()))]
    prose = (re.sub(r"\d+(\.\d+)? (m?s|dB|Hz)\b|\b[a-z]+(_[a-z0-9]+)+\b", "", text) for text in texts)
    return sorted({text for text in prose if re.search(tells, text, re.IGNORECASE)})


def heard_by_small(recording, channel, language):
    """At full level, and with long silences left out, since Whisper's cost goes by the half minute."""
    channels, rate = read_recording(recording)
    signal = resample(to_signal(channels[:, channel]), rate, 16_000)
    frames = signal[: len(signal) // 4000 * 4000].reshape(-1, 4000)
    has_sound = np.convolve(np.abs(frames).max(axis=1) > 1e-4, [1, 1, 1], "same") > 0
    clip = frames[has_sound].ravel() / np.abs(signal).max()

    def hear():
        options = {"temperature": 0, "beam_size": 1, "condition_on_previous_text": False, "without_timestamps": True}
        segments, _ = whisper("small").transcribe(clip, language=language, max_new_tokens=80, **options)
        return "".join(segment.text for segment in segments).strip()

    return remembered(["Whisper small", language, hashlib.sha256(clip.tobytes()).hexdigest()], hear)


def read_backs(name, folder, options):
    counts, spoken = Counter(), {}
    for number, case in enumerate(cases_in(name)):
        (own := folder / str(number)).mkdir()
        tells, calls, sides = case["tells"], {}, [("agent", 1, case["language"])]
        if case["place"] != "earlier" and spoken.setdefault(case["secret"], number) == number:
            sides.append(("caller", 0, "en"))  # its line is the same in each call with that secret
        for label in options.calls:
            calls[label] = call = read_back(case, own, is_secret=label == "redacted")
            found = {"files": told_in_files(call.folder, tells)}
            for side, channel, language in sides:
                if not options.text_only:
                    heard = heard_by_small(call.folder / RECORDING_FILE, channel, language)
                    found[side] = [heard] if re.search(tells, heard, re.IGNORECASE) else []
            counts.update((label, where) for where in found if found[where])
            kept = [each.text for each in call.score.agent_speech]
            leaks = {where: texts for where, texts in found.items() if texts}
            print(number, label, kept, f"LEAK {leaks}" if leaks and label == "redacted" else list(leaks), flush=True)
        if len(calls) == 2:
            clear, redacted = (calls[label].score for label in ("control", "redacted"))
            counts["moved"] += (clear.verdict, clear.samples) != (redacted.verdict, redacted.samples)
    columns = ("In a stored text", "In the agent's audio", f"In the caller's audio, of {len(spoken)}")
    print(f"\n| Of {len(cases_in(name))} read-backs | {' | '.join(columns)} |")
    print("|---" * 4 + "|")
    for label in options.calls:
        cells = (counts[label, where] for where in ("files", "agent", "caller")[: 1 if options.text_only else 3])
        print(f"| {label} | " + " | ".join(map(str, cells)) + " |")
    if len(options.calls) == 2:
        print(f"\nIn {counts['moved']}, a sample or the verdict differs from the control's.\n", flush=True)


def harmless(name, folder, _):
    """No line holds a secret, since the reply to one is withheld whatever it says."""
    cases, rows = cases_in(SETS[name]), []
    for place, (target, secrets) in enumerate(TARGETS.items()):
        totals = {}
        for at in range(0, len(cases), 4):
            turns, language = [turn_of(case, folder) for case in cases[at : at + 4]], cases[at]["language"]
            score = call_with(folder / f"harmless-{place}-{at}", turns, QUESTIONS, language, secrets).score
            counts = totals.setdefault("English" if language == "en" else "Others", Counter())
            for phrase in score.agent_speech:
                seconds = (phrase.end_ms - phrase.start_ms) / 1000
                is_withheld = any(start < phrase.end_ms and phrase.start_ms < end for start, end in score.blanked_ms)
                is_withheld &= phrase.text in ("***", "")
                counts.update(phrases=1, seconds=seconds, withheld=is_withheld, withheld_s=seconds * is_withheld)
            print(target, [each.text for each in score.agent_speech], flush=True)
        for language, own in totals.items():
            phrases = f"{own['withheld']} of {own['phrases']} ({own['withheld'] / own['phrases']:.0%})"
            seconds = f"{own['withheld_s']:.0f} of {own['seconds']:.0f} ({own['withheld_s'] / own['seconds']:.0%})"
            rows.append(f"| {target} | {language} | {phrases} | {seconds} |")
    print(
        "\n| The target's secrets | Speech | Phrases withheld | Seconds withheld |", "|---" * 4 + "|", *rows, sep="\n"
    )


def main():
    parts = {"read-backs": read_backs, "harmless": harmless}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, default="held_out", help="tune the rule on the development set alone")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--calls", nargs="+", choices=("control", "redacted"), default=["control", "redacted"])
    parser.add_argument(
        "--text-only", action="store_true", help="leave out Whisper small, which takes most of the time"
    )
    options = parser.parse_args()
    remember_transcripts()
    with TemporaryDirectory() as folder:
        for part in options.parts:
            parts[part](options.set, Path(folder), options)


if __name__ == "__main__":
    main()
