"""A stretch of speech with no pause in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from simulator.audio.samples import Samples, Span

# `cut` fell from full level to nothing. `abrupt` fell from less, as some natural endings do too.
# `lost` is where the audio itself ran out: packet loss, an underrun or the end of the call.
PhraseEnding = Literal["cut", "abrupt", "natural", "lost"]


@dataclass(frozen=True)
class Phrase:
    start: Samples
    end: Samples
    ending: PhraseEnding = "natural"
    start_uncertainty: Samples = 0
    end_uncertainty: Samples = 0
    hidden_tail: Samples = 0  # added to the end, for what noise hides of a natural ending
    ends_in_noise: bool = False  # so that its true edge cannot be seen
    text: str | None = None  # None if it was not transcribed
    chances: tuple[float, ...] = ()  # that each word of the text is right, if Whisper wrote it
    translation: str | None = None  # into English, where a rule needs one

    @property
    def english(self) -> str:
        return self.text or "" if self.translation is None else self.translation

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def length(self) -> Samples:
        return self.end - self.start


def span_over(parts: Sequence[Phrase | Span]) -> Span:
    return Span(parts[0].start, parts[-1].end)


def gaps_between(parts: Sequence[Phrase | Span]) -> list[Span]:
    return [Span(before.end, after.start) for before, after in pairwise(parts)]


def text_of(phrases: Iterable[Phrase]) -> str:
    return " ".join(phrase.text for phrase in phrases if phrase.text)


def english_of(phrases: Iterable[Phrase]) -> str:
    return " ".join(phrase.english for phrase in phrases if phrase.english)
