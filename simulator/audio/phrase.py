"""A stretch of speech with no pause in it."""

from dataclasses import dataclass
from typing import Literal

from simulator.audio.samples import Samples

# `cut` covers a fade too. `abrupt` is most likely one of the two, but short of proof.
# `lost` is where the audio itself ran out: packet loss, an underrun or the end of the call.
PhraseEnding = Literal["cut", "abrupt", "natural", "lost"]


@dataclass(frozen=True)
class Phrase:
    start: Samples
    end: Samples
    ending: PhraseEnding
    start_uncertainty: Samples = 0
    end_uncertainty: Samples = 0
    text: str | None = None  # None if it was not transcribed

    @property
    def length(self) -> Samples:
        return self.end - self.start
