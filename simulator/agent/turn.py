"""One turn of the reference agent."""

from dataclasses import dataclass

from simulator.audio.samples import Pcm, Samples


@dataclass
class TrueTurn:
    """What the agent really did, to check measurements against."""

    start: Samples
    speech: Pcm
    was_cut: bool = False
    is_reply: bool = False

    @property
    def end(self) -> Samples:
        return self.start + len(self.speech)
