"""A stretch of speech with no pause in it."""

from dataclasses import dataclass
from typing import Literal

from simulator.audio.samples import Samples

# `cut` covers a fade too. `abrupt` is most likely one of the two, but short of proof.
# `lost` is where the audio itself ran out: packet loss, an underrun or the end of the call.
PhraseEnding = Literal["cut", "abrupt", "natural", "lost"]

SURELY_A_STOP, LIKELY_A_STOP = 0.99, 0.9


@dataclass(frozen=True)
class Phrase:
    start: Samples
    end: Samples
    stop_chance: float | None  # that it was stopped, and did not end by itself. None where the audio ran out.
    start_uncertainty: Samples = 0
    end_uncertainty: Samples = 0
    hidden_tail: Samples = 0  # added to the end, for what noise hides of a natural ending
    ends_in_noise: bool = False  # so that its true edge cannot be seen
    text: str | None = None  # None if it was not transcribed
    ends_a_sentence: bool = False  # by its words, where they were asked

    @property
    def ending(self) -> PhraseEnding:
        if self.stop_chance is None:
            return "lost"
        return (
            "cut" if self.stop_chance > SURELY_A_STOP else "abrupt" if self.stop_chance > LIKELY_A_STOP else "natural"
        )

    @property
    def length(self) -> Samples:
        return self.end - self.start
