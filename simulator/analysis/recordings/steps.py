"""Reads a recorded caller's phrases as the steps that a simulated caller would have taken."""

from dataclasses import replace

from simulator.audio.phrase import Phrase, gaps_between, span_over, text_of
from simulator.audio.samples import Samples, Span
from simulator.audio.timeline import BREATH_MS, MURMUR_MS, THINKING_PAUSE_MS, SpeechTimeline
from simulator.languages import language_for
from simulator.languages.punctuation import has_a_question_mark
from simulator.scoring.checks.word_match import word_count
from simulator.scoring.stock_phrases import asks_if_caller_is_there, may_be_farewell, only_calls_out
from simulator.scoring.vocabulary import asks_something, ends_in_a_question, is_murmur, is_unfinished, objects
from simulator.spec.scenario.steps import MIN_CUE_DELAY_MS, REPLY_TIMEOUT_MS, STOP_WITHIN_MS, TURN_GAP_MS
from simulator.tape.actions import (
    QUICKEST_REPLY_MS,
    WINDOW_AFTER_CUE_MS,
    BackchannelAction,
    CueAction,
    InterruptAction,
    SayAction,
    SpokenAction,
)
from simulator.tape.tape import Ending, PlayedStep, Tape

LONGEST_PAUSE_MS = 3000
LOST_SOUND_MS = 200  # a line's last "s" or "v" can lie wholly under the noise behind the caller

_GIVES_UP_MS = 3500
_LONGEST_MURMUR_MS = 2500  # "Yeah, okay, right."
_SHORTEST_SENTENCE_MS = 600  # in anything shorter, the recogniser has invented the words

_Line = list[Phrase]


def tape_of(steps: list[PlayedStep], agent: SpeechTimeline, length: Samples) -> Tape:
    return Tape(
        rate=agent.rate,
        ending=Ending("recording_ended"),
        length=length,
        greeting="none" if agent.phrase_at(0) else "optional",  # it was cut from a longer call
        language=agent.language,
        actions=tuple(played.action for played in steps),
        steps=list(steps),
    )


def steps_of(caller: list[Phrase], agent: SpeechTimeline, length: Samples) -> list[PlayedStep]:
    lines = _lines(caller, agent)
    steps: list[PlayedStep] = []
    waited: Samples = 0
    for step, line in enumerate(lines):
        span, text = span_over(line), text_of(line)
        kind, is_a_guess = _kind(line, agent, steps[-1] if steps else None)
        next_start = lines[step + 1][0].start if step + 1 < len(lines) else length
        is_ignored = kind.takes_turn and not agent.beginning_in(span.start, next_start)
        # A caller who is ignored tries again sooner than ours would, so their waits add up.
        timeout = max(0, agent.samples(REPLY_TIMEOUT_MS) - (waited if is_ignored else 0))
        if is_ignored and step + 1 < len(lines) and _has_given_up_on(line, lines[step + 1], agent):
            timeout = min(timeout, agent.samples(_GIVES_UP_MS))
        action = kind(
            step,
            text,
            length=span.length,
            pauses=_pauses(line, agent),
            turn_gap=agent.samples(TURN_GAP_MS),
            timeout=timeout,
            expects_reply=kind.takes_turn and _expects_reply(line, agent, is_last=step + 1 == len(lines)),
        )
        if isinstance(action, CueAction):
            window = STOP_WITHIN_MS if action.takes_turn else WINDOW_AFTER_CUE_MS
            lasts = 0 if action.takes_turn else span.length
            action = replace(action, window=lasts + agent.samples(window), kind_is_a_guess=is_a_guess)
        waited = waited + next_start - span.end if is_ignored and action.expects_reply else 0
        if span.length < agent.samples(BREATH_MS) and not text:  # a short sound with no words was most likely no line
            action = replace(action, expects_reply=False)
        at_end = line[-1].end_uncertainty + line[-1].ends_in_noise * agent.samples(LOST_SOUND_MS)
        steps.append(PlayedStep(action, span.start, span, None, line[0].start_uncertainty, at_end))
    return steps


def _has_given_up_on(line: _Line, following: _Line, agent: SpeechTimeline) -> bool:
    """The caller asks, waits, and asks something else. After a statement, they may have been busy themselves."""
    has_waited = following[0].start - line[-1].end >= agent.samples(_GIVES_UP_MS)
    text, then = text_of(line), text_of(following)
    # After a nudge such as "Hello?", the reply may still come.
    is_a_nudge = only_calls_out(then, text, agent.language) or asks_if_caller_is_there(then, agent.language)
    return has_waited and not is_a_nudge and (not text or asks_something(text, agent.language))


