"""Outcomes, verdicts and dials for each way of stopping, with default settings, in virtual time.

RINGTEST_RECORDINGS may name a folder whose commercial-voice/ holds clips of a voice to use beside Piper's.
"""

import argparse
import os
import random
import shutil
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import product
from pathlib import Path

from tests.support.conditions import VOICES
from tests.support.lifelike import AGENTS, AMBIENCE_DB, CODECS, WAYS, Setting, recorded_voice, try_setting


def voices(half):
    folder = os.environ.get("RINGTEST_RECORDINGS")
    recorded = recorded_voice(Path(folder) / "commercial-voice", half) if folder else ()
    return [*VOICES, *[recorded] * (2 if recorded else 0)]


def measure(job):
    setting, seed, repeat, words = job
    with tempfile.TemporaryDirectory() as folder:
        outcome = try_setting(setting, seed, Path(folder), repeat=repeat, words=words)
        for call in outcome.wrong_calls:
            kept = shutil.copytree(folder, tempfile.mkdtemp(prefix=f"wrong-{seed}-"), dirs_exist_ok=True)
            print(f"{call.score.verdict} is wrong, and is kept in {kept}: {call.messages}", flush=True)
    result = outcome.run.result
    # A call that has failed already is not placed again for another cue.
    owed = [cue for cue in outcome.cues if _is_under_test(setting, cue)]
    return Counter(
        runs=1,
        calls=len(result.calls),
        dials=len(outcome.run.dials),
        verdicts=int(result.verdict in ("pass", "fail")),
        wrong=len(outcome.wrong_calls),
        passes=sum(call.verdict == "pass" for call in result.calls),
        cues=len(owed),
        outcomes=sum(cue.outcome in ("yielded", "held") for cue in owed),
    )


def _is_under_test(setting, cue):
    return {"deaf": "interrupt", "stops for a murmur": "backchannel"}.get(setting.agent, cue.kind) == cue.kind


def jobs(options):
    chance = random.Random(options.seed)
    half = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}[options.clips]
    kinds = [
        Setting(way, agent)
        for way, agent in product(WAYS, AGENTS)
        if agent != "deaf" or way in ("cuts", "says one sentence")
    ]
    kinds = [replace(each, cues=("interrupt",)) if each.agent == "deaf" else each for each in kinds]
    kinds = [replace(each, cues=("backchannel",)) if each.agent == "stops for a murmur" else each for each in kinds]
    kinds += [Setting("cuts", "deaf", turn_s=(2.6, 3.6), cues=("interrupt",))]
    for number, kind in product(range(options.runs), kinds):
        line = {"codec": chance.choice(list(CODECS)), "ambience_db": chance.choice(AMBIENCE_DB)}
        setting = replace(kind, **line, voice=chance.choice(voices(half)), is_scripted=number % 2 == 1)
        yield setting, chance.randrange(10**6), options.repeat, options.words


def groups(setting):
    way = "3 s turns" if setting.turn_s[1] < 4 else setting.way
    voice = "Piper" if isinstance(setting.voice, str) else "commercial voice"
    noise = f"ambience {setting.ambience_db} dB down" if setting.ambience_db else "quiet"
    return [(0, f"{setting.agent}: {way}"), (1, voice), (2, setting.codec), (3, noise), (4, "All")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30, help="of each kind of agent")
    parser.add_argument("--repeat", type=int, default=1, help="calls in a run")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--clips", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument(
        "--words", choices=["none", "for cues", "all"], default="for cues", help="what Whisper is asked"
    )
    options = parser.parse_args()
    planned, totals = list(jobs(options)), defaultdict(Counter)
    with ProcessPoolExecutor() as pool:
        for (setting, seed, *_), counts in zip(planned, pool.map(measure, planned), strict=True):
            for group in groups(setting):
                totals[group].update(counts)
            if counts["wrong"] or not counts["verdicts"]:
                print(
                    "wrong:" if counts["wrong"] else "no verdict:",
                    *(name for _, name in groups(setting)[:-1]),
                    seed,
                    sep=" | ",
                    flush=True,
                )
    print(f"\nSeed {options.seed}\n")
    print(
        "| | Calls | Cues with an outcome | Runs with a verdict | Wrong verdicts | Dials for each call |\n"
        + "|---" * 6
        + "|"
    )
    for (_, name), each in sorted(totals.items()):
        dials = each["dials"] / each["calls"]
        outcomes, verdicts = f"{each['outcomes'] / each['cues']:.1%}", f"{each['verdicts']} of {each['runs']}"
        print(f"| {name} | {each['calls']} | {outcomes} | {verdicts} | {each['wrong']} | {dials:.2f} |")


if __name__ == "__main__":
    main()
