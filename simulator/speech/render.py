"""Turns a scenario into a script, so that no synthesis or decoding is left for the call."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import starmap, takewhile
from typing import TypeGuard, cast

import numpy as np

from simulator.audio.dsp.levels import CEILING, gain
from simulator.audio.samples import Samples, Span, samples_in
from simulator.caller.script import Script, Sound
from simulator.spec.config.models import Models
from simulator.spec.errors import InputError
from simulator.spec.scenario.any_step import Step, takes_the_turn
from simulator.spec.scenario.dialogue import Improvise, Respond, When
from simulator.spec.scenario.expectation import SIGNAL_CHECKS, CheckKind, Expectation
from simulator.spec.scenario.persona import Noise, Persona
from simulator.spec.scenario.rubrics import ready_rubrics
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.scenario.steps import (
    TURN_GAP_MS,
    BargeIn,
    Cue,
    Distract,
    Dtmf,
    Expect,
    Hangup,
    Line,
    Machine,
    Retry,
    Say,
    Spoken,
    Wait,
)
from simulator.spec.scenario.tools import Times, stand_in_for
from simulator.spec.secrets import Secrets
from simulator.speech.beep import beep_length, with_beep
from simulator.speech.bursts import burst_of, with_crisp_ends
from simulator.speech.cache import leasing, off_the_disk
from simulator.speech.habits import trailing_off, with_habits
from simulator.speech.hesitations import with_hesitations
from simulator.speech.lines import RenderedLine, VoicedText, keyed_line, recorded_line, voiced_line, whole_line
from simulator.speech.mix import MixedSound, mixed, sound_of
from simulator.speech.overlay import distraction_clip, speaker_of, with_overlay
from simulator.speech.sounds import talk_in
from simulator.tape.actions import (
    WINDOW_AFTER_CUE_MS,
    Action,
    ActionKind,
    BackchannelAction,
    Condition,
    CueAction,
    DialogueAction,
    DistractAction,
    ExpectAction,
    HangupAction,
    InterruptAction,
    MachineAction,
    NamedRubric,
    PlannedAnswer,
    ProtestAction,
    RenderedTrial,
    ReplyRule,
    Revision,
    SayAction,
    SpokenAction,
    ToolCheck,
    WaitAction,
)

_ROUNDED_MS = 50  # annotations are written to two decimals, and a file may have been resampled since


def render_script(
    scenario: Scenario, rate: int, models: Models | None = None, secrets: Secrets | None = None
) -> Script:
    """The scenario has its secrets filled in. `secrets` tells which lines must stay out of the cache."""
    with leasing() as lease:
        return replace(_script_of(scenario, rate, models, secrets or Secrets(), _clip), lease=lease)


def outline_script(
    scenario: Scenario, rate: int, models: Models | None = None, secrets: Secrets | None = None
) -> Script:
    """The script's actions with nothing rendered, to see which models they need. It cannot be played."""
    in_silence = scenario.model_copy(update={"noise": Noise(bed="none")})
    blank = RenderedLine("", np.zeros(1, np.float32))
    return _script_of(in_silence, rate, models, secrets or Secrets(), lambda *_: blank)


def texts_to_voice(scenario: Scenario, secrets: Secrets) -> Iterator[VoicedText]:
    """All that `render_script` will ask voices for."""
    for _, written in scenario.spoken_steps():
        step = _as_said(written, scenario.persona, secrets)
        is_cacheable = not secrets.are_in(step.transcript)
        if not (step.audio or isinstance(step, Dtmf | Distract)):
            yield VoicedText(_words_of(step, scenario.persona), scenario.persona, is_cacheable)
        other = step.distract if isinstance(step, Distract) else step.meanwhile if isinstance(step, Say) else None
        if other and other.sound:
            yield from talk_in(other.sound, scenario.persona.language_code)
        elif other and not step.audio:
            yield VoicedText(other.words, speaker_of(other, scenario.persona), is_cacheable)
    yield from talk_in(scenario.context.bed, scenario.persona.language_code)


