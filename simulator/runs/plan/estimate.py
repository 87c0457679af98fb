"""How long a scenario's call will take, without rendering its speech."""

from typing import NamedTuple

from simulator.audio.codecs import g711
from simulator.audio.dsp import dtmf
from simulator.spec.scenario.dialogue import DialogueStep, Respond
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.scenario.steps import (
    TURN_GAP_MS,
    BargeIn,
    Cue,
    Distract,
    Dtmf,
    Expect,
    Line,
    Machine,
    Say,
    Spoken,
    Wait,
    split_at_pauses,
)
from simulator.speech import sounds
from simulator.speech.lines import recorded_line, whole_line

AGENT_TURN_S = 6.0  # a guess, with its latency
_WORDS_PER_S = 3.2
_IMPROVISED_LINES, _IMPROVISED_LINE_S = 5, 3.0


class Estimate(NamedTuple):
    seconds: float
    most_dials: int


def estimate(scenario: Scenario) -> Estimate:
    with_control = 2 if scenario.without_overlap() else 1
    return Estimate(estimate_seconds(scenario), (1 + scenario.most_retries) * with_control)


def estimate_seconds(scenario: Scenario) -> float:
    """Decodes each audio file that the scenario names, so a bad one raises InputError."""
    if not sounds.is_built_in(scenario.context.bed):
        sounds.bed(scenario.context.bed, g711.RATE)
    turn_s = AGENT_TURN_S + ((scenario.turn_gap or TURN_GAP_MS) + scenario.persona.reaction) / 1000
    total_s = 0.0 if scenario.greeting == "none" or isinstance(scenario.steps[0], Machine) else turn_s
    for step in scenario.steps:
        line_s = _line_seconds(step, scenario.persona.pace) if isinstance(step, Spoken) else 0.0
        if isinstance(step, Cue) and step.retry:
            _line_seconds(step.retry, scenario.persona.pace)
        if isinstance(step, BargeIn):
            total_s += step.after_ms / 1000 + line_s
        elif isinstance(step, Line):
            total_s += line_s + turn_s
        elif isinstance(step, DialogueStep):
            rules = step.respond if isinstance(step, Respond) else []
            answers_s = [_line_seconds(rule, scenario.persona.pace) for rule in rules if isinstance(rule, Spoken)]
            answers_s = answers_s if rules else [_IMPROVISED_LINE_S] * _IMPROVISED_LINES
            total_s += sum(each + turn_s for each in answers_s[: step.max_turns])
        elif isinstance(step, Expect):
            total_s += (step.expect.silence or step.expect.waits or 0) / 1000
        elif isinstance(step, Wait):
            total_s += step.wait / 1000
    return min(total_s, scenario.time_limit / 1000)


def _line_seconds(step: Spoken, pace: float) -> float:
    if step.audio and isinstance(step, Say) and step.whole and (file := whole_line(step.audio, g711.RATE).file):
        return file.length / g711.RATE
    if step.audio:
        return len(recorded_line(step.audio, g711.RATE).signal) / g711.RATE
    if isinstance(step, Dtmf):
        return dtmf.presses(step.dtmf, g711.RATE)[-1].span.end / g711.RATE
    if isinstance(step, Distract) and step.distract.sound:
        sound = step.distract.sound
        return 1.0 if sounds.is_built_in(sound) else len(recorded_line(sound, g711.RATE).signal) / g711.RATE
    parts, pauses_ms = split_at_pauses(step.text)
    return len(" ".join(parts).split()) / (_WORDS_PER_S * pace) + sum(pauses_ms) / 1000
