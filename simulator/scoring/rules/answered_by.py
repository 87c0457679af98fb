"""Names what answered the call, if it was not an agent."""

from typing import NamedTuple

from simulator.audio.dsp.call_progress import refusal_in
from simulator.audio.phrase import Phrase, english_of, text_of
from simulator.audio.samples import Samples
from simulator.scoring.checks.check import shortened
from simulator.scoring.checks.expectations import judge_expectations
from simulator.scoring.conversation import Conversation
from simulator.scoring.records import Answerer
from simulator.scoring.stock_phrases import asks_for_the_caller, is_a_mailbox, is_an_announcement
from simulator.tape.actions import expects

_SHORTEST_BEEP_MS, _BEEPS_WITHIN_MS = 120, 4000
_NAMES: dict[Answerer, str] = {
    "voicemail": "a voicemail",
    "announcement": "a network announcement",
    "fax": "a fax",
    "busy": "a busy tone",
    "ringback": "only a ringing tone",
}


class NotAnAgent(NamedTuple):
    kind: Answerer
    at: Samples
    words: str = ""

    @property
    def description(self) -> str:
        return _NAMES[self.kind] + (f': "{shortened(self.words)}"' if self.words else ".")


def first_speech(talk: Conversation) -> list[Phrase]:
    """The agent's phrases before the caller's first line, and a late greeting that ran over that line."""
    opening = talk.opening
    following = talk.lines[1].line.start if len(talk.lines) > 1 else talk.tape.length
    return talk.timeline.beginning_in(0, following if opening.is_late else opening.until)


def has_beeped(talk: Conversation) -> bool:
    speech, samples = first_speech(talk), talk.timeline.samples
    beeps = (tone for tone in talk.observed.tones if tone.length >= samples(_SHORTEST_BEEP_MS) and len(tone.hz) == 1)
    return any(0 <= beep.start - phrase.end < samples(_BEEPS_WITHIN_MS) for beep in beeps for phrase in speech)


def machine_that_answered(talk: Conversation) -> NotAnAgent | None:
    speech, opening = first_speech(talk), talk.opening
    words, english = text_of(speech), english_of(speech)
    has_conversed = any(line.reply is not None and not line.may_be_a_prompt for line in talk.lines)
    first_reply = next((line.reply for line in talk.lines if line.reply is not None), talk.tape.length)
    refusal = refusal_in([tone for tone in talk.observed.tones if tone.start < first_reply], talk.tape.rate)
    if refusal and refusal[0] == "announcement":
        return NotAnAgent("announcement", refusal[1].start, words)
    # A network also plays a busy tone once an agent has hung up.
    was_greeted_first = refusal and opening.greeting and opening.greeting.start <= refusal[1].start
    if refusal and not has_conversed and (refusal[0] == "fax" or not was_greeted_first):
        return NotAnAgent(refusal[0], refusal[1].start)
    if not speech:
        only_rang = opening.ringback and not talk.timeline.phrases
        return NotAnAgent("ringback", opening.ringback[0].start) if only_rang else None
    beeped = has_beeped(talk)
    is_left_alone = bool(talk.lines) and talk.lines[0].answered is False
    is_recording = beeped and is_left_alone and not asks_for_the_caller(english, talk.language)
    if is_recording or is_a_mailbox(english, talk.language, has_beeped=beeped):
        return NotAnAgent("voicemail", speech[0].start, words)
    return NotAnAgent("announcement", speech[0].start, words) if is_an_announcement(english, talk.language) else None


def played_before_a_refusal(talk: Conversation) -> str:
    """A sentence to add, for a call that had early media and was never answered."""
    machine, heard = machine_that_answered(talk), text_of(talk.timeline.phrases)
    played = machine.description if machine else heard and f'"{shortened(heard)}"'
    return f" Meanwhile it played {played}" if played and talk.tape.answered_at == talk.tape.length else ""


def was_expected(talk: Conversation) -> bool:
    """A scenario that opens by checking for a mailbox's or an announcement's words means to test it."""
    first_line = next((action.step for action in talk.tape.actions if action.takes_turn), len(talk.tape.actions))
    checks = [check for check in judge_expectations(talk) if check.action.step < first_line]
    return expects((check.action for check in checks), "contains", "matches") and all(check.is_met for check in checks)