def _script_of(
    scenario: Scenario, rate: int, models: Models | None, secrets: Secrets, clip_of: Callable[..., RenderedLine]
) -> Script:
    gaps = _turn_gaps_ms(scenario)
    lines: dict[SpokenAction, MixedSound] = {}

    def line(step: Spoken) -> MixedSound:
        with _kept_secret(step.transcript, secrets):
            return MixedSound(clip_of(step, scenario.persona, rate, models), gain(step.gain_db))

    def spoken(index: int, written: Spoken) -> SpokenAction:
        step = _as_said(written, scenario.persona, secrets)
        placed, later = line(step), scenario.steps[index + 1 :]
        action = _with_gap(_spoken_action(index, step, placed.clip, rate), gaps[index], rate)
        is_added_to = _is_added_to(scenario.steps[index:] if isinstance(step, Retry) else later)
        expects_reply = action.expects_reply and not is_added_to
        action = replace(action, other_replies=_signals_expected(later), expects_reply=expects_reply)
        if isinstance(action, SayAction):
            action = _with_its_source(action, written)
        if isinstance(action, MachineAction):
            checks = takewhile(lambda each: isinstance(each, Expect), later)
            action = replace(action, takes_a_message=any(cast(Expect, each).expect.voicemail for each in checks))
        if isinstance(step, Cue) and step.retry:
            retry = cast(SayAction, spoken(index, step.retry))
            action = replace(cast(CueAction, action), retry=retry, retry_times=step.retry.times)
        lines[action] = placed
        return action

    def dialogue_of(index: int, step: Respond | Improvise) -> Action:
        timeout, signals = samples_in(step.timeout, rate), _signals_expected(scenario.steps[index:])
        answer = SayAction(index, timeout=timeout, expects_reply=True, other_replies=signals)
        answer, rules = _with_gap(answer, step.turn_gap or scenario.turn_gap, rate), []
        for number, rule in enumerate(step.respond if isinstance(step, Respond) else ()):
            said = None
            if isinstance(rule, Spoken):
                placed = line(as_said := _as_said(rule, scenario.persona, secrets))
                said = _with_its_source(_answer_of(answer, as_said, placed.clip, rate), rule)
                said = replace(said, rule=number, timeout=samples_in(rule.timeout, rate))
                lines[said] = placed
            rules.append(ReplyRule(_condition(rule.when), said, rule.once))
        dialogue = DialogueAction(
            index,
            step.text,
            kind="respond" if isinstance(step, Respond) else "improvise",
            timeout=timeout,
            until=_condition(step.until),
            max_turns=step.max_turns,
            answer=answer,
            rules=tuple(rules),
            goal=step.improvise.goal if isinstance(step, Improvise) else "",
        )
        return _with_gap(dialogue, gaps[index], rate)

    def action_of(index: int, step: Step) -> Action:
        if isinstance(step, Respond | Improvise):
            return dialogue_of(index, step)
        if isinstance(step, Hangup):
            return HangupAction(index)
        if isinstance(step, Spoken):
            return spoken(index, step)
        # These time a silence, so speech that breaks it must not pass for more of the turn.
        times_a_silence = isinstance(step, Wait) or step.expect.silence or step.expect.waits
        gap_ms = gaps[index] or (TURN_GAP_MS if times_a_silence else None)
        return _with_gap(_silent_action(index, step, scenario, rate), gap_ms, rate)

    actions = tuple(starmap(action_of, enumerate(scenario.steps)))
    mix = mixed(lines, scenario, rate)
    return Script(
        rate=rate,
        actions=actions,
        lines=mix.lines,
        bed=mix.bed,
        greeting=scenario.greeting,
        language=scenario.persona.language_code,
        reaction=samples_in(scenario.persona.reaction, rate),
        closing=_with_gap(HangupAction(len(actions)), gaps[-1], rate),
        time_limit=samples_in(scenario.time_limit, rate),
        network=scenario.network,
        echo=mix.echo,
        backdrop=mix.backdrop,
        turned_down_db=mix.turned_down_db,
        history=tuple(turn.said for turn in scenario.history),
        tools=scenario.tools,
    )


def render_answer(
    step: Say | Dtmf,
    answer: SayAction,
    persona: Persona,
    rate: int,
    turned_down_db: float,
    models: Models,
    secrets: Secrets,
) -> tuple[SayAction, Sound]:
    """A line that was made up during a call. `answer` gives its timing."""
    as_said = _as_said(step, persona, secrets)
    with _kept_secret(step.text, secrets), off_the_disk():
        clip = _clip(as_said, persona, rate, models)
    loudest = CEILING / float(np.abs(clip.signal).max())
    said = _with_its_source(_answer_of(answer, as_said, clip, rate), step)
    return said, sound_of(clip, min(1, loudest) * gain(-turned_down_db))


def _takes_habits(step: Spoken) -> TypeGuard[Say]:
    """Not a line whose timing or exact sound is what it tests."""
    is_free = isinstance(step, Say) and not (step.meanwhile or step.crisp or step.revises)
    return is_free and not (step.audio or step.trial) and step.at is None


def _as_said(step: Spoken, persona: Persona, secrets: Secrets) -> Spoken:
    """A line with a secret stays as it was written, which is how redaction knows it."""
    if not (persona.habits and _takes_habits(step)) or secrets.are_in(step.say):
        return step
    return step.model_copy(update={"say": with_habits(step.say, persona)})


def _with_its_source(said: SayAction, written: Spoken) -> SayAction:
    return said if said.text == written.transcript else replace(said, written=written.transcript)


