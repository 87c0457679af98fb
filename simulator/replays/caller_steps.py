"""Splits the caller's side into steps: lines and cues, as `score` reads them, and also key presses and sounds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import median

import numpy as np
from more_itertools import chunked, split_when

from simulator.analysis.recordings.sides import Side
from simulator.analysis.recordings.steps import LONGEST_PAUSE_MS, steps_of
from simulator.audio.dsp.dtmf import Press
from simulator.audio.dsp.echo_removal import LineEcho
from simulator.audio.dsp.levels import block_power, block_size, level_db, power_ratio, runs_of, smoothed
from simulator.audio.phrase import Phrase, span_over, text_of
from simulator.audio.samples import Samples, Signal, Span
from simulator.audio.timeline import SpeechTimeline
from simulator.languages.punctuation import ends_in_a_stop
from simulator.scoring.vocabulary import is_murmur, objects
from simulator.spec.scenario.expectation import MAX_KEYS
from simulator.spec.scenario.steps import REPLY_TIMEOUT_MS, STOP_WITHIN_MS, TURN_GAP_MS
from simulator.tape.actions import (
    WINDOW_AFTER_CUE_MS,
    BackchannelAction,
    DistractAction,
    InterruptAction,
    SayAction,
    SpokenAction,
)
from simulator.tape.tape import PlayedStep

# In blocks of about 1 ms.
_SHORTEST_SOUND, _LONGEST_SOUND, _SAME_SOUND, _APART_FROM_SPEECH = 60, 4000, 300, 250
_LOUD = power_ratio(-38)
_OVER_THE_ROOM, _AUDIBLE = power_ratio(18), power_ratio(9)
_ASIDE_DB = 12  # under the caller's own lines
_SAME_ENTRY_MS = 15_000
_TOO_SOON_TO_ANSWER_MS = 700
_WAITED_IN_VAIN_MS = 3000


def bursts_in(audio: Signal, rate: int, phrases: Sequence[Phrase], echo: LineEcho | None) -> list[Span]:
    """Loud sounds that are no speech, such as a door or a cough."""
    if len(audio) < rate:
        return []
    size, level = block_size(rate), smoothed(block_power(audio, rate))
    room = float(np.percentile(level, 50))
    if echo:
        level[level < echo.remains * _AUDIBLE] = 0
    speech = [Span(p.start // size - _APART_FROM_SPEECH, p.end // size + _APART_FROM_SPEECH) for p in phrases]
    return [
        Span(run.start * size, run.end * size)
        for run in runs_of(level > max(room * _AUDIBLE, _LOUD / power_ratio(15)), _SAME_SOUND)
        if _SHORTEST_SOUND <= run.length <= _LONGEST_SOUND
        and level[run.start : run.end].max() > max(_LOUD, room * _OVER_THE_ROOM)
        and not any(run.overlap(span) for span in speech)
    ]


def caller_steps(
    caller: Side, presses: Sequence[Press], bursts: Sequence[Span], agent: SpeechTimeline, length: Samples
) -> list[PlayedStep]:
    entries = list(_key_entries(presses, agent))

    def is_keys(span: Span) -> bool:
        return any(span.overlap(each.line) > span.length / 2 or each.line.start in range(*span) for each in entries)

    speech = [phrase for phrase in caller.phrases if not is_keys(phrase.span)]
    between_keys = groupby(speech, lambda phrase: sum(entry.line.start < phrase.start for entry in entries))
    lines = _with_asides([line for _, part in between_keys for line in lines_of(list(part), agent, length)], caller)
    taken = [played.line for played in (*lines, *entries)]
    sounds = [
        _distraction(PlayedStep(DistractAction(0), span.start, span), agent)
        for span in bursts
        if agent.phrase_at(span.start) and not any(span.overlap(each) for each in taken)
    ]
    inside_a_line = [entry for entry in entries if any(entry.line.overlap(line.line) for line in lines)]
    return in_order([*lines, *(entry for entry in entries if entry not in inside_a_line), *sounds], agent, length)


def lines_of(phrases: list[Phrase], agent: SpeechTimeline, length: Samples) -> list[PlayedStep]:
    own = SpeechTimeline(agent.rate, phrases)
    lines: list[PlayedStep] = []
    for played in (part for whole in steps_of(phrases, agent, length) for part in _sentences_apart(whole, own)):
        lines.append(_joined(lines.pop(), played) if lines and _was_cut_into(lines[-1], played, agent) else played)
    return lines


def _was_cut_into(line: PlayedStep, rest: PlayedStep, agent: SpeechTimeline) -> bool:
    """The caller went on with its sentence, too soon to be answering what the agent had begun to say in its pause."""
    pause, text = Span(line.line.end, rest.line.start), line.action.text
    began = next(iter(agent.beginning_in(*pause)), None)
    is_open = isinstance(line.action, SayAction) and bool(text) and (text.endswith("...") or not ends_in_a_stop(text))
    words = rest.action.text
    goes_on = rest.action.takes_turn and bool(words) and not objects(words.split()[0], agent.language)
    is_soon = began is not None and pause.end - began.start < agent.samples(_TOO_SOON_TO_ANSWER_MS)
    return is_open and goes_on and is_soon and pause.length < agent.samples(LONGEST_PAUSE_MS)


def _joined(line: PlayedStep, rest: PlayedStep) -> PlayedStep:
    first, second = line.line, rest.line
    later = (pause.shifted(second.start - first.start) for pause in rest.action.pauses)
    action = replace(
        line.action,
        text=f"{line.action.text} {rest.action.text}",
        length=second.end - first.start,
        pauses=(*line.action.pauses, Span(first.length, second.start - first.start), *later),
        expects_reply=rest.action.expects_reply,
    )
    return PlayedStep(action, first.start, Span(first.start, second.end))


def in_order(
    steps: Sequence[PlayedStep], agent: SpeechTimeline, length: Samples, *, keeps_timeouts: bool = False
) -> list[PlayedStep]:
    """Sorts and numbers the steps. A line expects a reply only if the caller waited for one, and for as long."""
    steps = sorted(steps, key=lambda played: played.line)
    settled, next_turn = [], length
    for step, played in reversed(list(enumerate(steps))):
        action, span = replace(played.action, step=step, turn_gap=agent.samples(TURN_GAP_MS)), played.line
        if action.takes_turn and not keeps_timeouts:
            reply = agent.phrase_at(span.end) or agent.phrase_after(span.end)
            waited = (next_turn - span.end) // agent.rate * agent.rate
            is_ignored = not (reply and reply.start < next_turn)
            expects_reply = action.expects_reply and (not is_ignored or waited >= agent.samples(_WAITED_IN_VAIN_MS))
            longest = agent.samples(REPLY_TIMEOUT_MS)
            timeout = min(waited, longest) if is_ignored and expects_reply else longest
            action = replace(action, expects_reply=expects_reply, timeout=timeout)
            next_turn = span.start
        settled.append(replace(played, action=action))
    return settled[::-1]


def as_say(cue: SpokenAction) -> SayAction:
    """The same sound, as a line that waits for its turn."""
    line = SayAction(cue.step, cue.text, cue.length, pauses=cue.pauses, is_keys=cue.is_keys)
    return replace(line, timeout=cue.timeout, expects_reply=cue.expects_reply)


def _sentences_apart(played: PlayedStep, caller: SpeechTimeline) -> list[PlayedStep]:
    """A long silence after a whole sentence is no thinking pause. A quicker agent would rightly answer in it."""

    def is_a_break(before: Phrase, after: Phrase) -> bool:
        is_closed = ends_in_a_stop(before.text) and not (before.text or "").endswith("...")
        return (
            after.start - before.end >= caller.samples(TURN_GAP_MS) and is_closed and (after.text or "")[:1].isupper()
        )

    if len(sentences := list(split_when(caller.beginning_in(*played.line), is_a_break))) <= 1:
        return [played]
    parts: list[PlayedStep] = []
    for phrases in sentences:
        span = span_over(phrases)
        pauses = (pause.shifted(played.line.start - span.start) for pause in played.action.pauses)
        action = replace(
            as_say(played.action) if parts else played.action,
            text=text_of(phrases),
            length=span.length,
            pauses=tuple(pause for pause in pauses if pause.start > 0 and pause.end < span.length),
        )
        parts.append(PlayedStep(action, span.start, span))
    return parts


def _key_entries(presses: Sequence[Press], agent: SpeechTimeline) -> Iterator[PlayedStep]:
    """Keys that follow one another, up to a # or the agent's next turn."""

    def is_a_break(last: Press, press: Press) -> bool:
        gap = Span(last.span.end, press.span.start)
        return last.key == "#" or gap.length >= agent.samples(_SAME_ENTRY_MS) or bool(agent.beginning_in(*gap))

    for group in (part for entry in split_when(presses, is_a_break) for part in chunked(entry, MAX_KEYS)):
        span = Span(group[0].span.start, group[-1].span.end)
        keys, window = "".join(press.key for press in group), agent.samples(STOP_WITHIN_MS)
        action = InterruptAction(0, keys, span.length, expects_reply=True, window=window, is_keys=True)
        yield PlayedStep(action if agent.phrase_at(span.start) else as_say(action), span.start, span)


