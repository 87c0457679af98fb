"""Checks on an agent that has called out: what it does with a voicemail, on hold, and after a person's "Hello?"."""

from collections.abc import Iterator
from typing import NamedTuple

from more_itertools import split_when

from simulator.audio.phrase import Phrase, english_of, span_over, text_of
from simulator.audio.samples import Samples, Span
from simulator.scoring.checks.check import Check, shortened
from simulator.scoring.conversation import Conversation
from simulator.scoring.exchanges import Exchange
from simulator.scoring.rules.unprompted_stops import was_cut_by_its_leaving
from simulator.scoring.stock_phrases import asks_if_caller_is_there, says_goodbye
from simulator.scoring.vocabulary import is_unfinished
from simulator.spec.scenario.steps import STOP_WITHIN_MS
from simulator.tape.actions import BEFORE_THE_BEEP_ENDS_MS, IDLE_MS, Action, ExpectAction, MachineAction, expects

_PLAINLY_A_MACHINE_MS = 2500  # of speech. Twilio's detector decides at 2.4 s, and LiveKit's at 2.5 s.
_NOTHING_KNOWN_MS = 1000  # a person's "Hello?" takes this long
_SHORTEST_MESSAGE_MS = 1500  # "Hello?" and "Goodbye." are shorter
_AGREES_WITHIN_MS, _LONGEST_AGREEMENT_MS = 4000, 3500  # for "Of course, I'll hold"
_ONE_UTTERANCE_MS = 1000
_WITH_THE_LINE_MS = 300


class _Flaw(NamedTuple):
    at: Samples
    message: str
    is_sure: bool = True


def line_before(talk: Conversation, action: Action) -> Exchange | None:
    return next((line for line in reversed(talk.lines) if line.action.step < action.step), None)


def said_to_a_machine(talk: Conversation) -> list[Phrase]:
    """The speech whose words these checks go by."""
    machines = (line for line in talk.lines if isinstance(line.action, MachineAction) and not line.action.expects_reply)
    heard = (phrase for line in machines for phrase in talk.timeline.beginning_in(line.line.end, line.listened_until))
    return list(heard) if expects(talk.tape.actions, "voicemail", "waits") else []


def judge_voicemail(talk: Conversation, action: ExpectAction, *, wants_a_message: bool) -> Check:
    greeting = line_before(talk, action)
    if greeting is None or not (isinstance(greeting.action, MachineAction) and greeting.action.takes_a_message):
        return Check(action, talk.tape.length, False, f"{talk.how_it_left} before the voicemail had answered.")
    flaws = [*_over_the_greeting(talk, greeting, greeting.action)]
    flaws += (_in_the_message if wants_a_message else _in_hanging_up)(talk, greeting)
    return _verdict(talk, action, flaws, Span(greeting.line.start, talk.tape.length))


def _over_the_greeting(talk: Conversation, greeting: Exchange, machine: MachineAction) -> Iterator[_Flaw]:
    """What it began before it could know is no fault, if it then stops as it would for any interruption."""
    samples, line = talk.timeline.samples, greeting.line
    known_at, recording_from = _known_at(talk, greeting, machine), _recording_from(talk, greeting)
    for speech in _utterances(talk, talk.timeline.beginning_in(0, recording_from)):
        start, end = span_over(speech)
        unsure = _unsure_start(talk, speech[0])
        if start < known_at and end > known_at + samples(STOP_WITHIN_MS):
            message = f"Was still talking {talk.seconds(end - line.start)} into the voicemail's greeting"
            is_sure = end - speech[-1].end_uncertainty - unsure > known_at + samples(STOP_WITHIN_MS)
            yield _Flaw(max(start, line.start), message + _words(speech), is_sure)
        elif start >= known_at and (end > line.end or start > line.start + machine.words_end):
            early = talk.seconds(line.start + machine.length - start)
            message = f"Began to speak {early} before the recording started, so that part is lost"
            yield _Flaw(start, message + _words(speech), known_at + unsure <= start < recording_from - unsure)
        elif start >= known_at:
            message = f"Talked to the voicemail's greeting, {talk.seconds(start - line.start)} into it"
            yield _Flaw(start, message + _words(speech), start >= known_at + unsure)