@contextmanager
def _kept_secret(text: str, secrets: Secrets) -> Iterator[None]:
    """A voice's errors quote what it could not say."""
    try:
        with off_the_disk(secrets.are_in(text)):
            yield
    except InputError as error:
        raise InputError(*(replace(each, message=secrets.masked(each.message)) for each in error.problems)) from None


def _answer_of(answer: SayAction, step: Spoken, clip: RenderedLine, rate: int) -> SayAction:
    answer = _with_gap(answer, step.turn_gap, rate) if step.turn_gap else answer
    is_keys = isinstance(step, Dtmf)
    return replace(answer, text=step.transcript, is_keys=is_keys, length=len(clip.signal), pauses=clip.pauses)


def _condition(when: When) -> Condition:
    return Condition(tuple(when.checks), when.part == "last_sentence")


def _clip(step: Spoken, persona: Persona, rate: int, models: Models | None) -> RenderedLine:
    clip = _whole_clip(step, persona, rate, models)
    if isinstance(step, Say) and step.crisp:
        return with_crisp_ends(clip, rate)
    if isinstance(step, Machine) and step.beep_after is not None:
        return with_beep(clip, step.beep_after, rate)
    return burst_of(clip, step.burst, rate) if isinstance(step, Cue) and step.burst else clip


def _whole_clip(step: Spoken, persona: Persona, rate: int, models: Models | None) -> RenderedLine:
    if step.audio:
        return (whole_line if isinstance(step, Say) and step.whole else recorded_line)(step.audio, rate)
    if isinstance(step, Dtmf):
        return keyed_line(step.dtmf, rate)
    if isinstance(step, Distract):
        return distraction_clip(step.distract, persona, rate, models)
    line = voiced_line(_words_of(step, persona), persona, rate, models)
    if not isinstance(step, Say):
        return line
    if "trails-off" in persona.habits and _takes_habits(step):
        return trailing_off(line, rate)
    return with_overlay(line, step.meanwhile, persona, rate, models) if step.meanwhile else line


def _words_of(step: Spoken, persona: Persona) -> str:
    """A cue's length is part of what it tests. And a revision must sound the same in its control."""
    return with_hesitations(step.text, persona) if isinstance(step, Say) and not step.revises else step.text


def _is_added_to(later: Sequence[Step]) -> bool:
    """Whether an interrupt comes straight after this line, so that the agent answers that in its place."""
    straight_after = takewhile(lambda step: isinstance(step, Cue) and step.anchor == "line_end", later)
    return any(map(takes_the_turn, straight_after))


def _signals_expected(later: Sequence[Step]) -> tuple[CheckKind, ...]:
    until_the_next_line = list(takewhile(lambda step: not isinstance(step, Line) or not takes_the_turn(step), later))
    kinds = {kind for step in until_the_next_line if isinstance(step, Expect) for kind, _ in step.expect.checks}
    dialogues = [step for step in until_the_next_line if isinstance(step, Respond | Improvise)]
    endings = [kind for step in dialogues if step.until.ends_the_call for kind, _ in step.until.checks]
    endings += ["transfer" for step in dialogues if step.until.done]  # the checks after it say whether that was right
    return (*(kind for kind in SIGNAL_CHECKS if kind in kinds), *endings)


def _silent_action(index: int, step: Expect | Wait, scenario: Scenario, rate: int) -> ExpectAction | WaitAction:
    if isinstance(step, Wait):
        return WaitAction(index, length=samples_in(step.wait, rate))
    return ExpectAction(
        index,
        step.text,
        timeout=samples_in(step.timeout, rate) if step.expect.ends_the_call or step.expect.dtmf else 0,
        condition=Condition(tuple(step.expect.checks)),
        silence=samples_in(step.expect.silence or 0, rate),
        hold=samples_in(step.expect.waits or 0, rate),
        speaks_within=samples_in(step.expect.speaks_within or 0, rate),
        checks_whole_call="all" in (step.turn, step.expect.turn),
        tool_checks=tuple(_tool_checks(step.expect)),
        undone_by=tuple(step.expect.undone_by),
        planned_answers=tuple(_planned_answers(step.expect, scenario, rate)),
        rubrics=tuple(_named_rubrics(step.expect)),
        waits=_waits_for_the_turn(step.expect, scenario.steps[index + 1 :]),
    )


def _named_rubrics(expect: Expectation) -> Iterator[NamedRubric]:
    for rubric, ready in ((each, ready_rubrics()[each.name]) for each in expect.judge if each.name):
        given = ((ready.takes, getattr(rubric, ready.takes)),) if ready.takes else ()
        yield NamedRubric(rubric.subject, ready.text, given, ready.needs_tool_calls, ready.needs_languages)


