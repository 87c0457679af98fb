"""One side's phrases, and the questions that judging asks of them."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from operator import attrgetter

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples, Span, samples_in

MURMUR_MS = 1000
BREATH_MS = 400  # a silence this short is inside one stretch of speech
THINKING_PAUSE_MS = 700  # in a recorded line, a silence this long is a thinking pause

_start = attrgetter("start")


@dataclass(frozen=True)
class SpeechTimeline:
    rate: int
    phrases: list[Phrase]
    language: str | None = None  # of the call
    false_starts: frozenset[Samples] = frozenset()  # of short phrases that other evidence shows to be no murmurs

    def samples(self, duration_ms: float) -> Samples:
        return samples_in(duration_ms, self.rate)

    def ms(self, samples: Samples) -> float:
        return round(samples * 1000 / self.rate, 1)

    def phrase_before(self, moment: Samples) -> Phrase | None:
        """The last one that had begun by then."""
        index = bisect_right(self.phrases, moment, key=_start)
        return self.phrases[index - 1] if index else None

    def phrase_at(self, moment: Samples) -> Phrase | None:
        phrase = self.phrase_before(moment)
        return phrase if phrase and moment < phrase.end else None

    def phrase_after(self, moment: Samples) -> Phrase | None:
        index = bisect_left(self.phrases, moment, key=_start)
        return self.phrases[index] if index < len(self.phrases) else None

    def beginning_in(self, start: Samples, end: Samples) -> list[Phrase]:
        return self.phrases[bisect_left(self.phrases, start, key=_start) : bisect_left(self.phrases, end, key=_start)]

    def breath_from(self, phrase: Phrase) -> Span:
        speech = phrase.span
        while (more := self.phrase_after(speech.end)) and more.start - speech.end < self.samples(BREATH_MS):
            speech = Span(speech.start, more.end)
        return speech

    def is_murmur(self, speech: Span, line: Span) -> bool:
        """Speech that was cut off was meant to be longer, and so was one that begins to say something."""
        if speech.length >= self.samples(MURMUR_MS) or speech.end > line.end:
            return False
        return not any(
            phrase.ending == "cut" or phrase.start in self.false_starts for phrase in self.beginning_in(*speech)
        )

    def speech_after(self, moment: Samples, line: Span) -> Span | None:
        """The first speech from that moment on that is more than a murmur under the caller's line."""
        while phrase := self.phrase_after(moment):
            speech = self.breath_from(phrase)
            if not self.is_murmur(speech, line):
                return speech
            moment = speech.end
        return None
