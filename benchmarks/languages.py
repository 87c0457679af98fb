"""In each language, the healthy reference agent must pass `smoke` and two batteries, and two faulty ones fail them."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from simulator.languages import all_languages, language_for
from simulator.logs import keep_logs_quiet
from tests.support.batteries import findings_of
from tests.support.languages import FAULTS, SCENARIOS, LanguageTrial, narrowed

# Kokoro has no German voice, so an Italian and a Spanish one are given German phonemes.
_STAND_INS = {"de": {"voice": "kokoro:em_alex", "caller_voice": "kokoro:if_sara"}}


class _Outcome(NamedTuple):
    verdict: str
    calls: Counter[str]
    why: str


def _outcome_of(trial: LanguageTrial) -> _Outcome:
    with TemporaryDirectory() as folder:
        result = trial.run(Path(folder))
    calls = Counter(str(call.verdict) for call in result.calls)
    return _Outcome(str(result.verdict), calls, f"{result.summary or ''} {findings_of(result)[:900]}".strip())


def _trials(code: str, options: argparse.Namespace) -> list[LanguageTrial]:
    """A faulty agent shows its fault in any call, so it gets one of each scenario."""
    voices = _STAND_INS.get(code, {}) if options.stand_ins else {}
    voices = voices | {name: voice for name in ("voice", "caller_voice") if (voice := getattr(options, name))}
    plain = [LanguageTrial(code, name, seed=options.seed, **voices) for name in SCENARIOS]
    healthy = [replace(each, variables=narrowed(code, each.scenario, every_murmur=True)) for each in plain]
    faulty = [replace(each, fault=fault, variables=narrowed(code, each.scenario)) for fault in FAULTS for each in plain]
    return [*(healthy if options.narrow else plain), *faulty]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("codes", nargs="*", help="Default: every language that the agent speaks.")
    parser.add_argument("--voice", help="The agent's, in place of the language's own.")
    parser.add_argument("--caller-voice")
    parser.add_argument("--no-stand-ins", dest="stand_ins", action="store_false", help="Use Piper's German voices.")
    parser.add_argument("--narrow", action="store_true", help="Place one barge-in call, and one for each murmur.")
    parser.add_argument("--workers", type=int, help="Default: one for each core.")
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    codes = options.codes or [each.code for each in all_languages() if each.agent and each.lines]
    trials = [trial for code in codes for trial in _trials(code, options)]
    rows: dict[tuple[str, str], list[str]] = {}
    wrong = 0
    with ProcessPoolExecutor(options.workers, initializer=keep_logs_quiet) as pool:
        for trial, outcome in zip(trials, pool.map(_outcome_of, trials), strict=True):
            agent, is_right = trial.fault or "healthy", outcome.verdict == ("fail" if trial.fault else "pass")
            wrong += not is_right
            note = f"{trial.language}, {agent}, {trial.scenario}: {outcome.verdict}. {outcome.why}"
            print(note[:260] if is_right else f"WRONG: {note}", file=sys.stderr, flush=True)
            cell = f"{outcome.verdict} ({outcome.calls[outcome.verdict]} of {outcome.calls.total()} calls)"
            rows.setdefault((language_for(trial.language).name, agent), []).append(cell)
    print("| Language | Agent | " + " | ".join(f"`{Path(name).name}`" for name in SCENARIOS) + " |")
    print("|---" * (2 + len(SCENARIOS)) + "|")
    for names, cells in rows.items():
        print("| " + " | ".join([*names, *cells]) + " |")
    print(f"\n{len(trials) - wrong} of {len(trials)} verdicts are right.")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
