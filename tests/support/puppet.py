"""An agent that says given words at given moments, and a recogniser that knows them. Its audio and edges are real."""

from dataclasses import dataclass, replace

import numpy as np

from simulator.analysis import call, words
from simulator.audio.samples import to_pcm
from simulator.spec.scenario.persona import Persona
from simulator.speech.lines import voiced_line
from simulator.speech.render import render_script
from tests.support.virtual import place_calls, scenario_of

RATE = 8000
PER_MS = RATE // 1000
SENTENCE = "Very well I will arrange a new one in the morning."
LONG = (
    "All right I will now run along our long diary and arrange a lovely room on the river for you and all your family."
)


@dataclass(frozen=True)
class Says:
    at_ms: float  # from the start of the caller's first line
    text: str = SENTENCE
    lasts_ms: float | None = None  # it is cut there, or repeated until then
    from_ms: float = 0  # of the text
    heard_as: str | None = None

    @property
    def speech(self):
        whole = to_pcm(voiced_line(self.text, Persona(voice="en_US-ljspeech-medium"), RATE).signal)
        whole = whole[round(self.from_ms * PER_MS) :]
        return whole if self.lasts_ms is None else np.resize(whole, round(self.lasts_ms * PER_MS))


class Puppet:
    sends_audio, wants_to_hang_up = True, False

    def __init__(self, plan):
        self.position, self.zero, self.plan = 0, None, [(each, each.speech) for each in plan]

    def exchange(self, heard):
        if self.zero is None and (loud := np.flatnonzero(np.abs(heard) > 16)).size:
            self.zero = self.position + int(loud[0])
        said = np.zeros(len(heard), np.int16)
        for start, (_, speech) in zip(self.starts, self.plan, strict=False):
            piece = speech[max(0, self.position - start) : max(0, self.position + len(heard) - start)]
            said[max(0, start - self.position) :][: len(piece)] = piece
        self.position += len(heard)
        return said

    @property
    def starts(self):
        return [] if self.zero is None else [self.zero + round(each.at_ms * PER_MS) for each, _ in self.plan]

    def transcribe(self, signal, rate, phrases, *_):
        """Each speech's words go to its first phrase."""
        texts = dict.fromkeys(phrases, "")
        for start, (each, speech) in zip(self.starts, self.plan, strict=True):
            if first := next((p for p in phrases if start - RATE // 5 < p.start < start + len(speech)), None):
                texts[first] += each.text if each.heard_as is None else each.heard_as
        return [replace(phrase, text=text) for phrase, text in texts.items()]


def lengths_ms(steps, **options):
    return [
        getattr(action, "length", 0) / PER_MS for action in render_script(scenario_of(steps, **options), RATE).actions
    ]


def call_puppet(folder, monkeypatch, steps, plan, rules=None, **options):
    puppet = Puppet(plan)
    monkeypatch.setattr(words, "transcribe", puppet.transcribe)
    monkeypatch.setattr(call, "with_full_stops", lambda talk, audio: talk)
    scenario = scenario_of(steps, folder, **{"turn_gap": "2s"} | options)
    return place_calls(folder, [(scenario, puppet)], rules=rules)[0]
