"""The agent's phrases on a tape, and the questions that judging asks of them."""

from dataclasses import dataclass

from simulator.audio.phrases import Phrase
from simulator.audio.samples import Samples, Span, samples_in
from simulator.caller.tape import Tape

MURMUR_MS = 1000
_SAME_BREATH_MS = 400


@dataclass(frozen=True)
class Floor:
    tape: Tape
    phrases: list[Phrase]

    def samples(self, duration_ms: float) -> Samples:
        return samples_in(duration_ms, self.tape.rate)

    def ms(self, samples: Samples) -> float:
        return round(samples * 1000 / self.tape.rate, 1)

    def phrase_at(self, moment: Samples) -> Phrase | None:
        return next((phrase for phrase in self.phrases if phrase.start <= moment < phrase.end), None)

    def phrase_after(self, moment: Samples) -> Phrase | None:
        return next((phrase for phrase in self.phrases if phrase.start >= moment), None)

    def speech_after(self, moment: Samples, line: Span) -> Span | None:
        """The first speech from that moment on that is more than a murmur under the caller's line."""
        while phrase := self.phrase_after(moment):
            speech = Span(phrase.start, phrase.end)
            while (more := self.phrase_after(speech.end)) and more.start - speech.end < self.samples(_SAME_BREATH_MS):
                speech = Span(speech.start, more.end)
            if speech.length >= self.samples(MURMUR_MS) or speech.end > line.end:
                return speech
            moment = speech.end
        return None