def _lines(phrases: list[Phrase], agent: SpeechTimeline) -> list[_Line]:
    lines: list[_Line] = []
    for phrase in phrases:
        if not lines or not _goes_on(lines[-1], phrase, agent):
            lines.append([])
        lines[-1].append(phrase)
    return lines


def _goes_on(line: _Line, phrase: Phrase, agent: SpeechTimeline) -> bool:
    span = span_over(line)
    pause = phrase.start - span.end
    if pause < agent.samples(BREATH_MS):
        return True
    if pause > agent.samples(LONGEST_PAUSE_MS):
        return False
    if agent.phrase_at(span.start) and not _objects(line, agent):
        return False  # each murmur is a cue of its own
    if is_unfinished(line[-1].text or "", agent.language):
        return True
    still_talking = agent.phrase_at(phrase.start)
    if still_talking and still_talking.start < span.start:
        return pause < agent.samples(THINKING_PAUSE_MS)
    speech = agent.speech_after(span.start, Span(span.start, phrase.end))
    if speech and speech.start < phrase.start + agent.samples(MIN_CUE_DELAY_MS):
        return speech.start < span.end and pause < agent.samples(THINKING_PAUSE_MS)
    # A short sound in a long pause is more likely a whole answer than a murmur.
    return pause < agent.samples(TURN_GAP_MS) or not agent.beginning_in(span.end, phrase.start)


def _pauses(line: _Line, agent: SpeechTimeline) -> tuple[Span, ...]:
    gaps = (gap.shifted(-line[0].start) for gap in gaps_between(line))
    return tuple(gap for gap in gaps if gap.length >= agent.samples(THINKING_PAUSE_MS))


def _objects(line: _Line, agent: SpeechTimeline) -> bool | None:
    """Whether it means to take the turn. None if neither its words nor its length tell."""
    text, length = text_of(line), span_over(line).length
    if objects(text, agent.language):
        return True
    if is_murmur(text, agent.language) and length < agent.samples(_LONGEST_MURMUR_MS):
        return False
    is_a_sentence = word_count(text) >= 3 and length >= agent.samples(_SHORTEST_SENTENCE_MS)
    return True if is_a_sentence or length >= agent.samples(MURMUR_MS) else None


def _kind(line: _Line, agent: SpeechTimeline, last: PlayedStep | None) -> tuple[type[SpokenAction], bool]:
    """The kind of step that the line was, and whether that is only a guess."""
    span, running = span_over(line), agent.phrase_before(line[0].start)
    if running is None:
        return SayAction, False
    if span.start < running.end:
        earlier = agent.phrase_before(running.start - 1)
        is_a_reply = earlier and last and last.span and last.action.takes_turn and earlier.end < last.span.end
        began_together = running.start > 0 and span.start - running.start < agent.samples(MIN_CUE_DELAY_MS) * 0.8
        if (earlier is None or is_a_reply) and began_together:
            return SayAction, False  # neither could have heard the other
    else:
        resumed = agent.speech_after(span.start, span)
        is_only_a_pause = resumed and resumed.start - running.end < agent.samples(TURN_GAP_MS)
        if not (resumed and is_only_a_pause and resumed.start < span.end + agent.samples(QUICKEST_REPLY_MS)):
            return SayAction, False
    takes_the_turn = _objects(line, agent)
    return InterruptAction if takes_the_turn else BackchannelAction, takes_the_turn is None


def _may_be_a_foreign_murmur(line: _Line, agent: SpeechTimeline) -> bool:
    """In a language whose murmurs are not known, only its length tells."""
    is_brief = span_over(line).length < agent.samples(MURMUR_MS) and not has_a_question_mark(text_of(line))
    return is_brief and not language_for(agent.language).backchannels


def _expects_reply(line: _Line, agent: SpeechTimeline, *, is_last: bool) -> bool:
    """An "okay" expects none unless it answers a question, and nor does a last goodbye."""
    asked, text = agent.phrase_before(line[0].start), text_of(line)
    is_a_murmur = is_murmur(text, agent.language) or _may_be_a_foreign_murmur(line, agent)
    if is_a_murmur and asked and asked.text and not ends_in_a_question(asked.text, agent.language):
        return False
    return not (is_last and bool(text) and may_be_farewell(text, agent.language))
