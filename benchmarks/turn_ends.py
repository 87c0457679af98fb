"""How often the caller speaks into the agent's turn, how long it waits, and what ambience costs. In virtual time."""

import argparse
import random
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.cues import voices
from simulator.agent.behaviour import Behaviour
from simulator.agent.settings import AgentSettings
from tests.support.lifelike import Setting, sentences_of, try_setting, turn_of
from tests.support.sketches import deployed_turn_s
from tests.support.virtual import SAY, behaviour_of
from tests.support.virtual_runs import run_steps

TURNS = 6


def waits_ms(seed, scenario, words):
    """From the true end of each turn to the caller's next line. Below zero, it spoke into that turn."""
    chance, stock = random.Random(seed), behaviour_of().clips
    sentences = sentences_of(chance.choice(voices(slice(1, None, 2))), stock.rate)
    greeting, *replies = (turn_of(sentences, deployed_turn_s(chance), stock.rate, chance) for _ in range(TURNS + 1))
    agent = Behaviour(AgentSettings(), replace(stock, greeting=greeting, replies=tuple(replies)))
    with tempfile.TemporaryDirectory() as folder:
        (call,) = run_steps(Path(folder), [SAY] * TURNS + ["hangup"], lambda _: agent, scenario, words=words).calls
    starts = [start for start, _ in call.true_turns_ms]
    ends = [
        start + len(speech) * 1000 / stock.rate for start, speech in zip(starts, (greeting, *replies), strict=False)
    ]
    return [line.start_ms - end for line, end in zip(call.score.events[:TURNS], ends, strict=False)]


def cpu_s(ambience_db, seeds):
    began, dials = time.process_time(), 0
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            dials += len(try_setting(Setting(ambience_db=ambience_db), seed, Path(folder), repeat=10).run.dials)
    return time.process_time() - began, dials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--calls", type=int, default=100)
    parser.add_argument("--words", choices=["none", "all"], default="none")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.calls)
    print(f"Seed {options.seed}\n\n| `turn_gap` | Turns | Spoken into | Mean wait |\n|---|---|---|---|")
    for gap in ("auto", "1.5s"):
        waits = [wait for seed in seeds for wait in waits_ms(seed, {"turn_gap": gap}, options.words)]
        early, mean_s = sum(wait < 0 for wait in waits), fmean(wait for wait in waits if wait >= 0) / 1000
        print(f"| `{gap}` | {len(waits)} | {early} ({early / len(waits):.1%}) | {mean_s:.1f} s |", flush=True)
    cpu_s(None, seeds[:1])  # so that neither pays for loading
    for name, ambience_db in (("quiet", None), ("ambience 15 dB down", 15)):
        print("{}: {:.1f} s of CPU for three runs of ten, in {} dials".format(name, *cpu_s(ambience_db, seeds[:3])))


if __name__ == "__main__":
    main()
