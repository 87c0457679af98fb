"""Seeded runs against agents that talk and stop as real ones do. The tests and the benchmark share them."""

import random
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from simulator.agent.behaviour import Behaviour
from simulator.agent.settings import AgentSettings, Finishes
from simulator.audio.dsp.levels import active_level_db, gain
from simulator.audio.samples import to_pcm
from simulator.spec.scenario.persona import SPEECH_LEVEL_DB, Persona
from simulator.speech.lines import recorded_line, voiced_line
from tests.support.conditions import INTERRUPTS, LINES, REPLIES, VOICES
from tests.support.line import Trouble
from tests.support.virtual import SHORT_REPLIES, behaviour_of
from tests.support.virtual_runs import VirtualRun, run_steps

SENTENCES = (
    *REPLIES,
    *SHORT_REPLIES,
    "First, I need the name on the account, and then the postcode.",
    "If it is urgent, the pharmacy on Station Road stays open until ten.",
    "There is a small fee for that, which we add to your next bill.",
    "Thanks, I have found your booking.",
    "The next train to the airport leaves at ten past six.",
    "I can send you the form by email this afternoon.",
    "Would you like me to keep the same delivery address?",
    "Your balance is forty two pounds and ten pence.",
)
WAYS = {
    "cuts": {},
    "finishes its word": {"finishes": Finishes.WORD},
    "finishes its phrase": {"finishes": Finishes.PHRASE},
    "fades": {"fade_ms": 120},
    "ducks": {"duck_db": 12},
    "resumes 2 s later": {"finishes": Finishes.WORD, "resumes_ms": 2000},
    "says one sentence": {},
}
AGENTS = {"healthy": (), "deaf": ("ignores-interrupts",), "stops for a murmur": ("stops-for-anything",)}
CODECS = {"G.711": (8000, Trouble()), "Opus": (16_000, Trouble(opus=True)), "16 kHz": (16_000, Trouble())}
AMBIENCE_DB = (None, 20, 15)


@cache
def sentences_of(voice, rate):
    """`voice` is one of Piper's, or the paths of recordings."""
    if isinstance(voice, str):
        return [to_pcm(voiced_line(text, Persona(voice=voice), rate).signal) for text in SENTENCES]
    clips = [recorded_line(str(path), rate).signal for path in voice]
    return [to_pcm(clip * gain(SPEECH_LEVEL_DB - active_level_db(clip, rate))) for clip in clips]


def recorded_voice(folder, half=slice(None)):
    return tuple(sorted(Path(folder).glob("*.mp3"))[half])


def pause_s(chance):
    """As a deployed agent's: half are under 0.53 s, 95% under 0.93 s, and 99% under 2 s."""
    return chance.lognormvariate(0.64, 0.3) if chance.random() < 0.023 else chance.lognormvariate(-0.635, 0.31)


def turn_of(sentences, seconds, rate, chance):
    """Whole sentences, until it is about that long."""
    parts = []
    while (left := seconds * rate - sum(map(len, parts))) > rate or not parts:
        closest = sorted(sentences, key=lambda each: abs(len(each) - left))[:4]
        fitting = [each for each in sentences if len(each) < left - 2 * rate]
        parts += [chance.choice(fitting or closest), np.zeros(round(pause_s(chance) * rate), np.int16)]
    return np.concatenate(parts[:-1])


@dataclass(frozen=True)
class Setting:
    way: str = "cuts"
    agent: str = "healthy"
    voice: object = VOICES[0]
    codec: str = "G.711"
    ambience_db: float | None = None
    is_scripted: bool = False  # it says the same in every call
    turn_s: tuple = (7, 13)
    cues: tuple = ("backchannel", "interrupt")


@dataclass
class Outcome:
    setting: Setting
    run: VirtualRun

    @property
    def cues(self):
        return [event for call in self.run.result.calls for event in call.events if event.decided_by]

    @property
    def wrong_calls(self):
        """A faulty agent that was never made to show its fault in a call has rightly passed it."""
        is_faulty = any(map(self._misbehaved, self.run.dials.values()))
        passed = [call for call in self.run.calls if call.score.verdict == "pass" and self._misbehaved(call)]
        return passed + [call for call in self.run.calls if call.score.verdict == "fail" and not is_faulty]

    def _misbehaved(self, call):
        if self.setting.agent != "stops for a murmur":
            return self.setting.agent == "deaf"
        cues = (played for played in call.tape.steps if played.action.kind == "backchannel" and played.span)
        murmurs = [played.span.start * 1000 / call.tape.rate for played in cues]
        stops = [end for turn, (_, end) in zip(call.agent.turns, call.true_turns_ms, strict=True) if turn.was_cut]
        return any(-1500 < stop - murmur < 2500 for stop in stops for murmur in murmurs)


def try_setting(setting, seed, folder, *, repeat=1, words="none", scenario=None):
    chance, (rate, trouble) = random.Random(f"{setting.way} {setting.agent} {seed}"), CODECS[setting.codec]
    if setting.ambience_db:
        trouble = replace(trouble, background="office-ambience", background_snr_db=setting.ambience_db)
    sentences, is_brief = sentences_of(setting.voice, rate), setting.way == "says one sentence"
    timing = {"response_ms": chance.uniform(600, 1100), "stop_ms": chance.uniform(700, 760)}
    settings = AgentSettings(faults=frozenset(AGENTS[setting.agent]), **timing, **WAYS[setting.way])
    stock = behaviour_of(rate).clips

    def agent_for(call):
        own = random.Random(f"{seed} {setting.is_scripted or (call.index, call.attempt)}")
        if is_brief or setting.turn_s[1] < 4:
            least, most = (2.4, 4.5) if is_brief else setting.turn_s
            replies = own.choices([each for each in sentences if least * rate < len(each) < most * rate], k=4)
        else:
            replies = [turn_of(sentences, own.uniform(*setting.turn_s), rate, own) for _ in range(4)]
        greeting = min(sentences, key=lambda each: abs(len(each) - 2.5 * rate))
        return Behaviour(settings, replace(stock, greeting=greeting, replies=tuple(replies)))

    steps = []
    for verb in setting.cues:
        text = chance.choice(INTERRUPTS if verb == "interrupt" else ["Yeah.", "Uh-huh."])
        steps += [
            {"say": chance.choice(LINES)},
            {verb: text, "after": f"{chance.randrange(500, 1300 if is_brief else 2400)}ms"},
        ]
    line = {"rate": rate, "trouble": trouble, "seed": seed, "repeat": repeat, "words": words}
    return Outcome(setting, run_steps(folder, steps, agent_for, scenario, **line))