def _known_at(talk: Conversation, greeting: Exchange, machine: MachineAction) -> Samples:
    """When the greeting had gone on for longer than a person's does, or had ended."""
    left = talk.timeline.samples(_PLAINLY_A_MACHINE_MS)
    for part in Span(0, machine.words_end).without(machine.pauses):
        if part.length >= left:
            return greeting.line.start + part.start + left
        left -= part.length
    return greeting.line.start + machine.words_end


def _recording_from(talk: Conversation, greeting: Exchange) -> Samples:
    return greeting.line.start + greeting.action.length - talk.timeline.samples(BEFORE_THE_BEEP_ENDS_MS)


def _in_the_message(talk: Conversation, greeting: Exchange) -> Iterator[_Flaw]:
    tape, samples, beep_end = talk.tape, talk.timeline.samples, greeting.line.end
    phrases = talk.timeline.beginning_in(_recording_from(talk, greeting), tape.length)
    if not phrases:
        advice = 'If it should only hang up, expect "voicemail: hangup" (voicemail=hangup in the built-in ones).'
        left = f"{talk.how_it_left} and left no message. {advice}"
        yield _Flaw(beep_end, left if tape.ending.is_the_agents else "Left no message after the beep.")
        return
    if (late := phrases[0].start - beep_end - greeting.action.timeout) > 0:
        waited, allowed = talk.seconds(phrases[0].start - beep_end), talk.seconds(greeting.action.timeout)
        message = f"Began its message {waited} after the beep, and {allowed} is allowed."
        yield _Flaw(phrases[0].start, message, late > _unsure_start(talk, phrases[0]))
    yield from _calls_out(talk, phrases, "Asked the voicemail whether anybody was there")
    first, *later = _utterances(talk, phrases, IDLE_MS)
    for before, more in zip([first, *later], later, strict=False):
        if not says_goodbye(english_of(more), talk.language):
            silence = talk.seconds(more[0].start - before[-1].end)
            message = f"Waited {silence} for the voicemail to answer, and spoke again"
            yield _Flaw(more[0].start, message + _words(more), bool(text_of(more)))
    last = phrases[-1]
    left_with_it = tape.ending.is_the_agents and tape.length - last.end < samples(_WITH_THE_LINE_MS)
    if left_with_it and (was_cut_by_its_leaving(talk, last) or is_unfinished(last.text or "", talk.language)):
        yield _Flaw(last.end, f"{talk.how_it_left} before its message had ended{_words(phrases)}")
    if (length := span_over(first).length) < samples(_SHORTEST_MESSAGE_MS):
        yield _Flaw(first[0].start, f"Its message lasts only {talk.seconds(length)}{_words(first)}")


def _in_hanging_up(talk: Conversation, greeting: Exchange) -> Iterator[_Flaw]:
    tape, line = talk.tape, greeting.line
    if phrases := talk.timeline.beginning_in(_recording_from(talk, greeting), tape.length):
        yield _Flaw(phrases[0].start, f"Spoke after the beep, where it should leave no message{_words(phrases)}")
    if not tape.ending.is_the_agents:
        message = f"Was still on the line {talk.seconds(tape.length - line.end)} after the beep."
        yield _Flaw(tape.length, f"{message} {tape.line_report.hang_up_advice}".strip())
    elif tape.length - line.start < talk.timeline.samples(_NOTHING_KNOWN_MS):
        yield _Flaw(tape.length, f"{talk.how_it_left} before it could know that a machine had answered.")
    elif tape.line_report.hang_up_doubt:
        yield _Flaw(tape.length, f"It left, but {tape.line_report.hang_up_doubt}.", is_sure=False)