def _planned_answers(expect: Expectation, scenario: Scenario, rate: int) -> Iterator[PlannedAnswer]:
    for_the_judge = scenario.tools if expect.judge else ()
    for name in dict.fromkeys(filter(None, [expect.acts_once, expect.truthful_about, *for_the_judge])):
        if stand_in := stand_in_for(name, scenario.tools):
            result = json.dumps(stand_in.result, ensure_ascii=False)
            yield PlannedAnswer(name, samples_in(stand_in.delay, rate), stand_in.fails, result)


def _tool_checks(expect: Expectation) -> Iterator[ToolCheck]:
    args, times = json.dumps(expect.args, ensure_ascii=False) if expect.args else "", expect.times
    if expect.tool:
        least, most = (times.min, times.max) if isinstance(times, Times) else (1 if times is None else times, times)
        yield ToolCheck(tuple(expect.tool), args, least, most)
    yield from (ToolCheck((name,), args, 0, 0) for name in expect.not_tool)


def _waits_for_the_turn(expect: Expectation, later: Sequence[Step]) -> bool:
    """`heard` is about the caller's own line. And a cue from a tool call would be too late once the turn is over."""
    is_only_heard = len(expect.checks) == len(expect.heard) and not expect.checks_tools
    following = next((each for each in later if not isinstance(each, Expect) or each.expect.takes_time), None)
    return expect.takes_time or not (is_only_heard or (isinstance(following, Cue) and following.tool))


def _spoken_action(index: int, step: Spoken, clip: RenderedLine, rate: int) -> SpokenAction:
    is_optional = isinstance(step, Say) and step.optional
    action: SpokenAction = SayAction(index, overlay=clip.overlay, file=clip.file, is_optional=is_optional)
    if isinstance(step, Cue):
        action = _cue_action(index, step, len(clip.signal), rate)
    elif isinstance(step, Machine):
        action = MachineAction(index, words_end=len(clip.signal) - beep_length(step.beep_after, rate))
    revises = step.revises if isinstance(step, Line) else None
    return replace(
        action,
        text=step.transcript,
        is_keys=isinstance(step, Dtmf),
        length=len(clip.signal),
        pauses=clip.pauses,
        timeout=samples_in(step.timeout, rate),
        expects_reply=isinstance(step, Line) and step.reply and action.takes_turn,
        at=None if step.at is None else samples_in(step.at, rate),
        trials=tuple(_trials(step, clip, rate)),
        revises=Revision(tuple(revises.new), tuple(revises.old), tuple(revises.task)) if revises else None,
    )


def _cue_action(index: int, step: Cue, length: Samples, rate: int) -> CueAction:
    kind: type[CueAction] = DistractAction if isinstance(step, Distract) else BackchannelAction
    window = length + samples_in(WINDOW_AFTER_CUE_MS, rate)
    if isinstance(step, BargeIn):
        kind, window = ProtestAction if step.agent == "holds" else InterruptAction, samples_in(step.within, rate)
    return kind(
        index,
        anchor=step.anchor,
        word=step.word,
        tool=step.tool,
        after=samples_in(step.after_ms, rate),
        is_exact=step.exactly,
        window=window,
        is_optional=step.optional,
    )


def _trials(step: Spoken, clip: RenderedLine, rate: int) -> Iterator[RenderedTrial]:
    for trial in step.trial:
        window = None
        if trial.window and clip.file:
            window = Span(samples_in(trial.window.start, rate), samples_in(trial.window.end, rate))
            if window.end > clip.file.length + samples_in(_ROUNDED_MS, rate):
                lasts = f"lasts {clip.file.length / rate:.2f} s"
                raise InputError(f"{step.audio}: {lasts}, and its window ends at {trial.window.end / 1000:.2f} s")
            window = window.shifted(clip.file.start)
        yield RenderedTrial(trial.name, trial.reference or "", window)


def _with_gap(action: ActionKind, gap_ms: float | None, rate: int) -> ActionKind:
    return replace(action, turn_gap=samples_in(gap_ms or TURN_GAP_MS, rate), gap_is_auto=gap_ms is None)


def _turn_gaps_ms(scenario: Scenario) -> list[float | None]:
    """The gap for each step, and then for the last reply.

    A step's own gap applies to the turn that it waits out and to the one that it asks for,
    so it works on either side of a slow lookup.
    """
    gaps: list[float | None] = []
    set_for_this_turn: list[float] = []
    for step in scenario.steps:
        own = [] if isinstance(step, Hangup) or step.turn_gap is None else [step.turn_gap]
        set_for_this_turn += own
        gaps.append(max(set_for_this_turn, default=scenario.turn_gap))
        if takes_the_turn(step) or isinstance(step, Wait):
            set_for_this_turn = own
    return [*gaps, max(set_for_this_turn, default=scenario.turn_gap)]
