"""The healthy reference agent, in a commercial voice and over ambience, on `smoke` and the batteries. In virtual time.

Every finding against it is a false one.
"""

import argparse
import os
import random
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from simulator.api.options import load_scenarios
from simulator.logs import keep_logs_quiet
from tests.support.line import Trouble
from tests.support.virtual import behaviour_of
from tests.support.virtual_runs import run_scenarios

AMBIENCE_DB = (None, 20, 15)
SMOKE_EVERY = 4


def one_call(seed, voice, smoke, batteries):
    scenario, ambience_db = smoke if seed % SMOKE_EVERY == 0 else batteries.pop(), AMBIENCE_DB[seed % 3]
    trouble = Trouble(background="office-ambience", background_snr_db=ambience_db) if ambience_db else Trouble()

    def agent_for(call):
        return behaviour_of(recordings=voice, shuffles=True, seed=seed + 1000 * call.attempt)

    with TemporaryDirectory() as folder:
        run = run_scenarios(Path(folder), [scenario], agent_for, seed=seed, words="all", trouble=trouble)
    return ambience_db, run.result.calls[0], len(run.dials)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--calls", type=int, default=200)
    parser.add_argument("--clips", default="*_E*.mp3", help="of the voice. By default, those in English.")
    options, counts = parser.parse_args(), Counter()
    keep_logs_quiet()
    voice = TemporaryDirectory()
    for clip in Path(os.environ["RINGTEST_RECORDINGS"], "commercial-voice").glob(options.clips):
        Path(voice.name, clip.name).symlink_to(clip)
    (smoke,), batteries = (load_scenarios([name], Path(), {}) for name in ("smoke", "batteries"))
    queue = batteries * (options.calls // len(batteries) + 1)
    random.Random(options.seed).shuffle(batteries)
    queue[-len(batteries) :] = batteries
    for seed in range(options.seed, options.seed + options.calls):
        ambience_db, call, dials = one_call(seed, voice.name, smoke, queue)
        against = [each.message for each in call.findings if each.blame == "agent"]
        counts.update([(ambience_db, call.verdict), *[(ambience_db, "accused")] * bool(against)])
        counts[ambience_db, "dials"] += dials
        doubts = [each.message for each in call.findings if call.verdict == "inconclusive"]
        print(seed, call.scenario, ambience_db, call.verdict, dials, *against or doubts, flush=True)
    print(f"\nSeed {options.seed}\n\n| Ambience | Pass | Inconclusive | Fail | With a finding against it | Dials |")
    print("|---" * 6 + "|")
    for ambience_db in AMBIENCE_DB:
        row = (counts[ambience_db, each] for each in ("pass", "inconclusive", "fail", "accused", "dials"))
        print(f"| {f'{ambience_db} dB down' if ambience_db else 'None'} | {' | '.join(map(str, row))} |")


if __name__ == "__main__":
    main()