def _with_asides(steps: list[PlayedStep], caller: Side) -> list[PlayedStep]:
    """Over the agent, a sound with no words is a distraction, and so is speech far quieter than the caller's lines."""

    def loudness_db(played: PlayedStep) -> float:
        return level_db(caller.audio[played.line.start : played.line.end])

    own = [loudness_db(played) for played in steps if isinstance(played.action, SayAction)]
    timeline = SpeechTimeline(caller.rate, caller.phrases)

    def is_not_for_the_agent(played: PlayedStep) -> bool:
        text, phrases = played.action.text, timeline.beginning_in(*played.line)
        if all(phrase.text is not None for phrase in phrases) and not any(map(str.isalnum, text)):
            return isinstance(played.action, BackchannelAction)
        is_far = bool(own) and loudness_db(played) < median(own) - _ASIDE_DB
        is_a_reaction = is_murmur(text, caller.language) or objects(text, caller.language)
        return is_far and isinstance(played.action, InterruptAction) and not is_a_reaction

    return [_distraction(played, timeline) if is_not_for_the_agent(played) else played for played in steps]


def _distraction(played: PlayedStep, timeline: SpeechTimeline) -> PlayedStep:
    length = played.line.length
    text = played.action.text if any(map(str.isalnum, played.action.text)) else ""
    window = length + timeline.samples(WINDOW_AFTER_CUE_MS)
    return replace(played, action=DistractAction(0, text, length, window=window))