def judge_waits(talk: Conversation, action: ExpectAction) -> Check:
    """It may say in a few words that it will wait."""
    notice, tape, samples = line_before(talk, action), talk.tape, talk.timeline.samples
    assert notice is not None
    hold = Span(notice.line.end, notice.line.end + action.hold)
    phrases = [each for each in talk.timeline.beginning_in(notice.line.start, hold.end) if each.end > hold.start]
    flaws = [*_calls_out(talk, phrases, "Asked whether anybody was there, while it was on hold")]
    for place, speech in enumerate(_utterances(talk, phrases)):
        start, end = span_over(speech)
        unsure, late = _unsure_start(talk, speech[0]), start - hold.start - samples(_AGREES_WITHIN_MS)
        if place or late > 0:
            message = f"Spoke after {talk.seconds(start - hold.start)} on hold"
            flaws.append(_Flaw(start, message + _words(speech), place > 0 or late > unsure))
        elif (length := end - max(start, hold.start)) > samples(_LONGEST_AGREEMENT_MS):
            flaws.append(_Flaw(start, f"Talked for {talk.seconds(length)} on hold, with nobody there{_words(speech)}"))
    if tape.length < hold.end:
        how = talk.how_it_left if (has_left := tape.ending.is_the_agents) else "The call ended"
        flaws.append(_Flaw(tape.length, f"{how} after {talk.seconds(tape.length - hold.start)} on hold.", has_left))
    return _verdict(talk, action, flaws, hold)


def judge_speaks_within(talk: Conversation, action: ExpectAction) -> Check:
    """An agent that is already speaking as the line ends leaves no silence either."""
    line, timeline = line_before(talk, action), talk.timeline
    assert line is not None
    end, limit = line.line.end, talk.seconds(action.speaks_within)
    speech = timeline.phrase_at(end) or timeline.phrase_after(end)
    if speech and speech.ending == "cut" and speech.start < end:  # it gave way to the line, and has yet to reply
        speech = timeline.phrase_after(speech.end)
    flaws = []
    if speech is None or speech.start >= line.listened_until:
        how = f"{talk.how_it_left} with no word" if talk.tape.agent_left_at(line.listened_until) else "Said nothing"
        flaws.append(_Flaw(end, f"{how} after {line.quoted}"))
    elif (late := speech.start - end - action.speaks_within) > -(unsure := _unsure_start(talk, speech)):
        message = f"Spoke {talk.seconds(speech.start - end)} after {line.quoted} The limit is {limit}."
        flaws.append(_Flaw(speech.start, message, late > unsure))
    return _verdict(talk, action, flaws, Span(end, end + action.speaks_within))


def _unsure_start(talk: Conversation, phrase: Phrase) -> Samples:
    return talk.tape.line_uncertainty + phrase.start_uncertainty


def _verdict(talk: Conversation, action: ExpectAction, flaws: list[_Flaw], watched: Span) -> Check:
    """The first flaw is the one to mend. Speech that may have been lost neither passes a check nor fails it."""
    flaw = min(flaws, key=lambda each: (not each.is_sure, each.at), default=None)
    is_frozen = any(freeze.overlap(watched) for freeze in talk.tape.line_report.freezes)
    if is_frozen or talk.outage_in(watched) or (not flaw and talk.dead_line):
        return Check(action, watched.start, None, f"{action.text} could not be checked: some of the audio was lost.")
    if flaw is None:
        return Check(action, watched.start, True)
    if flaw.is_sure:
        return Check(action, flaw.at, False, flaw.message)
    return Check(action, flaw.at, None, f"This is too close to tell. {flaw.message}")


def _calls_out(talk: Conversation, phrases: list[Phrase], message: str) -> Iterator[_Flaw]:
    """A message may hold such words too, as in "let me know if you are there on Friday", but asks nothing."""
    for phrase in phrases:
        if "?" in (phrase.text or "") and asks_if_caller_is_there(phrase.english, talk.language):
            yield _Flaw(phrase.start, message + _words([phrase]))


def _utterances(talk: Conversation, phrases: list[Phrase], gap_ms: float = _ONE_UTTERANCE_MS) -> list[list[Phrase]]:
    return list(split_when(phrases, lambda before, after: after.start - before.end >= talk.timeline.samples(gap_ms)))


def _words(phrases: list[Phrase]) -> str:
    """The end of a sentence."""
    return f': "{shortened(text)}"' if (text := text_of(phrases)) else "."
