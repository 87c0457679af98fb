"""Turns a scenario into a script, so that no synthesis or decoding is left for the call."""

from collections.abc import Sequence

import numpy as np

from simulator.audio.levels import active_level_db, decibels, gain, power_ratio
from simulator.audio.samples import Samples, samples_in
from simulator.caller.script import Action, Script, Sound
from simulator.spec.persona import Persona
from simulator.spec.scenario import Scenario
from simulator.spec.steps import Cue, Distract, Hangup, Interrupt, Say, Spoken, Step, Wait
from simulator.speech import sounds
from simulator.speech.lines import SPEECH_LEVEL_DB, Clip, recorded_line, voiced_line

_WINDOW_AFTER_CUE_MS = 1000


def render_script(scenario: Scenario, rate: int) -> Script:
    steps = scenario.steps
    clips = {index: _clip(step, scenario.persona, rate) for index, step in enumerate(steps) if isinstance(step, Spoken)}
    gaps = [samples_in(gap_ms, rate) for gap_ms in _turn_gaps_ms(scenario)]
    return Script(
        rate=rate,
        actions=tuple(_action(index, step, clips.get(index), gaps[index], rate) for index, step in enumerate(steps)),
        lines={
            index: Sound(clips[index].path, gain(step.gain_db))
            for index, step in enumerate(steps)
            if isinstance(step, Spoken)
        },
        bed=_bed(scenario, [clip for index, clip in clips.items() if isinstance(steps[index], Say | Interrupt)], rate),
        greeting=scenario.greeting,
        reaction=samples_in(scenario.persona.reaction, rate),
        closing_gap=gaps[-1],
        time_limit=samples_in(scenario.time_limit, rate),
    )


def _clip(step: Spoken, persona: Persona, rate: int) -> Clip:
    if step.audio:
        return recorded_line(step.audio, rate)
    if isinstance(step, Distract) and step.distract.sound:
        return sounds.distraction(step.distract.sound, rate)
    return voiced_line(step.text, persona, rate)


def _action(index: int, step: Step, clip: Clip | None, turn_gap: Samples, rate: int) -> Action:
    if isinstance(step, Hangup):
        return Action(index, step.verb)
    if isinstance(step, Wait):
        return Action(index, step.verb, length=samples_in(step.wait, rate), turn_gap=turn_gap)
    assert clip is not None
    window = len(clip.signal) + samples_in(_WINDOW_AFTER_CUE_MS, rate)
    return Action(
        index,
        step.verb,
        step.text,
        length=len(clip.signal),
        pauses=clip.pauses,
        turn_gap=turn_gap,
        timeout=samples_in(step.timeout, rate),
        owed_reply=isinstance(step, Say | Interrupt) and step.reply,
        after=samples_in(step.after, rate) if isinstance(step, Cue) else 0,
        window=samples_in(step.within, rate) if isinstance(step, Interrupt) else window,
    )


def _turn_gaps_ms(scenario: Scenario) -> list[float]:
    """The gap for each step, and then for the last reply.

    A step's own gap applies to the turn that it waits out and to the one that it asks for,
    so it works on either side of a slow lookup.
    """
    gaps: list[float] = []
    set_for_this_turn: list[float] = []
    for step in scenario.steps:
        own = [] if isinstance(step, Hangup) or step.turn_gap is None else [step.turn_gap]
        set_for_this_turn += own
        gaps.append(max(set_for_this_turn, default=scenario.turn_gap))
        if isinstance(step, Say | Interrupt | Wait):
            set_for_this_turn = own
    return [*gaps, max(set_for_this_turn, default=scenario.turn_gap)]


def _bed(scenario: Scenario, lines: Sequence[Clip], rate: int) -> Sound | None:
    """The SNR is against the active level of the lines before `gain_db`, so a quiet line does not quieten the room."""
    noise = scenario.noise or scenario.persona.noise
    if noise.bed == "none":
        return None
    speech_db = SPEECH_LEVEL_DB
    if lines:
        powers = [power_ratio(active_level_db(line.signal, rate)) for line in lines]
        speech_db = decibels(float(np.average(powers, weights=[len(line.signal) for line in lines])))
    return Sound(sounds.bed(noise.bed, rate).path, gain(speech_db - noise.snr_db))
