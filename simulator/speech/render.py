"""Turns a scenario into a script, so that no synthesis or decoding is left for the call."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from simulator.audio.levels import active_level_db, decibels, gain, power_ratio
from simulator.audio.samples import Samples, samples_in
from simulator.caller.script import WINDOW_AFTER_CUE_MS, Action, Script, Sound
from simulator.spec.expectation import SIGNAL_CHECKS, CheckKind
from simulator.spec.persona import Persona
from simulator.spec.scenario import Scenario
from simulator.spec.steps import BargeIn, Cue, Distract, Dtmf, Expect, Hangup, Line, Spoken, Step, Verb, Wait
from simulator.speech import sounds
from simulator.speech.lines import SPEECH_LEVEL_DB, Clip, keyed_line, recorded_line, voiced_line


def render_script(scenario: Scenario, rate: int) -> Script:
    gaps = [samples_in(gap_ms, rate) for gap_ms in _turn_gaps_ms(scenario)]
    lines: dict[Action, Sound] = {}
    turns: list[Clip] = []

    def spoken(index: int, step: Spoken) -> Action:
        clip = _clip(step, scenario.persona, rate)
        action = _spoken_action(index, step, clip, gaps[index], rate)
        action = replace(action, other_replies=_signals_expected(scenario.steps[index + 1 :]))
        if isinstance(step, Cue) and step.retry:
            action = replace(action, retry=spoken(index, step.retry), retry_times=step.retry.times)
        lines[action] = Sound(clip.path, gain(step.gain_db))
        if action.takes_turn and not action.is_keys:
            turns.append(clip)
        return action

    actions = tuple(
        spoken(index, step) if isinstance(step, Spoken) else _silent_action(index, step, gaps[index], rate)
        for index, step in enumerate(scenario.steps)
    )
    return Script(
        rate=rate,
        actions=actions,
        lines=lines,
        bed=_bed(scenario, turns, rate),
        greeting=scenario.greeting,
        language=scenario.persona.language_code,
        reaction=samples_in(scenario.persona.reaction, rate),
        closing_gap=gaps[-1],
        time_limit=samples_in(scenario.time_limit, rate),
        network=scenario.network,
        echo=scenario.echo,
    )


def _clip(step: Spoken, persona: Persona, rate: int) -> Clip:
    if step.audio:
        return recorded_line(step.audio, rate)
    if isinstance(step, Dtmf):
        return keyed_line(step.dtmf, rate)
    if isinstance(step, Distract) and step.distract.sound:
        return sounds.distraction(step.distract.sound, rate)
    return voiced_line(step.text, persona, rate)


def _signals_expected(later: Sequence[Step]) -> tuple[CheckKind, ...]:
    until_the_next_line = takewhile(lambda step: not isinstance(step, Line), later)
    kinds = {kind for step in until_the_next_line if isinstance(step, Expect) for kind, _ in step.expect.checks}
    return tuple(kind for kind in SIGNAL_CHECKS if kind in kinds)


def _silent_action(index: int, step: Expect | Wait | Hangup, turn_gap: Samples, rate: int) -> Action:
    if isinstance(step, Hangup):
        return Action(index, step.verb)
    if isinstance(step, Wait):
        return Action(index, step.verb, length=samples_in(step.wait, rate), turn_gap=turn_gap)
    return Action(
        index,
        step.verb,
        step.text,
        length=samples_in(step.expect.silence or 0, rate),
        turn_gap=turn_gap,
        timeout=samples_in(step.timeout, rate) if step.expect.ends_the_call or step.expect.dtmf else 0,
        checks=tuple(step.expect.checks),
        checks_whole_call="all" in (step.turn, step.expect.turn),
    )


def _spoken_action(index: int, step: Spoken, clip: Clip, turn_gap: Samples, rate: int) -> Action:
    window = len(clip.signal) + samples_in(WINDOW_AFTER_CUE_MS, rate)
    kind: Verb = "interrupt" if isinstance(step, BargeIn) else "say" if isinstance(step, Line) else step.verb
    return Action(
        index,
        kind,
        step.text,
        is_keys=isinstance(step, Dtmf),
        length=len(clip.signal),
        pauses=clip.pauses,
        turn_gap=turn_gap,
        timeout=samples_in(step.timeout, rate),
        owed_reply=isinstance(step, Line) and step.reply,
        after=samples_in(step.after, rate) if isinstance(step, Cue) else 0,
        window=samples_in(step.within, rate) if isinstance(step, BargeIn) else window,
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
        if isinstance(step, Line | Wait):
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
