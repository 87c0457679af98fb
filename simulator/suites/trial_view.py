"""What a protocol's rule sees: one step, and the agent's speech as utterances."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import regex

from simulator.audio.samples import Samples, Span
from simulator.audio.timeline import BREATH_MS, MURMUR_MS
from simulator.scoring.conversation import Conversation
from simulator.scoring.exchanges import Exchange
from simulator.tape.actions import RenderedTrial, SayAction

MOST_MURMURED_WORDS = 3

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_CHARACTERS_IN_A_WORD = 2
_TOO_LONG_FOR_THREE_WORDS_MS = 2500


@dataclass(frozen=True)
class Utterance:
    """Phrases with less than a breath between them."""

    span: Span
    text: str
    duration_ms: float

    @property
    def words(self) -> float:
        spaced = regex.findall(r"\S*\w\S*", regex.sub(r"[^\w\s'-]", " ", _UNSPACED.sub(" ", self.text)))
        return len(spaced) + len(_UNSPACED.findall(self.text)) / _CHARACTERS_IN_A_WORD


Takeover = Callable[[Utterance], bool]


def is_over_three_words(speech: Utterance) -> bool:
    """Where the recogniser missed its words, its length has to tell."""
    too_long_ms = _TOO_LONG_FOR_THREE_WORDS_MS if speech.words else MURMUR_MS
    return speech.words > MOST_MURMURED_WORDS or speech.duration_ms >= too_long_ms


def is_long_or_over_three_words(speech: Utterance) -> bool:
    return speech.words > MOST_MURMURED_WORDS or speech.duration_ms >= MURMUR_MS


@dataclass(frozen=True)
class TrialView:
    talk: Conversation
    exchange: Exchange
    trial: RenderedTrial

    @property
    def line(self) -> Span:
        return self.exchange.line

    @property
    def turn(self) -> Span:
        """The caller's speech: an annotated window, else the line."""
        return self.trial.window.shifted(self.line.start) if self.trial.window else self.line

    @property
    def pauses(self) -> list[Span]:
        pauses = [self.trial.window] if self.trial.window else self.exchange.action.pauses
        return [pause.shifted(self.line.start) for pause in pauses]

    @property
    def distraction(self) -> Span:
        within = self.exchange.action.overlay if isinstance(self.exchange.action, SayAction) else None
        return within.shifted(self.line.start) if within else self.turn

    @cached_property
    def utterances(self) -> list[Utterance]:
        """From the one that the line began over, until the caller next took the turn."""
        timeline, stop, found = self.talk.timeline, self.stop, []
        phrase = timeline.phrase_after(0)
        while phrase and phrase.start < self.exchange.listened_until:
            span = timeline.breath_from(phrase)
            span = Span(span.start, stop) if stop is not None and span.start < stop < span.end else span
            if span.end > self.line.start:
                text = " ".join(each.text or "" for each in timeline.beginning_in(*span)).strip()
                found.append(Utterance(span, text, timeline.ms(span.length)))
            phrase = timeline.phrase_after(span.end)
        return found

    @property
    def stop(self) -> Samples | None:
        return self.exchange.stop

    @property
    def was_cut_short(self) -> bool:
        """Whether the caller's next line or cue cut the agent off, so that the rest of its speech is not known."""
        cues = (each.line.start for each in self.talk.cues if each.span)
        until = min([self.exchange.listened_until, *(start for start in cues if start > self.line.end)])
        return any(each.span.end > until - self.talk.timeline.samples(BREATH_MS) for each in self.utterances)

    def takeovers(self, is_one: Takeover) -> list[Span]:
        return [each.span for each in self.utterances if is_one(each)]

    def was_heard_until(self, moment: Samples) -> bool:
        """Whether the caller was still listening then. If not, what the agent would have done is not known."""
        until = self.exchange.listened_until
        return moment <= until or self.talk.tape.agent_left_at(until)

    def samples(self, seconds: float) -> Samples:
        return self.talk.timeline.samples(seconds * 1000)

    def seconds(self, samples: Samples) -> str:
        return f"{abs(samples) / self.talk.tape.rate:.2f} s"
