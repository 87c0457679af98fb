"""Rules against the reference agent's interview, how soon they answer, cues from a word, and secrets."""

import argparse
import asyncio
import json
import random
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import simulator
from simulator.agent.serve import reference_agent_process
from simulator.agent.settings import AgentSettings, Fault
from simulator.logs import configure_logging
from simulator.scoring.statistics import percentile
from simulator.tape.tape import RECORDING_FILE
from tests.support.leaks import digits_heard_in, holds
from tests.support.refill import PIN, STEPS, answers_given, answers_wanted, refill_call
from tests.support.virtual import behaviour_of, place_call

_VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")
_LIST = "I see that you take {} which you should always have in the morning with a large glass of water and some food."
_WORDS = ("lisinopril", "metformin", "aspirin", "vitamins")


def interviews(folder: Path, first_seed: int) -> None:
    for fault, count in ((None, 20), (Fault.ASKS_UNFORESEEN, 10)):
        right = asked_again = 0
        for seed in range(first_seed, first_seed + count):
            agent = {"faults": [fault] if fault else [], "voice": _VOICES[seed // 2 % 2]}
            call = refill_call(folder / f"{fault}{seed}", seed, rate=(8000, 16_000)[seed % 2], agent=agent)
            if fault:
                is_right = call.score.verdict == "fail" and "name" in call.messages and "no rule" in call.messages
            else:
                is_right = call.score.verdict == "pass" and answers_given(call) == answers_wanted(call)
            right, asked_again = right + is_right, asked_again + (len(call.agent.interview.asked) > 4)
            if not is_right:
                print(f"  seed {seed}: {call.score.verdict}, {answers_given(call)}. {call.messages}")
        print(f"{fault or f'healthy ({asked_again} asked again)'}: {right} of {count} right", flush=True)


def secrets(folder: Path, first_seed: int) -> None:
    in_text = in_audio = audible = moved = 0
    seeds = range(first_seed, first_seed + 12)
    for seed in seeds:
        pin, calls = "".join(random.Random(seed).sample("0123456789", 4)), []
        for secret in (None, {"pin": pin}):
            rate = (8000, 16_000)[seed % 2]
            steps = [{"say": f"My PIN is {' '.join(pin)}."}, {"dtmf": f"{pin}#"}]
            agent, options = behaviour_of(rate, voice=_VOICES[seed // 2 % 2]), {"transcribe": True, "secrets": secret}
            calls.append(place_call(folder / f"{seed}-{bool(secret)}", steps, agent, rate=rate, seed=seed, **options))
        heard = [digits_heard_in(call.folder / RECORDING_FILE) for call in calls]
        audible += sum(pin in side for side in heard[0])
        in_audio += any(pin[:3] in side or pin[1:] in side for side in heard[1])
        in_text += holds(calls[1].score.model_dump_json().encode() + (calls[1].folder / "tape.json").read_bytes(), pin)
        moved += calls[0].score.samples != calls[1].score.samples
    print(f"Of {len(seeds)} PINs, Whisper read {audible} from {2 * len(seeds)} channels with no secret set.")
    print(f"With it set: {in_text} in text, {in_audio} in audio, and {moved} calls had a sample moved.", flush=True)


async def _calls(folder: Path, settings: AgentSettings, steps: list[object], **options: int) -> simulator.RunResult:
    async with reference_agent_process(settings) as urls:
        config, scenario = folder / "ringtest.yaml", folder / "call.json"
        config.write_text(json.dumps({"targets": {"it": {"url": urls["sip"], "secrets": {"pin": PIN}}}}))
        scenario.write_text(json.dumps({"steps": steps}))
        return await asyncio.to_thread(simulator.run, scenario, "it", config=config, out=folder / "out", **options)


def _spread(values: list[float]) -> str:
    return f"{len(values)} | {median(values):.0f} | {percentile(sorted(values), 90):.0f} | {max(values):.0f}"


def answers(folder: Path, first_seed: int) -> None:
    print("| Calls at once | Passed | Answers | Median, ms | p90 | Max |\n|---|---|---|---|---|---|")
    for at_once, repeat in ((1, 3), (4, 4), (8, 8)):
        settings = AgentSettings(interviews=True, seed=first_seed)
        result = asyncio.run(_calls(folder, settings, STEPS, repeat=repeat, concurrency=at_once))
        late = [e.start_ms - e.due_ms for call in result.calls for e in call.events if e.rule is not None]
        passed = sum(call.verdict == "pass" for call in result.calls)
        print(f"| {at_once} | {passed} of {repeat} | {_spread(late)} |", flush=True)


def words(folder: Path, first_seed: int) -> None:
    settings = AgentSettings(greeting="Hello.", replies=tuple(map(_LIST.format, _WORDS)))
    steps = [
        step
        for word in _WORDS
        for step in ({"say": "What do I take?"}, {"backchannel": "Yeah.", "from": {"word": word}})
    ]
    result = asyncio.run(_calls(folder, settings, steps, repeat=3, seed=first_seed))
    lags = [e.recognition_lag_ms for call in result.calls for e in call.events if e.recognition_lag_ms is not None]
    print(f"Of {3 * len(_WORDS)} words: found | median lag, ms | p90 | max: {_spread(lags)}", flush=True)


def absent_words(folder: Path, first_seed: int) -> None:
    found = 0
    for index, word in enumerate(_WORDS * 2):
        agent = behaviour_of(replies=(_LIST.format(_WORDS[(index + 1) % 4]),), voice=_VOICES[index // 4])
        steps = [{"say": "What do I take?"}, {"backchannel": "Yeah.", "from": {"word": word}}]
        found += place_call(folder / str(index), steps, agent, seed=first_seed).score.events[1].word_end_ms is not None
    print(f"Of {2 * len(_WORDS)} words that were not said, {found} were heard.", flush=True)


def main() -> None:
    parts = {each.__name__: each for each in (interviews, secrets, absent_words, answers, words)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}")
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    configure_logging(verbose=False)
    for name in options.parts or parts:
        with TemporaryDirectory() as folder:
            parts[name](Path(folder), options.seed)


if __name__ == "__main__":
    main()
