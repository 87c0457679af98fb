"""Calls as a tape and its observations, with no audio, so that the rules for cues can be tried by the thousand."""

import random
from dataclasses import dataclass, replace
from itertools import takewhile

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Span
from simulator.dialogue.policy import CallerProfile
from simulator.runs.execute.fair_share import FairSemaphore
from simulator.runs.execute.prepare import Prepared
from simulator.runs.execute.runner import PlacedCall, Runner
from simulator.runs.plan.plan import plan_run
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics import barge_in, replies
from simulator.scoring.observations import Observations
from simulator.scoring.score import score_call
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Loaded
from simulator.tape.actions import BackchannelAction, InterruptAction, SayAction
from simulator.tape.tape import Ending, PlayedStep, Tape
from tests.support.lifelike import pause_s
from tests.support.virtual import Call, scenario_of
from tests.support.virtual_runs import run_plan

RATE = 1000  # so that a sample is a millisecond
ONSET = 3000  # of the turn that the cue is aimed at
LENGTHS = {"interrupt": 2000, "backchannel": 450}
METRICS = (barge_in.stop_latency_ms, barge_in.barge_in_success, barge_in.backchannel_yield, replies.answered)


def talk_of(verb, after, turn, reply=(), *, moved=0, pool=(), full_stops=None, **tape):
    """Phrases are (start, end) or (start, end, ending), from the turn's onset. A cue with no `after` is not played."""
    timing = {"turn_gap": 1500, "timeout": 10_000}
    say = SayAction(0, "Hello?", 1500, expects_reply=True, **timing)
    window = 2000 if verb == "interrupt" else LENGTHS[verb] + 1000
    kind = InterruptAction if verb == "interrupt" else BackchannelAction
    cue = kind(1, "Oh.", LENGTHS[verb], window=window, expects_reply=verb == "interrupt", **timing)
    span = None if after is None else Span(0, cue.length).shifted(ONSET + after)
    steps = [
        PlayedStep(say, 700, Span(700, 2200)),
        PlayedStep(cue, span.start if span else ONSET, span, 0 if span else None, moved=moved),
    ]
    phrases = [Phrase(ONSET + start, ONSET + end, *ending) for start, end, *ending in (*turn, *reply)]
    length = max(phrases[-1].end, span.end if span else 0) + 4000
    made = Tape(
        rate=RATE,
        length=length,
        actions=(say, cue),
        steps=steps,
        audio_until=length,
        **{"ending": Ending("caller_hung_up")} | tape,
    )
    stops = {ONSET + end: chance for end, chance in (full_stops or {}).items()}
    return Conversation(made, Observations(phrases=phrases, full_stops=stops), pool)


def score_of(talk, limits=()):
    return score_call(talk, (), limits, METRICS)


def deployed_turn_s(chance):
    """One in ten is under 1.8 s, one in five under 3 s, half under 7.9 s, and nine in ten under 14.2 s."""
    low, high = chance.choices([(0.8, 1.8), (1.8, 3), (3, 7.9), (7.9, 14.2), (14.2, 20)], [1, 1, 3, 4, 1])[0]
    return chance.uniform(low, high)


@dataclass(frozen=True)
class Sketch:
    """An agent whose every ending sounds natural."""

    turn_s: object = staticmethod(lambda chance: chance.uniform(7, 13))
    stops_after: int | None = None
    finishes: int = 0  # at most this much more, unless it comes to a pause first
    is_scripted: bool = False

    def turn(self, chance, start=0):
        phrases, end = [], start + round(self.turn_s(chance) * 1000)
        while end - start > 0:
            length = chance.randrange(1000, 4500)
            phrases.append((start, end if end - start - length < 1500 else start + length))
            start = phrases[-1][1] + round(pause_s(chance) * 1000)
        return phrases

    def talk(self, verb, after, moved, seed, dial):
        words, chance = random.Random(f"{seed} {self.is_scripted or dial}"), random.Random(f"{seed} {dial} timing")
        turn, answer = self.turn(words), self.turn(words)
        # The caller waits out a pause, once it has noticed it.
        at = next((max(after, start + 250) for start, end in turn if after < end + 180), None)
        if at is None and verb != "interrupt":
            return talk_of(verb, None, turn, moved=moved)
        if at is None:
            at = turn[-1][1] + 1500
        elif self.stops_after is not None:
            stop = at + self.stops_after + chance.randrange(-40, 40)
            said = list(takewhile(lambda phrase: phrase[0] < stop - 60, turn))
            turn = [
                *said[:-1],
                (said[-1][0], min(said[-1][1], stop + chance.randint(self.finishes // 4, self.finishes))),
            ]
        is_answered = verb == "interrupt" or self.stops_after is not None or turn[-1][1] < at + 700
        start = max(turn[-1][1], at + LENGTHS[verb]) + chance.randrange(700, 900)
        return talk_of(verb, at, turn, [(start + a, start + b) for a, b in answer] * is_answered, moved=moved)


class _SketchRunner(Runner):
    def __init__(self, sketch, seed):
        self._sketch, self._seed, self._scorers, self._talks, self.dials = sketch, seed, self, {}, {}
        self._scoring = FairSemaphore(1)

    async def check(self, shared, first=0):
        return [[] for _ in shared.plan.scenarios[first:]]

    async def prepare_scenario(self, scenario, shared):
        return Prepared(scenario, {}, shared.plan.analysis(scenario), CallerProfile(scenario.persona, None, None), [])

    async def wait_to_dial(self, route, until):
        pass

    async def place(self, call, prepared, route, on_progress):
        step, moved = call.scenario.steps[1], round(call.moves_ms.get(1, 0))
        talk = self._sketch.talk(step.verb, round(step.after_ms) + moved, moved, self._seed, (call.index, call.attempt))
        self._talks[call.id], self.dials[call.id] = talk, Call(None, talk.tape, None, 0, None)
        return PlacedCall(talk.tape)

    async def run_retrying(self, _, folder, *arguments):
        rules, pool = arguments[-2:]
        return score_call(replace(self._talks[folder.name], pool=pool), rules.waived, rules.limits, METRICS)


def run_sketch(folder, sketch, verb, after_ms, seed, repeat=1, **scenario):
    steps = [{"say": "Hello?"}, {verb: "Oh.", "after": f"{after_ms}ms"}]
    loaded = Loaded(scenario_of(steps, **scenario), Document({}))
    return run_plan(
        folder,
        plan_run("sketch", [loaded], RunOptions(seed=seed, repeat=repeat), Document({})),
        _SketchRunner(sketch, seed),
    )
