"""What comes before the caller's first line: ringback, a recorded notice, and the greeting."""

from dataclasses import dataclass
from itertools import zip_longest

from more_itertools import split_when

from simulator.audio.dsp.call_progress import Tone, rings
from simulator.audio.phrase import Phrase, english_of
from simulator.audio.samples import Samples
from simulator.audio.timeline import SpeechTimeline
from simulator.scoring.rules.idle_prompts import is_a_prompt
from simulator.scoring.stock_phrases import greets, is_a_notice, says_hello
from simulator.spec.scenario.steps import TURN_GAP_MS
from simulator.tape.actions import GREETING_WAIT_MS, QUICKEST_REPLY_MS, SayAction
from simulator.tape.tape import PlayedStep, Tape

_SHORTEST_RINGBACK_MS = 700  # one sound that is shorter may be a chime


@dataclass(frozen=True)
class Opening:
    until: Samples  # the caller's first sound, or the end of the call
    phrases: list[Phrase]  # all that began before that
    notices: list[Phrase]
    ringback: list[Tone]
    greeting: Phrase | None  # its first phrase
    silent_since: Samples  # the answer, or the end of the last notice or ring before the greeting
    is_late: bool = False  # the caller had begun, so the greeting may be a reply after all


def opening_of(tape: Tape, timeline: SpeechTimeline, tones: list[Tone]) -> Opening:
    first = next(iter(tape.spoken), None)
    until = first.line.start if first else tape.length
    phrases = timeline.beginning_in(0, until)
    ringback = [each for each in rings(tones, tape.rate) if each.start < until]
    if len(ringback) == 1 and ringback[0].length < timeline.samples(_SHORTEST_RINGBACK_MS):
        ringback = []
    notices = _notices(phrases, ringback, tape, timeline)
    greeting = next(iter(phrases[len(notices) :]), None)
    rang_until = (each.end for each in ringback if not greeting or each.start < greeting.start)
    silent_since = max([tape.answered_at, *(each.end for each in notices), *rang_until])
    if greeting and is_a_prompt(greeting, silent_since, timeline) and not greets(greeting.english, tape.language):
        greeting = None
    elif greeting is None and first and (late := _late_greeting(first, silent_since, tape, timeline)):
        return Opening(until, phrases, notices, ringback, late, silent_since, is_late=True)
    if greeting is None and notices and says_hello(english_of(notices), tape.language):  # a greeting with a notice
        return Opening(until, phrases, [], ringback, notices[0], tape.answered_at)
    return Opening(until, phrases, notices, ringback, greeting, silent_since)


def _late_greeting(first: PlayedStep, silent_since: Samples, tape: Tape, timeline: SpeechTimeline) -> Phrase | None:
    """An agent that never greets may open its first reply like a greeting, so two of three signs are needed."""
    line, has_waited = first.span, tape.is_simulated and tape.greeting != "none" and first.action.at is None
    speech = timeline.speech_after(line.start, line) if line else None
    if not (has_waited and line and speech and isinstance(first.action, SayAction)):
        return None
    was_hasty = line.start - silent_since < timeline.samples(GREETING_WAIT_MS - 500)
    is_too_soon = speech.start < line.end + timeline.samples(QUICKEST_REPLY_MS)
    sounds_like_one = greets(english_of(timeline.beginning_in(*speech)), tape.language)
    return timeline.phrase_at(speech.start) if was_hasty + is_too_soon + sounds_like_one >= 2 else None


def _notices(phrases: list[Phrase], ringback: list[Tone], tape: Tape, timeline: SpeechTimeline) -> list[Phrase]:
    """A recorded notice is known by its words, by the ringing that follows it, or by coming before the answer."""
    count, parts = 0, parts_of(phrases, timeline)
    for part, following in zip_longest(parts, parts[1:]):
        end, until = part[-1].end, following[0].start if following else tape.length
        rings_next = any(end <= ring.start < until for ring in ringback)
        if not (rings_next or is_a_notice(english_of(part), tape.language) or (following and end <= tape.answered_at)):
            break
        count += len(part)
    return phrases[:count]


def parts_of(phrases: list[Phrase], timeline: SpeechTimeline) -> list[list[Phrase]]:
    """Split at silences that are too long for a pause."""
    return list(split_when(phrases, lambda before, after: after.start - before.end >= timeline.samples(TURN_GAP_MS)))
